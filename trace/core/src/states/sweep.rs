//! Goes through one track in time order, and tells which slices are open at each moment.

use std::ops::Range;

use super::{Filter, Roster, State};
use crate::model::meaning::{Kind, Meaning};
use crate::sweep::{Cursor, sweep};
use crate::{Arguments, Error, LabelId, Layer, Nanos, Role, Slice, SliceId, TrackId};

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub id: SliceId,
    pub label: LabelId,
    pub role: Role,
    pub kind: Kind,
    pub start: Nanos,
    pub end: Nanos,
}

/// The open slices, of which there is one at least. The lists hold depths, in order.
#[derive(Default)]
pub struct Stack {
    /// By depth: the slice that was last open there.
    calls: Vec<Call>,
    /// The ends of the open slices, with their depths. The soonest comes last.
    ends: Vec<(Nanos, u32)>,
    active: Vec<u32>,
    annotations: Vec<u32>,
    operators: Vec<u32>,
    /// The moment lies between a rank's first call and its last.
    is_between_calls: bool,
}

impl Stack {
    /// That of the innermost slice that has one.
    #[inline]
    pub fn state(&self) -> State {
        let innermost = self.active.last().and_then(|&depth| State::of(self.calls[depth as usize].role));
        innermost.unwrap_or(if self.is_between_calls { State::Busy } else { State::Idle })
    }

    /// False if only annotations are open.
    #[inline]
    pub fn has_state(&self) -> bool {
        !self.active.is_empty()
    }

    /// An annotation only if nothing else is open.
    #[inline]
    pub fn innermost(&self) -> &Call {
        &self.calls[self.active.last().or(self.annotations.last()).map_or(0, |&depth| depth as usize)]
    }

    /// The outermost that is no annotation, if there is one.
    #[inline]
    pub fn task(&self) -> &Call {
        self.active.first().map_or_else(|| self.innermost(), |&depth| &self.calls[depth as usize])
    }

    /// The one that best tells a programmer what is going on.
    #[inline]
    pub fn doing(&self) -> &Call {
        self.operators.first().map_or_else(|| self.innermost(), |&depth| &self.calls[depth as usize])
    }

    #[inline(always)]
    fn open(&mut self, depth: u32, call: Call) {
        match self.ends.last() {
            // Only a slice that overlaps without nesting outlasts the one before it.
            Some(&(soonest, _)) if soonest < call.end => {
                self.ends.insert(self.ends.partition_point(|&(end, _)| end >= call.end), (call.end, depth));
            }
            _ => self.ends.push((call.end, depth)),
        }
        self.calls[depth as usize] = call;
        self.toggle(depth, true);
    }

    #[inline(always)]
    fn toggle(&mut self, depth: u32, opens: bool) {
        let Call { role, kind, .. } = self.calls[depth as usize];
        change(if role == Role::Annotation { &mut self.annotations } else { &mut self.active }, depth, opens);
        if kind == Kind::Operator {
            change(&mut self.operators, depth, opens);
        }
    }
}

#[inline(always)]
fn change(depths: &mut Vec<u32>, depth: u32, opens: bool) {
    match (opens, depths.last()) {
        (true, last) if last < Some(&depth) => depths.push(depth),
        (true, _) => depths.insert(depths.partition_point(|&other| other < depth), depth),
        (false, last) if last == Some(&depth) => _ = depths.pop(),
        (false, _) => _ = depths.remove(depths.partition_point(|&other| other < depth)),
    }
}

impl Roster<'_> {
    /// Visits each stretch of `time` in which the same slices are open, and any is.
    pub fn sweep(
        &self,
        track: TrackId,
        time: &Range<Nanos>,
        visit: impl FnMut(Range<Nanos>, &Stack),
    ) -> Result<(), Error> {
        self.sweep_as(self.filter, false, track, time, visit)
    }

    /// If it `skips_enclosed`, it leaves out the blocks that lie within one outermost slice.
    pub(super) fn sweep_as(
        &self,
        filter: Option<&dyn Filter>,
        skips_enclosed: bool,
        track: TrackId,
        time: &Range<Nanos>,
        mut visit: impl FnMut(Range<Nanos>, &Stack),
    ) -> Result<(), Error> {
        let rows = self.trace.track(track).rows();
        let between = if filter.is_none() { self.between_calls(track) } else { 0..0 };
        let id = |depth: u32, index| SliceId::new(track, Layer::Depth(depth), index);
        let none =
            Call { id: id(0, 0), label: LabelId(0), role: Role::Work, kind: Kind::Code, start: 0, end: 0 };
        let (mut stack, mut now) = (Stack { calls: vec![none; rows.len()], ..Stack::default() }, time.start);
        // Closes the slices that end by `until`, and visits the stretches up to there.
        let mut advance = |stack: &mut Stack, until: Nanos| {
            while let Some(&(end, depth)) = stack.ends.last() {
                let to = end.min(until);
                if to > now {
                    stack.is_between_calls = between.contains(&now);
                    visit(std::mem::replace(&mut now, to)..to, stack);
                }
                if end > until {
                    break;
                }
                stack.ends.pop();
                stack.toggle(depth, false);
            }
            now = until;
        };
        let is_kept = |&(depth, _): &(u32, _)| {
            !time.is_empty() && filter.is_none_or(|filter| filter.accepts_row(track, Layer::Depth(depth)))
        };
        let kept = (0..).zip(rows).filter(is_kept).map(|(depth, row)| {
            let cover = rows.first().filter(|_| skips_enclosed && depth > 0);
            (Cursor::new(row, time, cover), (depth, Arguments::default()))
        });
        sweep(self.trace, Default::default(), kept, |_, level| {
            let (part, at, (depth, arguments)) =
                (level.cursor.part(), level.cursor.within.start, &mut level.own);
            let slice @ Slice { start, end, label, .. } = part.get(at);
            let Meaning { role, kind, .. } = self.meaning(label);
            if end > start
                && role.is_summed()
                && filter.is_none_or(|filter| filter.accepts(self.trace, &slice, arguments))
            {
                advance(&mut stack, start.max(time.start));
                stack.open(
                    *depth,
                    Call { id: id(*depth, part.first_index() + at), label, role, kind, start, end },
                );
            }
            level.cursor.step();
        })?;
        advance(&mut stack, time.end);
        Ok(())
    }
}
