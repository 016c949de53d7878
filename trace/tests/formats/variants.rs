//! Files as people and their systems save them, and as crashes leave them.

use std::fs;

use tracescape_trace::Trace;
use tracescape_trace::analysis::summarise;

use crate::chrome::gzip;
use crate::{dump, golden, read, try_read};

const TEXTS: [&str; 9] = [
    "samples/perf.txt",
    "samples/folded.txt",
    "samples/v8.cpuprofile",
    "samples/speedscope.json",
    "samples/gecko.json",
    "samples/firefox.json",
    "paraver/run.prv",
    "rocprof/7_kernel_trace.csv",
    "otlp/spans.json",
];
const BINARY: [&str; 4] = ["samples/cpu.pprof", "xplane/run.xplane.pb", "otlp/spans.pb", "otlp/collector.pb"];

fn content(trace: &Trace) -> (String, String, u64) {
    (trace.format().to_owned(), dump(trace), summarise(trace).samples)
}

#[test]
fn a_text_is_the_same_however_it_was_saved() {
    for name in TEXTS {
        let text = fs::read_to_string(golden(name)).unwrap();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let variants = [
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            windows.into(),
            text.replace('\n', "\r").into(),
            text.replace('\n', " \n").replace("\" \n", "\"\n").into(),
            format!("\n\n{text}\n\n").into(),
            text.replace('\t', "        ").into(),
            gzip(text.as_bytes()),
        ];
        let plain = read(&text);
        for (nth, bytes) in variants.into_iter().enumerate() {
            let trace = try_read(bytes).unwrap_or_else(|error| panic!("{name}, variant {nth}: {error}"));
            assert_eq!(
                (content(&trace), trace.warnings()),
                (content(&plain), plain.warnings()),
                "{name}, variant {nth}"
            );
        }
        // Paraver's last number may be a cut one, and so is not read.
        assert!(name.ends_with(".prv") || content(&read(text.trim_end())) == content(&plain), "{name}");
    }
}

#[test]
fn a_file_that_is_cut_anywhere_gives_no_more_and_says_so() {
    for name in TEXTS.into_iter().chain(BINARY) {
        let bytes = fs::read(golden(name)).unwrap();
        let (whole, mut unnoticed) = (summarise(&read(&bytes)), 0);
        for len in 0..bytes.trim_ascii_end().len() {
            let Ok(trace) = try_read(&bytes[..len]) else { continue };
            let own = summarise(&trace);
            assert!(own.slices <= whole.slices && own.samples <= whole.samples, "{name} at {len}");
            unnoticed += usize::from(own.warnings.is_empty());
        }
        // Between two records nothing can tell.
        assert!(unnoticed * 5 < bytes.len(), "{name}: {unnoticed} of {}", bytes.len());
    }
}
