use std::convert::Infallible;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::view::{RowView, in_direction};
use crate::model::{Block, Edge, Loaded, LoadedPart, Part};
use crate::{Nanos, Row, Slice};

/// Gets parts for one frame. Unless it waits, it answers with what is in memory, and has the
/// rest read for a later frame.
#[derive(Debug, Default)]
pub struct Fetcher {
    waits: bool,
    is_rehearsal: bool,
    has_missed: AtomicBool,
    /// In bytes.
    asked: AtomicU64,
}

impl Fetcher {
    pub fn new(waits: bool) -> Self {
        Self { waits, ..Self::default() }
    }

    /// For a run before one that waits: what it misses is sent for, and so shares one round trip.
    pub fn rehearsal() -> Self {
        Self { is_rehearsal: true, ..Self::default() }
    }

    pub fn waits(&self) -> bool {
        self.waits
    }

    /// Whether any answer since the last asking went without a part.
    pub fn has_missed(&self) -> bool {
        self.asked.store(0, Relaxed);
        self.has_missed.swap(false, Relaxed)
    }

    pub(crate) fn miss(&self) {
        self.has_missed.store(true, Relaxed);
    }

    fn get(&self, block: &Arc<Block>) -> Option<Loaded> {
        if self.waits { Some(block.load()) } else { block.at_hand() }
    }

    pub fn load(&self, Part { block, clock }: &Part) -> Option<LoadedPart> {
        let loaded = self.get(block);
        if loaded.is_none() {
            self.miss();
            if self.is_rehearsal { block.announce() } else { block.request(&self.asked) }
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
            let loaded = self.get(block);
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
