//! For an importer that has each queue's calls in order: it makes the rows on its own threads, and
//! knows the slices that its flows join, so that nothing is left to sort or to search for.

use std::sync::Arc;

use super::{Builder, PlaceId, widen};
use crate::memory::Memory;
use crate::model::{ArgsId, Flow, FlowEnd, LabelId, Layer, Nanos, OPEN, Row, Slice, SliceId, TrackId};

/// The depth that stands for a queue's instants.
const INSTANTS: u16 = u16::MAX;

/// A moment in one slice of a [`Stack`]. There are two for each message, so it is kept small.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub struct Spot {
    pub time: Nanos,
    place: PlaceId,
    /// The index in its row, above 16 bits of depth.
    position: u64,
}

impl Spot {
    fn new(place: PlaceId, depth: u16, index: usize, time: Nanos) -> Self {
        Self { time, place, position: (index as u64) << 16 | u64::from(depth) }
    }

    /// Its place stands in for the track.
    #[inline]
    pub fn slice(self) -> SliceId {
        let layer = match self.position as u16 {
            INSTANTS => Layer::Instants,
            depth => Layer::Depth(depth.into()),
        };
        SliceId::new(TrackId::new({ self.place }.index()), layer, (self.position >> 16) as usize)
    }

    /// Only for [`Builder::bound_flows`].
    #[inline]
    pub fn flow_to(self, to: Self, label: LabelId) -> Flow {
        let [from, to] = [self, to].map(|spot| FlowEnd { slice: spot.slice(), time: spot.time });
        Flow { from, to, label }
    }
}

/// All events of one queue.
pub struct Stack {
    place: PlaceId,
    memory: Arc<Memory>,
    rows: Vec<Row>,
    instants: Row,
    first: Nanos,
    last: Nanos,
}

impl Stack {
    pub fn new(place: PlaceId, memory: &Arc<Memory>) -> Self {
        let (rows, instants) = (Vec::new(), Row::within(memory));
        Self { place, memory: memory.clone(), rows, instants, first: Nanos::MAX, last: Nanos::MIN }
    }

    /// The slice must follow the last of its depth, which must be below the limit.
    #[inline]
    pub fn push(&mut self, depth: usize, label: LabelId, start: Nanos, end: Option<Nanos>) {
        if self.rows.len() <= depth {
            self.rows.resize_with(depth + 1, || Row::within(&self.memory));
        }
        (self.first, self.last) = (self.first.min(start), self.last.max(end.unwrap_or(start)));
        let (end, unfinished) = (end.unwrap_or(OPEN), end.is_none());
        self.rows[depth].push(Slice {
            start,
            end,
            label,
            unfinished,
            args: ArgsId::NONE,
            seat: Default::default(),
        });
    }

    /// Instants must come in order.
    #[inline]
    pub fn instant(&mut self, label: LabelId, time: Nanos) -> Spot {
        (self.first, self.last) = (self.first.min(time), self.last.max(time));
        self.instants.push(Slice {
            start: time,
            end: time,
            label,
            unfinished: false,
            args: ArgsId::NONE,
            seat: Default::default(),
        });
        Spot::new(self.place, INSTANTS, self.instants.len() - 1, time)
    }

    /// Makes the trace last until then, for the sake of unfinished slices.
    #[inline]
    pub fn reach(&mut self, time: Nanos) {
        self.last = self.last.max(time);
    }

    /// In the slice that is pushed next at that depth, as one must be.
    #[inline]
    pub fn next_at(&self, depth: usize, time: Nanos) -> Spot {
        Spot::new(self.place, depth as u16, self.rows.get(depth).map_or(0, Row::len), time)
    }

    #[inline]
    pub fn end_at(&self, depth: usize) -> Option<Nanos> {
        Some(self.rows.get(depth)?.last()?.end)
    }
}

impl Builder {
    /// Its queue gets no other events. `shift` is added to its times, and to those of its flows.
    pub fn adopt(&mut self, stack: Stack, shift: Nanos) {
        if stack.first <= stack.last {
            widen(&mut self.file_span, stack.first + shift, stack.last + shift);
        }
        let place = self.place(stack.place);
        (place.rows, place.instants, place.clock_offset) = (stack.rows, stack.instants, shift);
    }

    /// Flows between the [`Spot`]s of adopted stacks.
    pub fn bound_flows(&mut self, mut flows: Vec<Flow>) {
        if self.flows.bound.is_empty() {
            self.flows.bound = flows;
        } else {
            self.flows.bound.append(&mut flows);
        }
    }
}
