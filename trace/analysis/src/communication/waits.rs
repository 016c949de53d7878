//! All of a trace's waits. They are found once, and kept with it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use tracescape_core::model::internals;
use tracescape_core::{Error, Nanos, Progress, SliceId, Trace, TrackId};

use super::call_waits::Finder;
use super::calls::{Call, Manner, calls_of, check_readable};
use super::clock_error::ClockError;
use super::collective_waits::{AtCollectives, Joint, Meetings};
use super::collectives::{Operations, PointToPoint};
use super::ends::{Ends, at_the_finish, finalisation, start_up};
use super::messages::{has_messages, sizes};
use super::ranks::Ranks;
use super::wait::{Wait, WaitKind};
use super::{nccl, unmatched};

const WAITS_A_RUN: usize = 256;

#[derive(Default)]
pub(crate) struct TrackWaits {
    /// By their starts.
    pub waits: Vec<Wait>,
    /// The loops of polls that only wait.
    pub spins: Vec<Range<Nanos>>,
    pub time_in_calls: Nanos,
    pub first_call: Option<Nanos>,
    /// When it finalises, or else when its last call ends. None without calls.
    pub done: Option<Nanos>,
    /// The calls whose partners are known without a flow, sorted.
    matched: Vec<SliceId>,
    /// For each run of waits: the position of its longest, and its latest end.
    runs: Vec<(usize, Nanos)>,
}

impl TrackWaits {
    fn new(
        trace: &Trace,
        track: TrackId,
        calls: &[Call],
        parts: [Vec<Wait>; 2],
        spins: Vec<Range<Nanos>>,
    ) -> Self {
        // With room for the wait at the finish.
        let mut waits = Vec::with_capacity(parts[0].len() + parts[1].len() + 1);
        waits.extend(parts.into_iter().flatten());
        let mut matched =
            Vec::from_iter(calls.iter().filter(|call| call.is_matched).map(|call| call.id(track)));
        matched.sort_unstable();
        Self {
            waits,
            spins,
            time_in_calls: calls.iter().fold(0, |sum: Nanos, call| sum.saturating_add(call.end - call.start)),
            first_call: calls.first().map(|call| call.start),
            done: finalisation(trace, calls).map(|call| call.start).or(calls.last().map(|call| call.end)),
            matched,
            runs: Vec::new(),
        }
    }

    fn complete(&mut self) {
        self.waits.sort_by_key(|wait| (wait.time.start, wait.call));
        let of_run = |run: &[Wait]| {
            let longest = (0..run.len()).max_by_key(|&at| run[at].length()).unwrap_or(0);
            (longest, run.iter().map(|wait| wait.time.end).max().unwrap_or(0))
        };
        self.runs = self.waits.chunks(WAITS_A_RUN).map(of_run).collect();
    }

    /// Among them is the one that has most of its length within `time`.
    pub fn longest_candidates(&self, time: &Range<Nanos>) -> impl Iterator<Item = &Wait> {
        self.waits.chunks(WAITS_A_RUN).zip(&self.runs).flat_map(|(run, &(longest, end))| {
            match run[0].time.start {
                start if end <= time.start || start >= time.end => &[],
                start if time.start <= start && end <= time.end => &run[longest..=longest],
                _ => run,
            }
        })
    }
}

/// A message between two kernels of NCCL.
pub(crate) struct KernelMessage {
    pub ends: [SliceId; 2],
    /// From the start of the send to the end of the receive.
    pub time: Range<Nanos>,
    pub bytes: u64,
}

pub(crate) struct Waits {
    pub ranks: Ranks,
    pub clock_error: ClockError,
    /// Both by label. The sizes are empty for a trace without messages.
    pub sizes: Vec<Option<u64>>,
    pub manners: Vec<Manner>,
    pub tracks: Vec<TrackWaits>,
    pub kernel_messages: Vec<KernelMessage>,
    /// The process grid, once it has been asked for.
    pub grid: OnceLock<Option<Vec<u32>>>,
    meetings: Vec<Meetings>,
    /// The positions of each rank and of its meetings, sorted.
    memberships: Vec<(usize, usize)>,
    /// By a rank's position: when it leaves the first collective of all ranks. Empty without a start-up.
    pub started: Vec<Nanos>,
}

impl Waits {
    pub fn of(trace: &Trace, progress: &Progress) -> Result<Arc<Self>, Error> {
        internals::derived(trace, || Self::find(trace, progress))
    }

    fn find(trace: &Trace, progress: &Progress) -> Result<Self, Error> {
        crate::room::check(trace)?;
        let (ranks, manners) = (Ranks::of(trace), Manner::all(trace));
        let sizes = if has_messages(trace) { sizes(trace) } else { Vec::new() };
        let operations = Operations::of(trace, &ranks, &manners, 1.0, progress)?;
        let AtCollectives { tracks: mut joints, meetings, clock_error } =
            AtCollectives::of(trace, &operations, &manners);
        let kernel_messages = kernel_messages(&operations, &mut joints);
        let of_all = operations.iter().filter(|members| members.len() == ranks.numbers().len());
        let first =
            of_all.min_by_key(|members| (members[0].time.start, members[0].id)).unwrap_or_default().to_vec();
        drop(operations);

        // Each thread holds the calls of one track.
        progress.begin("Measuring waits", joints.len() as u64);
        let has_calls = !ranks.numbers().is_empty() && manners.iter().any(|manner| manner.is_call());
        let of_track = |(index, joint): (usize, Joint)| {
            progress.advance(1)?;
            let track = TrackId::new(index);
            let mut calls = if has_calls { calls_of(trace, &manners, track, 1.0) } else { Vec::new() };
            // A block that can no longer be read would move the positions.
            check_readable(trace)?;
            joint.matched.iter().for_each(|&at| calls[at].is_matched = true);
            let found = Finder::new(trace, &manners, &sizes, track, &calls).find(&joint.started);
            let member = ranks.position_of(track).and_then(|rank| first.get(rank));
            let member = member.filter(|own| own.id.track == track).map(|own| own.position);
            let ends = Ends::of(trace, track, &calls, member);
            Ok((
                TrackWaits::new(trace, track, &calls, [found.waits, joint.waits], found.spins),
                (found.unmatched, ends),
            ))
        };
        let (mut tracks, (unmatched, ends)): (Vec<TrackWaits>, (Vec<_>, Vec<_>)) =
            joints.into_par_iter().enumerate().map(of_track).collect::<Result<_, Error>>()?;
        if ranks.numbers().len() > 1 {
            let rest =
                unmatched::waits(trace, &manners, &unmatched).into_iter().chain(at_the_finish(&ranks, &ends));
            rest.for_each(|wait| tracks[wait.call.track.index()].waits.push(wait));
        }
        tracks.par_iter_mut().for_each(TrackWaits::complete);

        let flows = (!sizes.is_empty()).then(|| internals::flows(trace).par_iter()).into_par_iter().flatten();
        let early = flows.filter(|flow| flow.to.time < flow.from.time && sizes[flow.label.index()].is_some());
        let errors = early.map(|flow| ClockError::of_message(flow.from.time, flow.to.time));
        let clock_error = errors.max().unwrap_or_default().max(clock_error);
        let started = start_up(&first, &ends);
        let members = meetings
            .iter()
            .enumerate()
            .flat_map(|(at, group)| group.ranks.iter().map(move |&rank| (rank, at)));
        let mut memberships: Vec<_> =
            members.filter_map(|(rank, at)| Some((ranks.position(rank)?, at))).collect();
        memberships.sort_unstable();
        check_readable(trace)?;
        Ok(Self {
            ranks,
            clock_error,
            sizes,
            manners,
            tracks,
            kernel_messages,
            grid: OnceLock::new(),
            meetings,
            memberships,
            started,
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Wait> {
        self.tracks.iter().flat_map(|own| &own.waits)
    }

    /// Of the rank at that position.
    pub fn meetings_of(&self, rank: usize) -> impl Iterator<Item = &Meetings> {
        let from = &self.memberships[self.memberships.partition_point(|own| own.0 < rank)..];
        from.iter().take_while(move |own| own.0 == rank).map(|own| &self.meetings[own.1])
    }

    /// Whether all that the call can have waited for is known.
    pub fn explains(&self, trace: &Trace, call: SliceId) -> bool {
        let manner = self.manners[trace.slice(call).label.index()];
        let blocks = manner == Manner::Stalls || manner.is_call() && manner != Manner::StartsSend;
        let is_message =
            |flow: tracescape_core::Flow| self.sizes.get(flow.label.index()).is_some_and(Option::is_some);
        self.tracks[call.track.index()].matched.binary_search(&call).is_ok()
            || blocks && trace.flows_of(call).any(is_message)
    }

    /// The track's last wait within a call, for a known partner, that ends after `time` starts and by its end.
    pub fn ending_in(&self, trace: &Trace, track: TrackId, time: Range<Nanos>) -> Option<&Wait> {
        let waits = &self.tracks[track.index()].waits;
        let begun = waits[..waits.partition_point(|wait| wait.time.start < time.end)].iter().rev();
        let wait = begun.take(2).find(|wait| time.start < wait.time.end && wait.time.end <= time.end)?;
        let manner = self.manners[trace.slice(wait.call).label.index()];
        let is_in_call = wait.kind != WaitKind::Finish && (manner.is_call() || manner == Manner::Stalls);
        // A poll that fails was let go by nobody.
        let has_failed = manner == Manner::Polls && wait.arrival() > wait.time.end;
        Some(wait).filter(|wait| is_in_call && !has_failed && wait.awaited.is_some())
    }
}

fn kernel_messages(operations: &Operations, joints: &mut [Joint]) -> Vec<KernelMessage> {
    let message = |[send, receive]: [&PointToPoint; 2]| {
        let (from, to) = (&send.member, &receive.member);
        for (own, other, kind) in [(to, from, WaitKind::LateSender), (from, to, WaitKind::LateReceiver)] {
            let joint = &mut joints[own.id.track.index()];
            joint.matched.push(own.position);
            joint.waits.extend(Wait::until(kind, own.id, own.time.clone(), (other.id, other.time.start)));
        }
        KernelMessage { ends: [from.id, to.id], time: from.time.start..to.time.end, bytes: send.bytes }
    };
    nccl::pairs(&operations.point_to_point).into_iter().map(message).collect()
}
