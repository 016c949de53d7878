//! The communication operations of a trace, and what ties them together.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use tracescape_core::{Layer, Nanos, SliceId, Trace, TrackId};

use super::lists::{Lists, NONE};
use crate::communication::ClockError;

/// A [`SliceId`] in half the room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(super) struct Spot {
    pub track: u32,
    /// [`NONE`] for an instant.
    pub depth: u32,
    pub index: u32,
}

impl Spot {
    pub fn new(id: SliceId) -> Option<Self> {
        let depth = if let Layer::Depth(depth) = id.layer { depth } else { NONE };
        Some(Self { track: id.track.index() as u32, depth, index: id.index.try_into().ok()? })
    }

    pub fn id(self) -> SliceId {
        let layer = if self.depth == NONE { Layer::Instants } else { Layer::Depth(self.depth) };
        SliceId::new(TrackId::new(self.track as usize), layer, self.index as usize)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Send,
    /// One that may have to wait for its receiver.
    BlockingSend,
    Receive,
    Collective,
    /// An entry method begins. With the send that may follow, it is a block.
    Arrival,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Operation {
    pub start: Nanos,
    pub end: Nanos,
    pub spot: Spot,
    pub kind: Kind,
    /// How much of the computation before it is waiting for something unknown.
    pub stalled: Nanos,
}

impl Operation {
    /// Between its entry methods a chare does nothing.
    pub fn follows_computation(&self) -> bool {
        self.kind != Kind::Arrival
    }
}

/// A timeline, before it has events.
#[derive(Default)]
pub(super) struct Line {
    pub name: String,
    pub rank: Option<u32>,
    pub is_runtime: bool,
    /// When its first computation begins.
    pub start: Nanos,
    pub operations: Range<usize>,
}

#[derive(Default)]
pub(super) struct Graph {
    pub lines: Vec<Line>,
    /// Line after line, each in its own order.
    pub operations: Vec<Operation>,
    /// The sending and the receiving operation.
    pub messages: Vec<[u32; 2]>,
    pub collective_count: usize,
    /// By operation, as are the next two.
    pub collective_of: Vec<u32>,
    pub line_of: Vec<u32>,
    pub senders: Lists,
    /// By collective.
    pub members: Lists,
}

impl Graph {
    /// After a change to the messages or the collectives.
    pub fn index(&mut self) {
        self.senders = Lists::new(self.operations.len(), self.messages.iter().map(|&[from, to]| (to, from)));
        let members = self.collective_of.iter().copied().zip(0..).filter(|&(of, _)| of != NONE);
        self.members = Lists::new(self.collective_count, members);
    }

    pub fn clock_error(&self, trace: &Trace) -> ClockError {
        let at = |operation: u32| &self.operations[operation as usize];
        let of_message = |&[from, to]: &[u32; 2]| ClockError::of_message(at(from).start, at(to).end);
        let of_collective = |members: &[u32]| {
            let times = members.iter().map(|&member| at(member).start..at(member).end);
            ClockError::of_collective(trace, times, || trace.slice(at(members[0]).spot.id()).label)
        };
        let of_messages = self.messages.par_iter().map(of_message).max();
        self.members.iter().map(of_collective).chain(of_messages).max().unwrap_or_default()
    }

    pub fn has_chares(&self) -> bool {
        self.operations.first().is_some_and(|first| first.kind == Kind::Arrival)
    }

    /// The operation before it on its line.
    #[inline]
    pub fn previous(&self, operation: u32) -> Option<u32> {
        let line = self.line_of[operation as usize];
        operation.checked_sub(1).filter(|&before| self.line_of[before as usize] == line)
    }

    #[inline]
    pub fn predecessors(&self, operation: u32) -> impl Iterator<Item = u32> + '_ {
        self.previous(operation).into_iter().chain(self.senders.of(operation as usize).iter().copied())
    }
}
