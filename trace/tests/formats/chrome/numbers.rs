//! Times and arguments, as producers spell and round them.

use tracescape_formats::Opener;
use tracescape_trace::{Progress, Trace};

use crate::{dump, has_warning, paths, read, saved, try_read};

/// Each slice is its `ts` and `dur`.
fn text_of(slices: &[(&str, &str)]) -> String {
    let events = slices.iter().map(|(ts, dur)| format!(r#"{{"ph":"X","ts":{ts},"dur":{dur},"name":"a"}}"#));
    format!("[{}]", Vec::from_iter(events).join(","))
}

/// By row, in nanoseconds.
fn spans(trace: &Trace) -> Vec<Vec<(i64, i64)>> {
    let rows = trace.tracks()[0].rows().iter();
    rows.map(|row| row.iter().map(|slice| (slice.start, slice.end)).collect()).collect()
}

#[test]
fn a_slices_end_is_rounded_and_not_its_length() {
    let trace = read(text_of(&[("0", "1"), ("1.0006", "5.0006"), ("6.0012", "1"), ("9.0004", "0.0004")]));
    assert_eq!(spans(&trace), [[(0, 1_000), (1_001, 6_001), (6_001, 7_001), (9_000, 9_001)]]);
}

#[test]
fn a_child_may_pass_its_parent_by_the_producers_rounding_and_no_more() {
    let epoch = ["1700000000000000.5", "400.06"];
    for ([start, length], child, end) in [
        (epoch, ("1700000000000300.2", "100.4"), 400_060),
        (epoch, ("1700000000000300.25", "100.56"), 400_060),
        (epoch, ("1700000000000300.25", "100.6"), 400_350),
        (epoch, ("1700000000000300.213", "100.4"), 400_113),
        (epoch, ("1700000000000400.5", "0.2"), 400_200),
        (["0", "10.001"], ("5.001", "5.001"), 10_001),
        (["0", "10.001"], ("5.001", "5.002"), 10_003),
        (["0", "10.1"], ("5.1", "5.1"), 10_100),
        (["0", "10"], ("5", "6"), 11_000),
    ] {
        let trace = read(text_of(&[(start, length), child]));
        assert_eq!(spans(&trace)[1][0].1, end, "{child:?}");
    }
}

#[test]
fn an_export_keeps_an_overlap_of_a_nanosecond() {
    let trace = read("name,start_ns,duration_ns\na,0,10000\nb,5000,5001\n");
    assert_eq!(spans(&read(saved(&trace, "a.json"))), [[(0, 10_000)], [(5_000, 10_001)]]);
}

#[test]
fn a_decimal_comma_is_a_point_unless_it_may_part_thousands() {
    let expected = [[(0, 1_234), (1_000_000, 1_002_500)]];
    let trace = read(text_of(&[("0,5", "1,234"), ("1000,500", r#""2,5""#)]));
    assert_eq!((spans(&trace), trace.warnings()), (expected.map(Vec::from).to_vec(), &[][..]));
    assert!(has_warning(&read(text_of(&[("0", "1,234")])), "part thousands"));
    let grouped = read(text_of(&[("0", "1"), ("1,234,567", "1"), ("1,234.5", "1"), ("1.234,5", "1")]));
    assert!(has_warning(&grouped, "unusable \"ts\" were skipped: 3,"));

    let counter = read(r#"[{"ph":"C","name":"load","ts":1,"args":{"value":0,75,"unit":"x"}}]"#);
    assert_eq!(Vec::from_iter(counter.counters()[0].samples()), [(0, 0.75)]);
}

#[test]
fn the_time_unit_can_be_given_and_a_file_that_needs_it_says_so() {
    let text = text_of(&[("1700000000000000000", "5000"), ("1700000000000009000", "-1")]);
    assert!(try_read(&text).unwrap_err().to_string().contains("--time-unit ns"));
    let open = |text: &str, unit: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let opener = Opener { uses_cache: false, time_unit: unit.parse().ok(), ..Opener::default() };
        opener.open(&[file.path().to_owned()], None, &Progress::default()).unwrap().trace
    };
    let trace = open(&text, "ns");
    assert_eq!(
        (trace.start_ns(), spans(&trace)),
        (1_700_000_000_000_000_000, vec![vec![(0, 5_000), (9_000, 9_000)]])
    );
    assert_eq!(spans(&open(&text_of(&[("0", "1.5")]), "ms")), [[(0, 1_500_000)]]);
}

#[test]
fn each_producers_base_time_counts() {
    for base in [
        r#""baseTimeNanoseconds":7000"#,
        r#""viztracer_metadata":{"version":"1.1","baseTimeNanoseconds":7000}"#,
        r#""beginningOfTime":7"#,
    ] {
        assert_eq!(read(format!(r#"{{"traceEvents":{},{base}}}"#, text_of(&[("1", "1")]))).start_ns(), 8_000);
    }
}

#[test]
fn an_id_is_the_same_with_a_point_and_a_missing_tid_is_the_pid() {
    let trace = read(r#"[{"ph":"B","pid":3.0,"tid":3.0,"ts":0},{"ph":"E","pid":"3","ts":1}]"#);
    assert_eq!(
        (paths(&trace), spans(&trace)),
        (vec!["process 3 / thread 3".to_owned()], vec![vec![(0, 1_000)]])
    );
}

#[test]
fn arguments_are_mended_for_every_reader() {
    let with = |first: &str, second: &str| {
        read(format!(r#"[{{"ph":"B","ts":0,"args":{{{first}}}}},{{"ph":"E","ts":1,"args":{{{second}}}}}]"#))
    };
    let odd = with("\"text\": \"one\ntwo\", \"per SM\": 2,500000, \"grid\": [4,1], \"n\": 1,", r#""n": NaN"#);
    let clean = with(r#""text":"one\ntwo","per SM":2.5,"grid":[4,1]"#, r#""n":"NaN""#);
    assert_eq!((dump(&odd), odd.warnings()), (dump(&clean), &[][..]));
    for name in ["a.json", "a.tscape", "a.parquet"] {
        assert_eq!(dump(&read(saved(&odd, name))), dump(&clean), "{name}");
    }
}
