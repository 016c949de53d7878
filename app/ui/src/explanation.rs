//! A skeleton trace in its programmer's terms: its dataflow, and the analyses of that.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use tracescape_analysis::dataflow::{
    self, CriticalPath, Dataflow, Findings, Fusion, MemoryPlots, Outline, PartKind, Ranks, Transfers,
};
use tracescape_core::{Error, Nanos, Progress, SliceId, Trace};
use tracescape_scene::marks::{Marked, Marks};

/// The window explains no trace of more calls unasked: the graph takes about 1 kB for each.
pub const MAX_CALLS: u64 = 2_000_000;

#[derive(Default)]
pub struct SourceFile {
    /// The recorded SHA-256, or nothing.
    pub hash: String,
    pub lines: BTreeMap<u32, LineCost>,
}

pub struct LineCost {
    pub count: u64,
    /// Of its calls, transfers and host code, and of the regions that begin there.
    pub call_ns: Nanos,
    pub region_ns: Nanos,
    /// Where its calls' time is that of their kernels.
    pub submission_ns: Nanos,
    pub example: SliceId,
}

pub struct Explanation {
    pub dataflow: Arc<Dataflow>,
    pub outline: Arc<Outline>,
    pub findings: Findings,
    pub path: CriticalPath,
    pub fusion: Fusion,
    pub transfers: Transfers,
    pub ranks: Ranks,
    pub memory: MemoryPlots,
    pub marks: Vec<Arc<Marks>>,
    pub files: BTreeMap<String, SourceFile>,
}

impl Explanation {
    pub fn of(trace: &Trace, progress: &Progress) -> Result<Self, Error> {
        let (graph, time) = (Dataflow::of(trace, progress)?, &(0..Nanos::MAX));
        let ((outline, memory), (path, fusion, transfers)) = rayon::join(
            || (Outline::of(trace, &graph, progress), graph.memory()),
            || {
                (
                    dataflow::critical_path(trace, &graph, time),
                    dataflow::fusion(trace, &graph, time),
                    dataflow::transfers(&graph, time),
                )
            },
        );
        let outline = outline?;
        let marks = |(kind, slices): (Marked, &Vec<SliceId>)| {
            let parts: BTreeSet<usize> = slices.iter().filter_map(|&slice| outline.part_of(slice)).collect();
            let mut slices: Vec<_> =
                slices.iter().filter_map(|&slice| Some((graph.time_of(slice)?, slice))).collect();
            slices.sort_by_key(|(time, _)| time.end);
            let parts = parts.into_iter().flat_map(|part| outline.ancestors(part)).collect();
            Arc::new(Marks { kind, slices, parts })
        };
        let marked = [
            (Marked::CriticalPath, &path.slices),
            (Marked::Fusion, &fusion.slices),
            (Marked::Transfers, &transfers.slices),
        ];
        Ok(Self {
            findings: dataflow::findings(trace, &graph, &fusion, &transfers, time),
            marks: marked.into_par_iter().map(marks).collect(),
            ranks: dataflow::ranks(trace, &graph, time),
            files: files(&outline),
            dataflow: Arc::new(graph),
            outline: Arc::new(outline),
            path,
            fusion,
            transfers,
            memory,
        })
    }
}

fn files(outline: &Outline) -> BTreeMap<String, SourceFile> {
    let mut files: BTreeMap<String, SourceFile> = BTreeMap::new();
    // Calls come first, so that a line stands for its call and not for the transfers within that.
    let mut parts: Vec<_> = outline
        .parts
        .iter()
        .filter(|part| !matches!(part.kind, PartKind::Allocation | PartKind::Version))
        .collect();
    parts.sort_by_key(|part| part.kind != PartKind::Call);
    let mut calling = BTreeSet::new();
    for part in parts {
        for function in &part.functions {
            let file = files.entry(function.file.clone()).or_default();
            file.hash = file.hash.clone().max(function.sha256.clone());
        }
        let Some((name, line)) = part.place.file.as_ref().zip(part.place.line) else { continue };
        let file = files.entry(name.clone()).or_default();
        file.hash = file.hash.clone().max(part.file_hash.clone());
        calling.extend((part.kind == PartKind::Call).then_some((name, line)));
        if part.kind == PartKind::Call || !calling.contains(&(name, line)) {
            let unspent =
                LineCost { count: 0, call_ns: 0, region_ns: 0, submission_ns: 0, example: part.example };
            let cost = file.lines.entry(line).or_insert(unspent);
            let time = if part.kind == PartKind::Region { &mut cost.region_ns } else { &mut cost.call_ns };
            (*time, cost.count) = (time.saturating_add(part.total_ns), cost.count + part.count);
            cost.submission_ns = cost.submission_ns.saturating_add(part.submission_ns);
        }
    }
    files
}
