use std::io::Read;

use tracescape_trace::{Error, Generator, Progress};

use crate::chrome::gzip;
use crate::{SAMPLER, read, saved, try_read};

fn event(ts: usize, name: &str, args: &str) -> String {
    format!(
        r#"{{"ph":"X","name":"{name}","pid":1,"tid":1,"ts":{ts},"dur":1,"args":{{"list":[{{"a":1}},{{"b":"{args}"}}],"z":0}}}}"#
    )
}

fn document(events: &[String]) -> String {
    format!("{{\"traceEvents\":[\n{}\n],\"baseTimeNanoseconds\":1000000}}", events.join(",\n"))
}

#[test]
fn a_damaged_event_costs_only_itself_wherever_it_stands() {
    for damage in [r#"say "hi"#, r#"say "hi" twice"#, r"C:\folder\", "\"}, {", "\"]]]"] {
        for damaged in [&[0][..], &[4], &[9], &[4, 5]] {
            for in_args in [false, true] {
                let text = |index: usize| match (damaged.contains(&index), in_args) {
                    (false, _) => event(2 * index, "fine", ""),
                    (true, false) => event(2 * index, damage, ""),
                    (true, true) => event(2 * index, "fine", damage),
                };
                let trace = read(document(&(0..10).map(text).collect::<Vec<_>>()));
                let case = format!("{damage} at {damaged:?}, {in_args}: {:?}", trace.warnings());
                assert_eq!(trace.slice_count() as usize, 10 - damaged.len(), "{case}");
                assert!(
                    trace.warnings().iter().any(|line| line.contains(&format!("line {},", damaged[0] + 2))),
                    "{case}"
                );
                assert!(trace.start_ns() >= 1_000_000, "the base time after the events was lost: {case}");
            }
        }
    }
}

#[test]
fn odd_bytes_in_a_name_keep_the_event() {
    let trace = read(b"[{\"ph\":\"X\",\"name\":\"a\xff\t\",\"ts\":0,\"dur\":1},{\"ph\":\"X\",\"name\":\"lib\\cuda\\x.py\",\"ts\":2,\"dur\":1}]");
    let names: Vec<_> = trace.labels().map(|label| trace.name(label)).collect();
    assert_eq!((names, trace.warnings().len()), (vec!["a\u{fffd}\t", r"lib\cuda\x.py"], 0));
}

#[test]
fn a_file_cut_anywhere_keeps_its_whole_events_and_says_so() {
    let events: Vec<String> = (0..4).map(|index| event(2 * index, "a", "")).collect();
    let text = document(&events);
    for len in 0..text.len() {
        let whole = events.iter().filter(|event| text[..len].contains(*event)).count();
        match try_read(&text[..len]) {
            Ok(trace) => {
                assert_eq!(trace.slice_count() as usize, whole, "cut at {len}");
                assert!(
                    trace.warnings().len() == 1 && trace.warnings()[0].contains("cut off"),
                    "cut at {len}: {:?}",
                    trace.warnings()
                );
            }
            Err(error) => assert!(whole == 0 && error.to_string().contains("byte"), "cut at {len}: {error}"),
        }
    }
}

#[test]
fn a_cut_archive_keeps_what_it_has() {
    let json = saved(&Generator::new(30_000).trace(&Progress::default()).unwrap(), "a.json");
    for packed in [gzip(&json), zstd::encode_all(&json[..], 1).unwrap()] {
        let trace = read(&packed[..packed.len() * 3 / 4]);
        assert!((15_000..30_000).contains(&trace.slice_count()));
        assert!(
            trace.warnings().iter().any(|line| line.contains("cannot be read")),
            "{:?}",
            trace.warnings()
        );
    }
}

#[test]
fn a_file_without_events_gets_one_sentence_with_its_name_cause_and_place() {
    for (bytes, cause) in [
        (&b""[..], "empty up to byte 0"),
        (b"\0\x01\x02", "byte 0 begins"),
        (b"\nDear colleague", "byte 1 begins \"Dear colleague\""),
        (b"{\"name\": \"left-pad\"}", "line 1, byte 0"),
        (b"[]", "no usable event in its 2 bytes"),
        (b"[1, 2]", "line 1, byte 1"),
        (&[b'['; 100_000], "line 1, byte 1"),
        (b"[\n{\"ph\":\"X\",\"ts\":1e300}]", "line 2, byte 2"),
    ] {
        let message = try_read(bytes).unwrap_err().to_string();
        assert!(
            message.starts_with("sample: ") && message.contains(cause) && !message.contains('\n'),
            "{message}"
        );
    }
}

#[test]
fn no_mutation_of_a_trace_panics() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut opened = 0;
    for original in [SAMPLER.as_bytes().to_vec(), saved(&read(SAMPLER), "a.tscape")] {
        for _ in 0..3_000 {
            let mut bytes = original.clone();
            for _ in 0..rng.usize(1..4) {
                let at = rng.usize(..bytes.len());
                match rng.u8(..3) {
                    0 => bytes[at] = rng.u8(..),
                    1 => bytes.insert(at, *rng.choice(b"\"\\{}[],:9e-").unwrap()),
                    _ => drop(bytes.drain(at..bytes.len().min(at + rng.usize(..30)))),
                }
            }
            if let Ok(trace) = try_read(bytes) {
                opened += 1;
                crate::dump(&trace);
            }
        }
    }
    assert!(opened > 5_000, "only {opened} of 6,000 opened");
}

#[test]
fn a_cancelled_job_stops_and_leaves_no_file() {
    let cancelled = Progress::default();
    cancelled.cancel();
    assert!(matches!(
        tracescape_trace::read(SAMPLER.as_bytes(), "sample", &cancelled),
        Err(Error::Cancelled)
    ));
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(
        Generator::new(1_000).save(&folder.path().join("a.tscape"), &cancelled),
        Err(Error::Cancelled)
    ));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_damaged_header_value_costs_neither_the_clock_nor_the_rank() {
    let (events, bad) = (format!(r#""traceEvents":[{}]"#, event(0, "a", "")), r#""traceName":"C:\x\""#);
    let header = r#""distributedInfo":{"rank":4},"baseTimeNanoseconds":7000"#;
    for members in [[bad, header, &events], [&events, bad, header]] {
        let trace = read(format!("{{{}}}", members.join(",")));
        assert_eq!((trace.start_ns(), trace.hosts()[0].name(), trace.warnings().len()), (7_000, "rank 4", 1));
    }
}

#[test]
fn damage_and_cancelling_are_noticed_far_into_a_long_file() {
    let name = |index: usize| if index == 30_000 { "say \"hi" } else { "fine" };
    let text = document(&(0..40_000).map(|index| event(2 * index, name(index), "")).collect::<Vec<_>>());
    let place = format!("line 30002, byte {}", text.find(&event(60_000, name(30_000), "")).unwrap());
    let trace = read(gzip(text.as_bytes()));
    assert_eq!((trace.slice_count(), trace.warnings().len()), (39_999, 1));
    assert!(trace.warnings()[0].ends_with(&place), "{:?}", trace.warnings());

    struct Cancel<'a>(&'a Progress);
    impl Read for Cancel<'_> {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            self.0.cancel();
            Ok(0)
        }
    }
    let progress = Progress::default();
    let endless = text.as_bytes()[..3 << 20].chain(Cancel(&progress)).chain(std::io::repeat(b' '));
    assert!(matches!(tracescape_trace::read(endless, "sample", &progress), Err(Error::Cancelled)));
}
