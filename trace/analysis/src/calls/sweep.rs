//! Goes through a piece's slices in the order of their starts, and finds each one's caller.
//!
//! The rows are merged by walking down and up the stack, so a slice costs the same at any depth.

use std::ops::Range;
use std::sync::Arc;

use tracescape_core::model::{Block, Clock, LoadedPart, PackedSlice, internals};
use tracescape_core::{Arguments, Error, LabelId, Layer, Nanos, Progress, Role, SliceId};

use super::pieces::{Piece, blocks_touching};
use super::tally::{Ledger, NOBODY};
use crate::filter::Scope;

/// For each label its function, unless the query refuses it or sums leave it out.
pub(super) fn kept_names(scope: &Scope) -> Vec<Option<LabelId>> {
    let scope = scope.for_sums();
    let name = |label| scope.matcher.accepts_label(label).then(|| scope.trace.function(label));
    scope.trace.labels().map(name).collect()
}

/// The slices of a row that are yet to come.
#[derive(Default)]
struct Cursor<'a> {
    /// The start of the next, or `Nanos::MAX`.
    next: Nanos,
    part: Option<LoadedPart>,
    part_time: Range<Nanos>,
    /// A slice of the part that ends by then is finished, and within the piece.
    latest_plain_end: Nanos,
    within: Range<usize>,
    blocks: &'a [Arc<Block>],
    clock: Option<Clock>,
    is_lost: bool,
}

impl Cursor<'_> {
    #[inline]
    fn step(&mut self, time: &Range<Nanos>) {
        self.within.start += 1;
        match self.part.as_ref().filter(|_| !self.within.is_empty()) {
            Some(part) => {
                self.next = self.part_time.start + part.packed()[self.within.start].start_offset() as Nanos
            }
            None => self.next_block(time),
        }
    }

    #[cold]
    fn next_block(&mut self, time: &Range<Nanos>) {
        self.next = Nanos::MAX;
        while let Some((block, clock)) = self.blocks.split_off_first().zip(self.clock) {
            let part = clock.read_through(block);
            self.is_lost |= part.packed().is_empty();
            self.part_time = part.time();
            // An unfinished slice has the greatest offset that there is.
            self.latest_plain_end = time.end.min(self.part_time.start + PackedSlice::MAX_OFFSET as Nanos - 1);
            let is_inside = time.start <= self.part_time.start && self.part_time.end < time.end;
            self.within = if is_inside { 0..part.packed().len() } else { part.touching(time) };
            if !self.within.is_empty() {
                (self.next, self.part) = (part.get(self.within.start).start, Some(part));
                return;
            }
        }
    }
}

/// A row, and the slice that was last taken from it.
#[derive(Default)]
struct Level<'a> {
    cursor: Cursor<'a>,
    is_kept: bool,
    /// Whether labels alone say which of its slices are kept.
    is_plain: bool,
    /// The soonest start in the rows above, and in those below.
    above: Nanos,
    below: Nanos,
    end: Nanos,
    /// Until when its callees cover it, and no sooner than the piece's start.
    covered: Nanos,
    /// The tally that its callees are called from, and the one whose time they take.
    caller: u32,
    timed: u32,
    /// The deepest level above whose slice ends no sooner.
    wider: usize,
}

/// The deepest level from `at` up whose slice lasts until `end`. Level 0 lasts for ever.
#[inline]
fn lasting(levels: &[Level], mut at: usize, end: Nanos) -> usize {
    while levels[at].end < end {
        at = levels[at].wider;
    }
    at
}

pub(super) struct Sweeper<'a> {
    scope: &'a Scope,
    names: &'a [Option<LabelId>],
    /// By name, until when its calls have lasted in this piece; and the names that have any.
    open: Vec<Nanos>,
    opened: Vec<LabelId>,
    arguments: Arguments,
}

impl<'a> Sweeper<'a> {
    pub fn new(scope: &'a Scope, names: &'a [Option<LabelId>]) -> Self {
        Self { scope, names, open: vec![0; names.len()], opened: Vec::new(), arguments: Arguments::default() }
    }

    fn levels(&self, piece: &Piece) -> Vec<Level<'a>> {
        let rows = self.scope.trace.track(piece.track).rows();
        let level = |depth: usize| {
            let (blocks, clock) =
                (blocks_touching(&rows[depth], &piece.time), Some(internals::clock(&rows[depth])));
            let mut cursor = Cursor { blocks, clock, ..Cursor::default() };
            cursor.next_block(&piece.time);
            let is_kept = self.scope.matcher.accepts_row(piece.track, Layer::Depth(depth as u32));
            let is_plain = is_kept && !self.scope.matcher.looks_at_slices();
            Level { cursor, is_kept, is_plain, end: -1, ..Level::default() }
        };
        let root = Level { end: Nanos::MAX, covered: piece.time.start, ..Level::default() };
        let mut levels: Vec<Level> = [root].into_iter().chain(piece.depths.clone().map(level)).collect();
        levels.iter_mut().rev().fold(Nanos::MAX, |soonest, level| {
            (level.above, level.below) = (Nanos::MAX, soonest);
            soonest.min(level.cursor.next)
        });
        levels
    }

    pub fn sweep(
        &mut self,
        piece: &Piece,
        ledger: &mut impl Ledger,
        progress: &Progress,
    ) -> Result<(), Error> {
        progress.advance(0)?;
        self.opened.drain(..).for_each(|name| self.open[name.index()] = 0);
        let (mut levels, mut at) = (self.levels(piece), 1);
        while at > 0 {
            let (outer, inner) = levels.split_at_mut(at);
            let level = &mut inner[0];
            while level.cursor.next < level.above && level.cursor.next <= level.below {
                if !self.take_run(piece, at - 1, &mut outer[at - 1], level, ledger) {
                    self.take(piece, outer, level, ledger);
                }
            }
            let (bound, soonest) = (level.above.min(level.cursor.next), level.below.min(level.cursor.next));
            if level.below < bound {
                level.wider = lasting(outer, at - 1, level.end);
                inner[1].above = bound;
                at += 1;
            } else {
                at -= 1;
                outer[at].below = soonest;
            }
        }
        if levels.iter().any(|level| level.cursor.is_lost) {
            return Err(Error::unusable(
                "the trace",
                internals::memory(&self.scope.trace).faults().join("; "),
            ));
        }
        progress.advance(piece.slices)
    }

    #[inline]
    fn opens(&mut self, name: LabelId, end: Nanos) {
        let open = &mut self.open[name.index()];
        if *open == 0 && end > 0 {
            self.opened.push(name);
        }
        *open = end.max(*open);
    }

    /// Nearly every slice is finished, wholly in the piece, and within the one right above it.
    /// This takes a run of such slices, as [`take`](Self::take) would, and tells whether it found any.
    #[inline(always)]
    fn take_run(
        &mut self,
        piece: &Piece,
        depth: usize,
        caller: &mut Level,
        level: &mut Level,
        ledger: &mut impl Ledger,
    ) -> bool {
        let cursor = &mut level.cursor;
        let Some(part) = cursor.part.as_ref().filter(|_| level.is_plain && cursor.next >= caller.covered)
        else {
            return false;
        };
        let (packed, base) = (&part.packed()[..cursor.within.end], cursor.part_time.start);
        let latest_end = caller.end.min(cursor.latest_plain_end);
        let latest_start = (level.above.min(latest_end) - 1).min(level.below);
        let (names, opens, from) = (self.names, &self.open[..self.names.len()], caller.caller);
        let (mut at, mut start, mut taken, mut last) = (cursor.within.start, cursor.next, 0, None);
        while start <= latest_start
            && let Some(slice) = packed.get(at)
        {
            let end = base + slice.end_offset() as Nanos;
            let name = names[(slice.label & PackedSlice::LABEL) as usize];
            let Some(name) = name.filter(|_| end <= latest_end) else { break };
            let (number, duration, open) = (ledger.number(from, name), end - start, opens[name.index()]);
            let (tally, is_recursive) = (ledger.tally(number), open > start && open >= end);
            tally.count += 1;
            tally.time += u128::from(duration as u64);
            if is_recursive {
                tally.recursive += u128::from(duration as u64);
            }
            if duration + 1 >= tally.beaten_by {
                let layer = Layer::Depth((piece.depths.start + depth) as u32);
                tally.offer(duration + 1, Some(SliceId::new(piece.track, layer, part.first_index() + at)));
            }
            ledger.finished(number, duration);
            (at, taken, last) = (at + 1, taken + duration, Some((end, name, number)));
            start = packed.get(at).map_or(Nanos::MAX, |next| base + next.start_offset() as Nanos);
        }
        // Only the last of them can have callees.
        let Some((end, name, number)) = last else { return false };
        if level.below.min(level.above) < end {
            self.opens(name, end);
        }
        ledger.tally(caller.timed).in_callees += u128::from(taken as u64);
        (caller.covered, level.end, level.covered, level.caller, level.timed) =
            (end, end, piece.time.start, number, number);
        (cursor.within.start, cursor.next) = (at, start);
        if cursor.within.is_empty() {
            cursor.next_block(&piece.time);
        }
        true
    }

    #[inline(never)]
    fn take(&mut self, piece: &Piece, outer: &mut [Level], level: &mut Level, ledger: &mut impl Ledger) {
        let part = level.cursor.part.as_ref().expect("a cursor with a next slice has its block");
        let label = part.get(level.cursor.within.start).label;
        // An echo lies wherever its times put it, even within the kernel that it repeats.
        if self.names[label.index()].is_none() && self.scope.trace.role(label) == Role::Echo {
            level.end = -1;
        } else {
            self.count(piece, outer, level, ledger);
        }
        level.cursor.step(&piece.time);
    }

    #[inline]
    fn count(&mut self, piece: &Piece, outer: &mut [Level], level: &mut Level, ledger: &mut impl Ledger) {
        let (Scope { trace, time, matcher, .. }, cursor) = (self.scope, &mut level.cursor);
        let part = cursor.part.as_ref().expect("a cursor with a next slice has its block");
        let (packed, at) = (part.packed(), cursor.within.start);
        let (start, (_, end)) = (cursor.next, packed[at].times(cursor.part_time.start, cursor.part_time.end));
        let is_finished = packed[at].label & PackedSlice::UNFINISHED == 0;
        // One that an earlier piece has counted is here only as a caller.
        let is_own = start >= piece.time.start || piece.time.start == time.start;
        let (from, to) = (start.max(time.start), end.min(time.end));
        // A slice of no length at another's end is not within it.
        let reach = end.max(start + 1);

        let depth = piece.depths.start + outer.len() - 1;
        let caller = &mut outer[lasting(outer, outer.len() - 1, reach)];
        if is_finished {
            if is_own {
                ledger.tally(caller.timed).in_callees +=
                    u128::from((to - from.max(caller.covered)).max(0) as u64);
            }
            caller.covered = caller.covered.max(to);
        }
        (level.end, level.covered, level.caller, level.timed) =
            (end, piece.time.start, caller.caller, NOBODY);

        let name = self.names[(packed[at].label & PackedSlice::LABEL) as usize].filter(|_| {
            level.is_kept
                && (!matcher.looks_at_slices() || matcher.accepts(trace, &part.get(at), &mut self.arguments))
        });
        if let Some(name) = name {
            let number = ledger.number(caller.caller, name);
            let is_recursive = self.open[name.index()] >= reach;
            level.caller = number;
            if is_finished {
                level.timed = number;
                self.opens(name, end);
            }
            if is_own {
                let tally = ledger.tally(number);
                let (inside, beaten_by) = if is_finished { (to - from, end - start + 1) } else { (0, 0) };
                tally.count += 1;
                tally.time += u128::from(inside as u64);
                tally.outside += u128::from((beaten_by - 1 - inside).max(0) as u64);
                if is_recursive {
                    tally.recursive += u128::from(inside as u64);
                }
                if beaten_by >= tally.beaten_by {
                    let index = part.first_index() + at;
                    tally
                        .offer(beaten_by, Some(SliceId::new(piece.track, Layer::Depth(depth as u32), index)));
                }
                if is_finished {
                    ledger.finished(number, end - start);
                }
            }
        }
    }
}
