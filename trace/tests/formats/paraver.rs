use std::fs;

use tracescape_analysis::analyses::efficiency::EfficiencyAnalysis;
use tracescape_analysis::analyses::messages::MessagesAnalysis;
use tracescape_trace::Progress;

use crate::chrome::gzip;
use crate::{analysed, dump, flows, golden, has_warning, open, paths, read, rows};

const RUN: &str = include_str!("../golden/paraver/run.prv");

#[test]
fn states_calls_regions_and_counters_have_their_names() {
    let trace = open(golden("paraver/run.prv"));
    let places = ["rank 0 / thread 0", "rank 0 / thread 0: User function", "rank 1 / thread 0"];
    assert_eq!(
        (paths(&trace), trace.warnings()),
        (places.map(|place| format!("node7 / {place}")).into(), &[][..])
    );
    let states = "Running 0..40, Blocking Send 40..45, Running 45..90, Group Communication 90..100";
    assert_eq!(rows(&trace, 0), [states, "MPI_Send 40..45, MPI_Bcast 90..100"]);
    assert_eq!(rows(&trace, 1), ["main 0..45", "__solver_MOD_step 5..30"]);
    assert_eq!(flows(&trace), ["MPI_Send → MPI_Recv"]);
    let text = dump(&trace);
    for part in [
        r#"("Caller at level 1", "main")"#,
        r#"55000..55000 "Iteration" "event" [("Iteration", "8")]"#,
        r#"("root", "0")"#,
    ] {
        assert!(text.contains(part), "{part} in {text}");
    }
    // The 900 were counted from the reading before.
    assert_eq!(
        (trace.counters()[0].name(), trace.counters()[0].samples().last()),
        ("PAPI_TOT_INS", Some((0, 900.0)))
    );
}

#[test]
fn only_running_is_useful_and_waits_are_matched() {
    let efficiency = analysed(open(golden("paraver")), EfficiencyAnalysis);
    assert_eq!(
        [0, 1].map(|rank| efficiency["ranks"][rank]["useful_ns"].as_i64()),
        [85_000, 20_000].map(Some)
    );
    let messages = analysed(open(golden("paraver")), MessagesAnalysis);
    let figures =
        ["count", "bytes", "late_sender_ns", "collective_wait_ns"].map(|key| messages[key].as_i64());
    assert_eq!(figures, [1, 4096, 30_000, 30_000].map(Some));
}

#[test]
fn any_of_its_files_opens_it_also_packed_or_from_windows() {
    let (folder, expected) = (tempfile::tempdir().unwrap(), dump(&open(golden("paraver"))));
    let files = ["run.prv.gz", "run.pcf", "run.row"].map(|name| folder.path().join(name));
    for (path, name) in files.iter().zip(["prv", "pcf", "row"]) {
        let text = format!(
            "\u{feff}{}",
            fs::read_to_string(golden(&format!("paraver/run.{name}"))).unwrap().replace('\n', "\r\n")
        );
        fs::write(path, if name == "prv" { gzip(text.as_bytes()) } else { text.trim_end().into() }).unwrap();
    }
    for paths in [&files[..], &files[..1], &files[1..2], &[folder.path().to_owned()]] {
        let trace = tracescape_trace::open(paths, &Progress::default()).unwrap();
        assert_eq!((dump(&trace), trace.warnings()), (expected.clone(), &[][..]));
    }
}

#[test]
fn without_its_names_or_its_end_it_says_so() {
    let bare = read(RUN);
    assert!(has_warning(&bare, "no .pcf") && rows(&bare, 0)[1].starts_with("MPI call 1 40..45"));
    let cut = read(&RUN[..RUN.find("1:1:1:1:1:45").unwrap()]);
    assert!(cut.is_cut_off() && rows(&cut, cut.tracks().len() - 1).concat().contains("MPI call 2 10..50?"));
}
