//! rocprofv3 begins the names of one process's files alike, and may write its events in several formats.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::import::format::Files;

const TRACES: [&str; 12] = [
    "kernel_trace",
    "hip_api_trace",
    "hsa_api_trace",
    "marker_api_trace",
    "rccl_api_trace",
    "rocdecode_api_trace",
    "rocjpeg_api_trace",
    "regions_trace",
    "memory_copy_trace",
    "memory_allocation_trace",
    "scratch_memory_trace",
    "kokkos_trace",
];
const DATABASE: &str = "results.db";

/// What a CSV file's name begins with, if it has not been renamed.
pub(super) fn prefix(name: &str) -> Option<&str> {
    let stem = name.rsplit_once(".csv")?.0;
    TRACES.iter().find_map(|trace| stem.strip_suffix(trace))
}

/// Of the files that merely lie in a folder: the database, or else the CSV traces, without what repeats or sums them.
pub(super) fn one_output_each(mut files: Files) -> Files {
    let names = || files.iter().filter_map(|(path, _)| path.to_str());
    let databases =
        FxHashSet::from_iter(names().filter_map(|name| name.strip_suffix(DATABASE)).map(str::to_owned));
    let outputs =
        FxHashSet::from_iter(names().filter_map(prefix).map(str::to_owned).chain(databases.iter().cloned()));
    let repeats = |path: &Path| {
        let name = path.to_str().unwrap_or_default();
        let others = ["results.json", "results.pftrace", "results.otf2", "results.def", "agent_info.csv"];
        let is_summary = name.ends_with("_stats.csv")
            && name.match_indices('_').any(|(at, _)| outputs.contains(&name[..=at]));
        is_summary
            || prefix(name).is_some_and(|own| databases.contains(own))
            || others.iter().filter_map(|other| name.strip_suffix(other)).any(|own| outputs.contains(own))
    };
    files.retain(|(path, is_named)| *is_named || !repeats(path));
    files
}
