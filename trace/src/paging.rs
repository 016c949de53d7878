//! Rows by blocks and digests, for a viewer that must not wait for the disk. It offers no
//! interface to any crate but the `tracescape` program's own.

use std::convert::Infallible;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub use crate::analysis::{Bundle, BundleEnd, Bundler, skyline};
pub use crate::cache::CacheEntry;
pub use crate::model::{BLOCK_LEN, LoadedPart, PackedSlice, Part};
use crate::model::{Block, Edge};
pub use crate::opener::{Opened, Opener};
use crate::{LabelId, Nanos, Row, Slice, Trace, Track};

/// A row as it is drawn with bins of 2^`level` ns: each stretch of it by its coarsest digest
/// that is exact there. At level 0 these are the slices themselves.
#[derive(Clone, Copy)]
pub struct RowView<'a> {
    pub row: &'a Row,
    pub level: u32,
    /// Leaves out the parts that have no outlier.
    pub only_outliers: bool,
}

impl<'a> RowView<'a> {
    pub fn new(row: &'a Row, level: u32) -> Self {
        Self { row, level, only_outliers: false }
    }

    /// The parts that may touch `time`, in order. It reads none.
    pub fn parts(self, time: &Range<Nanos>, mut visit: impl FnMut(Part)) {
        let ControlFlow::Continue(()) = self.descend(self.row.root.as_slice(), time, true, &mut |part| {
            visit(part);
            ControlFlow::<Infallible>::Continue(())
        });
    }

    fn descend<T>(
        self,
        nodes: &[Arc<Block>],
        time: &Range<Nanos>,
        forwards: bool,
        visit: &mut impl FnMut(Part) -> ControlFlow<T>,
    ) -> ControlFlow<T> {
        let clock = self.row.clock;
        in_direction(nodes.iter(), forwards).try_for_each(|node| match clock.time(node) {
            own if own.start >= time.end || own.end < time.start => ControlFlow::Continue(()),
            _ if self.only_outliers && !node.head.has_outlier => ControlFlow::Continue(()),
            _ if u32::from(node.head.level) <= self.level => visit(Part { block: node.clone(), clock }),
            _ => self.descend(&node.children, time, forwards, visit),
        })
    }
}

fn in_direction<I: DoubleEndedIterator>(mut items: I, forwards: bool) -> impl Iterator<Item = I::Item> {
    std::iter::from_fn(move || if forwards { items.next() } else { items.next_back() })
}

/// Gets parts for one frame. Unless it waits, it answers with what is in memory, and has the
/// rest read for a later frame.
#[derive(Debug, Default)]
pub struct Fetcher {
    waits: bool,
    has_missed: AtomicBool,
    /// In bytes.
    asked: AtomicU64,
}

impl Fetcher {
    pub fn new(waits: bool) -> Self {
        Self { waits, ..Self::default() }
    }

    pub fn waits(&self) -> bool {
        self.waits
    }

    /// Whether any answer since the last asking went without a part.
    pub fn has_missed(&self) -> bool {
        self.asked.store(0, Relaxed);
        self.has_missed.swap(false, Relaxed)
    }

    pub fn load(&self, Part { block, clock }: &Part) -> Option<LoadedPart> {
        let loaded = block.at_hand().or_else(|| self.waits.then(|| block.load()));
        if loaded.is_none() {
            self.has_missed.store(true, Relaxed);
            block.request(&self.asked);
        }
        Some(LoadedPart { loaded: loaded?, clock: *clock })
    }

    /// The first slice that touches `time`, or the last. Only one that is two bins long or more
    /// is sure to be a slice of the trace, and not several joined.
    pub fn outermost(&self, view: RowView, time: &Range<Nanos>, first: bool) -> Option<Slice> {
        let found = view.descend(view.row.root.as_slice(), time, first, &mut |part| {
            let Some(part) = self.load(&part) else { return ControlFlow::Break(None) };
            match in_direction(part.touching(time), first).next() {
                Some(at) => ControlFlow::Break(Some(part.get(at))),
                None => ControlFlow::Continue(()),
            }
        });
        found.break_value().flatten()
    }

    /// [`Row::touching`], if the blocks at its ends are at hand.
    pub fn touching(&self, row: &Row, time: &Range<Nanos>) -> Option<Range<usize>> {
        let load = |block: &Arc<Block>| self.load(&Part { block: block.clone(), clock: row.clock });
        row.touching_by(time, |block, _| load(block).map(Edge::Exact).ok_or(())).ok()
    }

    /// How many slices touch `time`, and whether that is exact. Unless it waits, it asks for no
    /// block, and takes the slices of one that is not at hand to be evenly spread.
    pub fn count(&self, row: &Row, time: &Range<Nanos>) -> (usize, bool) {
        let mut is_exact = true;
        let Ok(found) = row.touching_by(time, |block, at| {
            let loaded = block.at_hand().or_else(|| self.waits.then(|| block.load()));
            is_exact &= loaded.is_some();
            let own = row.clock.time(block);
            let share = (at - own.start) as f64 / ((own.end - own.start) as f64 + 1.0);
            Ok::<_, Infallible>(match loaded {
                Some(loaded) => Edge::Exact(LoadedPart { loaded, clock: row.clock }),
                None => Edge::Guessed((share * block.head.slices as f64).round() as usize),
            })
        });
        (found.len(), is_exact)
    }
}

/// The first of `indices` whose label is wanted, or the last. Digests tell which blocks to skip.
pub fn find(
    row: &Row,
    indices: &Range<usize>,
    first: bool,
    is_wanted: &impl Fn(LabelId) -> bool,
) -> Option<usize> {
    find_below(row, row.root.as_ref()?, indices, first, is_wanted)
}

fn find_below(
    row: &Row,
    node: &Arc<Block>,
    indices: &Range<usize>,
    first: bool,
    is_wanted: &impl Fn(LabelId) -> bool,
) -> Option<usize> {
    let within = indices.start.max(node.head.first)..indices.end.min(node.head.first + node.head.slices);
    let part = (!within.is_empty()).then(|| row.load(node))?;
    let is_wanted_at = |at: usize| is_wanted(part.get(at).label);
    if node.children.is_empty() {
        return in_direction(within, first)
            .find(|index| !part.packed().is_empty() && is_wanted_at(index - node.head.first));
    }
    let may_hold = part.packed().is_empty() || (0..part.packed().len()).any(is_wanted_at);
    let mut children = in_direction(node.children.iter(), first).filter(|_| may_hold);
    children.find_map(|child| find_below(row, child, indices, first, is_wanted))
}

/// The label at a position that the GPU gives.
pub fn label(trace: &Trace, index: usize) -> Option<LabelId> {
    (index < trace.labels().len()).then_some(LabelId(index as u32))
}

/// Up to `most` of `indices`, spread evenly but with no fixed stride, which tracks often have too.
pub fn sample(indices: Range<usize>, most: usize) -> impl ExactSizeIterator<Item = usize> {
    let (len, taken) = (indices.len(), indices.len().min(most));
    (0..taken).map(move |nth| {
        let (from, to) = (nth * len / taken, (nth + 1) * len / taken);
        indices.start + from + fastrand::Rng::with_seed((indices.start + nth) as u64).usize(..to - from)
    })
}

/// [`Track::overhangs`], worked out once.
pub fn overhangs(track: &Track) -> &[(u32, Row)] {
    track.known_overhangs()
}

/// Whether any of the track's slices is an outlier.
pub fn has_outlier(track: &Track) -> bool {
    track.rows.iter().any(|row| row.root.as_ref().is_some_and(|root| root.head.has_outlier))
}

/// What has gone wrong since the trace was opened, such as a block that could not be read.
pub fn faults(trace: &Trace) -> Vec<String> {
    trace.memory.faults()
}

/// Fails if any part of the trace could not be read since it was opened.
pub fn check(trace: &Trace) -> std::io::Result<()> {
    trace.memory.check()
}

/// The bytes of the blocks that are paged in.
pub fn resident_bytes(trace: &Trace) -> u64 {
    trace.memory.resident_bytes()
}

/// The bytes of the trace that the GPU may hold.
pub fn gpu_allowance(trace: &Trace) -> u64 {
    trace.memory.quarter()
}
