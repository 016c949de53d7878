//! Each track's calls of communication in order, and how each can be held up.

use std::ops::Range;

use rayon::prelude::*;
use tracescape_core::model::internals;
use tracescape_core::model::meaning::Kind;
use tracescape_core::vocabulary::{Verb, is_finalisation};
use tracescape_core::{Error, LabelId, Layer, Nanos, Role, SliceId, Trace, TrackId, paging};

use super::ranks::Ranks;

/// Calls that are tried, from the last one found, before a search.
const NEARBY: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Manner {
    /// It sends and receives in passing.
    Works,
    /// The same, and its processor waits for it in the gap before it.
    IsScheduled,
    /// It readies a message for the entry method that follows.
    Unpacks,
    /// Its processor has nothing to do until a message starts the next task.
    Idles,
    /// A copy or a synchronisation, which waits for any message that it receives.
    Stalls,
    // The rest are calls.
    /// It involves no other rank, unless it has a message.
    Local,
    /// Communication that is not MPI's. Where it has calls within it, those count.
    Other,
    Blocks,
    Collective,
    StartsSend,
    StartsReceive,
    StartsCollective,
    Polls,
    CompletesOne,
    CompletesAll,
    Finalises,
}

impl Manner {
    pub fn of(trace: &Trace, label: LabelId) -> Self {
        let (name, kind) = (trace.name(label), Kind::of(trace, label));
        match (trace.role(label), kind) {
            (_, Kind::Entry | Kind::RuntimeEntry) => Self::IsScheduled,
            (_, Kind::Unpack) => Self::Unpacks,
            (Role::Wait, Kind::Idle) => Self::Idles,
            (Role::Transfer | Role::Wait, _) => Self::Stalls,
            (Role::Scaffolding, _) if is_finalisation(name) => Self::Finalises,
            (Role::Communication, _) => match Verb::of(name) {
                Some(verb) if verb.starts_collective() => Self::StartsCollective,
                // PyTorch's `nccl:all_reduce` only launches the kernel, which is what waits for the others.
                _ if matches!(
                    kind,
                    Kind::Collective | Kind::Nccl | Kind::GlooCollective | Kind::Exchange
                ) =>
                {
                    Self::Collective
                }
                Some(_) if is_finalisation(name) => Self::Finalises,
                Some(verb) => Self::of_verb(&verb),
                None => Self::Other,
            },
            _ => Self::Works,
        }
    }

    fn of_verb(verb: &Verb) -> Self {
        match verb {
            _ if verb.is_collective() => Self::Collective,
            _ if verb.sends_without_blocking() => Self::StartsSend,
            _ if verb.posts_receive() => Self::StartsReceive,
            _ if verb.polls() => Self::Polls,
            _ if verb.waits_for_all() => Self::CompletesAll,
            _ if verb.waits_for_requests() => Self::CompletesOne,
            _ if verb.blocks_on_a_message() || verb.synchronises() => Self::Blocks,
            _ => Self::Local,
        }
    }

    /// By label.
    pub fn all(trace: &Trace) -> Vec<Self> {
        (0..trace.labels().len())
            .into_par_iter()
            .map(|index| Self::of(trace, internals::label_at(index)))
            .collect()
    }

    #[inline]
    pub fn is_call(self) -> bool {
        !matches!(self, Self::Works | Self::IsScheduled | Self::Unpacks | Self::Idles | Self::Stalls)
    }

    pub fn is_collective(self) -> bool {
        matches!(self, Self::Collective | Self::StartsCollective)
    }

    pub fn completes_requests(self) -> bool {
        matches!(self, Self::Polls | Self::CompletesOne | Self::CompletesAll)
    }

    /// Whether it is there to wait for others.
    pub fn blocks(self) -> bool {
        self.completes_requests() || matches!(self, Self::Other | Self::Blocks | Self::Collective)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub start: Nanos,
    pub end: Nanos,
    index: usize,
    depth: u16,
    pub label: LabelId,
    pub manner: Manner,
    /// Its partners are known, and its waits have been measured with theirs.
    pub is_matched: bool,
}

impl Call {
    #[inline]
    pub fn id(&self, track: TrackId) -> SliceId {
        SliceId::new(track, Layer::Depth(self.depth.into()), self.index)
    }

    #[inline]
    pub fn time(&self) -> Range<Nanos> {
        self.start..self.end
    }
}

/// Whether several ranks communicate. It reads no slice.
pub fn has_ranks(trace: &Trace) -> bool {
    let communicates =
        |label: LabelId| trace.role(label) == Role::Communication || Kind::of(trace, label) == Kind::Message;
    trace.labels().any(communicates) && Ranks::of(trace).numbers().len() > 1
}

pub(crate) fn check_readable(trace: &Trace) -> Result<(), Error> {
    paging::check(trace).map_err(|cause| Error::unusable("the trace", cause.to_string()))
}

/// In order, those in that `share` of the track's time from its start.
pub(super) fn calls_of(trace: &Trace, manners: &[Manner], track: TrackId, share: f64) -> Vec<Call> {
    let rows = trace.track(track).rows();
    let until = match rows.first().filter(|row| share < 1.0 && !row.is_empty()) {
        Some(row) => {
            row.get(0).start + ((row.get(row.len() - 1).end - row.get(0).start) as f64 * share) as Nanos
        }
        None => Nanos::MAX,
    };
    let mut calls = Vec::new();
    for (depth, row) in (0..=u16::MAX).zip(rows) {
        internals::slices_touching(row, 0..until).for_each(|(index, slice)| {
            let (label, manner) = (slice.label, manners[slice.label.index()]);
            if manner.is_call() {
                calls.push(Call {
                    start: slice.start,
                    end: slice.end,
                    index,
                    depth,
                    label,
                    manner,
                    is_matched: false,
                });
            }
        });
    }
    if calls.first().map(|call| call.depth) != calls.last().map(|call| call.depth) {
        calls.sort_by_key(|call| call.start);
        // `MPI_Bcast` may call `PMPI_Bcast`.
        calls.dedup_by(|inner, outer| {
            let is_within = inner.depth > outer.depth && inner.start < outer.end && inner.end <= outer.end;
            if is_within && outer.manner == Manner::Other {
                *outer = *inner;
            }
            is_within
        });
    }
    calls
}

/// The position of the call that is that slice, or has it within. `near` is that of the last one found.
pub(super) fn holder(trace: &Trace, calls: &[Call], id: SliceId, near: &mut usize) -> Option<usize> {
    let is_it = |&at: &usize| calls[at].id(id.track) == id;
    let search = || {
        let slice = trace.slice(id);
        let first = calls.partition_point(|call| call.start < slice.start);
        let end = calls.partition_point(|call| call.start <= slice.start);
        let holds = |&at: &usize| slice.end <= calls[at].end && calls[at].id(id.track).layer < id.layer;
        let same = calls[first..end].binary_search_by_key(&id, |call| call.id(id.track));
        same.ok().map(|at| first + at).or_else(|| end.checked_sub(1).filter(holds))
    };
    *near = (*near..calls.len()).take(NEARBY).find(is_it).or_else(search)?;
    Some(*near)
}
