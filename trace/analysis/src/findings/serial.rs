//! Phases of a parallel program in which one thread works, or hardly more.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use tracescape_core::states::{State, Worker};
use tracescape_core::text::count;
use tracescape_core::{Error, LabelId, Nanos};

use super::words::{listed, quoted};
use super::{Finding, Survey};
use crate::tally::Tally;

/// A program is as wide as the number of workers that it keeps busy for this much of the run.
const WIDE_SHARE: f64 = 0.1;
const MIN_WIDTH: usize = 3;
/// Of the run: for one phase, and for all those of one task.
const MIN_PHASE: f64 = 0.004;
const MIN_SHARE: f64 = 0.05;

/// Those in which the same task takes the most time.
#[derive(Default)]
struct Phases {
    times: Vec<Range<Nanos>>,
    tasks: Tally,
}

pub(super) fn find(survey: &Survey) -> Result<Vec<Finding>, Error> {
    // Ranks that wait for one of their number are told of as its cost.
    if survey.has_causes() && survey.causes.share(survey.causes.wait_ns) >= MIN_SHARE {
        return Ok(Vec::new());
    }
    let (usage, trace, mut wider) = (&survey.usage, survey.roster.trace, 0);
    let width = usage.concurrency_ns.iter().rposition(|&time| {
        wider += time;
        survey.share(wider) >= WIDE_SHARE
    });
    let Some(width) = width.filter(|&width| width >= MIN_WIDTH) else { return Ok(Vec::new()) };
    // Each host may have a main thread and a helper.
    let most = (width as f64 / 5.0).min(2.0 * trace.hosts().len() as f64).max(1.1);
    let is_serial = |bin: usize| (0.5..=most).contains(&usage.busy[bin]);
    let bins: Vec<usize> = (0..usage.busy.len()).filter(|&bin| is_serial(bin)).collect();
    let phases = (bins.chunk_by(|a, b| a + 1 == *b))
        .map(|bins| usage.bin_time(bins[0]).start..usage.bin_time(bins[bins.len() - 1]).end)
        .filter(|time| survey.share(time.end - time.start) >= MIN_PHASE);
    let phases: Vec<_> = phases.collect();
    survey.progress.begin("Looking at serial phases", (phases.len() * usage.workers.len()) as u64);
    let mut by_task: BTreeMap<LabelId, Phases> = BTreeMap::new();
    for time in phases {
        let threads = survey.roster.workers.par_iter().filter(|worker| !worker.is_gpu);
        let tasks = threads
            .map(|thread| tasks(survey, thread, &time))
            .try_reduce(Tally::default, |a, b| Ok(a.join(b)))?;
        // Otherwise it is a GPU that works, and that is parallel enough.
        if let Some(&(task, _)) =
            tasks.ranked().first().filter(|_| tasks.total() >= (time.end - time.start) / 2)
        {
            let phases = by_task.entry(task).or_default();
            phases.times.push(time);
            phases.tasks = std::mem::take(&mut phases.tasks).join(tasks);
        }
    }
    let found = by_task.into_values().filter_map(|Phases { times, tasks }| {
        let cost: Nanos = times.iter().map(|time| time.end - time.start).sum();
        let (shares, threads) = (tasks.shares(trace, tasks.total()), tasks.total() as f64 / cost as f64);
        let example = shares.first().filter(|_| survey.share(cost) >= MIN_SHARE)?.example;
        let thread = survey.usage.workers.iter().find(|worker| worker.track == example.track)?;
        let (who, place) = match threads {
            ..1.1 => ("Only one thread was busy".to_owned(), format!(", on {}", quoted(&thread.name))),
            _ => (format!("Only {threads:.1} threads were busy on average"), String::new()),
        };
        let text = format!(
            "{who} for {}{}, where {} workers are busy at other times. The work was {}{place}",
            survey.cost(cost),
            if times.len() > 1 { format!(", in {} phases", times.len()) } else { String::new() },
            count(width as u64),
            listed(&shares),
        );
        let time = times.first()?.start..times.last()?.end;
        let advice = "Share that work among the threads, or do it while they work";
        Some(Finding { shares, advice, ..Finding::new("serial-phase", text, cost, time, example) })
    });
    Ok(found.collect())
}

fn tasks(survey: &Survey, thread: &Worker, time: &Range<Nanos>) -> Result<Tally, Error> {
    let (roster, mut tasks) = (&survey.roster, Tally::default());
    survey.progress.advance(1)?;
    roster.sweep(thread.tracks[0], time, |time, stack| {
        if stack.state() == State::Busy && !roster.is_of_dataflow(stack.task().label) {
            tasks.add(roster.trace, stack.task(), time.end - time.start);
        }
    })?;
    Ok(tasks)
}
