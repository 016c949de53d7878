//! A GPU with nothing to run, and what its host did meanwhile.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use tracescape_core::states::{Stack, State, Worker};
use tracescape_core::text::counted;
use tracescape_core::{Error, Layer, Nanos, SliceId, TrackId};

use super::tally::{Tally, listed};
use super::{Finding, Survey, duration, finding, percent, quoted};

/// Of the time from its first work to its last.
const MIN_IDLE: f64 = 0.2;
/// Of the run.
const MIN_SHARE: f64 = 0.05;
const MAX_THREADS: usize = 16;
/// With this many gaps, no single stall is to blame.
const MANY_GAPS: u64 = 100;

#[derive(Default)]
struct Hunger {
    gaps: u64,
    /// What the host spent in the gaps, and how much of that it was busy.
    host: Tally,
    host_busy: Nanos,
    /// In a skeleton program, the time of calls that it chose to run elsewhere.
    excused: Nanos,
}

/// One finding, of the GPU that idles longest.
pub(super) fn find(survey: &Survey) -> Result<Vec<Finding>, Error> {
    let gpus = || survey.roster.workers.iter().zip(&survey.usage.workers).filter(|(worker, _)| worker.is_gpu);
    let is_starved = |idle: Nanos, active: &Range<Nanos>| {
        idle as f64 >= MIN_IDLE * (active.end - active.start) as f64 && survey.share(idle) >= MIN_SHARE
    };
    let starved = gpus().filter_map(|(worker, usage)| {
        let active = usage.active.clone()?;
        let idle = active.end - active.start - usage.busy_ns - usage.communicating_ns;
        is_starved(idle, &active).then_some((idle, active, worker, usage))
    });
    let starved: Vec<_> = starved.collect();
    let Some((idle, active, gpu, usage)) = starved.iter().min_by_key(|gpu| Reverse(gpu.0)).cloned() else {
        return Ok(Vec::new());
    };
    let hunger = hunger(survey, gpu, &active)?;
    let cost = idle - hunger.excused;
    if !is_starved(cost, &active) {
        return Ok(Vec::new());
    }
    let (trace, length) = (survey.roster.trace, active.end - active.start);
    let mut text = format!(
        "{} had nothing to run for {}, {} of the time from its first work to its last",
        quoted(&usage.name),
        duration(cost),
        percent(cost as f64 / length as f64)
    );
    if hunger.excused == 0 {
        text += &format!(", in {}", counted(hunger.gaps, "gap"));
    }
    let (shares, unrecorded) = (hunger.host.shares(trace, cost), cost - hunger.host.total());
    let is_diffuse = shares.first().is_none_or(|largest| largest.share < 0.3);
    if hunger.gaps >= MANY_GAPS && is_diffuse && hunger.host_busy > cost / 2 {
        text += ". The host hands out work more slowly than the GPU does it";
    }
    if !shares.is_empty() {
        text += &format!(". Meanwhile the host was in {}", listed(&shares));
    }
    if unrecorded >= cost / 10 {
        text +=
            &format!(". For {} of it the host recorded nothing", percent(unrecorded as f64 / cost as f64));
    }
    if starved.len() > 1 {
        let others = counted(starved.len() as u64 - 1, "other GPU");
        text += &format!(". {others} starved for a fifth of the time or more");
    }
    let first_work = || {
        let found = gpu.tracks.iter().map(|&track| (track, trace.track(track).row(Layer::Depth(0))));
        let mut found = found.filter_map(|(track, row)| Some((track, row.touching(active.clone()).next()?)));
        let (track, index) = found.next().unwrap_or((gpu.tracks[0], 0));
        SliceId::new(track, Layer::Depth(0), index)
    };
    let example = shares.first().map_or_else(first_work, |largest| largest.example);
    Ok(vec![Finding { shares, ..finding("gpu-starved", text, cost, active.clone(), example) }])
}

/// Those that launch its work, by how much of it. Without flows, the busiest of its host.
fn feeders(survey: &Survey, gpu: &Worker) -> Vec<TrackId> {
    let (trace, mut launches) = (survey.roster.trace, BTreeMap::<TrackId, Nanos>::new());
    for flow in trace.flows().filter(|flow| trace.track(flow.to.slice.track).device() == gpu.device) {
        *launches.entry(flow.from.slice.track).or_default() += 1;
    }
    let workers = survey.roster.workers.iter().zip(&survey.usage.workers);
    let threads = workers.filter(|(worker, _)| !worker.is_gpu && worker.host == gpu.host);
    let mut threads: Vec<_> = threads
        .map(|(_, thread)| (Reverse(launches.get(&thread.track)), Reverse(thread.busy_ns), thread.track))
        .collect();
    threads.sort();
    let has_flows = threads.first().is_some_and(|first| first.0.0.is_some());
    let threads = threads.into_iter().filter(|thread| thread.0.0.is_some() == has_flows);
    threads.take(MAX_THREADS).map(|thread| thread.2).collect()
}

fn hunger(survey: &Survey, gpu: &Worker, active: &Range<Nanos>) -> Result<Hunger, Error> {
    let (roster, feeders) = (&survey.roster, feeders(survey, gpu));
    let (mut hunger, mut was_idle) = (Hunger::default(), false);
    let windows = roster.windows(gpu.tracks.iter(), active).concat();
    survey.progress.begin("Watching the host", windows.len() as u64);
    for window in windows {
        let (mut gaps, mut now) = (Vec::new(), window.start);
        for work in roster
            .stints(gpu, &window)?
            .into_iter()
            .map(|stint| stint.time)
            .chain(Some(window.end..window.end))
        {
            gaps.extend((now < work.start).then_some(now..work.start));
            now = work.end;
        }
        let goes_on = was_idle && gaps.first().is_some_and(|gap| gap.start == window.start);
        hunger.gaps += gaps.len() as u64 - u64::from(goes_on);
        was_idle = gaps.last().is_some_and(|gap| gap.end == window.end);
        // Each moment goes to one thread: one that works, if any does.
        for takes_idle in [false, true] {
            for &thread in &feeders {
                survey.progress.advance(0)?;
                gaps = claim(survey, thread, &gaps, |stack, time| {
                    let is_taken = takes_idle || stack.state() != State::Idle;
                    if is_taken && roster.is_of_dataflow(stack.task().label) {
                        hunger.excused += time;
                    } else if is_taken {
                        hunger.host.add(roster.trace, stack.doing(), time);
                        hunger.host_busy += if stack.state() == State::Busy { time } else { 0 };
                    }
                    is_taken
                })?;
            }
        }
        survey.progress.advance(1)?;
    }
    Ok(hunger)
}

/// Offers what the thread does during `gaps` to `takes`, and gives the parts of them that are left.
fn claim(
    survey: &Survey,
    thread: TrackId,
    gaps: &[Range<Nanos>],
    mut takes: impl FnMut(&Stack, Nanos) -> bool,
) -> Result<Vec<Range<Nanos>>, Error> {
    let Some((first, last)) = gaps.first().zip(gaps.last()) else { return Ok(Vec::new()) };
    let (mut left, mut later) = (Vec::new(), gaps.iter().cloned());
    let mut current = later.next();
    survey.roster.sweep(thread, &(first.start..last.end), |time, stack| {
        while let Some(gap) = current.as_mut().filter(|gap| gap.start < time.end) {
            let both = gap.start.max(time.start)..gap.end.min(time.end);
            if !both.is_empty() && takes(stack, both.end - both.start) {
                left.extend((gap.start < both.start).then_some(gap.start..both.start));
                gap.start = both.end;
            }
            if gap.end > time.end {
                break;
            }
            left.extend(Some(gap.clone()).filter(|gap| !gap.is_empty()));
            current = later.next();
        }
    })?;
    left.extend(current.into_iter().chain(later));
    Ok(left)
}
