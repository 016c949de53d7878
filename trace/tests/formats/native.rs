use tracescape_formats::Opener;
use tracescape_trace::Progress;

use crate::{SAMPLER, dump, read, saved, try_read};

const VERSION_1: &[u8] = include_bytes!("../golden/version-1.tscape");

/// Where each frame starts, walked as the specification says.
pub fn frames(file: &[u8]) -> Vec<usize> {
    let next = |&at: &usize| {
        Some(at + 16 + u32::from_le_bytes(file[at + 8..at + 12].try_into().unwrap()) as usize)
            .filter(|&end| end < file.len())
    };
    std::iter::successors(Some(12), next).collect()
}

#[test]
fn the_golden_file_of_version_1_opens_whole() {
    let trace = read(VERSION_1);
    assert_eq!(dump(&trace), include_str!("../golden/sampler.txt"));
    assert_eq!(
        (trace.format(), trace.warnings()),
        ("tscape", &["In the original file: Events of phases that are not drawn: 1 'O'".to_owned()][..])
    );
}

#[test]
fn the_golden_file_of_version_2_opens_whole_both_ways() {
    let (folder, bytes) =
        (tempfile::tempdir().unwrap(), std::fs::read(crate::golden("version-2.tscape")).unwrap());
    for trace in [read(&bytes), crate::paging::paged(folder.path(), &bytes).0] {
        assert_eq!(dump(&trace), include_str!("../golden/sampler.txt"));
    }
}

#[test]
fn a_trace_survives_the_round_trip() {
    for trace in [read(SAMPLER), crate::generator::generate(40_000, 3, 1)] {
        assert_eq!(dump(&read(saved(&trace, "a.tscape"))), dump(&trace));
    }
}

#[test]
fn every_cut_and_every_flipped_byte_is_noticed() {
    let known = read(VERSION_1).warnings().to_vec();
    let is_noticed = |bytes: &[u8]| {
        try_read(bytes).map_or(true, |trace| trace.warnings().iter().any(|line| !known.contains(line)))
    };
    for at in 0..VERSION_1.len() {
        assert!(is_noticed(&VERSION_1[..at]), "cut at {at}");
        let mut flipped = VERSION_1.to_vec();
        flipped[at] ^= 0x10;
        assert!(is_noticed(&flipped), "flip at {at}");
    }
}

#[test]
fn a_damaged_frame_costs_only_itself() {
    for start in frames(VERSION_1) {
        for within in [1, 9, 17] {
            let mut damaged = VERSION_1.to_vec();
            damaged[start + within] ^= 0x10;
            let lost = 6 - read(&damaged).slice_count();
            assert!(
                lost <= if &VERSION_1[start + 4..start + 8] == b"SLIC" { 2 } else { 0 },
                "frame at {start}"
            );
        }
    }
}

#[test]
fn an_unknown_frame_is_skipped_and_a_later_version_refused() {
    let body = b"NEW!\x03\0\0\0abc";
    let frame = [b"\xf7TSF", &body[..8], &crc32fast::hash(body).to_le_bytes(), &body[8..]].concat();
    let trace = read([&VERSION_1[..12], &frame, &VERSION_1[12..]].concat());
    assert_eq!((dump(&trace), trace.warnings().len()), (dump(&read(VERSION_1)), 1));

    let mut later = VERSION_1.to_vec();
    later[8] = 3;
    assert!(try_read(later).unwrap_err().to_string().contains("version 3"));
}

#[test]
fn what_was_left_out_survives_and_adds_up_across_files() {
    let body = b"LEFT\x0e\0\0\0\x03\x02zz\x05\x02aa\xac\x02\x02zz\x01";
    let frame = [b"\xf7TSF", &body[..8], &crc32fast::hash(body).to_le_bytes(), &body[8..]].concat();
    let trace = read([&VERSION_1[..12], &frame, &VERSION_1[12..]].concat());
    assert_eq!(trace.left_out().collect::<Vec<_>>(), [("aa", 300), ("zz", 6)]);
    assert_eq!(trace.warnings(), read(VERSION_1).warnings());

    let folder = tempfile::tempdir().unwrap();
    let files = ["a.tscape", "b.tscape"].map(|name| folder.path().join(name));
    files.iter().for_each(|file| std::fs::write(file, saved(&trace, "a.tscape")).unwrap());
    // With no memory to spare, a single file is paged.
    let opener = Opener { memory: Some(0), folder: None, uses_cache: false, ..Opener::default() };
    let open = |files: &[_]| opener.open(files, None, &Progress::default()).unwrap().trace;
    assert_eq!(open(&files[..1]).left_out().collect::<Vec<_>>(), [("aa", 300), ("zz", 6)]);
    assert_eq!(open(&files).left_out().collect::<Vec<_>>(), [("aa", 600), ("zz", 12)]);
}

#[test]
fn a_file_is_paged_with_an_index_and_without() {
    let has_index = |file: &[u8]| frames(file).into_iter().any(|at| &file[at + 4..at + 8] == b"INDX");
    let stored = include_bytes!("../golden/version-1-paged.tscape");
    let written = saved(&read(stored), "a.tscape");
    assert!(has_index(stored) && !has_index(&written));
    for file in [&stored[..], &written] {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(dump(&crate::paging::paged(folder.path(), file).0), dump(&read(stored)));
    }
}

#[test]
fn the_golden_recording_has_its_open_slice_shared_arguments_and_source() {
    // Put together from the specification. Its `OPEN` frame also lists a slice that has ended since.
    let original = read(include_bytes!("../golden/version-1-cut.tscape"));
    for trace in [&original, &read(saved(&original, "a.tscape"))] {
        let expected = r#"from 1000 for 550
track host / main
  Depth(0) 0..550 unfinished "epoch" "iteration" [("file", "main.rs"), ("index", "4"), ("line", "2")]
  Depth(1) 200..300 "add" "skeleton" []
  Depth(1) 350..550 "add" "skeleton" []
"#;
        assert_eq!((dump(trace).as_str(), trace.warnings().len()), (expected, 1));
        assert!(trace.source("main.rs").unwrap().contains("iteration(\"epoch\", 4)"));
    }
    assert_eq!(dump(&read(saved(&original, "a.json"))), dump(&original));
}
