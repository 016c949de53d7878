//! Goes through one track in time order, and tells which slices are open at each moment.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::depths::Depths;
use super::{Filter, Roster, State};
use crate::model::Part;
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

/// The open slices, of which there is one at least.
#[derive(Default)]
pub struct Stack {
    /// By depth: the slice that was last open there.
    calls: Vec<Call>,
    /// The ends of the open slices, with their depths. The soonest comes last.
    ends: Vec<(Nanos, u32)>,
    /// Those of the slices that overlap without nesting, and so outlast the one before them.
    later_ends: BinaryHeap<Reverse<(Nanos, u32)>>,
    active: Depths,
    annotations: Depths,
    operators: Depths,
    /// The moment lies between a rank's first call and its last.
    is_between_calls: bool,
}

impl Stack {
    /// That of the innermost slice that has one.
    #[inline]
    pub fn state(&self) -> State {
        let innermost = self.active.last().and_then(|depth| State::of(self.calls[depth as usize].role));
        innermost.unwrap_or(if self.is_between_calls { State::Busy } else { State::Idle })
    }

    /// False if only annotations are open.
    #[inline]
    pub fn has_state(&self) -> bool {
        self.active.last().is_some()
    }

    /// An annotation only if nothing else is open.
    #[inline]
    pub fn innermost(&self) -> &Call {
        &self.calls[self.active.last().or(self.annotations.last()).map_or(0, |depth| depth as usize)]
    }

    /// The outermost that is no annotation, if there is one.
    #[inline]
    pub fn task(&self) -> &Call {
        self.active.first().map_or_else(|| self.innermost(), |depth| &self.calls[depth as usize])
    }

    /// The one that best tells a programmer what is going on.
    #[inline]
    pub fn doing(&self) -> &Call {
        self.operators.first().map_or_else(|| self.innermost(), |depth| &self.calls[depth as usize])
    }

    #[inline(always)]
    fn open(&mut self, depth: u32, call: Call) {
        match self.ends.last() {
            Some(&(soonest, _)) if soonest < call.end => self.later_ends.push(Reverse((call.end, depth))),
            _ => self.ends.push((call.end, depth)),
        }
        self.calls[depth as usize] = call;
        self.toggle(depth, true);
    }

    #[inline(always)]
    fn toggle(&mut self, depth: u32, opens: bool) {
        let Call { role, kind, .. } = self.calls[depth as usize];
        (if role == Role::Annotation { &mut self.annotations } else { &mut self.active }).set(depth, opens);
        if kind == Kind::Operator {
            self.operators.set(depth, opens);
        }
    }

    /// With its depth, and whether it is among the later ones.
    #[inline(always)]
    fn soonest_end(&self) -> Option<(Nanos, u32, bool)> {
        let nested = self.ends.last().map(|&(end, depth)| (end, depth, false));
        let Some(&Reverse((end, depth))) = self.later_ends.peek() else { return nested };
        nested.filter(|own| own.0 <= end).or(Some((end, depth, true)))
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
            while let Some((end, depth, is_later)) = stack.soonest_end() {
                let to = end.min(until);
                if to > now {
                    stack.is_between_calls = between.contains(&now);
                    visit(std::mem::replace(&mut now, to)..to, stack);
                }
                if end > until {
                    break;
                }
                if is_later {
                    stack.later_ends.pop();
                } else {
                    stack.ends.pop();
                }
                stack.toggle(depth, false);
            }
            now = until;
        };
        let is_kept = |&(depth, _): &(u32, _)| {
            !time.is_empty() && filter.is_none_or(|filter| filter.accepts_row(track, Layer::Depth(depth)))
        };
        let is_enclosed = |part: &Part| rows[0].encloses(&part.clock.time(&part.block));
        let is_refused = |part: &Part| {
            filter.is_some_and(|own| !own.may_accept(self.trace, part, &mut Arguments::default()))
        };
        let kept = (0..).zip(rows).filter(is_kept).map(|(depth, row)| {
            let skips: &dyn Fn(&Part) -> bool =
                if skips_enclosed && depth > 0 { &is_enclosed } else { &is_refused };
            (Cursor::new(row, time, Some(skips)), depth)
        });
        let arguments = &mut Arguments::default();
        sweep(self.trace, Default::default(), kept, |_, level| {
            let (part, at, depth) = (level.cursor.part(), level.cursor.within.start, &level.own);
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
