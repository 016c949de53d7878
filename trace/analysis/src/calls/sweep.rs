//! Sweeps a piece's slices, and counts each under its caller.

use tracescape_core::model::{PackedSlice, internals};
use tracescape_core::paging::RowView;
use tracescape_core::sweep::{self, Cursor, lasting};
use tracescape_core::{Arguments, Error, LabelId, Layer, Nanos, Progress, Role};

use super::pieces::Piece;
use super::tally::{Ledger, NOBODY};
use crate::filter::Scope;

/// For each label its function, unless the query refuses it or sums leave it out.
pub(super) fn kept_names(scope: &Scope) -> Vec<Option<LabelId>> {
    let scope = scope.for_sums();
    let name = |label| scope.matcher.accepts_label(label).then(|| scope.trace.function(label));
    scope.trace.labels().map(name).collect()
}

type Level<'a> = sweep::Level<'a, Frame>;

/// What is known of a row, and of the slice that was last taken from it.
#[derive(Default)]
struct Frame {
    is_kept: bool,
    /// It is kept, and labels alone say which of its slices are.
    is_plain: bool,
    /// Until when its callees cover it, and no sooner than the piece's start.
    covered: Nanos,
    /// The tally that its callees are called from, and the one whose time they take.
    caller: u32,
    timed: u32,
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

    pub fn sweep(
        &mut self,
        piece: &Piece,
        ledger: &mut impl Ledger,
        progress: &Progress,
    ) -> Result<(), Error> {
        progress.advance(0)?;
        self.opened.drain(..).for_each(|name| self.open[name.index()] = 0);
        let Scope { trace, matcher, .. } = self.scope;
        if matcher.looks_at_slices() && !self.may_have_calls(piece) {
            return Ok(());
        }
        let rows = piece.depths.clone().map(|depth| {
            let is_kept = matcher.accepts_row(piece.track, Layer::Depth(depth as u32));
            let frame =
                Frame { is_kept, is_plain: is_kept && !matcher.looks_at_slices(), ..Frame::default() };
            (Cursor::new(&trace.track(piece.track).rows()[depth], &piece.time, None), frame)
        });
        sweep::sweep(trace, Frame { covered: piece.time.start, ..Frame::default() }, rows, |outer, level| {
            let depth = outer.len() - 1;
            let has_run = match level.own.is_plain {
                true => self.take_run::<true>(piece, depth, &mut outer[depth], level, ledger),
                false => self.take_run::<false>(piece, depth, &mut outer[depth], level, ledger),
            };
            if !has_run {
                self.take(piece, outer, level, ledger);
            }
        })
    }

    fn may_have_calls(&mut self, piece: &Piece) -> bool {
        let (Scope { trace, matcher, .. }, mut parts) = (self.scope, Vec::new());
        for row in &trace.track(piece.track).rows()[piece.depths.clone()] {
            RowView::new(row, 0).parts(&piece.time, |part| parts.push(part));
        }
        parts.iter().any(|part| matcher.may_accept(trace, part, &mut self.arguments))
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
    fn take_run<const IS_PLAIN: bool>(
        &mut self,
        piece: &Piece,
        depth: usize,
        caller: &mut Level,
        level: &mut Level,
        ledger: &mut impl Ledger,
    ) -> bool {
        let cursor = &mut level.cursor;
        if cursor.next < caller.own.covered {
            return false;
        }
        let part = cursor.part();
        let (packed, base) = (&part.packed()[..cursor.within.end], cursor.part_time.start);
        let latest_end = caller.end.min(cursor.latest_plain_end);
        let latest_start = (level.above.min(latest_end) - 1).min(level.below);
        let (names, opens, from) = (self.names, &self.open[..self.names.len()], caller.own.caller);
        let (Scope { trace, matcher, .. }, is_kept) = (self.scope, level.own.is_kept);
        let (mut at, mut start, mut taken, mut last) = (cursor.within.start, cursor.next, 0, None);
        while start <= latest_start
            && let Some(slice) = packed.get(at)
        {
            let end = base + slice.end_offset() as Nanos;
            let label = (slice.label & PackedSlice::LABEL) as usize;
            if end > latest_end
                || names[label].is_none() && trace.role(internals::label_at(label)) == Role::Echo
            {
                break;
            }
            let name = names[label].filter(|_| {
                IS_PLAIN || is_kept && matcher.accepts(trace, &part.get(at), &mut self.arguments)
            });
            let (number, duration) = (name.map_or(NOBODY, |name| ledger.number(from, name)), end - start);
            if let Some(name) = name {
                let (tally, open) = (ledger.tally(number), opens[name.index()]);
                tally.count += 1;
                tally.time += u128::from(duration as u64);
                if open > start && open >= end {
                    tally.recursive += u128::from(duration as u64);
                }
                if duration + 1 >= tally.beaten_by {
                    tally.offer(duration + 1, Some(piece.place(depth, part.first_index() + at)));
                }
                ledger.finished(number, duration);
            }
            (at, taken, last) = (at + 1, taken + duration, Some((end, name, number)));
            start = packed.get(at).map_or(Nanos::MAX, |next| base + next.start_offset() as Nanos);
        }
        // Only the last of them can have callees.
        let Some((end, name, number)) = last else { return false };
        if let Some(name) = name.filter(|_| level.below.min(level.above) < end) {
            self.opens(name, end);
        }
        ledger.tally(caller.own.timed).in_callees += u128::from(taken as u64);
        (caller.own.covered, level.end) = (end, end);
        (level.own.covered, level.own.caller, level.own.timed) =
            (piece.time.start, if name.is_some() { number } else { from }, number);
        cursor.skip_to(at, start);
        true
    }

    #[inline(never)]
    fn take(&mut self, piece: &Piece, outer: &mut [Level], level: &mut Level, ledger: &mut impl Ledger) {
        let label = level.cursor.part().get(level.cursor.within.start).label;
        // An echo lies wherever its times put it, even within the kernel that it repeats.
        if self.names[label.index()].is_none() && self.scope.trace.role(label) == Role::Echo {
            level.end = -1;
        } else {
            self.count(piece, outer, level, ledger);
        }
        level.cursor.step();
    }

    #[inline]
    fn count(&mut self, piece: &Piece, outer: &mut [Level], level: &mut Level, ledger: &mut impl Ledger) {
        let (Scope { trace, matcher, .. }, cursor, frame) = (self.scope, &level.cursor, &mut level.own);
        let part = cursor.part();
        let (packed, at) = (part.packed(), cursor.within.start);
        let (start, (_, end)) = (cursor.next, packed[at].times(cursor.part_time.start, cursor.part_time.end));
        let is_finished = packed[at].label & PackedSlice::UNFINISHED == 0;
        // Of one that an earlier piece has counted, only the time counts here.
        let is_counted = start >= piece.time.start || piece.is_first;
        let (from, to) = (start.max(piece.time.start), end.min(piece.time.end));
        // A slice of no length at another's end is not within it.
        let reach = end.max(start + 1);

        let depth = outer.len() - 1;
        let caller = &mut outer[lasting(outer, reach)].own;
        if is_finished {
            ledger.tally(caller.timed).in_callees +=
                u128::from((to - from.max(caller.covered)).max(0) as u64);
            caller.covered = caller.covered.max(to);
        }
        (level.end, frame.covered, frame.caller, frame.timed) =
            (end, piece.time.start, caller.caller, NOBODY);

        let name = self.names[(packed[at].label & PackedSlice::LABEL) as usize].filter(|_| {
            frame.is_kept
                && (!matcher.looks_at_slices() || matcher.accepts(trace, &part.get(at), &mut self.arguments))
        });
        if let Some(name) = name {
            let number = ledger.number(caller.caller, name);
            let is_recursive = self.open[name.index()] >= reach;
            frame.caller = number;
            if is_finished {
                frame.timed = number;
                self.opens(name, end);
            }
            let tally = ledger.tally(number);
            let (inside, beaten_by) = if is_finished { (to - from, end - start + 1) } else { (0, 0) };
            tally.time += u128::from(inside as u64);
            tally.outside -= i128::from(inside);
            if is_recursive {
                tally.recursive += u128::from(inside as u64);
            }
            if is_counted {
                tally.count += 1;
                if beaten_by >= tally.beaten_by {
                    tally.offer(beaten_by, Some(piece.place(depth, part.first_index() + at)));
                }
                if is_finished {
                    tally.outside += i128::from(end - start);
                    ledger.finished(number, end - start);
                }
            }
        }
    }
}
