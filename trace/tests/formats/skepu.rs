use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use serde_json::{Value, json};
use tracescape_trace::{Error, Progress, Slice, Trace};

use crate::{SAMPLER, dump, paths, read, rows, try_read};

/// One of every type that a program on one machine records.
const EVENTS: &[&str] = &[
    r#"{"type":"allocation","label":"v","object_id":1,"time":0,"file":"a.cpp","line":3}"#,
    r#"{"type":"allocation","label":"w","object_id":2,"time":0,"line":228}"#,
    r#"{"type":"kernel_compile","label":"blur","object_id":50,"backend":"OpenCL","ok":true,"start":1,"end":5}"#,
    r#"{"type":"external","label":"fill","file":"a.cpp","line":4,"elwise_inputs":[],"proxy_inputs":[2],"scalar_inputs":[],"outputs":[1],"start":5,"end":8}"#,
    r#"{"type":"region","label":"step","region_depth":1,"file":"a.cpp","line":5,"time":10}"#,
    r#"{"type":"transfer","label":"v","object_id":1,"direction":"host-to-device","elements":64,"line":611,"region":"step","start":12,"end":14,"time":14}"#,
    r#"{"type":"skeleton_call","label":"blur","object_id":50,"pattern":"MapOverlap 2D","backend":"OpenCL","elements":[8,8],"file":"a.cpp","line":6,"elwise_inputs":[1],"proxy_inputs":[],"scalar_inputs":[],"outputs":[2],"prng":9,"parameters":{"overlap":[1,2]},"region":"step","start":11,"end":20}"#,
    r#"{"type":"scalar_value","object_id":3,"value":16.0,"region":"step","time":29}"#,
    r#"{"type":"skeleton_call","label":"norm","object_id":51,"pattern":"MapReduce","backend":"OpenMP","threads":4,"elements":[64],"file":"a.cpp","line":7,"elwise_inputs":[2],"proxy_inputs":[1],"scalar_inputs":[],"outputs":[3],"region":"step","start":21,"end":30}"#,
    r#"{"type":"scalar_value","object_id":3,"value":4.0,"time":31}"#,
    r#"{"type":"copy","label":"v","source":2,"object_id":1,"elements":64,"start":32,"end":34}"#,
    r#"{"type":"element_access","label":"v","source":1,"object_id":4,"index":7,"file":"a.cpp","line":8,"time":35}"#,
    r#"{"type":"scalar_value","object_id":4,"value":"nan","time":35}"#,
    r#"{"type":"snapshot","label":"v","object_id":1,"data_file":"v@1.txt","start":36,"end":38}"#,
    r#"{"type":"virtual_container","label":"both","object_ids":[1,2],"start":39,"end":39}"#,
    r#"{"type":"deallocation","label":"v","object_id":1,"time":40}"#,
];
const HEADER: &str = r#"{"files":{"a.cpp":"c0ffee"},"instances":{"51":{"user_functions":[
    {"name":"square","kind":"function","file":"a.cpp","line":1,"end_line":1},
    {"kind":"lambda","file":"b.cpp","line":2,"end_line":3}]}}}"#;

fn array(events: &[impl ToString]) -> String {
    format!("[\n{}\n]", events.iter().map(ToString::to_string).collect::<Vec<_>>().join(",\n"))
}

fn program() -> String {
    format!(r#"{{"data":{},"header":{HEADER}}}"#, array(EVENTS))
}

fn events(trace: &Trace) -> Vec<Slice> {
    trace.tracks().iter().flat_map(|track| track.layers().flat_map(|layer| track.row(layer).iter())).collect()
}

fn arguments(trace: &Trace, slice: &Slice) -> BTreeMap<String, String> {
    trace.arguments(slice).into_iter().collect()
}

/// Each event in its file's order, with its category and arguments.
fn described(trace: &Trace) -> Vec<String> {
    let mut events = events(trace);
    events.sort_by_key(|slice| arguments(trace, slice)["order"].parse::<u64>().unwrap());
    let describe = |slice: &Slice| {
        let pairs = arguments(trace, slice).into_iter().filter(|(key, _)| key != "order");
        let pairs: String = pairs.map(|(key, value)| format!(" {key}={value}")).collect();
        format!("{}: {};{pairs}", trace.category(slice.label), trace.name(slice.label))
    };
    events.iter().map(describe).collect()
}

fn region(label: &str, depth: u32, time: i64) -> Value {
    json!({"type": "region", "label": label, "region_depth": depth, "time": time})
}

fn call(label: &str, backend: &str, region: Option<&str>, time: Range<i64>) -> Value {
    json!({"type": "skeleton_call", "label": label, "pattern": "Map", "backend": backend, "outputs": [],
        "region": region, "start": time.start, "end": time.end})
}

fn exported(trace: &Trace, time: Range<i64>) -> Result<Vec<u8>, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.json");
    let outcome = tracescape_trace::save_skepu(trace, &path, time, &Progress::default());
    assert_eq!(path.exists(), outcome.is_ok());
    outcome.map(|()| std::fs::read(path).unwrap())
}

#[test]
fn each_type_of_event_is_said_in_the_runtimes_words() {
    let trace = read(program());
    assert_eq!((trace.format(), trace.warnings()), ("skepu", &[][..]));
    assert_eq!(
        described(&trace),
        [
            "allocation: allocate; container=1 file=a.cpp line=3 name=v sha256=c0ffee",
            "allocation: allocate; container=2 name=w",
            "compile: compile blur; backend=OpenCL instance=50 ok=true",
            "external: fill; file=a.cpp line=4 reads_at_random=[2] sha256=c0ffee writes=[1]",
            "region: step; file=a.cpp last_order=8 line=5 region_depth=1 sha256=c0ffee",
            "transfer: upload v; container=1 direction=host-to-device elements=64 name=v region=step",
            "skeleton: blur; backend=OpenCL extents=[8,8] file=a.cpp instance=50 line=6 \
             parameters.overlap=[1,2] pattern=MapOverlap 2D prng=9 reads=[1] region=step sha256=c0ffee \
             window=15 writes=[2]",
            "scalar: scalar result; container=3 region=step value=16.0",
            "skeleton: norm; backend=OpenMP combine.end_line=3 combine.file=b.cpp combine.line=2 \
             combine.name=lambda extents=[64] file=a.cpp function.end_line=1 function.file=a.cpp \
             function.line=1 function.name=square function.sha256=c0ffee instance=51 line=7 \
             pattern=MapReduce reads=[2] reads_at_random=[1] region=step sha256=c0ffee threads=4 writes=[3]",
            "scalar: scalar result; container=3 value=4.0",
            "copy: copy; elements=64 name=v reads=[2] writes=[1]",
            "copy: element access; file=a.cpp index=7 line=8 name=v reads=[1] sha256=c0ffee writes=[4]",
            "scalar: scalar result; container=4 value=nan",
            "external: snapshot v; data_file=v@1.txt name=v reads_at_random=[1]",
            "virtual container: group both; containers=[1,2] name=both",
            "allocation: free; container=1 name=v",
        ]
    );
    assert_eq!(
        rows(&trace, 0),
        [
            "compile blur 1..5, fill 5..8, step 10..30, copy 32..34, snapshot v 36..38",
            "blur 11..20, norm 21..30",
            "upload v 12..14"
        ]
    );
    let plots: Vec<_> =
        trace.counters().iter().map(|plot| (plot.name(), Vec::from_iter(plot.samples()))).collect();
    assert_eq!(plots, [("norm", vec![(31_000, 4.0)])]);
}

#[test]
fn a_pool_reads_its_size() {
    let mut pool = call("pool", "CPU", None, 0..1);
    pool["parameters"] = json!({"pool": true, "pool_size": [1, 2, 3], "overlap": [0, 0, 0]});
    assert!(described(&read(array(&[pool])))[0].contains("window=6"));
}

#[test]
fn every_form_of_the_file_gives_the_same_trace() {
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(program().as_bytes()).unwrap();
    let forms = [
        format!(r#"{{"header":{HEADER},"data":{}}}"#, array(EVENTS)).into_bytes(),
        format!("{:#}", serde_json::from_str::<Value>(&program()).unwrap()).into_bytes(),
        format!("\u{feff}{}", program().replace('\n', "\r\n")).into_bytes(),
        zipped.finish().unwrap(),
    ];
    for trace in forms.map(read) {
        assert_eq!((dump(&trace), trace.warnings()), (dump(&read(program())), &[][..]));
    }
    assert_eq!(dump(&read(array(EVENTS))), dump(&read(format!(r#"{{"data":{}}}"#, array(EVENTS)))));
}

#[test]
fn a_long_header_may_come_first() {
    let instances: Vec<_> =
        (0..100_000).map(|id| format!(r#""{id}":{{"user_functions":[{{"name":"f{id}"}}]}}"#)).collect();
    let trace =
        read(format!(r#"{{"header":{{"instances":{{{}}}}},"data":{}}}"#, instances.join(","), array(EVENTS)));
    assert!(described(&trace)[8].contains("function.name=f51"));
}

#[test]
fn chrome_files_that_look_alike_stay_chromes() {
    let event = r#"{"ph":"X","name":"a","ts":1,"dur":1,"type":"region","time":1}"#;
    let alike = EVENTS[0];
    for text in [
        format!("[{event}]"),
        format!("[{alike},{event}]"),
        format!("{event}\n{event}"),
        format!(r#"{{"data":[{alike}],"traceEvents":[{event}]}}"#),
        format!(r#"{{"header":{{"files":{{}}}},"traceEvents":[{event}]}}"#),
    ] {
        assert_eq!(read(&text).format(), "chrome", "{text}");
    }
}

#[test]
fn a_region_ends_with_the_last_event_inside_it() {
    let trace = read(array(&[
        region("a", 1, 0),
        region("b", 2, 1),
        region("a", 3, 2),
        call("inner", "CPU", Some("a"), 3..4),
        call("middle", "CPU", Some("b"), 5..6),
        call("outer", "CPU", Some("a"), 7..8),
        region("a", 1, 10),
        call("stray", "CPU", None, 11..12),
        call("again", "CPU", Some("a"), 13..14),
        call("after", "CPU", None, 15..16),
        region("empty", 1, 17),
    ]));
    assert_eq!(
        rows(&trace, 0),
        [
            "a 0..8, a 10..14, after 15..16, empty 17..17",
            "b 1..6, outer 7..8, stray 11..12, again 13..14",
            "a 2..4, middle 5..6",
            "inner 3..4"
        ]
    );
}

#[test]
fn cuda_calls_outlast_their_regions_on_a_queue_of_their_own() {
    let trace = read(array(&[
        region("a", 1, 0),
        call("first", "CUDA", Some("a"), 1..20),
        region("b", 1, 5),
        call("second", "CUDA", Some("b"), 20..30),
    ]));
    assert_eq!(paths(&trace), ["host / program", "GPU / CUDA"]);
    assert_eq!([rows(&trace, 0), rows(&trace, 1)], [["a 0..5, b 5..30"], ["first 1..20, second 20..30"]]);
    assert!(described(&trace)[0].contains("last_order=1"));
}

#[test]
fn what_cannot_be_used_is_counted() {
    let trace = read(array(&[
        r#"{"type":"teleport","time":0}"#,
        r#"{"type":"teleport","time":1}"#,
        r#"{"type":"external","start":5,"end":4}"#,
        r#"{"time":5}"#,
        r#"{"type":"external" "start":5}"#,
        r#"{"type":"external","label":"kept","proxy_inputs":[7,"x"],"region":"r","note":nan,"start":6,"end":7}"#,
    ]));
    assert_eq!(described(&trace), ["external: kept; note=nan reads_at_random=[7] region=r"]);
    assert_eq!(
        trace.warnings(),
        [
            "Events of unknown types are not drawn: 2 \"teleport\"",
            "Events with missing or unusable times were skipped: 1, at line 4, byte 62",
            "Objects without an event's \"type\" were skipped: 1, at line 5, byte 101",
            "Damaged events or values (not valid JSON) were skipped: 1, at line 6, byte 113",
            "Events with ids or extents that are not numbers were kept without those: 1, at line 7, byte 144",
            "Events name a region that has not begun: 1, at line 7, byte 144",
            "Containers are used that were never allocated: 1, at line 7, byte 144 (id 7)",
        ]
    );
}

#[test]
fn a_cut_at_any_byte_gives_the_whole_events_and_a_warning() {
    for text in [program(), array(EVENTS)] {
        for len in 0..text.len() {
            let whole = EVENTS.iter().filter(|event| text[..len].contains(**event)).count();
            let Ok(trace) = try_read(&text[..len]) else {
                assert_eq!(whole, 0, "cut at {len}");
                continue;
            };
            assert_eq!(events(&trace).len(), whole, "cut at {len}");
            let place = format!("line {}, byte {len}", text[..len].split('\n').count());
            assert_eq!(trace.warnings(), [format!("The file is cut off at {place}")]);
        }
    }
}

#[test]
fn a_wrong_byte_among_the_events_costs_little() {
    let text = program();
    for at in 0..text.len() {
        for wrong in *b"\"{}[],9-\\\xff" {
            let mut bytes = text.clone().into_bytes();
            bytes[at] = wrong;
            let kept = try_read(bytes).map_or(0, |trace| events(&trace).len());
            assert!(
                kept >= EVENTS.len() - 2 || at <= text.find('\n').unwrap() + 1,
                "{wrong} at {at}: {kept}"
            );
        }
    }
}

/// Rank k's clock is 100k µs behind at its time 0, and 200k µs at its time 1,000.
fn rank_file(rank: i64, signature: u64) -> String {
    let data = if rank == 0 {
        json!([{"type": "communication", "operation": "gather", "object_ids": [], "start": 0, "end": 10},
            {"type": "skeleton_call", "label": "dot", "object_id": 1, "pattern": "Map", "file": "a.cpp", "line": 9, "outputs": [],
             "seq": 1, "mpi": {"signature": signature}, "start": 600, "end": 700}])
    } else {
        json!([{"type": "rank_communication", "operation": "gather", "start": 0, "end": 10},
            {"type": "rank_call", "pattern": "Map", "seq": 1, "signature": signature, "start": 500, "end": 600}])
    };
    let clock = json!({"start": {"local_us": 0, "offset_us": 100.0 * rank as f64}, "end": {"local_us": 1000, "offset_us": 200 * rank}});
    json!({"data": data, "header": {"clock": clock, "mpi": {"rank": rank, "ranks": 3}}}).to_string()
}

fn open(files: &[(&str, String)]) -> Trace {
    let folder = tempfile::tempdir().unwrap();
    let write = |(name, text): &(&str, String)| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    tracescape_trace::open(&Vec::from_iter(files.iter().map(write)), &Progress::default()).unwrap()
}

#[test]
fn ranks_are_joined_on_one_clock_in_any_order() {
    for names in [["t.json", "t.rank1.json", "t.rank2.json"], ["0.json", "1.json", "2.json"]] {
        for order in [[0, 1, 2], [2, 0, 1], [1, 2, 0]] {
            let trace = open(&order.map(|rank| (names[rank], rank_file(rank as i64, u64::MAX))));
            assert_eq!(trace.warnings(), [""; 0]);
            assert_eq!(paths(&trace), [0, 1, 2].map(|rank| format!("rank {rank} / host / program")));
            assert_eq!(
                [0, 1, 2].map(|track| rows(&trace, track).concat()),
                [
                    "gather 0..10, dot 600..700",
                    "gather 100..111, dot 650..760",
                    "gather 200..212, dot 800..920"
                ]
            );
            assert_eq!(arguments(&trace, &trace.tracks()[2].rows()[0].get(1))["line"], "9");
            assert_eq!(events(&read(exported(&trace, 0..i64::MAX).unwrap())).len(), 2);
        }
    }
}

#[test]
fn a_missing_or_diverging_rank_gives_a_warning_and_the_rest() {
    let trace = open(&[("t.json", rank_file(0, 1)), ("t.rank2.json", rank_file(2, 2))]);
    assert_eq!(rows(&trace, 1), ["gather 200..212, Map 800..920"]);
    assert_eq!(
        trace.warnings(),
        [
            "t.rank2.json: Calls that rank 0 does not make are named by their pattern: 1, at seq 1",
            "Of the 3 ranks of t, these are missing: 1. Open their files together, or their folder"
        ]
    );
    let alone = read(rank_file(1, 1));
    assert_eq!((alone.format(), rows(&alone, 0).concat().as_str()), ("skepu", "gather 0..11, Map 550..660"));
    assert!(matches!(alone.warnings(), [only] if only.contains("missing: 0, 2.")));
}

#[test]
fn an_imported_trace_comes_back_the_same() {
    let trace = read(program());
    let again = read(exported(&trace, 0..i64::MAX).unwrap());
    assert_eq!((dump(&again), again.warnings()), (dump(&trace), &[][..]));
}

#[test]
fn every_rank_of_an_mpi_run_comes_back() {
    let trace = open(&[
        ("t.json", rank_file(0, 7)),
        ("t.rank1.json", rank_file(1, 7)),
        ("t.rank2.json", rank_file(2, 7)),
    ]);
    let (folder, progress) = (tempfile::tempdir().unwrap(), &Progress::default());
    tracescape_trace::save_skepu(&trace, &folder.path().join("out.json"), 0..i64::MAX, progress).unwrap();
    let again = tracescape_trace::open(&[folder.path()], progress).unwrap();
    assert_eq!((crate::dump(&again), again.warnings()), (crate::dump(&trace), &[][..]));
    assert_eq!(tracescape_trace::lost_in_skepu(&trace), [""; 0]);
}

#[test]
fn rank_0_is_no_copy_of_a_rank_that_keeps_its_very_times() {
    let on_time =
        |rank| rank_file(rank, 7).replace("600", "500").replace("700", "500").replace("clock", "none");
    let trace = open(&[("t.json", on_time(0)), ("t.rank1.json", on_time(1)), ("t.rank2.json", on_time(2))]);
    let (folder, progress) = (tempfile::tempdir().unwrap(), &Progress::default());
    tracescape_trace::save_skepu(&trace, &folder.path().join("out.json"), 0..i64::MAX, progress).unwrap();
    assert_eq!(tracescape_trace::open(&[folder.path()], progress).unwrap().hosts().len(), 3);
}

#[test]
fn a_region_is_not_written_under_the_label_of_a_call() {
    let trace = read(program().replace("step", "norm"));
    let text = exported(&trace, 0..i64::MAX).unwrap();
    let file: Value = serde_json::from_slice(&text).unwrap();
    assert_eq!([&file["data"][4]["label"], &file["data"][8]["region"]], ["norm (region)"; 2]);
    assert_eq!(dump(&read(text)), dump(&trace));
}

#[test]
fn a_range_keeps_its_regions_and_allocations() {
    let part = read(exported(&read(program()), 22_000..25_000).unwrap());
    assert_eq!(
        (rows(&part, 0), part.warnings()),
        (vec!["step 10..30".into(), "norm 21..30".into()], &[][..])
    );
}

#[test]
fn a_recording_keeps_its_calls_transfers_and_regions() {
    let demo = Path::new(env!("CARGO_MANIFEST_DIR")).join("../assets/demo.tscape");
    let trace = tracescape_trace::open(&[demo], &Progress::default()).unwrap();
    let text = exported(&trace, 0..i64::MAX).unwrap();
    let again = read(&text);
    assert_eq!(again.warnings(), [""; 0]);

    let essence = |trace: &Trace, origin: i64| {
        let keys = "writes reads reads_at_random scalars extents container direction file line index function.name combine.name";
        let is_kept = |slice: &Slice| {
            ["skeleton", "transfer", "region", "iteration"].contains(&trace.category(slice.label))
        };
        let describe = |slice: Slice| {
            let mut arguments = arguments(trace, &slice);
            arguments.retain(|key, _| keys.split(' ').any(|kept| kept == key));
            let [name, category] = [trace.name(slice.label), trace.category(slice.label)].map(str::to_owned);
            (origin + slice.start, origin + slice.end, name, category, arguments)
        };
        let mut kept: Vec<_> = events(trace).into_iter().filter(is_kept).map(describe).collect();
        kept.sort();
        kept
    };
    let (before, after) = (essence(&trace, 0), essence(&again, again.start_ns()));
    assert!(before.len() > 10 && before.len() == after.len());
    before.iter().zip(&after).for_each(|(before, after)| assert_eq!(before, after));

    let count = |trace: &Trace, category| {
        events(trace).iter().filter(|slice| trace.category(slice.label) == category).count()
    };
    assert_eq!(count(&again, "external"), count(&trace, "host access"));
    let plots = |trace: &Trace| Vec::from_iter(trace.counters().iter().map(|plot| plot.samples().len()));
    assert_eq!(plots(&again).iter().sum::<usize>(), count(&again, "scalar"));
    assert!(plots(&trace).starts_with(&plots(&again)));

    let file: Value = serde_json::from_slice(&text).unwrap();
    for call in file["data"].as_array().unwrap().iter().filter(|event| event["type"] == "skeleton_call") {
        assert!(["CPU", "OpenMP", "OpenCL"].iter().any(|known| call["backend"] == *known), "{call}");
        assert_eq!(file["header"]["instances"][call["object_id"].to_string()]["label"], call["label"]);
    }
}

#[test]
fn only_one_skeleton_program_is_written() {
    let refusal = |trace: &Trace, time| exported(trace, time).unwrap_err().to_string();
    assert!(refusal(&read(SAMPLER), 0..i64::MAX).contains("has no skeleton calls"));
    assert!(refusal(&read(program()), 0..1).contains("in that range"));
    assert!(
        refusal(&open(&[("a.json", program()), ("b.json", program())]), 0..i64::MAX)
            .contains("several programs")
    );
}

#[test]
fn a_planted_slow_rank_is_told_by_its_work_and_not_by_its_waiting() {
    use tracescape_analysis::dataflow::{Dataflow, critical_path, fusion, ranks};

    let file = |rank: u64, work: u64| {
        let call = |seq: u64| {
            let (start, end, work_end) = (1000 * seq, 1000 * seq + 900, 1000 * seq + work);
            match rank {
                0 => {
                    json!({"type": "skeleton_call", "label": "blur", "pattern": "Map", "file": "a.cpp", "line": 9,
                    "outputs": [1], "seq": seq, "start": start, "end": end,
                    "mpi": {"signature": 1, "work_start": start, "work_end": work_end}})
                }
                _ => {
                    json!({"type": "rank_call", "pattern": "Map", "seq": seq, "signature": 1, "start": start,
                    "end": end, "work_start": start, "work_end": work_end})
                }
            }
        };
        json!({"data": ([1, 2].map(call)), "header": {"a.cpp": "c0ffee", "mpi": {"rank": rank, "ranks": 3}}})
            .to_string()
    };
    let trace =
        open(&[("t.json", file(0, 100)), ("t.rank1.json", file(1, 400)), ("t.rank2.json", file(2, 100))]);
    assert_eq!(arguments(&trace, &events(&trace)[0])["sha256"], "c0ffee");
    let (graph, time) = (&Dataflow::of(&trace, &Progress::default()).unwrap(), &(0..i64::MAX));
    assert!(fusion(&trace, graph, time).groups.is_empty());
    assert_eq!(critical_path(&trace, graph, time).work_ns, 1_800_000);
    let found = ranks(&trace, graph, time);
    assert_eq!(
        json!(found),
        json!({
            "ranks": [{"name": "rank 0", "work_ns": 200_000, "times_slowest": 0},
                {"name": "rank 1", "work_ns": 800_000, "times_slowest": 2},
                {"name": "rank 2", "work_ns": 200_000, "times_slowest": 0}],
            "lines": [{"name": "blur", "file": "a.cpp", "line": 9, "count": 2, "longest_ns": 800_000, "mean_ns": 400_000,
                "work_ns": [200_000, 800_000, 200_000]}]})
    );
    assert_eq!((found.lines[0].factor(), found.lines[0].example.track.index()), (2.0, 1));
}

#[test]
fn the_collectives_of_an_mpi_run_lead_to_its_slow_rank() {
    use tracescape_analysis::dataflow::{Dataflow, Outline, PartKind};
    use tracescape_analysis::filter::Scope;

    let file = |rank: u64, work: u64| {
        let events = |seq: u64| {
            let (start, end) = (1000 * seq, 1000 * seq + 910);
            let kinds = if rank == 0 {
                ["communication", "skeleton_call"]
            } else {
                ["rank_communication", "rank_call"]
            };
            let mut call =
                json!({"type": kinds[1], "pattern": "MapReduce", "seq": seq, "start": start, "end": end + 5});
            if rank == 0 {
                (call["label"], call["outputs"]) = (json!("dot"), json!([seq]));
            }
            let exchange = json!({"type": kinds[0], "operation": "allgather", "phase": "after", "comm_seq": seq, "seq": seq,
                "start": start + work, "end": end});
            [exchange, call]
        };
        json!({"data": Vec::from_iter((0..20).flat_map(events)), "header": {"mpi": {"rank": rank, "ranks": 3}}}).to_string()
    };
    let trace =
        open(&[("t.json", file(0, 300)), ("t.rank1.json", file(1, 300)), ("t.rank2.json", file(2, 900))]);
    let (scope, progress) = (Scope::whole(trace.into()), &Progress::default());
    let causes = tracescape_analysis::causes::causes(&scope, progress).unwrap();
    assert_eq!((causes.wait_ns, causes.unmatched_ns), (2 * 20 * 600_000, 0));
    assert_eq!((causes.causes[0].rank, causes.causes[0].name.as_str()), (Some(2), "dot"));

    let graph = Dataflow::of(&scope.trace, progress).unwrap();
    let ranks = tracescape_analysis::dataflow::ranks(&scope.trace, &graph, &scope.time);
    assert_eq!(ranks.lines[0].work_ns, [305, 305, 905].map(|micros| 20 * micros * 1_000));

    let outline = Outline::of(&scope.trace, &graph, progress).unwrap();
    let parts = Vec::from_iter(outline.parts.iter().filter(|part| part.kind != PartKind::Version));
    assert_eq!(
        Vec::from_iter(parts.iter().map(|part| (&*part.name, part.count))),
        [("dot", 20), ("allgather", 20)]
    );
    assert!(
        outline
            .links
            .iter()
            .any(|link| link.from == Some(0) && outline.parts[link.to].kind == PartKind::Collective)
    );
}

#[test]
fn a_filter_narrows_the_dataflow_and_dependences_go_through_the_rest() {
    use tracescape_analysis::dataflow::{Dataflow, critical_path};
    use tracescape_analysis::filter::{Query, Scope};
    let step = |(label, nth): (&str, i64)| {
        json!({"type": "skeleton_call", "label": label, "pattern": "Map", "elwise_inputs": [nth], "outputs": [nth + 1],
            "start": 100 * nth, "end": 100 * nth + 10 * (nth + 1)})
    };
    let scope = Scope::whole(read(array(&[("a", 0), ("b", 1), ("c", 2)].map(step))).into());
    let graph = Dataflow::of(&scope.trace, &Progress::default()).unwrap();
    let without_b = scope.clone().matching(&Query::parse("-b").unwrap());
    assert_eq!(
        [&scope, &without_b].map(|own| critical_path(&own.trace, &graph, own).length_ns),
        [60_000, 40_000]
    );
}
