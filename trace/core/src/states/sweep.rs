//! Goes through one track in time order, and tells which slices are open at each moment.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;

use super::{Filter, Roster, State};
use crate::model::meaning::{Kind, Meaning};
use crate::model::{LoadedPart, Part};
use crate::paging::RowView;
use crate::{Arguments, Error, LabelId, Layer, Nanos, Role, Row, SliceId, TrackId};

#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub filter: Option<&'a dyn Filter>,
    /// Leaves out the blocks that lie within one outermost slice.
    pub skips_enclosed: bool,
}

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
    /// By depth: the slice that is open there, or the next to be.
    calls: Vec<Call>,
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
        let innermost = self.active.last().and_then(|&depth| self.calls[depth as usize].role.state());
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

    #[inline]
    fn toggle(&mut self, depth: u32, opens: bool) {
        let change = |depths: &mut Vec<u32>| match (opens, depths.last()) {
            (true, last) if last < Some(&depth) => depths.push(depth),
            (true, _) => depths.insert(depths.partition_point(|&other| other < depth), depth),
            (false, last) if last == Some(&depth) => _ = depths.pop(),
            (false, _) => _ = depths.remove(depths.partition_point(|&other| other < depth)),
        };
        let Call { role, kind, .. } = self.calls[depth as usize];
        change(if role == Role::Annotation { &mut self.annotations } else { &mut self.active });
        if kind == Kind::Operator {
            change(&mut self.operators);
        }
    }
}

/// How far the sweep has come in one row.
struct Reader {
    /// The last comes first.
    parts: Vec<Part>,
    part: Option<LoadedPart>,
    within: Range<usize>,
    is_open: bool,
    arguments: Arguments,
}

impl Roster<'_> {
    /// Visits each stretch of `time` in which the same slices are open, and any is.
    pub fn sweep(
        &self,
        track: TrackId,
        time: &Range<Nanos>,
        visit: impl FnMut(Range<Nanos>, &Stack),
    ) -> Result<(), Error> {
        self.sweep_as(Pass { filter: self.filter, skips_enclosed: false }, track, time, visit)
    }

    pub(super) fn sweep_as(
        &self,
        Pass { filter, skips_enclosed }: Pass,
        track: TrackId,
        time: &Range<Nanos>,
        mut visit: impl FnMut(Range<Nanos>, &Stack),
    ) -> Result<(), Error> {
        let rows = self.trace.track(track).rows();
        let between = if filter.is_none() { self.between_calls(track) } else { 0..0 };
        let (mut stack, mut readers, mut edges) = (Stack::default(), Vec::new(), BinaryHeap::new());
        for (depth, row) in (0_u32..).zip(rows) {
            let (mut parts, id) = (Vec::new(), SliceId::new(track, Layer::Depth(depth), 0));
            if filter.is_none_or(|filter| filter.accepts_row(track, id.layer)) && !time.is_empty() {
                RowView::new(row, 0).parts(time, |part| parts.push(part));
            }
            parts.retain(|part| !(skips_enclosed && depth > 0 && is_enclosed(part, &rows[0])));
            parts.reverse();
            let mut reader =
                Reader { parts, part: None, within: 0..0, is_open: false, arguments: Arguments::default() };
            let mut call =
                Call { id, label: LabelId(0), role: Role::Work, kind: Kind::Code, start: 0, end: 0 };
            if self.advance(filter, &mut reader, &mut call, time)? {
                edges.push(Reverse((call.start.max(time.start), depth)));
            }
            stack.calls.push(call);
            readers.push(reader);
        }
        let mut now = time.start;
        while let Some(mut edge) = edges.peek_mut() {
            let Reverse((at, depth)) = *edge;
            if at > now && !(stack.active.is_empty() && stack.annotations.is_empty()) {
                stack.is_between_calls = between.contains(&now);
                visit(now..at, &stack);
            }
            now = at;
            let reader = &mut readers[depth as usize];
            reader.is_open = !reader.is_open;
            stack.toggle(depth, reader.is_open);
            let call = &mut stack.calls[depth as usize];
            if reader.is_open {
                edge.0.0 = call.end.min(time.end);
            } else if self.advance(filter, reader, call, time)? {
                edge.0.0 = call.start;
            } else {
                PeekMut::pop(edge);
            }
        }
        Ok(())
    }

    /// Makes `call` the row's next slice that counts. False if there is none.
    #[inline]
    fn advance(
        &self,
        filter: Option<&dyn Filter>,
        reader: &mut Reader,
        call: &mut Call,
        time: &Range<Nanos>,
    ) -> Result<bool, Error> {
        loop {
            while let Some((part, at)) = reader.part.as_ref().zip(reader.within.next()) {
                let slice = part.get(at);
                let Meaning { role, kind, .. } = self.meaning(slice.label);
                if slice.end > slice.start
                    && role.is_summed()
                    && filter.is_none_or(|filter| filter.accepts(self.trace, &slice, &mut reader.arguments))
                {
                    let id = SliceId { index: part.loaded.block.head.first + at, ..call.id };
                    *call = Call { id, label: slice.label, role, kind, start: slice.start, end: slice.end };
                    return Ok(true);
                }
            }
            let Some(part) = reader.parts.pop().map(|part| part.read_through()) else { return Ok(false) };
            if part.packed().is_empty() {
                return Err(Error::unusable("the trace", self.trace.memory.faults().join("; ")));
            }
            (reader.within, reader.part) = (part.touching(time), Some(part));
        }
    }
}

#[inline]
fn is_enclosed(part: &Part, outermost: &Row) -> bool {
    let time = part.clock.time(&part.block);
    let outer = outermost.touching(time.start..time.start + 1).next_back().map(|index| outermost.get(index));
    outer.is_some_and(|outer| outer.start <= time.start && time.end <= outer.end)
}
