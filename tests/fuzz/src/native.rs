//! A `.tscape` file, read whole, paged, and followed while it grows.

use std::fs;

use libfuzzer_sys::Corpus;
use tracescape_formats::{Opened, Opener};
use tracescape_trace::{Follower, Progress};

use crate::files::{folder, judge};
use crate::walk::walk;

const MARKER: &[u8] = b"\xf7TSF";
const HEADER_LEN: usize = 16;
/// In place of a checksum, it leaves its frame damaged.
const DAMAGED: &[u8] = b"KEEP";

pub fn run(bytes: &[u8]) -> Corpus {
    let (bytes, progress, folder) = (repaired(bytes), Progress::default(), folder());
    let path = folder.join("input.tscape");
    fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
    let mut follower = Follower::new(&path);
    let mut follow = || {
        let Some(follower) = &mut follower else { return };
        if let Ok(trace) = follower.read_on(&progress).and_then(|_| follower.trace(&progress)) {
            walk(&trace, true);
        }
    };
    follow();
    fs::write(&path, &bytes).unwrap();
    follow();

    // With no memory, every file that can be is paged, and any other spills.
    let opener =
        Opener { memory: Some(0), folder: Some(folder.to_owned()), uses_cache: false, ..Opener::default() };
    if let Ok(Opened { trace, .. }) = opener.open(&[path], None, &progress) {
        walk(&trace, false);
    }
    judge("tscape", tracescape_trace::read(&bytes[..], "input", &progress))
}

/// Makes each frame reach to the next, and gives it its checksum. No mutation would get past those.
fn repaired(bytes: &[u8]) -> Vec<u8> {
    let starts = Vec::from_iter(memchr::memmem::find_iter(bytes, MARKER).chain([bytes.len()]));
    let mut bytes = bytes.to_vec();
    for edges in starts.windows(2) {
        let frame = bytes[edges[0]..edges[1]].split_at_mut_checked(HEADER_LEN);
        if let Some((header, payload)) = frame.filter(|(header, _)| !header.ends_with(DAMAGED)) {
            header[8..12].copy_from_slice(&(payload.len() as u32).to_le_bytes());
            let checksum = crc32fast::hash(&[&header[4..12], payload].concat());
            header[12..].copy_from_slice(&checksum.to_le_bytes());
        }
    }
    bytes
}
