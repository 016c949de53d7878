//! Finds the files of a run by their names.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tracescape_core::Progress;
use tracescape_core::input::Meter;

use super::is_summary;
use crate::import::unpack::input_of;

const COMPRESSIONS: [&str; 5] = ["", ".gz", ".zst", ".GZ", ".ZST"];
/// Written with a run, and not needed to show it.
const SIDE_FILES: [&str; 2] = [".projrc", ".topo"];

/// The ending may be in either case.
fn without<'a>(name: &'a str, ending: &str) -> &'a str {
    let parts = name.split_at_checked(name.len().saturating_sub(ending.len()));
    parts.filter(|(_, own)| own.eq_ignore_ascii_case(ending)).map_or(name, |(stem, _)| stem)
}

fn plain_name(path: &Path) -> Option<&str> {
    Some(COMPRESSIONS.into_iter().fold(path.file_name()?.to_str()?, without))
}

pub(super) fn run_of_summary(path: &Path) -> Option<&str> {
    Some(without(plain_name(path)?, ".sts"))
}

/// The run's name and the processor.
pub(super) fn run_of_log(path: &Path) -> Option<(&str, u32)> {
    let (run, processor) = without(plain_name(path)?, ".log").rsplit_once('.')?;
    Some((run, processor.parse().ok()?))
}

/// The first of `NAME.ENDING`, `NAME.ENDING.gz` and so on that lies beside `path`.
fn beside(path: &Path, name: &str, endings: &[&str]) -> Option<PathBuf> {
    let names = endings.iter().flat_map(|ending| COMPRESSIONS.map(|last| format!("{name}{ending}{last}")));
    names.map(|name| path.with_file_name(name)).find(|path| path.is_file())
}

/// Only a file whose name suggests it is looked into. The run's program has such a name too.
fn holds_summary(path: &Path) -> bool {
    let has_log = |name| beside(path, name, &[".0.log", ".0.LOG", ".0"]).is_some();
    let begins_so = || {
        let progress = Progress::default();
        let mut input = input_of(File::open(path).ok()?, Meter::new(&progress, Default::default())).ok()?;
        input.fill(1);
        Some(is_summary(input.bytes()))
    };
    plain_name(path).is_some_and(|name| without(name, ".sts") != name || has_log(name))
        && path.is_file()
        && begins_so() == Some(true)
}

/// Also those in the folders that `+trace-subdirs` makes.
fn logs_of(summary: &Path, run: &str) -> Vec<PathBuf> {
    let list = |folder: &Path| -> Vec<PathBuf> {
        let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
        entries.map(|entry| folder.join(entry.file_name())).collect()
    };
    let subfolder = format!("{run}.projdir.");
    let is_subfolder = |path: &Path| plain_name(path).is_some_and(|name| name.starts_with(&subfolder));
    let mut logs: Vec<PathBuf> = (list(summary.parent().unwrap_or(Path::new(""))).into_iter())
        .flat_map(|path| if is_subfolder(&path) { list(&path) } else { vec![path] })
        .filter(|path| run_of_log(path).is_some_and(|(name, _)| name == run) && path.is_file())
        .collect();
    logs.sort_by_cached_key(|path| (run_of_log(path).map(|(_, processor)| processor), path.clone()));
    logs
}

/// Puts each run first, as its summary and then its logs: all of them if the summary is among
/// `files`, and otherwise those that are. Each file comes with whether it was named.
pub(super) fn with_companions(mut files: Vec<(PathBuf, bool)>) -> Vec<(PathBuf, bool)> {
    let mut runs = Vec::new();
    let mut taken = BTreeSet::new();
    for (summary, is_named) in files.iter().filter(|(path, _)| holds_summary(path)) {
        let run = run_of_summary(summary).unwrap_or_default();
        if taken.insert(summary.clone()) {
            let logs = logs_of(summary, run);
            taken.extend(SIDE_FILES.map(|ending| summary.with_file_name(format!("{run}{ending}"))));
            taken.extend(logs.iter().cloned());
            runs.push((summary.clone(), *is_named));
            runs.extend(logs.into_iter().map(|log| (log, false)));
        }
    }
    files.retain(|(path, _)| !taken.contains(path));
    let mut latest = None;
    for (path, is_named) in files {
        let summary = run_of_log(&path).and_then(|(run, _)| beside(&path, run, &[".sts", ".STS"]));
        if summary.is_some() && summary != latest {
            runs.extend(summary.clone().map(|summary| (summary, false)));
            latest = summary;
        }
        runs.push((path, is_named));
    }
    runs
}
