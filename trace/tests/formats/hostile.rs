//! Text as people save it, the limits, and what fuzzing has found.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use tracescape_analysis::filter::Query;
use tracescape_trace::analysis::summarise;
use tracescape_trace::{Progress, Trace};

use crate::chrome::gzip;
use crate::{dump, has_warning, paths, read, try_read};

const PAJE: &str = include_str!("../golden/sampler.paje");
const TEXT_FORMATS: [(&str, &[&str]); 6] = [
    ("csv", &["tables/duckdb.csv"]),
    ("chrome", &["sampler.json"]),
    ("skepu", &["skepu.json"]),
    ("paje", &["sampler.paje"]),
    ("tau", &["profile.0.0.0"]),
    ("projections", &["projections/run.sts", "projections/run.0.log", "projections/run.1.log"]),
];

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

fn on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

type Encode = fn(&str) -> Vec<u8>;
type Rename = fn(&str) -> String;

const ENCODINGS: [(&str, Encode); 10] = [
    ("UTF-8", |text| text.into()),
    ("BOM", |text| format!("\u{feff}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("UTF-16LE", |text| utf16(&on_windows(text), u16::to_le_bytes)),
    ("UTF-16BE", |text| utf16(&on_windows(text), u16::to_be_bytes)),
    ("UTF-16LE without BOM", |text| utf16(text, u16::to_le_bytes)),
    ("UTF-16BE without BOM", |text| utf16(text, u16::to_be_bytes)),
    ("gzip", |text| gzip(text.as_bytes())),
    ("gzip of UTF-16", |text| gzip(&utf16(&on_windows(text), u16::to_le_bytes))),
    ("zstd", |text| zstd::encode_all(text.as_bytes(), 1).unwrap()),
];
const NAMES: [Rename; 5] = [
    str::to_owned,
    |name| name.to_uppercase(),
    |name| format!("{name}.gz").to_uppercase(),
    |name| {
        [".json", ".paje", ".sts", ".log", ".csv"]
            .iter()
            .fold(name, |name, end| name.trim_end_matches(end))
            .into()
    },
    |name| format!("min spår 行 (1) {name}"),
];

/// A pipe gives what it has, which may be half a letter.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(3).read(buffer)
    }
}

#[test]
fn every_text_format_reads_the_same_however_it_is_saved() {
    let (golden, progress) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden"), Progress::default());
    let whole = |trace: Trace| {
        let mut summary = summarise(&trace);
        // Carriage returns count as bytes.
        summary.warnings.iter_mut().for_each(|line| line.truncate(line.find("byte ").unwrap_or(line.len())));
        (summary, dump(&trace))
    };
    for (format, files) in TEXT_FORMATS {
        let clean = whole(tracescape_trace::open(&[golden.join(files[0])], &progress).unwrap());
        assert!(clean.0.format == format && !clean.0.top.is_empty(), "{clean:?}");
        let text = |file: &str| fs::read_to_string(golden.join(file)).unwrap();
        for (encoding, encode) in ENCODINGS {
            for rename in NAMES {
                let folder = tempfile::Builder::new().prefix("mina spår 行").tempdir().unwrap();
                let path = |file: &str| folder.path().join(rename(file.rsplit('/').next().unwrap()));
                files.iter().for_each(|file| fs::write(path(file), encode(&text(file))).unwrap());
                for opened in [&path(files[0]), folder.path()] {
                    let trace = tracescape_trace::open(&[opened], &progress).unwrap();
                    assert_eq!(whole(trace), clean, "{opened:?} in {encoding}");
                }
            }
            let piped = tracescape_trace::read(Trickle(&encode(&text(files[0]))), "pipe", &progress);
            match files {
                [_] => assert_eq!(whole(piped.unwrap()), clean, "{format} in {encoding}"),
                _ => assert!(piped.unwrap_err().to_string().contains(".log beside it")),
            }
        }
    }
}

/// Reads a file that never ends, so only a limit can stop it.
fn refusal(line: impl Fn(usize) -> Vec<u8>) -> String {
    struct Endless<F>(F, usize, io::Cursor<Vec<u8>>);
    impl<F: Fn(usize) -> Vec<u8>> Read for Endless<F> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            if self.2.position() == self.2.get_ref().len() as u64 {
                (self.2, self.1) = (io::Cursor::new(self.0(self.1)), self.1 + 1);
            }
            self.2.read(buffer)
        }
    }
    let endless = Endless(line, 0, Default::default());
    tracescape_trace::read(endless, "sample", &Progress::default()).unwrap_err().to_string()
}

#[test]
fn too_many_tracks_are_refused() {
    let message = refusal(|tid| format!(r#"{{"ph":"i","ts":0,"tid":{tid}}}"#).into());
    assert_eq!(message, "sample: it has more than the limit of 1048576 tracks");
}

#[test]
fn a_bomb_is_refused() {
    let pack = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
    let comment = pack(&format!("{}\n", "#".repeat(1 << 20)));
    let message = refusal(|index| if index == 0 { pack(PAJE) } else { comment.clone() });
    assert!(message.contains("the limit of 1000 times as many"), "{message}");
}

#[test]
fn json_of_events_may_unpack_to_any_multiple_but_not_of_endless_or_sparse_ones() {
    let pack = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
    let event = |ts: usize, padding: &str| {
        format!("{{\"ph\":\"X\",\"ts\":{ts},\"dur\":1,\"name\":\"a\"}}{padding}\n")
    };
    let (near, far) = (pack(&event(0, &" ".repeat(1 << 19))), pack(&event(0, &" ".repeat(1 << 23))));
    let bytes = near.repeat(600);
    assert!(600 << 19 > 5_000 * bytes.len());
    let trace = read(bytes);
    assert_eq!((trace.slice_count(), trace.warnings()), (600, &[][..]));

    let keys = pack(&format!("{}\n", "#\"ts\"".repeat(1 << 20)));
    let paje = pack(PAJE);
    for (first, further) in [(&far, &far), (&paje, &keys)] {
        let message = refusal(|index| if index == 0 { first.clone() } else { further.clone() });
        assert!(message.contains("the limit of 1000 times as many"), "{message}");
    }
}

#[test]
fn a_long_name_is_cut_between_its_letters() {
    let (fits, long) = ("x".repeat(64 << 10), "行".repeat(30_000));
    let trace = read(format!(
        r#"{{"ph":"X","ts":0,"dur":1,"name":"{fits}"}} {{"ph":"X","ts":2,"dur":1,"name":"{long}"}}
        {{"ph":"M","name":"thread_name","args":{{"name":"{long}"}}}}"#
    ));
    let cut = format!("{}…", "行".repeat(21_844));
    assert!(
        trace.labels().map(|label| trace.name(label)).eq([&fits, &cut]) && paths(&trace)[0].ends_with(&cut)
    );
    assert!(has_warning(&trace, "Names over the limit of 64 KiB were cut: 2,"));
}

#[test]
fn one_name_for_very_many_tracks_is_refused() {
    let header = format!("{PAJE}1 X R {}\n", "x".repeat(1 << 20));
    let message =
        refusal(|id| if id == 0 { header.clone() } else { format!("6 1 c R h c{id}\n8 1 c X a\n") }.into());
    assert!(message.ends_with("bytes of names"), "{message}");
}

#[test]
fn paje_lines_do_not_get_ever_slower() {
    let types: String = (0..2_000).map(|id| format!("1 t{id} R t{id}\n8 1 r0 t{id} a\n")).collect();
    let fields = format!("%EventDef PajeNewEvent 99\n{}%EndEventDef\n", "% Own string\n".repeat(300));
    let trace = read([PAJE, &types, &fields].concat());
    assert!(has_warning(&trace, "1,024 types in one container were skipped: 977,"), "{:?}", trace.warnings());
    assert!(has_warning(&trace, "256 for one kind of line are not read: 44,"), "{:?}", trace.warnings());
}

#[test]
fn blank_lines_after_damage_are_passed_once() {
    let trace = read(format!(r#"[?{}{{"ph":"X","ts":0,"dur":1}}]"#, "\r\n".repeat(1 << 20)));
    assert_eq!((trace.slice_count(), trace.warnings().len()), (1, 1));
}

#[test]
fn a_repeated_fault_is_not_listed_for_ever() {
    let trace = read(format!(
        r#"{{"traceEvents":[{{"ph":"i","ts":0}}]{}}}"#,
        r#","baseTimeNanoseconds":"x""#.repeat(5_000)
    ));
    assert!(trace.warnings().len() == 1_001 && has_warning(&trace, "are not listed: 4000,"));
}

#[test]
fn a_long_key_is_not_repeated_for_each_member_below_it() {
    let key = "k".repeat(2_000);
    let trace = read(format!(r#"{{"ph":"X","ts":0,"dur":1,"args":{{"{key}":{{"a":1,"b":2}}}}}}"#));
    assert_eq!(trace.arguments(&trace.tracks()[0].rows()[0].get(0)), [(key, r#"{"a":1,"b":2}"#.to_owned())]);
}

#[test]
fn the_patterns_of_a_query_share_their_room() {
    assert!(Query::parse(r"~\w{9}").is_ok());
    assert!(Query::parse(&r"~\w{9} ".repeat(5_000)).unwrap_err().message.contains("size limit"));
}

const TSCAPE: &[u8] = b"\x89TSCAPE\n\x01\0\0\0";

fn frame(kind: &[u8; 4], value: &impl serde::Serialize) -> Vec<u8> {
    let payload = postcard::to_stdvec(value).unwrap();
    let head = [*kind, (payload.len() as u32).to_le_bytes()].concat();
    let checksum = crc32fast::hash(&[&head[..], &payload].concat()).to_le_bytes();
    [&b"\xf7TSF"[..], &head, &checksum, &payload].concat()
}

/// One slice that has begun at that depth on each of so many queues.
fn begun(queues: u32, depth: u32) -> Vec<u8> {
    frame(b"OPEN", &Vec::from_iter((0..queues).map(|queue| (queue, depth, 0, 0, ""))))
}

#[test]
fn depths_that_would_fill_the_memory_with_empty_rows_are_refused() {
    assert_eq!(read([TSCAPE, &begun(2, 16_000)].concat()).slice_count(), 2);
    let message = try_read([TSCAPE, &begun(100_000, 16_000)].concat()).unwrap_err().to_string();
    assert!(message.contains("the limit of 4194304 rows"), "{message}");
}

#[test]
fn a_large_file_may_have_a_row_for_each_of_its_bytes() {
    let rows = begun(270, 16_000);
    assert!(try_read([TSCAPE, &rows].concat()).is_err());
    let source = frame(b"SRCE", &("long.rs", " ".repeat(270 * 16_000)));
    assert_eq!(read([TSCAPE, &source, &rows].concat()).slice_count(), 270);
}

#[test]
fn frames_within_frames_are_not_all_checked() {
    let false_header = [&b"\xf7TSFSLIC"[..], &(8_u32 << 20).to_le_bytes(), b"0000"].concat();
    let trace = read([TSCAPE, &begun(1, 0), &false_header.repeat(1 << 20)].concat());
    assert!(trace.slice_count() == 1 && has_warning(&trace, "Damaged frames"));
}

#[test]
fn a_block_of_millions_of_slices_is_damage() {
    let block = |count: u32| {
        let zeros = vec![0_u8; count as usize];
        let plain = postcard::to_stdvec(&(&zeros, &zeros, &zeros, "", "")).unwrap();
        let summary = (0, None::<u32>, count, 0, 0, 0, 0, 0, false);
        frame(b"SLIC", &(summary, zstd::encode_all(&plain[..], 1).unwrap()))
    };
    let trace = read([TSCAPE, &block(5_000), &block(2_000_000)].concat());
    assert!(summarise(&trace).instants == 5_000 && has_warning(&trace, "Damaged frames"));
}
