//! All of a trace's waits. They are found once, and kept with it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use tracescape_core::model::internals;
use tracescape_core::vocabulary::is_finalisation;
use tracescape_core::{Error, Nanos, Progress, SliceId, Trace, TrackId};

use super::call_waits::{Finder, Found};
use super::calls::{Call, Manner, calls, check_readable};
use super::clock_error::ClockError;
use super::collective_waits::{AtCollectives, Meetings};
use super::collectives::{Member, Operations};
use super::messages::{has_messages, sizes};
use super::ranks::Ranks;
use super::wait::{Wait, WaitKind};
use super::{nccl, unmatched};

/// A start-up has at most this many blocking calls on a rank, or a tenth of them all.
const START_UP_CALLS: usize = 8;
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
    /// For each run of waits: the position of its longest, and its latest end.
    runs: Vec<(usize, Nanos)>,
}

impl TrackWaits {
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
    /// The calls whose partners are known without a flow, sorted.
    matched: Vec<SliceId>,
}

impl Waits {
    pub fn of(trace: &Trace, progress: &Progress) -> Result<Arc<Self>, Error> {
        internals::derived(trace, || Self::find(trace, progress))
    }

    fn find(trace: &Trace, progress: &Progress) -> Result<Self, Error> {
        crate::room::check(trace)?;
        let (ranks, manners) = (Ranks::of(trace), Manner::all(trace));
        let sizes = if has_messages(trace) { sizes(trace) } else { Vec::new() };
        let mut calls = match ranks.numbers() {
            [] => vec![Vec::new(); trace.tracks().len()],
            _ => calls(trace, &manners, 1.0, |_| true, progress)?,
        };
        let operations = Operations::of(trace, &ranks, &calls);
        let AtCollectives { waits: mut joint, started, meetings, clock_error } =
            AtCollectives::of(trace, &operations, &mut calls);
        let mut kernel_messages = Vec::new();
        for [send, receive] in nccl::pairs(&operations.point_to_point) {
            let (from, to) = (&send.member, &receive.member);
            for (own, other, kind) in [(to, from, WaitKind::LateSender), (from, to, WaitKind::LateReceiver)] {
                calls[own.id.track.index()][own.position].is_matched = true;
                joint.extend(Wait::until(kind, own.id, own.time.clone(), (other.id, other.time.start)));
            }
            kernel_messages.push(KernelMessage {
                ends: [from.id, to.id],
                time: from.time.start..to.time.end,
                bytes: send.bytes,
            });
        }

        progress.begin("Measuring waits", calls.len() as u64);
        let of_track = |(index, own): (usize, &Vec<Call>)| {
            progress.advance(1)?;
            let Found { waits, unmatched, spins } =
                Finder::new(trace, &manners, &sizes, TrackId::new(index), own).find(&started[index]);
            let time_in_calls =
                own.iter().fold(0, |sum: Nanos, call| sum.saturating_add(call.end - call.start));
            let done = finalisation(trace, own).map(|call| call.start).or(own.last().map(|call| call.end));
            Ok((
                TrackWaits {
                    waits,
                    spins,
                    time_in_calls,
                    first_call: own.first().map(|call| call.start),
                    done,
                    runs: Vec::new(),
                },
                unmatched,
            ))
        };
        let (mut tracks, unmatched): (Vec<_>, Vec<_>) =
            calls.par_iter().enumerate().map(of_track).collect::<Result<_, Error>>()?;
        if ranks.numbers().len() > 1 {
            joint.extend(unmatched::waits(trace, &manners, &unmatched));
            joint.extend(at_the_finish(trace, &ranks, &calls));
        }
        joint.into_iter().for_each(|wait| tracks[wait.call.track.index()].waits.push(wait));
        tracks.par_iter_mut().for_each(TrackWaits::complete);

        let flows = (!sizes.is_empty()).then(|| internals::flows(trace).par_iter()).into_par_iter().flatten();
        let early = flows.filter(|flow| flow.to.time < flow.from.time && sizes[flow.label.index()].is_some());
        let errors = early.map(|flow| ClockError::of_message(flow.from.time, flow.to.time));
        let clock_error = errors.max().unwrap_or_default().max(clock_error);
        let matched_of = |(index, own): (usize, &Vec<Call>)| -> Vec<SliceId> {
            own.iter().filter(|call| call.is_matched).map(|call| call.id(TrackId::new(index))).collect()
        };
        let mut matched: Vec<SliceId> = calls.par_iter().enumerate().flat_map_iter(matched_of).collect();
        matched.par_sort();
        let started = start_up(&ranks, &operations, &calls).unwrap_or_default();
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
            matched,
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
        self.matched.binary_search(&call).is_ok() || blocks && trace.flows_of(call).any(is_message)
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

fn finalisation<'a>(trace: &Trace, calls: &'a [Call]) -> Option<&'a Call> {
    calls.iter().rev().take(START_UP_CALLS).find(|call| is_finalisation(trace.name(call.label)))
}

/// A rank that is done waits for the last, whether or not its `MPI_Finalize` is seen to.
fn at_the_finish(trace: &Trace, ranks: &Ranks, calls: &[Vec<Call>]) -> Vec<Wait> {
    let mut arrivals: Vec<Option<(Nanos, SliceId)>> = vec![None; ranks.numbers().len()];
    for (track, own) in calls.iter().enumerate().map(|(index, own)| (TrackId::new(index), own)) {
        let call = finalisation(trace, own).filter(|call| !call.is_matched);
        if let Some((at, call)) = ranks.position_of(track).zip(call) {
            arrivals[at] = arrivals[at].max(Some((call.start, call.id(track))));
        }
    }
    let arrivals: Vec<(Nanos, SliceId)> = arrivals.into_iter().collect::<Option<_>>().unwrap_or_default();
    let Some(&(arrival, last)) = arrivals.iter().max() else { return Vec::new() };
    arrivals
        .iter()
        .filter_map(|&(start, call)| Wait::until(WaitKind::Finish, call, start..arrival, (last, arrival)))
        .collect()
}

/// None if the first collective of all ranks comes so late that the program is under way before it.
fn start_up(ranks: &Ranks, operations: &Operations, calls: &[Vec<Call>]) -> Option<Vec<Nanos>> {
    let of_all = operations.iter().filter(|members| members.len() == ranks.numbers().len());
    let first = of_all.min_by_key(|members| (members[0].time.start, members[0].id))?;
    let blocking = |part: fn(&[Call], usize) -> &[Call]| -> usize {
        let of_member = |one: &Member| {
            part(&calls[one.id.track.index()], one.position)
                .iter()
                .filter(|call| call.manner.blocks())
                .count()
        };
        first.iter().map(of_member).sum()
    };
    let (before, after) = (blocking(|calls, at| &calls[..at]), blocking(|calls, at| &calls[at + 1..]));
    let is_early = after > before && before <= (START_UP_CALLS * first.len()).max(after / 10);
    is_early.then(|| first.iter().map(|member| member.time.end).collect())
}
