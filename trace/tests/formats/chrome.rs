mod numbers;
mod pairs;

use std::io::Write;

use tracescape_trace::{Progress, Trace, analysis::summarise};

use crate::{SAMPLER, dump, has_warning, paths, read, rows, saved};

fn links(trace: &Trace) -> Vec<String> {
    let name = |end: tracescape_trace::FlowEnd| trace.name(trace.slice(end.slice).label);
    trace.flows().map(|flow| format!("{}>{}", name(flow.from), name(flow.to))).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_phase_is_read() {
    let trace = read(SAMPLER);
    assert_eq!(dump(&trace), include_str!("../golden/sampler.txt"));
    assert_eq!((trace.warnings(), Vec::from_iter(trace.left_out())), (&[][..], vec![("object events", 1)]));
    let summary = summarise(&trace);
    assert_eq!((summary.slices, summary.unfinished, summary.instants, summary.counter_samples), (6, 1, 1, 3));
    assert_eq!((summary.total_duration_ns, summary.max_depth), (65_000, 1));
    assert_eq!((summary.top[0].name.as_str(), summary.top[0].total_ns), ("request", 23_000));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let bytes = SAMPLER.as_bytes();
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{SAMPLER}").encode_utf16().flat_map(to_bytes).collect::<Vec<_>>()
    };
    for variant in [
        format!("\u{feff}{SAMPLER}").into_bytes(),
        SAMPLER.replace('\n', "\r\n").into_bytes(),
        SAMPLER.replace('\n', "").into_bytes(),
        format!("{}{SAMPLER}", " ".repeat(3 << 20)).into_bytes(),
        utf16(u16::to_le_bytes),
        gzip(&utf16(u16::to_be_bytes)),
        [gzip(&bytes[..700]), gzip(&bytes[700..])].concat(),
        zstd::encode_all(bytes, 3).unwrap(),
    ] {
        let trace = read(variant);
        assert_eq!((dump(&trace), trace.warnings().len()), (dump(&read(SAMPLER)), 0));
    }
}

#[test]
fn an_open_array_and_one_event_a_line_need_no_warning() {
    let event = |ts: u32| format!(r#"{{"ph":"X","name":"a","pid":1,"tid":"1","ts":"{ts}","dur":1}}"#);
    for text in [
        format!("[{},{},", event(0), event(2)),
        format!("{}\n{}\n", event(2), event(0)),
        format!("[{},{},{{}}]", event(0), event(2)),
    ] {
        let trace = read(text);
        assert_eq!((rows(&trace, 0), trace.warnings()), (vec!["a 0..1, a 2..3".to_owned()], &[][..]));
    }
}

#[test]
fn only_a_phase_that_the_format_does_not_know_is_a_warning() {
    let with = |phase: &str| read(format!(r#"[{{"ph":"i","ts":0}},{{"ph":"{phase}","ts":1}}]"#));
    for phase in ["N", "O", "D", "P", "v", "V", "c", "(", ")", "="] {
        assert_eq!((with(phase).warnings().len(), with(phase).left_out().len()), (0, 1), "{phase}");
    }
    assert!(["Z", "Complete", ""].iter().all(|phase| has_warning(&with(phase), "does not know")));
}

#[test]
fn a_threads_scheduling_states_have_a_track_beside_it() {
    let trace = read(
        r#"[{"ph":"T","cat":"thread_state","name":"Running","tid":1,"ts":0,"dur":5},{"ph":"X","tid":1,"ts":1,"dur":9},
            {"ph":"M","name":"thread_name","tid":1,"args":{"name":"main"}}]"#,
    );
    assert_eq!(paths(&trace), ["process / main", "process / main: state"]);
    assert_eq!(rows(&trace, 1), ["Running 0..5"]);
}

#[test]
fn async_slices_match_by_process_category_id_and_name_and_share_rows() {
    let trace = read(
        r#"[{"ph":"b","name":"a","cat":"c","id":1,"pid":1,"ts":0},{"ph":"b","name":"a","cat":"d","id":1,"pid":1,"ts":1},
            {"ph":"e","name":"a","cat":"c","id":"1","pid":1,"tid":5,"ts":2},{"ph":"e","name":"a","cat":"d","id":1,"pid":1,"ts":9},
            {"ph":"S","name":"old","id":2,"pid":1,"ts":3},{"ph":"F","name":"old","id":2,"pid":1,"ts":4},
            {"ph":"b","name":"far","id2":{"global":"7"},"pid":1,"ts":5},{"ph":"e","name":"far","id2":{"global":"7"},"pid":2,"ts":6}]"#,
    );
    assert_eq!(paths(&trace), ["process 1 / async"]);
    assert_eq!(rows(&trace, 0), ["a 0..2, old 3..4, far 5..6", "a 1..9"]);
}

#[test]
fn flows_bind_to_the_enclosing_or_the_next_slice() {
    let slices = r#"{"ph":"X","name":"outer","tid":1,"ts":0,"dur":50},{"ph":"X","name":"send","tid":1,"ts":10,"dur":5},
        {"ph":"X","name":"first","tid":2,"ts":5,"dur":15},{"ph":"X","name":"second","tid":2,"ts":20,"dur":5}"#;
    let start = r#"{"ph":"s","id":1,"tid":1,"ts":12}"#;
    for (rest, expected) in [
        (r#"{"ph":"f","id":1,"tid":2,"ts":15,"bp":"e"}"#, &["send>first"][..]),
        (r#"{"ph":"f","id":1,"tid":2,"ts":15}"#, &["send>second"]),
        (r#"{"ph":"f","id":1,"tid":2,"ts":20,"bp":"e"}"#, &["send>second"]),
        (r#"{"ph":"f","id":1,"tid":2,"ts":6,"bp":"e"}"#, &["send>first"]),
        (
            r#"{"ph":"t","id":1,"tid":2,"ts":15},{"ph":"f","id":1,"tid":1,"ts":40,"bp":"e"}"#,
            &["send>first", "first>outer"],
        ),
        (r#"{"ph":"f","id":2,"tid":2,"ts":15,"bp":"e"}"#, &[]),
        (r#"{"ph":"f","id":1,"tid":2,"ts":45,"bp":"e"}"#, &[]),
    ] {
        let trace = read(format!("[{slices},{start},{rest}]"));
        assert_eq!(links(&trace), expected, "{rest}");
        assert_eq!((trace.warnings().len(), trace.left_out().len()), (0, expected.is_empty().into()));
    }
}

#[test]
fn flows_cross_the_files_of_a_run_unless_each_has_its_own() {
    // Each point is its phase, id and time, and lies in a slice that is named by its file and that time.
    let links_of = |category: &str, files: [&[(char, &str, i64)]; 2]| {
        let folder = tempfile::tempdir().unwrap();
        for ((file, base), points) in [("a", 0), ("b", -100)].into_iter().zip(files) {
            let events = points.iter().map(|(phase, id, time)| {
                let ts = time - base;
                format!(
                    r#"{{"ph":"X","name":"{file}{time}","ts":{ts},"dur":0.5}},
                       {{"ph":"{phase}","cat":"{category}","id":{id},"ts":{ts},"bp":"e"}}"#
                )
            });
            let events = Vec::from_iter(events).join(",");
            let text = format!(r#"{{"traceEvents":[{events}],"baseTimeNanoseconds":{}}}"#, 1000 * base);
            std::fs::write(folder.path().join(file), text).unwrap();
        }
        links(&tracescape_trace::open(&[folder.path()], &Progress::default()).unwrap()).join(" ")
    };
    assert_eq!(links_of("c", [&[('s', r#""0x1f""#, 1)], &[('f', "31", 2)]]), "a1>b2");
    assert_eq!(links_of("c", [&[('s', "1", 1), ('f', "1", 3)], &[('t', "1", 2)]]), "a1>b2 b2>a3");
    assert_eq!(
        links_of("c", [&[('s', "1", 1), ('f', "1", 4)], &[('f', "1", 2), ('s', "1", 3)]]),
        "a1>b2 b3>a4"
    );
    assert_eq!(
        links_of("c", [&[('s', "1", 1), ('f', "1", 3)], &[('s', "1", 2), ('f', "1", 4)]]),
        "a1>a3 b2>b4"
    );
    assert_eq!(links_of("ac2g", [&[('s', "1", 1)], &[('f', "1", 2)]]), "");
}

#[test]
fn a_slice_can_carry_its_own_flow_to_many() {
    let trace = read(
        r#"[{"ph":"X","name":"post","tid":1,"ts":0,"dur":5,"bind_id":"a","flow_out":true},{"ph":"X","name":"child","tid":1,"ts":0,"dur":1},
            {"ph":"X","name":"one","tid":2,"ts":6,"dur":1,"bind_id":"a","flow_in":true},
            {"ph":"X","name":"two","tid":3,"ts":7,"dur":1,"bind_id":"a","flow_in":true}]"#,
    );
    assert_eq!(links(&trace), ["post>one", "post>two"]);
    let flow = trace.flows().last().unwrap();
    assert_eq!((trace.flows_of(flow.from.slice).count(), trace.flows_of(flow.to.slice).count()), (2, 1));
}

#[test]
fn the_ranks_of_a_folder_share_one_clock_and_keep_their_own_pids() {
    let folder = tempfile::tempdir().unwrap();
    for (file, rank, base) in [("a.json", 10, 5_000), ("b.json", 2, 0)] {
        let text = format!(
            r#"{{"traceEvents":[{{"ph":"X","name":"n","pid":1,"tid":1,"ts":1,"dur":1}}],"baseTimeNanoseconds":{base},"distributedInfo":{{"rank":{rank}}}}}"#
        );
        std::fs::write(folder.path().join(file), text).unwrap();
    }
    std::fs::write(folder.path().join("notes.txt"), "hello").unwrap();
    let trace = tracescape_trace::open(&[folder.path()], &Progress::default()).unwrap();
    assert_eq!(paths(&trace), ["rank 2 / process 1 / thread 1", "rank 10 / process 1 / thread 1"]);
    assert_eq!([rows(&trace, 0), rows(&trace, 1)], [["n 0..1"], ["n 5..6"]]);
    assert!(trace.warnings()[0].contains("notes.txt"));
}

#[test]
fn exported_json_is_valid_and_reads_back_the_same() {
    let trace = read(SAMPLER);
    assert_eq!(dump(&read(saved(&trace, "out.JSON"))), dump(&trace));

    let odd = read(b"[{\"ph\":\"X\",\"name\":\"a\\\"\x01\xff\",\"ts\":-1.5,\"dur\":1,\"args\":{\"path\":\"C:\\cuda\",\"loss\":NaN}}]");
    let exported: serde_json::Value = serde_json::from_slice(&saved(&odd, "out.json")).unwrap();
    let event = exported["traceEvents"].as_array().unwrap().last().unwrap();
    assert_eq!(event["name"], odd.name(odd.labels().next().unwrap()));
    assert_eq!(event["ts"], -1.5);
    assert_eq!(event["args"], serde_json::json!({"path": r"C:\cuda", "loss": "NaN"}));
}

#[test]
fn a_range_keeps_whole_the_events_that_touch_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("part.tscape");
    tracescape_trace::save(&read(SAMPLER), &path, 16_000..21_000, &Progress::default()).unwrap();
    let part = read(std::fs::read(path).unwrap());
    assert_eq!((part.slice_count(), part.flows().len()), (3, 0));
    assert_eq!(rows(&part, 0), ["step 0..20"]);
    assert_eq!(part.counters()[1].samples().collect::<Vec<_>>(), [(16_000, 1.5)]);
}

#[test]
fn flows_reach_many_ends_leave_from_an_end_event_and_survive_export_from_an_async_slice() {
    let trace = read(
        r#"[{"ph":"X","name":"graph","tid":1,"ts":0,"dur":2},{"ph":"s","id":1,"tid":1,"ts":0},
            {"ph":"X","name":"k1","tid":2,"ts":3,"dur":1},{"ph":"f","id":1,"tid":2,"ts":3,"bp":"e"},
            {"ph":"X","name":"k2","tid":2,"ts":5,"dur":1},{"ph":"f","id":1,"tid":2,"ts":5,"bp":"e"},
            {"ph":"b","name":"wait","id":9,"ts":10},{"ph":"e","name":"wait","id":9,"ts":12,"bind_id":"w","flow_out":true},
            {"ph":"X","name":"after","tid":2,"ts":13,"dur":1,"bind_id":"w","flow_in":true}]"#,
    );
    assert_eq!(links(&trace), ["graph>k1", "graph>k2", "wait>after"]);
    assert_eq!(links(&read(saved(&trace, "a.json"))), links(&trace));
}

#[test]
fn an_annotation_does_not_make_a_gpu_busy() {
    let trace = read(
        r#"[{"ph":"X","name":"forward","cat":"gpu_user_annotation","ts":0,"dur":100},
            {"ph":"X","name":"a","cat":"kernel","ts":10,"dur":15},{"ph":"X","name":"b","cat":"kernel","ts":20,"dur":15},
            {"ph":"X","name":"c","cat":"kernel","ts":50,"dur":10}]"#,
    );
    assert_eq!(tracescape_trace::analysis::busy_shares(&trace), [0.7]);
}
