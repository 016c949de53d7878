//! The operations of one rank, from its calls.

use tracescape_core::model::meaning;
use tracescape_core::vocabulary::Verb;
use tracescape_core::{LabelId, Layer, Nanos, Slice, Trace};

use super::gather::{End, Strung};
use super::graph::{Kind, Operation, Spot};
use super::lists::NONE;

/// No more slices than this are looked at between two operations.
const MAX_BETWEEN: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Call {
    NotMpi,
    NonBlockingSend,
    Wait,
    Blocking,
    Other,
}

impl Call {
    fn of(trace: &Trace, label: LabelId) -> Self {
        match Verb::of(trace.name(label)) {
            Some(verb) if verb.sends_without_blocking() => Self::NonBlockingSend,
            Some(verb) if verb.waits_for_requests() => Self::Wait,
            Some(verb) if verb.blocks_on_a_message() => Self::Blocking,
            None if meaning::Kind::of(trace, label) != meaning::Kind::Mpi => Self::NotMpi,
            _ => Self::Other,
        }
    }
}

pub(super) struct Calls<'a> {
    trace: &'a Trace,
    by_label: Vec<Call>,
    message_ends: u32,
}

impl<'a> Calls<'a> {
    pub fn new(trace: &'a Trace, message_ends: u32) -> Self {
        Self { trace, by_label: trace.labels().map(|label| Call::of(trace, label)).collect(), message_ends }
    }

    fn kind(&self, end: &End) -> Kind {
        match end.number {
            number if number >= self.message_ends => Kind::Collective,
            number if number % 2 == 0 => Kind::Send,
            _ => Kind::Receive,
        }
    }

    fn call(&self, slice: &Slice) -> Call {
        self.by_label.get(slice.label.index()).copied().unwrap_or(Call::NotMpi)
    }

    fn has_children(&self, spot: Spot, slice: &Slice) -> bool {
        let track = self.trace.track(spot.id().track);
        spot.depth != NONE
            && !track.row(Layer::Depth(spot.depth + 1)).touching(slice.start..slice.end).is_empty()
    }

    /// Whether no wait lies between two sends.
    fn are_neighbours(&self, first: Spot, second: Spot) -> bool {
        let mut between = first.index.saturating_add(1)..second.index;
        let is_wait = |index| self.call(&self.trace.slice(Spot { index, ..first }.id())) == Call::Wait;
        first.track == second.track
            && (first.depth != second.depth || between.len() <= MAX_BETWEEN as usize && !between.any(is_wait))
    }

    /// The time since `since` in calls before it that wait, but for no message that is known.
    fn stalled_before(&self, spot: Spot, since: Nanos) -> Nanos {
        let before = (spot.index.saturating_sub(MAX_BETWEEN)..spot.index).rev();
        let slices = before.map(|index| self.trace.slice(Spot { index, ..spot }.id()));
        let between = slices.take_while(|slice| slice.start >= since);
        between
            .filter(|slice| matches!(self.call(slice), Call::Wait | Call::Blocking))
            .map(|it| it.duration())
            .sum()
    }

    pub fn operations(&self, mut ends: Vec<End>) -> Strung {
        ends.sort_unstable_by_key(|end| (end.spot, self.kind(end), end.time, end.number));
        let mut parts: Vec<(Operation, &[End], Call)> = Vec::new();
        for ends in ends.chunk_by(|a, b| a.spot == b.spot) {
            let (spot, slice) = (ends[0].spot, self.trace.slice(ends[0].spot.id()));
            let call = self.call(&slice);
            let mut add = |start, end, kind, ends| {
                parts.push((Operation { start, end, spot, kind, stalled: 0 }, ends, call))
            };
            let (first, last) = (self.kind(&ends[0]), self.kind(&ends[ends.len() - 1]));
            if last == Kind::Collective {
                add(slice.start, slice.end, last, ends);
            } else if call == Call::NotMpi && (ends.len() > 1 || self.has_children(spot, &slice)) {
                // The slice only surrounds calls that were not recorded.
                ends.chunks(1).for_each(|one| add(one[0].time, one[0].time, self.kind(&one[0]), one));
            } else if last == Kind::Send && call != Call::NonBlockingSend {
                add(slice.start, slice.end, Kind::BlockingSend, ends);
            } else if first == last {
                add(slice.start, slice.end, last, ends);
            } else {
                // As one operation, a ring of MPI_Sendrecv would wait for itself.
                let (sends, receives) = ends.split_at(ends.partition_point(|end| self.kind(end) == first));
                let sent = sends[sends.len() - 1].time.min(slice.end).max(slice.start);
                add(slice.start, sent, first, sends);
                add(sent, slice.end, last, receives);
            }
        }
        parts.sort_by_key(|&(operation, ..)| operation);

        let mut strung = Strung { operations: Vec::new(), ends: Vec::with_capacity(ends.len()) };
        let mut open_send: Option<Spot> = None;
        for (operation, ends, call) in parts {
            let may_join = call == Call::NonBlockingSend && operation.kind == Kind::Send;
            let joins = may_join && open_send.is_some_and(|last| self.are_neighbours(last, operation.spot));
            match strung.operations.last_mut() {
                Some(last) if joins => last.end = last.end.max(operation.end),
                last => {
                    let stalled = self.stalled_before(operation.spot, last.map_or(0, |last| last.end));
                    strung.operations.push(Operation { stalled, ..operation });
                }
            }
            strung.tie_to_last(ends);
            open_send = may_join.then_some(operation.spot);
        }
        strung
    }
}
