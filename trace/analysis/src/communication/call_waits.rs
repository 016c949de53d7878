//! Goes through one track's calls, and finds what each waited for. No moment is in two waits.

use std::collections::VecDeque;
use std::ops::Range;

use tracescape_core::model::internals;
use tracescape_core::{Flow, LabelId, Layer, Nanos, SliceId, Trace, TrackId};

use super::calls::{Call, Manner, holder};
use super::collective_waits::Started;
use super::wait::{Wait, WaitKind};

/// Polls with no longer gaps are a loop that only waits. With the longer ones, it may sleep between
/// them, unless a blocking call follows: then the gaps were work.
const SPIN_GAP: Nanos = 10_000;
const SLEEP_GAP: Nanos = 250_000;
/// One that receives counts twice, for it shows why the loop ended.
const MIN_POLLS: usize = 3;
/// Calls that may lie between a probe and the receive that takes its message.
const MAX_BETWEEN: usize = 4;
/// Requests under way that are remembered.
const MAX_PENDING: usize = 64;
/// For a shorter send, nobody looks for when its receive was posted.
const LONG_SEND: Nanos = 20_000;

type Arrival = (SliceId, Nanos);

/// A call or a loop of polls that may have waited, but the trace does not tell for whom.
pub(super) struct Unmatched {
    pub call: SliceId,
    pub label: LabelId,
    pub time: Range<Nanos>,
}

#[derive(Default)]
pub(super) struct Found {
    pub waits: Vec<Wait>,
    pub unmatched: Vec<Unmatched>,
    /// The loops that only wait.
    pub spins: Vec<Range<Nanos>>,
}

pub(super) struct Finder<'a> {
    trace: &'a Trace,
    manners: &'a [Manner],
    track: TrackId,
    calls: &'a [Call],
    /// By call: of the messages that it receives, the last to be sent.
    received: Vec<Option<Flow>>,
    /// Each message with the position of the call that sends it, in order.
    sent: Vec<(usize, Flow)>,
    /// When the receives of the sends under way begin, and the collectives' last members arrive.
    sending: VecDeque<Arrival>,
    gathering: VecDeque<Arrival>,
    /// The requests of those two sorts that no call has completed yet.
    requests: usize,
    found: Found,
}

impl<'a> Finder<'a> {
    /// `sizes` tells the labels of messages.
    pub fn new(
        trace: &'a Trace,
        manners: &'a [Manner],
        sizes: &[Option<u64>],
        track: TrackId,
        calls: &'a [Call],
    ) -> Self {
        let (sending, gathering, requests, found) = Default::default();
        let mut finder = Self {
            trace,
            manners,
            track,
            calls,
            received: vec![None; calls.len()],
            sent: Vec::new(),
            sending,
            gathering,
            requests,
            found,
        };
        if sizes.is_empty() {
            return finder;
        }
        let (flows, is_message) =
            (internals::flows(trace), |flow: &Flow| sizes[flow.label.index()].is_some());
        let leaving = flows.leaving(track).filter(is_message);
        let mut near = 0;
        finder.sent.extend(
            leaving.filter_map(|flow| Some((holder(trace, calls, flow.from.slice, &mut near)?, flow))),
        );
        finder.sent.sort_by_key(|&(at, _)| at);

        let mut arriving = flows.reaching(track).filter(is_message).peekable();
        while let Some(mut last) = arriving.next() {
            let sent_last = |flow: &Flow| (flow.from.time, flow.from.slice);
            while let Some(more) = arriving.next_if(|more| more.to.slice == last.to.slice) {
                last = std::cmp::max_by_key(last, more, sent_last);
            }
            match holder(trace, calls, last.to.slice, &mut near) {
                Some(at) => {
                    finder.received[at] = finder.received[at].into_iter().chain([last]).max_by_key(sent_last)
                }
                None => finder.found.waits.extend(finder.outside_calls(&last)),
            }
        }
        finder
    }

    /// What is no call waits only if its processor idles until the message comes.
    fn outside_calls(&self, message: &Flow) -> Option<Wait> {
        let (own, slice) = (message.to.slice, self.trace.slice(message.to.slice));
        let manner = |id: SliceId| self.manners[self.trace.slice(id).label.index()];
        let (call, time) = match manner(own) {
            own_manner @ (Manner::Works | Manner::IsScheduled) if own.layer != Layer::Instants => {
                let (mut before, mut begun) =
                    (SliceId::new(own.track, own.layer, own.index.checked_sub(1)?), slice.start);
                if manner(before) == Manner::Unpacks {
                    (begun, before.index) = (self.trace.slice(before).start, before.index.checked_sub(1)?);
                }
                match self.trace.slice(before) {
                    idle if manner(before) == Manner::Idles => (before, idle.start..idle.end),
                    last if own_manner == Manner::IsScheduled && own.layer == Layer::Depth(0) => {
                        (own, last.end..begun)
                    }
                    _ => return None,
                }
            }
            _ => (own, slice.start..slice.end),
        };
        late_sender(call, time, message)
    }

    /// `started` are the track's collectives that do not block.
    pub fn find(mut self, mut started: &[Started]) -> Found {
        let (all_sent, mut at) = (std::mem::take(&mut self.sent), 0);
        let mut later = &all_sent[..];
        while let Some(call) = self.calls.get(at) {
            later = &later[later.iter().take_while(|own| own.0 < at).count()..];
            let sent = &later[..later.iter().take_while(|own| own.0 == at).count()];
            match call.manner {
                Manner::Polls => at = self.polls(at),
                Manner::StartsSend => {
                    for (_, flow) in sent {
                        remember(&mut self.sending, (flow.to.slice, self.trace.slice(flow.to.slice).start));
                    }
                    self.requests += sent.len();
                }
                Manner::StartsCollective => {
                    if let Some((&(_, arrival), rest)) = started.split_first().filter(|first| first.0.0 == at)
                    {
                        remember(&mut self.gathering, arrival);
                        (self.requests, started) = (self.requests + 1, rest);
                    }
                }
                _ if call.is_matched => {}
                _ => self.judge(at, call.time(), self.received[at], sent, true),
            }
            at += 1;
        }
        self.found.waits.sort_by_key(|wait| wait.time.start);
        self.found
    }

    /// Takes the polls in a row from that one, up to one that receives. Gives the position of the last.
    fn polls(&mut self, first: usize) -> usize {
        let calls = self.calls;
        let goes_on = |&at: &usize| {
            self.received[at].is_none() && calls.get(at + 1).is_some_and(|next| next.manner == Manner::Polls)
        };
        let last = (first..).find(|at| !goes_on(at)).unwrap_or(first);
        let is_between = |&at: &usize| {
            matches!(calls[at].manner, Manner::Local | Manner::StartsReceive) && self.received[at].is_none()
        };
        let next = (last + 1..calls.len()).take(MAX_BETWEEN + 1).find(|at| !is_between(at));
        let message = self.received[last].or_else(|| self.received[next?]);
        let is_followed = self.received[last].is_none()
            && next.is_some_and(|next| {
                matches!(calls[next].manner, Manner::CompletesOne | Manner::CompletesAll)
            });
        let longest = if is_followed { SPIN_GAP } else { SLEEP_GAP };
        let short = calls[first..=last].windows(2).filter(|two| two[1].start - two[0].end <= longest).count();
        if last - first + 1 + usize::from(self.received[last].is_some()) >= MIN_POLLS
            && 2 * short > last - first
        {
            self.found.spins.push(calls[first].start..calls[last].end);
            self.judge(last, calls[first].start..calls[last].end, message, &[], !is_followed);
        } else {
            (first..=last)
                .for_each(|at| self.judge(at, calls[at].time(), message, &[], at == last && !is_followed));
        }
        last
    }

    /// The waits during `time` of the call at that position. Only if it `is_final` does it use up a request.
    fn judge(
        &mut self,
        at: usize,
        time: Range<Nanos>,
        message: Option<Flow>,
        sent: &[(usize, Flow)],
        is_final: bool,
    ) {
        let call @ Call { manner, label, .. } = self.calls[at];
        let (id, completes) = (call.id(self.track), manner.completes_requests());
        let during = |&(_, arrival): &Arrival| time.start < arrival && arrival <= time.end;
        let last =
            |arrivals: &mut dyn Iterator<Item = Arrival>| arrivals.max_by_key(|&(call, time)| (time, call));
        // MPI frees a sender once its receiver is back in any call, which may be just before the receive.
        let latest = time.end.saturating_add((time.end - time.start) / 8);
        let receivers = sent
            .iter()
            .filter(|_| !time.is_empty())
            .filter_map(|(_, flow)| self.receiver(flow, time.start..latest));
        let pending = self.sending.iter().copied().filter(|_| completes).filter(during);
        let receiver = last(&mut receivers.chain(pending));
        let member = last(&mut self.gathering.iter().copied().filter(|_| completes).filter(during));

        let (mut rest, before) = (time.clone(), self.found.waits.len());
        let mut add = |wait: &dyn Fn(Range<Nanos>) -> Option<Wait>| {
            if let Some(wait) = wait(rest.clone()) {
                rest.start = wait.time.end;
                self.found.waits.push(wait);
            }
        };
        add(&|rest| late_sender(id, rest, &message?));
        add(&|rest| Wait::until(WaitKind::Collective, id, rest, member?));
        add(&|rest| Wait::until(WaitKind::LateReceiver, id, rest, receiver?));

        let is_known = message.is_some()
            || !sent.is_empty()
            || self.found.waits.len() > before
            || completes && self.requests > 0;
        if !is_known && manner.blocks() {
            self.found.unmatched.push(Unmatched { call: id, label, time: time.clone() });
        }
        if completes {
            let has_all = manner == Manner::CompletesAll;
            self.sending.retain(|&(_, arrival)| arrival > time.end && !has_all);
            self.gathering.retain(|&(_, arrival)| arrival > time.end);
            let used = if has_all { usize::MAX } else { usize::from(is_final && message.is_none()) };
            self.requests = self.requests.saturating_sub(used);
        }
    }

    /// When the receive of a blocking send begins, if that is within `time`. One that does not block begins
    /// with the call that completes it, or else where it was posted.
    fn receiver(&self, message: &Flow, time: Range<Nanos>) -> Option<Arrival> {
        let (to, start) = (message.to.slice, self.trace.slice(message.to.slice).start);
        if start < time.end || time.end - time.start < LONG_SEND {
            return (time.start < start && start < time.end).then_some((to, start));
        }
        let row = self.trace.track(to.track).row(to.layer);
        let is_posting = |&index: &usize| self.manners[row.get(index).label.index()] == Manner::StartsReceive;
        let index = row.touching(time.clone()).rev().take(MAX_PENDING).find(is_posting)?;
        Some((SliceId::new(to.track, to.layer, index), row.get(index).start))
            .filter(|&(_, start)| start > time.start)
    }
}

fn late_sender(call: SliceId, time: Range<Nanos>, message: &Flow) -> Option<Wait> {
    let time = time.start..time.end.min(message.to.time);
    Wait::until(WaitKind::LateSender, call, time, (message.from.slice, message.from.time))
}

fn remember(pending: &mut VecDeque<Arrival>, arrival: Arrival) {
    if pending.len() == MAX_PENDING {
        pending.pop_front();
    }
    pending.push_back(arrival);
}
