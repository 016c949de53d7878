use std::sync::Arc;

use tracescape_analysis::filter::Scope;
use tracescape_analysis::views::{Catalogue, Offer};
use tracescape_trace::{Progress, Trace};

fn read(bytes: &[u8]) -> Arc<Trace> {
    tracescape_trace::read(bytes, "sample", &Progress::default()).unwrap().into()
}

/// The kinds of its views, and the rows of the one with that title.
fn offered(trace: &Arc<Trace>, title: &str) -> (Vec<String>, Vec<String>) {
    let catalogue = Catalogue::of(trace, &[], &Progress::default()).unwrap();
    assert_eq!(catalogue.problems, []);
    let mut kinds: Vec<String> = catalogue.offers.iter().map(|offer| offer.kind.clone()).collect();
    kinds.dedup();
    let mut rows = Vec::new();
    for Offer { view, .. } in &catalogue.offers {
        let data = view.evaluate(&Scope::whole(trace.clone()), &Progress::default()).unwrap();
        assert!(!data.cells.is_empty(), "{}", view.title);
        let row = |row: &Vec<tracescape_analysis::sheet::Value>| {
            row.iter().map(|value| value.text()).collect::<Vec<_>>().join(", ")
        };
        rows.extend(data.sheet().rows.iter().filter(|_| view.title == title).map(row));
    }
    (kinds, rows)
}

#[test]
fn each_kind_of_trace_gets_its_own_views() {
    let (kinds, rows) = offered(&read(tracescape_assets::DEMO_TRACE), "Data passed between calls");
    assert!(kinds == ["Skeleton program", "Any trace"] && rows.len() > 20);

    let build = br#"{"ph":"X","name":"Frontend","tid":1,"ts":0,"dur":100}
            {"ph":"X","name":"Source","tid":1,"ts":0,"dur":90,"args":{"detail":"/usr/bin/../lib/../include/regex"}}
            {"ph":"X","name":"Source","tid":1,"ts":5,"dur":30,"args":{"detail":"map"}}
            {"ph":"X","name":"Total Source","tid":2,"ts":0,"dur":90}"#;
    let (kinds, rows) = offered(&read(build), "Slowest headers");
    assert_eq!(kinds, ["Compiler", "Any trace"]);
    assert_eq!(rows, ["/usr/include/regex, 90 µs, 60 µs, 1", "map, 30 µs, 30 µs, 1"]);

    let training = br#"{"ph":"X","name":"aten::mm","cat":"cpu_op","pid":1,"ts":0,"dur":9}
            {"ph":"X","name":"cudaLaunchKernel","cat":"cuda_runtime","pid":1,"ts":1,"dur":2}
            {"ph":"X","name":"gemm","cat":"kernel","pid":2,"ts":20,"dur":7}
            {"ph":"s","id":1,"pid":1,"ts":1}
            {"ph":"f","id":1,"pid":2,"ts":20,"bp":"e"}"#;
    let (kinds, rows) = offered(&read(training), "Kernels and who launched them");
    assert!(kinds == ["PyTorch", "Any trace"] && rows == ["gemm, aten::mm, 7 µs, 1, 7 µs"]);

    let ranks = br#"{"ph":"M","name":"process_name","pid":1,"args":{"name":"rank 0"}}
            {"ph":"M","name":"process_name","pid":2,"args":{"name":"rank 1"}}
            {"ph":"X","name":"MPI_Send","pid":1,"ts":5,"dur":1,"args":{"bytes":2048}}
            {"ph":"X","name":"MPI_Recv","pid":2,"ts":0,"dur":9}
            {"ph":"s","id":1,"pid":1,"ts":5}
            {"ph":"f","id":1,"pid":2,"ts":8,"bp":"e"}"#;
    let (kinds, rows) = offered(&read(ranks), "Communication matrix");
    assert!(kinds == ["MPI", "Any trace"] && rows == ["rank 0, rank 1, 1, 2 KiB, 3 µs"], "{rows:?}");
}
