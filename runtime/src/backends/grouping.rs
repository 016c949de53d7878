//! How reductions and scans are cut into parts.

/// Floats round, so every back end groups a reduction alike: runs of this many values are folded
/// from the left, and their totals meet in a binary tree.
pub(crate) const RUN: usize = 32;
/// A segment up to this long is one run.
pub(crate) const SHORT_SEGMENT: usize = 128;
/// A workgroup's share. `THREADS` in the WGSL.
pub(crate) const RUNS_PER_BLOCK: usize = 128;
pub(crate) const BLOCK: usize = RUNS_PER_BLOCK * RUN;

/// Which elements of a call's shape reduce to one result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Segments {
    pub count: usize,
    pub len: usize,
    /// Each segment is a column of a matrix, not a run of neighbours.
    pub are_columns: bool,
}
