//! One step over all ranks: its time on the hosts and the GPUs, and who is waited for in it.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use tracescape_core::states::{Roster, Worker};
use tracescape_core::{Error, Nanos, Progress, Slice, SliceId, Trace, TrackId};

use super::find::Series;
use crate::clocks::Clocks;
use crate::communication::Waits;
use crate::gpu::{Launches, Times};
use crate::statistics::median;

/// Of a step's length: the least that the others wait for its slowest rank, on average.
const MIN_LATENESS: f64 = 0.02;

#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Step {
    pub name: String,
    /// Over all ranks, with the GPU work that it launched.
    pub start_ns: Nanos,
    pub end_ns: Nanos,
    /// On the rank that takes longest.
    pub duration_ns: Nanos,
    /// How long a GPU runs its work, on average. The next three are its parts.
    pub gpu_ns: Nanos,
    pub compute_ns: Nanos,
    pub exposed_ns: Nanos,
    pub copy_ns: Nanos,
    /// How long a rank waits for others, on average.
    pub wait_ns: Nanos,
    /// None unless the others wait markedly for one.
    pub slowest_rank: Option<u32>,
    /// Its slice on that rank, or else on the one that takes longest.
    #[serde(skip)]
    pub example: SliceId,
    /// By their series.
    #[serde(skip)]
    pub(super) parts: Vec<Part>,
}

/// One rank's part in a step.
#[derive(Debug, BorshSerialize, BorshDeserialize)]
pub(super) struct Part {
    pub series: usize,
    pub rank: Option<u32>,
    pub slice: SliceId,
    pub time: Range<Nanos>,
    /// Positions among the workers, each with when it runs what the step launched.
    pub on_gpus: Vec<(usize, Range<Nanos>)>,
    times: Vec<Times>,
    waited: Nanos,
    /// The same, as far as it is known for whom; and how long others waited for this rank.
    waited_for_others: Nanos,
    awaited: Nanos,
}

/// The series whose steps launch the GPU's work, or else one of its rank or host.
fn owner(
    trace: &Trace,
    series: &[Series],
    launches: &Launches,
    gpu: &Worker,
    rank: Option<u32>,
) -> Option<usize> {
    let device = |track: TrackId| trace.track(track).device();
    let launcher = launches.on(gpu.device).first().map(|launch| device(launch.call.track));
    let find = |is_it: &dyn Fn(&Series) -> bool| series.iter().position(is_it);
    (rank.and_then(|rank| series.binary_search_by_key(&Some(rank), |own| own.rank).ok()))
        .or_else(|| find(&|own| Some(device(own.track)) == launcher))
        .or_else(|| find(&|own| rank.is_none() && trace.devices()[device(own.track)].host() == gpu.host))
}

/// For each step, from the first work that it launched to the end of the last. Without launches, its own time.
fn windows(series: &Series, launches: &Launches, gpu: &Worker, trace: &Trace) -> Vec<Range<Nanos>> {
    let own = || series.steps.iter().map(|(_, slice)| slice.start..slice.end);
    if launches.on(gpu.device).is_empty() {
        return own().collect();
    }
    let mut windows: Vec<Option<Range<Nanos>>> = vec![None; series.steps.len()];
    for launch in launches.on(gpu.device) {
        let called = trace.slice(launch.call).start;
        let at = series.steps.partition_point(|(_, step)| step.end <= called);
        if series.steps.get(at).is_some_and(|(_, step)| step.start <= called) {
            let window = windows[at].get_or_insert(launch.time.clone());
            window.end = window.end.max(launch.time.end);
        }
    }
    let apart = |last: &mut Nanos, window: Option<Range<Nanos>>| {
        let Range { start, end } = window.unwrap_or(*last..*last);
        Some(start.max(*last)..std::mem::replace(last, end.max(*last)).max(end))
    };
    windows.into_iter().scan(0, apart).collect()
}

/// The ranks' steps are matched by name if each has one of its own, and else by their order.
pub(super) fn steps(roster: &Roster, series: &[Series], progress: &Progress) -> Result<Vec<Step>, Error> {
    let (trace, waits, launches) =
        (roster.trace, Waits::of(roster.trace, progress)?, Launches::of(roster.trace, progress)?);
    let parts_of = |(at, own): (usize, &Series)| -> Vec<Part> {
        let part = |&(slice, own_slice): &(SliceId, Slice)| {
            let (on_gpus, times, waited, waited_for_others, awaited) = Default::default();
            Part {
                series: at,
                rank: own.rank,
                slice,
                time: own_slice.start..own_slice.end,
                on_gpus,
                times,
                waited,
                waited_for_others,
                awaited,
            }
        };
        own.steps.iter().map(part).collect()
    };
    let mut parts: Vec<Vec<Part>> = series.iter().enumerate().map(parts_of).collect();
    let gpus = roster.workers.par_iter().enumerate().filter(|(_, worker)| worker.is_gpu);
    let timed = gpus.filter_map(|(worker, gpu)| {
        let owner = owner(trace, series, &launches, gpu, waits.ranks.of_track(gpu.tracks[0]))?;
        let windows = windows(&series[owner], &launches, gpu, trace);
        Some(Times::of(roster, gpu, &windows, progress).map(|times| (worker, owner, windows, times)))
    });
    for (worker, owner, windows, times) in timed.collect::<Result<Vec<_>, Error>>()? {
        for ((part, window), times) in parts[owner].iter_mut().zip(windows).zip(times) {
            part.on_gpus.push((worker, window));
            part.times.push(times);
        }
    }
    add_waits(roster, &waits, series, &mut parts);

    let name = |part: &Part| trace.namesake(trace.slice(part.slice).label);
    let goes_by_name =
        parts.iter().all(|own| own.iter().map(name).collect::<FxHashSet<_>>().len() == own.len());
    let mut matched: FxHashMap<usize, Vec<Part>> = FxHashMap::default();
    for (turn, part) in parts.into_iter().flat_map(|own| own.into_iter().enumerate()) {
        matched.entry(if goes_by_name { name(&part).index() } else { turn }).or_default().push(part);
    }
    let clocks = Clocks::of(trace, progress)?;
    let doubt = |rank: u32| {
        let unsure = waits
            .ranks
            .position(rank)
            .and_then(|at| clocks.ranks[at].uncertainty_ns.filter(|_| clocks.ranks[at].collectives > 0));
        waits.clock_error.doubt().max(unsure.unwrap_or(0))
    };
    let mut steps: Vec<Step> =
        matched.into_values().filter_map(|parts| Step::of(trace, parts, doubt)).collect();
    steps.sort_by_key(|step| (step.start_ns, step.example));
    Ok(steps)
}

fn add_waits(roster: &Roster, waits: &Waits, series: &[Series], parts: &mut [Vec<Part>]) {
    let trace = roster.trace;
    let place = |parts: &[Vec<Part>], call: SliceId, time: Nanos| {
        let rank = waits.ranks.of_track(call.track)?;
        let own = series.partition_point(|own| own.rank.is_some_and(|other| other < rank));
        series.get(own).filter(|own| own.rank == Some(rank))?;
        let window = |part: &Part| {
            let on_gpu = part
                .on_gpus
                .iter()
                .find(|(worker, _)| roster.workers[*worker].device == trace.track(call.track).device());
            on_gpu.map_or(&part.time, |(_, window)| window).clone()
        };
        let at = parts[own].partition_point(|part| window(part).end <= time);
        parts[own].get(at).filter(|part| window(part).start <= time).map(|_| (own, at))
    };
    for wait in waits.all() {
        let Some((own, at)) = place(parts, wait.call, wait.time.start) else { continue };
        parts[own][at].waited = parts[own][at].waited.saturating_add(wait.length());
        let Some(partner) = wait.awaited else { continue };
        parts[own][at].waited_for_others = parts[own][at].waited_for_others.saturating_add(wait.length());
        if let Some((other, at)) = place(parts, partner.slice, partner.time) {
            parts[other][at].awaited = parts[other][at].awaited.saturating_add(wait.length());
        }
    }
}

impl Step {
    fn of(trace: &Trace, parts: Vec<Part>, doubt: impl Fn(u32) -> Nanos) -> Option<Self> {
        let length = |part: &Part| part.time.end - part.time.start;
        let longest = parts.iter().rev().max_by_key(|part| length(part))?;
        let times = || parts.iter().flat_map(|part| &part.times);
        let on_gpus = |part: fn(&Times) -> Nanos| mean(times().map(part));
        // Where partners are unknown, the rank that waits least is the one that came last.
        let unknown = |part: &Part| part.waited - part.waited_for_others;
        let (usual, others) = (median(parts.iter().map(|part| -unknown(part))), parts.len() as Nanos - 1);
        let lateness =
            |part: &Part| (part.awaited - part.waited_for_others) / others.max(1) - usual - unknown(part);
        let slowest = parts.iter().rev().max_by_key(|part| lateness(part)).filter(|part| {
            let is_marked = others > 0 && lateness(part) as f64 > MIN_LATENESS * length(longest) as f64;
            is_marked && part.rank.is_some_and(|rank| lateness(part) > doubt(rank))
        });
        let spans = || {
            parts
                .iter()
                .map(|part| &part.time)
                .chain(times().map(|times| &times.span).filter(|span| !span.is_empty()))
        };
        Some(Self {
            name: trace.name(trace.slice(longest.slice).label).to_owned(),
            start_ns: spans().map(|time| time.start).min()?,
            end_ns: spans().map(|time| time.end).max()?,
            duration_ns: length(longest),
            gpu_ns: on_gpus(Times::busy_ns),
            compute_ns: on_gpus(|times| times.compute_ns),
            exposed_ns: on_gpus(|times| times.exposed_ns),
            copy_ns: on_gpus(|times| times.copy_ns),
            wait_ns: mean(parts.iter().map(|part| part.waited)),
            slowest_rank: slowest.and_then(|part| part.rank),
            example: slowest.unwrap_or(longest).slice,
            parts,
        })
    }

    /// Its duration or, where the GPUs lag behind the host, their time.
    pub fn length(&self) -> Nanos {
        self.duration_ns.max(self.gpu_ns)
    }
}

fn mean(times: impl Iterator<Item = Nanos>) -> Nanos {
    let (sum, count) =
        times.fold((0, 0), |(sum, count): (i128, i128), time| (sum + i128::from(time), count + 1));
    (sum / count.max(1)) as Nanos
}
