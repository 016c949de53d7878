//! A profiler's log folder has each run in `plugins/profile/<time>/`, with a file for each host and copies in other formats.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::import::format::Files;

const RUNS: &str = "plugins/profile";
const COPIES: [&str; 6] =
    [".trace.json.gz", ".trace.json", "perfetto_trace.json.gz", ".pb", ".SSTABLE", ".memory_profile.json.gz"];

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")).map(|entry| entry.path())
}

fn has_name(path: &Path, test: impl Fn(&str) -> bool) -> bool {
    path.file_name().and_then(OsStr::to_str).is_some_and(test)
}

fn is_xplane(path: &Path) -> bool {
    has_name(path, |name| name.contains(".xplane.pb"))
}

/// Adds the runs below a log folder. Keras puts them a level deeper.
pub(super) fn descend(folder: &Path, files: &mut Vec<PathBuf>) {
    let whole = std::path::absolute(folder).unwrap_or_default();
    let candidates = ["", "profile", RUNS, "train/plugins/profile"]
        .into_iter()
        .filter(|below| whole.join(below).ends_with(RUNS));
    let runs = candidates.flat_map(|below| entries(&folder.join(below)));
    files.extend(runs.flat_map(|run| entries(&run)).filter(|file| file.is_file()));
}

/// The name of its run, which sorts by time.
fn run_of(file: &Path) -> Option<std::ffi::OsString> {
    let whole = std::path::absolute(file).ok()?;
    let run = whole.parent().filter(|run| run.parent().is_some_and(|all| all.ends_with(RUNS)))?;
    run.file_name().map(OsStr::to_owned)
}

/// Of the files that merely lie in a folder, it keeps the latest run's, in one format.
pub(super) fn latest_once(mut files: Files) -> Files {
    let is_trace = |file: &Path| is_xplane(file) || has_name(file, |name| name.contains("trace.json"));
    let found = files.iter().filter(|(file, is_named)| !is_named && is_trace(file));
    let latest = found.filter_map(|(file, _)| run_of(file)).max();
    let folders = FxHashSet::from_iter(
        files.iter().filter(|(file, _)| is_xplane(file)).map(|(file, _)| file.with_file_name("")),
    );
    let is_copy = |file: &Path| {
        !is_xplane(file)
            && folders.contains(&file.with_file_name(""))
            && has_name(file, |name| COPIES.iter().any(|end| name.ends_with(end)))
    };
    let is_other = |file: &Path| {
        latest.is_some()
            && (run_of(file).is_some_and(|run| Some(run) != latest)
                || has_name(file, |name| name.starts_with("events.out.tfevents.")))
    };
    files.retain(|(file, is_named)| *is_named || !is_copy(file) && !is_other(file));
    files
}
