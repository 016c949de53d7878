//! Finds the slices that hold another, among very many that overlap.

use tracescape_core::{Nanos, Slice, SliceId};

pub(super) struct Holders {
    by_start: Vec<(SliceId, Slice)>,
    /// A binary tree of their latest ends. Node `n` has the children `2n` and `2n + 1`.
    ends: Vec<Nanos>,
}

impl Holders {
    pub fn new(slices: impl Iterator<Item = (SliceId, Slice)>) -> Self {
        let mut by_start = Vec::from_iter(slices);
        by_start.sort_by_key(|(_, slice)| slice.start);
        let leaves = by_start.len().next_power_of_two();
        let mut ends = vec![Nanos::MIN; 2 * leaves];
        ends[leaves..].iter_mut().zip(&by_start).for_each(|(end, (_, slice))| *end = slice.end);
        (1..leaves).rev().for_each(|node| ends[node] = ends[2 * node].max(ends[2 * node + 1]));
        Self { by_start, ends }
    }

    pub fn of(&self, inner: &Slice) -> impl Iterator<Item = (SliceId, Slice)> {
        let (begun, leaves) =
            (self.by_start.partition_point(|own| own.1.start <= inner.start), self.ends.len() / 2);
        let mut open = vec![1];
        std::iter::from_fn(move || {
            while let Some(node) = open.pop() {
                let first = (node << (leaves.ilog2() - usize::ilog2(node))) - leaves;
                if first < begun && self.ends[node] >= inner.end.max(inner.start + 1) {
                    if node >= leaves {
                        return Some(self.by_start[first]);
                    }
                    open.extend([2 * node, 2 * node + 1]);
                }
            }
            None
        })
    }
}
