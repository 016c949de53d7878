//! Goes through a piece's slices in the order of their starts, and finds each one's caller.
//!
//! The rows are merged by walking down and up the stack, so a slice costs the same at any depth.

use std::ops::Range;
use std::sync::Arc;

use super::Calls;
use super::pieces::{Piece, blocks_touching};
use crate::model::{Block, Clock, LoadedPart, PackedSlice};
use crate::workbench::{Arguments, Scope};
use crate::{Error, LabelId, Layer, Nanos, Progress, SliceId};

/// The tally of what has no caller, and of time that is nobody's.
pub(super) const NOBODY: u32 = 0;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub count: u64,
    pub time: u128,
    /// Of calls within one of the same name.
    pub recursive: u128,
    /// It may pass `time` in a piece whose callers began in an earlier one.
    pub in_callees: u128,
    /// A nanosecond more than the longest call, which leaves 0 for none.
    beaten_by: Nanos,
    longest: Option<SliceId>,
}

impl Tally {
    pub fn add(&mut self, more: &Self) {
        self.count = self.count.saturating_add(more.count);
        self.time += more.time;
        self.recursive += more.recursive;
        self.in_callees += more.in_callees;
        if more.longest.is_some() {
            self.offer(more.beaten_by, more.longest);
        }
    }

    /// Of equally long calls the least id stays, so that the order of threads changes nothing.
    #[cold]
    fn offer(&mut self, beaten_by: Nanos, slice: Option<SliceId>) {
        if beaten_by > self.beaten_by
            || self.longest.is_none()
            || (beaten_by == self.beaten_by && slice < self.longest)
        {
            (self.beaten_by, self.longest) = (beaten_by, slice);
        }
    }

    pub fn measured(count: u64, time: u128, self_time: u128) -> Self {
        Self { count, time, in_callees: time.saturating_sub(self_time), ..Self::default() }
    }

    /// With the time of every call.
    pub fn all(&self) -> Calls {
        Calls {
            count: self.count,
            total_ns: self.time,
            self_ns: self.time.saturating_sub(self.in_callees),
            longest: self.longest.map(|slice| (self.beaten_by - 1, slice)),
        }
    }

    /// With the time of the outermost calls.
    pub fn outermost(&self) -> Calls {
        Calls { total_ns: self.time - self.recursive, ..self.all() }
    }
}

/// Says which calls are summed together.
pub(super) trait Ledger {
    /// The number of the tally for a call of that name, from a call with the number `caller`.
    fn number(&mut self, caller: u32, name: LabelId) -> u32;
    fn tally(&mut self, number: u32) -> &mut Tally;
    fn finished(&mut self, _number: u32, _duration: Nanos) {}
}

/// For each label its name, unless the query refuses it.
pub(super) fn kept_names(scope: &Scope) -> Vec<Option<LabelId>> {
    let name = |label| scope.matcher.accepts_label(label).then(|| scope.trace.namesake(label));
    scope.trace.labels().map(name).collect()
}

/// The slices of a row that are yet to come.
#[derive(Default)]
struct Cursor<'a> {
    /// The start of the next, or `Nanos::MAX`.
    next: Nanos,
    part: Option<LoadedPart>,
    part_time: Range<Nanos>,
    within: Range<usize>,
    blocks: &'a [Arc<Block>],
    clock: Option<Clock>,
    is_lost: bool,
}

impl Cursor<'_> {
    #[cold]
    fn next_block(&mut self, time: &Range<Nanos>) {
        self.next = Nanos::MAX;
        while let Some((block, clock)) = self.blocks.split_off_first().zip(self.clock) {
            let part = LoadedPart { loaded: block.read_through(), clock };
            self.is_lost |= part.packed().is_empty();
            (self.within, self.part_time) = (part.touching(time), part.time());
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
    /// The soonest start in the rows above, and in those below.
    above: Nanos,
    below: Nanos,
    end: Nanos,
    /// Until when its callees cover it.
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
    /// By name: the last sweep that met it, and until when its calls lasted there.
    open: Vec<[i64; 2]>,
    sweeps: i64,
    arguments: Arguments,
}

impl<'a> Sweeper<'a> {
    pub fn new(scope: &'a Scope, names: &'a [Option<LabelId>]) -> Self {
        Self { scope, names, open: vec![[0; 2]; names.len()], sweeps: 0, arguments: Arguments::default() }
    }

    fn levels(&self, piece: &Piece) -> Vec<Level<'a>> {
        let rows = self.scope.trace.track(piece.track).rows();
        let level = |depth: usize| {
            let (blocks, clock) = (blocks_touching(&rows[depth], &piece.time), Some(rows[depth].clock));
            let mut cursor = Cursor { blocks, clock, ..Cursor::default() };
            cursor.next_block(&piece.time);
            let is_kept = self.scope.matcher.accepts_row(piece.track, Layer::Depth(depth as u32));
            Level { cursor, is_kept, end: Nanos::MIN, ..Level::default() }
        };
        let root = Level { end: Nanos::MAX, ..Level::default() };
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
        self.sweeps += 1;
        let (mut levels, mut at) = (self.levels(piece), 1);
        while at > 0 {
            let (outer, inner) = levels.split_at_mut(at);
            let level = &mut inner[0];
            while level.cursor.next < level.above && level.cursor.next <= level.below {
                self.take(piece, outer, level, ledger);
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
            return Err(Error::unusable("the trace", self.scope.trace.memory.faults().join("; ")));
        }
        progress.advance(piece.slices)
    }

    #[inline(always)]
    fn take(&mut self, piece: &Piece, outer: &mut [Level], level: &mut Level, ledger: &mut impl Ledger) {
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
        (level.end, level.covered, level.caller, level.timed) = (end, 0, caller.caller, NOBODY);

        let name = self.names[(packed[at].label & PackedSlice::LABEL) as usize].filter(|_| {
            level.is_kept
                && (!matcher.looks_at_slices() || matcher.accepts(trace, &part.get(at), &mut self.arguments))
        });
        if let Some(name) = name {
            let number = ledger.number(caller.caller, name);
            let open = &mut self.open[name.index()];
            let is_recursive = open[0] == self.sweeps && open[1] >= reach;
            level.caller = number;
            if is_finished {
                level.timed = number;
                if !is_recursive {
                    *open = [self.sweeps, end];
                }
            }
            if is_own {
                let tally = ledger.tally(number);
                let (inside, beaten_by) = if is_finished { (to - from, end - start + 1) } else { (0, 0) };
                tally.count += 1;
                tally.time += u128::from(inside as u64);
                if is_recursive {
                    tally.recursive += u128::from(inside as u64);
                }
                if beaten_by >= tally.beaten_by {
                    let index = part.loaded.block.head.first + at;
                    tally
                        .offer(beaten_by, Some(SliceId::new(piece.track, Layer::Depth(depth as u32), index)));
                }
                if is_finished {
                    ledger.finished(number, end - start);
                }
            }
        }

        cursor.within.start += 1;
        if cursor.within.is_empty() {
            cursor.next_block(&piece.time);
        } else {
            cursor.next = cursor.part_time.start + packed[at + 1].start_offset() as Nanos;
        }
    }
}
