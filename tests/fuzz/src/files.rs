//! An input as one stream, or as the files of a folder: each after a line `>>>NAME`.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libfuzzer_sys::Corpus;
use tracescape_trace::{Error, Progress, Trace};

use crate::walk::walk;

const SEPARATOR: &[u8] = b"\n>>>";
const MAX_FILES: usize = 24;
/// Chrome's JSON is scanned ahead only from here on.
const FIRST_PIECE: u64 = 1 << 20;

/// This process's own, and empty.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| tempfile::tempdir().unwrap().keep());
    fs::remove_dir_all(&*FOLDER).and_then(|()| fs::create_dir(&*FOLDER)).unwrap();
    &FOLDER
}

pub fn run(format: &str, bytes: &[u8]) -> Corpus {
    let progress = Progress::default();
    if let Some(files) = bytes.strip_prefix(SEPARATOR) {
        return judge(format, tracescape_trace::open(&[unpack(files)], &progress));
    }
    let outcome = tracescape_trace::read(bytes, "input", &progress);
    // It takes as long as a hundred other inputs.
    if format == "chrome" && bytes.starts_with(b"[") && crc32fast::hash(bytes).is_multiple_of(128) {
        let late = bytes[..1].chain(std::io::repeat(b' ').take(FIRST_PIECE - 32)).chain(&bytes[1..]);
        judge(format, tracescape_trace::read(late, "input", &progress));
    }
    judge(format, outcome)
}

/// An input that has turned into another format is left to that one's target. An archive may hold any.
pub fn judge(format: &str, outcome: Result<Trace, Error>) -> Corpus {
    let Ok(trace) = outcome else { return Corpus::Keep };
    walk(&trace, true);
    if format == "archive" || trace.format().contains(format) { Corpus::Keep } else { Corpus::Reject }
}

fn unpack(mut files: &[u8]) -> &'static Path {
    let folder = folder();
    for _ in 0..MAX_FILES {
        let Some(name_len) = files.iter().position(|&byte| byte == b'\n') else { break };
        let (name, rest) = (&files[..name_len], &files[name_len + 1..]);
        let end = memchr::memmem::find(rest, SEPARATOR);
        if let Some(path) = inside(folder, name) {
            // A name may be that of a folder already, or the other way round.
            let _ = fs::create_dir_all(path.parent().unwrap())
                .and_then(|()| fs::write(&path, &rest[..end.unwrap_or(rest.len())]));
        }
        files = end.map_or(&[], |end| &rest[end + SEPARATOR.len()..]);
    }
    folder
}

/// None unless the name is `FILE` or `FOLDER/FILE`, so that no input writes anywhere else.
fn inside(folder: &Path, name: &[u8]) -> Option<PathBuf> {
    let name = str::from_utf8(name).ok()?;
    let is_plain = |part: &str| part.starts_with(char::is_alphanumeric);
    (name.split('/').count() <= 2 && name.split('/').all(is_plain)).then(|| folder.join(name))
}
