//! A skeleton trace in its programmer's terms: its dataflow, and the analyses of that.

use std::sync::Arc;

use tracescape_trace::analysis::dataflow::{self, CriticalPath, Dataflow, Findings, Fusion, Transfers};
use tracescape_trace::{Error, Nanos, Progress, Trace};

/// The window explains no trace of more calls unasked: the graph takes about 500 bytes for each.
pub const MOST_CALLS: u64 = 2_000_000;

pub struct Explanation {
    pub dataflow: Arc<Dataflow>,
    pub findings: Findings,
    pub path: CriticalPath,
    pub fusion: Fusion,
    pub transfers: Transfers,
}

impl Explanation {
    pub fn of(trace: &Trace, progress: &Progress) -> Result<Self, Error> {
        let (graph, time) = (Dataflow::of(trace, progress)?, &(0..Nanos::MAX));
        let (fusion, transfers) = (dataflow::fusion(trace, &graph, time), dataflow::transfers(&graph, time));
        Ok(Self {
            findings: dataflow::findings(trace, &graph, &fusion, &transfers, time),
            path: dataflow::critical_path(trace, &graph, time),
            dataflow: Arc::new(graph),
            fusion,
            transfers,
        })
    }
}
