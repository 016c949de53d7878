//! The findings and the critical path of any trace, with its dataflow if it has one.

use std::sync::Arc;

use tracescape_trace::analysis::dataflow::{self, CriticalPath, Dataflow, Findings};
use tracescape_trace::workbench::{self, Scope};
use tracescape_trace::{Error, Progress};

use super::explanation::{Analysis, Marks};

/// The window looks through no more slices unasked: it takes all cores for a second or so.
pub const MAX_SLICES: u64 = 5_000_000;

pub fn findings(scope: &Scope, graph: Option<&Dataflow>, progress: &Progress) -> Result<Findings, Error> {
    let (trace, time) = (&*scope.trace, &scope.time);
    let of_dataflow = graph.map_or_else(Vec::new, |graph| {
        let (fusion, transfers) = (dataflow::fusion(trace, graph, time), dataflow::transfers(graph, time));
        dataflow::findings(trace, graph, &fusion, &transfers, time).findings
    });
    workbench::findings(scope, of_dataflow, progress)
}

pub fn critical_path(
    scope: &Scope,
    graph: Option<&Dataflow>,
    progress: &Progress,
) -> Result<CriticalPath, Error> {
    match graph {
        Some(graph) => Ok(dataflow::critical_path(&scope.trace, graph, scope)),
        None => workbench::critical_path(scope, progress),
    }
}

/// A critical path, ready to be marked.
pub struct Trail {
    pub path: CriticalPath,
    pub marks: Arc<Marks>,
}

impl Trail {
    pub fn of(scope: &Scope, graph: Option<&Dataflow>, progress: &Progress) -> Result<Self, Error> {
        let path = critical_path(scope, graph, progress)?;
        let times =
            path.steps.iter().map(|step| step.start_ns..step.start_ns.saturating_add(step.duration_ns));
        let mut slices: Vec<_> = times.zip(path.slices.iter().copied()).collect();
        slices.sort_by_key(|(time, _)| time.end);
        Ok(Self {
            path,
            marks: Arc::new(Marks { analysis: Analysis::CriticalPath, slices, parts: Default::default() }),
        })
    }
}
