//! A task that peers share unevenly. Peers are the GPUs, or threads whose names differ in numbers only.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tracescape_core::states::{Call, State};
use tracescape_core::text::{self, count};
use tracescape_core::{Error, LabelId, Nanos, SliceId};

use super::words::{percent, quoted};
use super::{Finding, Survey};

/// Of the slowest over the mean.
const MIN_FACTOR: f64 = 1.2;
/// Of the run.
const MIN_SHARE: f64 = 0.05;
/// Threads that all idle for most of the run hold nobody up.
const MIN_BUSY: f64 = 0.25;
/// About this many calls are kept to tell a task's rounds apart.
const MAX_CALLS: f64 = 1e6;

/// A worker's busy time in one call of a task, or in all of them.
#[derive(Clone)]
struct Effort {
    worker: usize,
    time: Range<Nanos>,
    busy: Nanos,
    /// The call with the most of it, and how much.
    longest: (Nanos, SliceId),
}

impl Effort {
    fn add(&mut self, more: &Self) {
        self.time = self.time.start.min(more.time.start)..self.time.end.max(more.time.end);
        (self.busy, self.longest) = (self.busy.saturating_add(more.busy), self.longest.max(more.longest));
    }
}

#[derive(Default)]
struct Task {
    /// One for each worker that runs it.
    totals: Vec<Effort>,
    long_calls: Vec<Effort>,
}

/// Sums over a task's rounds: of the slowest worker's time, and of the mean.
#[derive(Default)]
struct Spread {
    rounds: u64,
    slowest: Nanos,
    mean: Nanos,
    /// The slowest worker of the worst round, by how much it was behind.
    worst: Option<(Nanos, Effort)>,
}

impl Spread {
    fn add_round(&mut self, efforts: &[Effort]) {
        let Some(slowest) = efforts.iter().min_by_key(|effort| Reverse(effort.busy)) else { return };
        let mean =
            (efforts.iter().map(|one| i128::from(one.busy)).sum::<i128>() / efforts.len() as i128) as Nanos;
        self.rounds += 1;
        (self.slowest, self.mean) =
            (self.slowest.saturating_add(slowest.busy), self.mean.saturating_add(mean));
        if self.worst.as_ref().is_none_or(|worst| slowest.busy - mean > worst.0) {
            self.worst = Some((slowest.busy - mean, slowest.clone()));
        }
    }

    fn lost(&self) -> Nanos {
        self.slowest - self.mean
    }

    /// Over the whole run, or round by round if that shows more: the slowest may take turns.
    fn of(mut task: Task) -> Self {
        let (mut whole, mut by_round, peers) = (Self::default(), Self::default(), task.totals.len());
        whole.add_round(&task.totals);
        task.long_calls.sort_by_key(|call| (call.time.start, call.worker));
        let mut calls = task.long_calls.into_iter().peekable();
        // A round lasts for as long as its calls overlap.
        while let Some(first) = calls.next() {
            let (mut end, mut round) = (first.time.end, BTreeMap::from([(first.worker, first)]));
            while let Some(call) = calls.next_if(|call| call.time.start < end) {
                end = end.max(call.time.end);
                round.entry(call.worker).and_modify(|effort| effort.add(&call)).or_insert(call);
            }
            if round.len() >= (3 * peers).div_ceil(4).max(2) {
                by_round.add_round(&round.into_values().collect::<Vec<_>>());
            }
        }
        if by_round.lost() as f64 > MIN_FACTOR * whole.lost() as f64 { by_round } else { whole }
    }
}

struct Verdict {
    finding: Finding,
    name: LabelId,
    /// The workers with the most and the least of the task, unless they change from round to round.
    extremes: Option<[usize; 2]>,
}

pub(super) fn find(survey: &Survey) -> Result<Vec<Finding>, Error> {
    let mut groups: BTreeMap<(Option<u32>, String), Vec<usize>> = BTreeMap::new();
    for (index, worker) in survey.usage.workers.iter().enumerate() {
        let stem =
            || worker.path[worker.path.len() - 2..].join("/").replace(|letter: char| letter.is_numeric(), "");
        let rank = survey.causes.ranks.of_track(worker.track).filter(|_| survey.has_causes());
        groups.entry((rank, if worker.is_gpu { String::new() } else { stem() })).or_default().push(index);
    }
    let is_busy = |&worker: &usize| survey.share(survey.usage.workers[worker].busy_ns) >= MIN_BUSY;
    groups.retain(|_, peers| peers.len() > 1 && peers.iter().any(is_busy));
    survey.progress.begin("Comparing peers", groups.values().map(|peers| peers.len() as u64).sum());
    let mut found = Vec::new();
    for peers in groups.values() {
        let least_call = (peers.len() as f64 / MAX_CALLS).max(1e-4);
        let of_peer = |&worker: &usize| tasks(survey, worker, least_call);
        let mut shared: BTreeMap<LabelId, Task> = BTreeMap::new();
        for (name, own) in peers.par_iter().map(of_peer).collect::<Result<Vec<_>, _>>()?.into_iter().flatten()
        {
            let task = shared.entry(name).or_default();
            task.totals.extend(own.totals);
            task.long_calls.extend(own.long_calls);
        }
        found.extend(shared.into_iter().filter_map(|(name, task)| judge(survey, name, task)));
    }
    // Tasks that set the same two workers apart have one cause.
    found.sort_by_key(|verdict| (verdict.extremes, Reverse(verdict.finding.cost_ns)));
    let of_cause = |alike: &[Verdict]| {
        let mut finding = alike[0].finding.clone();
        finding.text += &match &alike[1..] {
            [] => String::new(),
            [other] => format!(". The same two differ in {}", survey.quoted(other.name)),
            others => format!(". The same two differ in {} more tasks", others.len()),
        };
        finding
    };
    Ok(found.chunk_by(|a, b| a.extremes.is_some() && a.extremes == b.extremes).map(of_cause).collect())
}

fn tasks(survey: &Survey, worker: usize, least_call: f64) -> Result<FxHashMap<LabelId, Task>, Error> {
    let (roster, mut tasks) = (&survey.roster, FxHashMap::<LabelId, Task>::default());
    let mut note = |ended: Option<(Call, Nanos)>| {
        let Some((call, busy)) = ended.filter(|(call, _)| !roster.is_of_dataflow(call.label)) else { return };
        let effort = Effort { worker, time: call.start..call.end, busy, longest: (busy, call.id) };
        let task = tasks.entry(roster.trace.function(call.label)).or_default();
        task.long_calls.extend((survey.share(call.end - call.start) >= least_call).then(|| effort.clone()));
        match task.totals.first_mut() {
            Some(total) => total.add(&effort),
            None => task.totals.push(effort),
        }
    };
    for &track in &roster.workers[worker].tracks {
        let mut current: Option<(Call, Nanos)> = None;
        for window in roster.windows_of(track, &survey.run) {
            survey.progress.advance(0)?;
            roster.sweep(track, &window, |time, stack| {
                if stack.state() == State::Busy && stack.has_state() {
                    note(current.take_if(|(call, _)| call.id != stack.task().id));
                    current.get_or_insert((*stack.task(), 0)).1 += time.end - time.start;
                }
            })?;
        }
        note(current);
    }
    survey.progress.advance(1).map(|()| tasks)
}

fn judge(survey: &Survey, name: LabelId, task: Task) -> Option<Verdict> {
    let times = task.totals.iter().map(|effort| effort.time.clone());
    let time = times.reduce(|all, one| all.start.min(one.start)..all.end.max(one.end))?;
    let least = task.totals.iter().min_by_key(|effort| effort.busy)?.clone();
    let (peers, spread) = (count(task.totals.len() as u64), Spread::of(task));
    let (cost, factor) = (spread.lost(), spread.slowest as f64 / spread.mean.max(1) as f64);
    let (_, worst) = spread.worst.filter(|_| factor >= MIN_FACTOR && survey.share(cost) >= MIN_SHARE)?;
    let workers = &survey.usage.workers;
    let (slowest, who) = (text::time(spread.slowest), quoted(&workers[worst.worker].name));
    let how = match spread.rounds {
        1 => format!(
            "{who} worked on it for {slowest} and {} for {}. The slowest took",
            quoted(&workers[least.worker].name),
            text::time(least.busy)
        ),
        rounds => {
            format!("{who} fell furthest behind. Over {} rounds the slowest took {slowest},", count(rounds))
        }
    };
    let text = format!(
        "{} is shared unevenly among {peers} {}. {how} {factor:.1}× the mean. The difference is {} of the run",
        survey.quoted(name),
        if workers[worst.worker].is_gpu { "GPUs" } else { "threads" },
        percent(survey.share(cost)),
    );
    let time = time.start.max(survey.run.start)..time.end.min(survey.run.end);
    let [slow, fast] =
        [worst.worker, least.worker].map(|worker| survey.causes.ranks.of_track(workers[worker].track));
    let finding = Finding {
        rank: slow.filter(|_| spread.rounds == 1 && slow != fast),
        advice: "Share it by its cost and not by its count, or hand out smaller pieces as workers come free",
        ..Finding::new("imbalance", text, cost, time, worst.longest.1)
    };
    Some(Verdict { finding, name, extremes: (spread.rounds == 1).then_some([worst.worker, least.worker]) })
}
