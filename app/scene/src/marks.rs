//! The slices that an analysis points at.

use std::collections::BTreeSet;
use std::ops::Range;

use tracescape_analysis::dataflow::CriticalPath;
use tracescape_core::{Nanos, SliceId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marked {
    CriticalPath,
    Fusion,
    Transfers,
}

pub struct Marks {
    pub kind: Marked,
    /// By their ends.
    pub slices: Vec<(Range<Nanos>, SliceId)>,
    pub parts: BTreeSet<usize>,
}

impl Marks {
    pub fn of_path(path: &CriticalPath) -> Self {
        let times =
            path.steps.iter().map(|step| step.start_ns..step.start_ns.saturating_add(step.duration_ns));
        let mut slices: Vec<_> = times.zip(path.slices.iter().copied()).collect();
        slices.sort_by_key(|(time, _)| time.end);
        Self { kind: Marked::CriticalPath, slices, parts: BTreeSet::new() }
    }
}
