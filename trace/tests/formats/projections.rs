use std::fs;
use std::path::Path;

use tempfile::TempDir;
use tracescape_trace::{Error, Progress, Trace};

use crate::paje::{flows, gzip, mangled};
use crate::{dump, paths, read, rows, saved};

const SUMMARY: &str = r#"PROJECTIONS_ID 
VERSION 11.0
PROCESSORS 2
CHARE 0 "CkArray" -1
CHARE 1 "Main" -1
CHARE 2 "Cell" 2
ENTRY CHARE 0 "done()" 0 0
ENTRY CHARE 1 "go(int n)" 1 0
ENTRY CHARE 2 "step(Edge* m)" 2 0
EVENT 4 solve it
STAT 0 residual
END
"#;

/// Main broadcasts to three cells. The last of them answers, is suspended and resumes.
const FIRST: &str = "PROJECTIONS-RECORD 13
6 90
1 4 1 100 0 0 64 0
2 4 1 101 0 0 64 0 0 0 0 0 7
20 4 2 103 1 0 200 0 2
16 103 0
17 104 0
3 0 1 105 0 0 0 7
2 4 2 105 1 0 200 0 0 0 7
3 0 2 108 1 0 0 7
14 108 0
15 120 0
2 5 0 120 5 1 32 0 0 0 0 0 7
7 122
";
const SECOND: &str = "PROJECTIONS-RECORD 13
6 90
2 4 2 110 1 0 200 0 0 1 7
3 0 2 110 1 0 0 7
2 4 2 110 1 0 200 0 1 1 7
21 5 0 112 5 1 32 0 1 0
3 0 2 113 1 0 0 7
2 4 2 114 1 0 200 0 1 1 7
100 4 114 6 1 0
100 4 115 6 1 0
28 115 8 so  far
32 115 -1 0.25 1 0
3 0 2 116 1 0 0 7
7 122
";

fn folder_of(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

fn run_of(texts: [&str; 3]) -> TempDir {
    let [summary, first, second] = texts.map(str::as_bytes);
    folder_of(&[("a.b.sts", summary), ("a.b.0.log", first), ("a.b.1.log", second), ("a.b.projrc", b"RC")])
}

fn open(path: impl AsRef<Path>) -> Result<Trace, Error> {
    tracescape_trace::open(&[path], &Progress::default())
}

#[test]
fn entry_methods_have_their_chares_and_messages() {
    let trace = open(run_of([SUMMARY, FIRST, SECOND])).unwrap();
    assert_eq!((trace.format(), trace.warnings()), ("projections", &[][..]));
    assert_eq!(paths(&trace), ["PE 0 / entry methods", "PE 1 / entry methods", "PE 1 / user events"]);
    assert_eq!(
        rows(&trace, 0),
        ["Main::go(int n) 1..5, Cell::step(Edge* m) 5..8, CkArray::done() 20..22", "pack 3..4"]
    );
    assert_eq!(rows(&trace, 2), ["solve it 14..15"]);
    assert_eq!(
        flows(&trace),
        [
            "Main::go(int n) #0 at 3 > Cell::step(Edge* m) #1 at 5 bytes=200",
            "Main::go(int n) #0 at 3 > Cell::step(Edge* m) #0 at 10 bytes=200",
            "Main::go(int n) #0 at 3 > Cell::step(Edge* m) #1 at 10 bytes=200",
            "send #0 at 0 > Main::go(int n) #0 at 1 bytes=64",
            "Cell::step(Edge* m) #1 at 12 > CkArray::done() #2 at 20 bytes=32",
        ]
    );
    let text = dump(&trace);
    for expected in [
        r#""entry" [("chare", "Cell[0, 1]")]"#,
        r#""runtime" [("chare", "CkArray on PE 0")]"#,
        r#""note" "user" [("note", "so  far")]"#,
        "counter PE 1 / residual [(15000, 0.25)]",
    ] {
        assert!(text.contains(expected), "no {expected} in {text}");
    }
    assert_eq!(flows(&read(saved(&trace, "copy.tscape"))), flows(&trace));
}

#[test]
fn a_note_is_read_with_or_without_a_space_after_its_length() {
    for note in ["first step", "3 steps", "42", " 1", "x ", "", "två", "1234567890123"] {
        for gap in ["", " "] {
            let text = format!("{}{gap}{note}", note.len());
            let log =
                format!("PROJECTIONS-RECORD 4\n6 0\n28 20 {text}\n29 30 80 4 {text}\r\n10 0 90 1 0\n7 110\n");
            let trace = open(run_of([SUMMARY, &log, "PROJECTIONS-RECORD 2\n6 0\n7 1\n"])).unwrap();
            let note = note.trim();
            let expected = format!(
                "from 20000 for 60000
track PE 0 / user events
  Depth(0) 10000..60000 \"solve it\" \"user\" [(\"note\", {note:?})]
  Instants 0..0 \"note\" \"user\" [(\"note\", {note:?})]
"
            );
            assert_eq!((dump(&trace), trace.warnings()), (expected, &[][..]));
            assert!(trace.left_out().eq([("records of other kinds", 1)]));
        }
    }
}

#[test]
fn a_run_opens_alike_from_its_summary_in_any_encoding() {
    let clean = dump(&open(run_of([SUMMARY, FIRST, SECOND])).unwrap());
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    for name in ["a.sts", "a"] {
        let folder =
            folder_of(&[(name, &windows(SUMMARY)), ("a.0.log.gz", &gzip(FIRST)), ("a.1", &windows(SECOND))]);
        let trace = open(folder.path().join(name)).unwrap();
        assert_eq!((dump(&trace), trace.warnings()), (clean.clone(), &[][..]));
    }
}

#[test]
fn missing_and_cut_logs_are_counted_and_the_rest_is_shown() {
    let warns = |trace: Trace, expected: &[&str]| {
        let warnings = trace.warnings().join("\n");
        assert!(expected.iter().all(|part| warnings.contains(part)), "{warnings}");
        trace.flows().len()
    };
    let folder = run_of([SUMMARY, FIRST, SECOND]);
    let alone = open(folder.path().join("a.b.0.log")).unwrap();
    assert!(alone.left_out().any(|left| left == ("messages whose sending is in no log", 1)));
    assert_eq!(warns(alone, &["without a log: 1 of 2, the first a.b.1.log"]), 2);
    let cut = open(run_of([SUMMARY, &FIRST[..FIRST.len() - 20], SECOND])).unwrap();
    assert_eq!(warns(cut, &["a.b.0.log: The file is cut off within its last line, at line 13"]), 4);
    let early = open(run_of([SUMMARY, FIRST, &SECOND.replace(" 110 ", " 102 ")])).unwrap();
    assert_eq!(warns(early, &["received before they were sent: 2"]), 5);

    let error = |name: &str, text: &str| {
        open(folder_of(&[(name, text.as_bytes())]).path().join(name)).err().unwrap().to_string()
    };
    assert!(error("a.sts", SUMMARY).contains("no a.<processor>.log beside it"));
    assert!(error("a.0.log", FIRST).contains("needs a.sts"));
}

#[test]
fn what_is_read_of_a_mangled_run_can_be_saved_and_read_again() {
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let texts = [SUMMARY, FIRST, SECOND].map(|text| mangled(text, &mut rng));
        if let Ok(trace) = open(run_of(texts.each_ref().map(String::as_str))) {
            assert_eq!(dump(&read(saved(&trace, "copy.tscape"))), dump(&trace), "{texts:?}");
        }
    }
}
