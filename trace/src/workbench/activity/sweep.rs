//! Goes through one track in time order, and tells which slices are open at each moment.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;

use super::{Role, Roster};
use crate::model::{LoadedPart, Part};
use crate::paging::RowView;
use crate::workbench::Arguments;
use crate::{Error, LabelId, Layer, Nanos, Slice, SliceId, TrackId};

/// Work that lasts this much of the run, and has calls within it, only wraps them.
const WRAPPING_SHARE: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum State {
    Idle,
    Communicating,
    Busy,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub id: SliceId,
    pub label: LabelId,
    pub role: Role,
    pub start: Nanos,
    pub end: Nanos,
}

/// The open slices, of which there is one at least. The lists hold depths, in order.
#[derive(Default)]
pub(crate) struct Stack {
    /// By depth: the slice that is open there, or the next to be.
    calls: Vec<Call>,
    active: Vec<u32>,
    annotations: Vec<u32>,
    operators: Vec<u32>,
    communications: u32,
}

impl Stack {
    /// Work within a communication is part of it.
    #[inline]
    pub fn state(&self) -> State {
        match self.active.last().map(|&depth| self.calls[depth as usize].role) {
            None | Some(Role::Wait(_)) => State::Idle,
            _ if self.communications > 0 => State::Communicating,
            _ => State::Busy,
        }
    }

    /// An annotation only if nothing else is open.
    pub fn innermost(&self) -> &Call {
        &self.calls[self.active.last().or(self.annotations.last()).map_or(0, |&depth| depth as usize)]
    }

    /// The outermost that is no annotation, if there is one.
    pub fn task(&self) -> &Call {
        self.active.first().map_or_else(|| self.innermost(), |&depth| &self.calls[depth as usize])
    }

    /// The one that best tells a programmer what is going on.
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
        let role = self.calls[depth as usize].role;
        change(if role == Role::Annotation { &mut self.annotations } else { &mut self.active });
        match role {
            Role::Operator => change(&mut self.operators),
            Role::Communication if opens => self.communications += 1,
            Role::Communication => self.communications -= 1,
            _ => {}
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
        mut visit: impl FnMut(Range<Nanos>, &Stack),
    ) -> Result<(), Error> {
        let (mut stack, mut readers, mut edges) = (Stack::default(), Vec::new(), BinaryHeap::new());
        for (depth, row) in (0_u32..).zip(self.trace.track(track).rows()) {
            let (mut parts, id) = (Vec::new(), SliceId::new(track, Layer::Depth(depth), 0));
            if self.matcher.accepts_row(track, id.layer) && !time.is_empty() {
                RowView::new(row, 0).parts(time, |part| parts.push(part));
            }
            parts.reverse();
            let mut reader =
                Reader { parts, part: None, within: 0..0, is_open: false, arguments: Arguments::default() };
            let mut call = Call { id, label: LabelId(0), role: Role::Nothing, start: 0, end: 0 };
            if self.advance(&mut reader, &mut call, time)? {
                edges.push(Reverse((call.start.max(time.start), depth)));
            }
            stack.calls.push(call);
            readers.push(reader);
        }
        let mut now = time.start;
        while let Some(mut edge) = edges.peek_mut() {
            let Reverse((at, depth)) = *edge;
            if at > now && !(stack.active.is_empty() && stack.annotations.is_empty()) {
                visit(now..at, &stack);
            }
            now = at;
            let reader = &mut readers[depth as usize];
            reader.is_open = !reader.is_open;
            stack.toggle(depth, reader.is_open);
            let call = &mut stack.calls[depth as usize];
            if reader.is_open {
                edge.0.0 = call.end.min(time.end);
            } else if self.advance(reader, call, time)? {
                edge.0.0 = call.start;
            } else {
                PeekMut::pop(edge);
            }
        }
        Ok(())
    }

    /// Makes `call` the row's next slice that counts. False if there is none.
    #[inline]
    fn advance(&self, reader: &mut Reader, call: &mut Call, time: &Range<Nanos>) -> Result<bool, Error> {
        loop {
            while let Some((part, at)) = reader.part.as_ref().zip(reader.within.next()) {
                let slice = part.get(at);
                let role = self.role(slice.label);
                if slice.end > slice.start
                    && role != Role::Nothing
                    && self.matcher.accepts(self.trace, &slice, &mut reader.arguments)
                    && !self.wraps(call.id, &slice)
                {
                    let id = SliceId { index: part.loaded.block.head.first + at, ..call.id };
                    *call = Call { id, label: slice.label, role, start: slice.start, end: slice.end };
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

    #[inline]
    fn wraps(&self, id: SliceId, slice: &Slice) -> bool {
        let Layer::Depth(depth) = id.layer else { return false };
        let below = || self.trace.track(id.track).row(Layer::Depth(depth + 1));
        slice.duration() as f64 >= WRAPPING_SHARE * self.trace.duration() as f64
            && self.role(slice.label).is_work()
            && !below().touching(slice.start..slice.end).is_empty()
    }
}
