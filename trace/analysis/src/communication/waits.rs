//! Who waits for whom. No moment of a call is in two waits, however many messages the call has.

use std::ops::Range;

use rayon::prelude::*;
use tracescape_core::model::internals;
use tracescape_core::model::meaning::Kind;
use tracescape_core::vocabulary::Verb;
use tracescape_core::{Arguments, Error, Flow, LabelId, Layer, Nanos, Progress, Role, SliceId, Trace};

use super::collectives::{Member, Operations};
use super::{ClockError, Ranks, sizes};
use crate::filter::Scope;

/// Calls between two looks at whether the work is cancelled.
const BATCH: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    LateSender,
    LateReceiver,
    Collective,
}

#[derive(Clone, Debug)]
pub(crate) struct Wait {
    pub cause: Cause,
    pub call: SliceId,
    /// Never empty. It ends when the awaited rank sends or arrives, or else with the call.
    pub time: Range<Nanos>,
    pub awaited: SliceId,
}

/// What a slice can be held up by.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    /// It sends and receives in passing.
    Works,
    /// The same, and its processor waits for it in the gap before it.
    IsScheduled,
    /// It readies a message for the entry method that follows.
    Unpacks,
    Blocks,
    /// Its processor has nothing to do until a message starts the next task.
    Idles,
}

pub(crate) struct Waits<'a> {
    pub trace: &'a Trace,
    pub ranks: Ranks,
    pub clock_error: ClockError,
    /// Both by label, and empty for a trace without messages.
    pub sizes: Vec<Option<u64>>,
    manners: Vec<Manner>,
    /// By their calls.
    at_collectives: Vec<Wait>,
    /// Sorted.
    members: Vec<SliceId>,
}

fn manner(trace: &Trace, label: LabelId) -> Manner {
    match (trace.role(label), Kind::of(trace, label)) {
        (_, Kind::Entry | Kind::RuntimeEntry) => Manner::IsScheduled,
        (_, Kind::Unpack) => Manner::Unpacks,
        _ if Verb::of(trace.name(label)).is_some_and(|verb| verb.sends_without_blocking()) => Manner::Works,
        (Role::Wait, Kind::Idle) => Manner::Idles,
        (Role::Communication | Role::Transfer | Role::Wait, _) => Manner::Blocks,
        _ => Manner::Works,
    }
}

/// A member waits for the last to arrive while it is there. In a broadcast that can only be the root.
fn waits_at(trace: &Trace, members: &[Member]) -> Vec<Wait> {
    let label = members[0].label;
    let spreads = Verb::of(trace.name(label)).is_some_and(|verb| verb.spreads());
    let root = || Arguments::default().get(trace, &trace.slice(members[0].id), "root")?.parse().ok();
    let root = spreads.then(root).flatten();
    let root = members.iter().find(|member| Some(member.rank) == root);
    let mut arrivals: Vec<&Member> = root.map_or_else(|| members.iter().collect(), |root| vec![root]);
    arrivals.sort_by_key(|member| member.time.start);
    let wait = |own: &Member| {
        let last = arrivals[..arrivals.partition_point(|other| other.time.start <= own.time.end)].last()?;
        let time = own.time.start..last.time.start;
        (!time.is_empty()).then_some(Wait { cause: Cause::Collective, call: own.id, time, awaited: last.id })
    };
    members.iter().filter_map(wait).collect()
}

/// A few for each thread, cut only between items that are not `together`.
pub(super) fn shares<T>(mut items: &[T], together: impl Fn(&T, &T) -> bool) -> Vec<&[T]> {
    let (least, mut shares) = (items.len().div_ceil(2 * rayon::current_num_threads()), Vec::new());
    while !items.is_empty() {
        let cut = (least..items.len()).find(|&at| !together(&items[at - 1], &items[at]));
        let (share, rest) = items.split_at(cut.unwrap_or(items.len()));
        shares.push(share);
        items = rest;
    }
    shares
}

impl<'a> Waits<'a> {
    pub fn of(trace: &'a Trace, progress: &Progress) -> Result<Self, Error> {
        let ranks = Ranks::of(trace);
        let operations = Operations::of(trace, &ranks, progress)?;
        let shared: Vec<&[Member]> = operations.iter().filter(|members| members.len() > 1).collect();
        let mut at_collectives: Vec<Wait> =
            shared.par_iter().flat_map_iter(|members| waits_at(trace, members)).collect();
        at_collectives.par_sort_unstable_by_key(|wait| wait.call);
        let mut members: Vec<SliceId> = shared.iter().copied().flatten().map(|member| member.id).collect();
        members.par_sort_unstable();
        let sizes = if super::has_messages(trace) { sizes(trace) } else { Vec::new() };
        let of_label = |index: usize| manner(trace, internals::label_at(index));
        let manners = (0..sizes.len()).into_par_iter().map(of_label).collect();
        let of_operation = |members: &&[Member]| {
            ClockError::of_collective(trace, members.iter().map(|one| one.time.clone()), || members[0].label)
        };
        let flows = if sizes.is_empty() { &[] } else { internals::flows(trace).sorted().0 };
        let early = flows
            .par_iter()
            .filter(|flow| flow.to.time < flow.from.time && sizes[flow.label.index()].is_some());
        let errors = early.map(|flow| ClockError::of_message(flow.from.time, flow.to.time));
        let clock_error = errors.chain(shared.par_iter().map(of_operation)).max().unwrap_or_default();
        progress.advance(0).map(|()| Self {
            trace,
            ranks,
            clock_error,
            sizes,
            manners,
            at_collectives,
            members,
        })
    }

    #[inline]
    fn is_message(&self, flow: &Flow) -> bool {
        self.sizes.get(flow.label.index()).is_some_and(Option::is_some)
    }

    fn is_member(&self, id: SliceId) -> bool {
        self.members.binary_search(&id).is_ok()
    }

    /// From the start of a call until the last of the messages that it receives is sent.
    fn late_sender(&self, received: impl Iterator<Item = Flow>) -> Option<Wait> {
        let last = received
            .filter(|flow| self.is_message(flow))
            .max_by_key(|flow| (flow.from.time, flow.from.slice))?;
        let (own, slice) = (last.to.slice, self.trace.slice(last.to.slice));
        let (call, time) = match self.manners[slice.label.index()] {
            manner @ (Manner::Works | Manner::IsScheduled) if own.layer != Layer::Instants => {
                let (mut before, mut begun) =
                    (SliceId::new(own.track, own.layer, own.index.checked_sub(1)?), slice.start);
                if self.manners[self.trace.slice(before).label.index()] == Manner::Unpacks {
                    (begun, before.index) = (self.trace.slice(before).start, before.index.checked_sub(1)?);
                }
                match self.trace.slice(before) {
                    idle if self.manners[idle.label.index()] == Manner::Idles => {
                        (before, idle.start..idle.end)
                    }
                    last if manner == Manner::IsScheduled && own.layer == Layer::Depth(0) => {
                        (own, last.end..begun)
                    }
                    _ => return None,
                }
            }
            _ => (own, slice.start..slice.end),
        };
        let time = time.start..time.end.min(last.from.time).min(last.to.time);
        let wait = Wait { cause: Cause::LateSender, call, time, awaited: last.from.slice };
        Some(wait).filter(|wait| !wait.time.is_empty() && !self.is_member(call))
    }

    /// Until the last of the receives that begin while the call is still sending, or just after.
    fn late_receiver(&self, call: SliceId, sent: impl Iterator<Item = Flow>) -> Option<Wait> {
        let mut sent = sent.filter(|flow| self.is_message(flow)).peekable();
        let slice = sent.peek().map(|_| self.trace.slice(call))?;
        if self.manners[slice.label.index()] != Manner::Blocks || slice.duration() == 0 {
            return None;
        }
        // MPI frees a sender once its receiver is back in any call, which may be just before the receive.
        let latest = slice.end.saturating_add(slice.duration() / 8);
        let arrivals = sent.map(|flow| (self.trace.slice(flow.to.slice).start, flow.to.slice));
        let (end, awaited) = arrivals.filter(|&(start, _)| slice.start < start && start < latest).max()?;
        // `MPI_Sendrecv` may have been waiting for a sender anyway.
        let for_sender = self.late_sender(self.trace.flows_of(call).filter(|flow| flow.to.slice == call));
        let time = for_sender.map_or(slice.start, |wait| wait.time.end)..end.min(slice.end);
        (!time.is_empty() && !self.is_member(call)).then_some(Wait {
            cause: Cause::LateReceiver,
            call,
            time,
            awaited,
        })
    }

    /// Whether all that the call can have waited for is known.
    pub fn explains(&self, call: SliceId) -> bool {
        let blocks = || self.manners.get(self.trace.slice(call).label.index()) == Some(&Manner::Blocks);
        self.is_member(call) || blocks() && self.trace.flows_of(call).any(|flow| self.is_message(&flow))
    }

    /// The one that ends last, of a call that it [explains](Self::explains).
    pub fn last_in(&self, call: SliceId) -> Option<Wait> {
        if let Ok(at) = self.at_collectives.binary_search_by_key(&call, |wait| wait.call) {
            return Some(self.at_collectives[at].clone());
        }
        let flows = || self.trace.flows_of(call);
        (self.late_receiver(call, flows().filter(|flow| flow.from.slice == call)))
            .or_else(|| self.late_sender(flows().filter(|flow| flow.to.slice == call)))
    }

    /// Visits the waits of which the scope keeps either side, cut to its time. The result must not
    /// depend on their order.
    pub fn fold<T: Send>(
        &self,
        scope: &Scope,
        progress: &Progress,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, &Wait) + Sync,
        join: impl Fn(T, T) -> T + Sync,
    ) -> Result<T, Error> {
        let gather = |waits: &mut dyn Iterator<Item = Option<Wait>>| {
            let (mut result, mut arguments) = (start(), Arguments::default());
            for (nth, wait) in waits.enumerate() {
                if nth % BATCH == 0 {
                    progress.advance(BATCH as u64)?;
                }
                let Some(mut wait) = wait else { continue };
                wait.time = wait.time.start.max(scope.time.start)..wait.time.end.min(scope.time.end);
                if !wait.time.is_empty()
                    && [wait.call, wait.awaited].iter().any(|&id| scope.keeps(id, &mut arguments))
                {
                    visit(&mut result, &wait);
                }
            }
            Ok::<_, Error>(result)
        };
        let (flows, by_target) =
            if self.sizes.is_empty() { Default::default() } else { internals::flows(self.trace).sorted() };
        progress.begin("Measuring waits", (2 * flows.len() + self.at_collectives.len()) as u64);
        let one_source = |a: &Flow, b: &Flow| a.from.slice == b.from.slice;
        let one_target = |a: &usize, b: &usize| flows[*a].to.slice == flows[*b].to.slice;
        let of_receives = shares(by_target, one_target).into_par_iter().map(|share| {
            gather(
                &mut share.chunk_by(one_target).map(|own| self.late_sender(own.iter().map(|&at| flows[at]))),
            )
        });
        let of_sends = shares(flows, one_source).into_par_iter().map(|share| {
            gather(
                &mut share
                    .chunk_by(one_source)
                    .map(|own| self.late_receiver(own[0].from.slice, own.iter().copied())),
            )
        });
        let of_collectives = gather(&mut self.at_collectives.iter().cloned().map(Some))?;
        let of_messages = of_receives.chain(of_sends).try_reduce(&start, |a, b| Ok(join(a, b)))?;
        Ok(join(of_collectives, of_messages))
    }
}
