//! GPUs with nothing to run, and what their hosts did meanwhile.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;
use tracescape_core::states::Worker;
use tracescape_core::text::{self, counted};
use tracescape_core::{Error, Layer, Nanos, SliceId};

use super::words::{listed, percent, quoted};
use super::{Finding, Survey};
use crate::gpu::{Idle, Launches};
use crate::utilisation::WorkerUse;

/// Of the time from its first work to its last.
const MIN_IDLE: f64 = 0.2;
/// Of the run.
const MIN_SHARE: f64 = 0.05;
/// With this many gaps, no single stall is to blame.
const MANY_GAPS: u64 = 100;

/// One finding, which tells of the GPU that starves longest. A slow rank's finding tells of its own.
pub(super) fn find(survey: &Survey) -> Result<Vec<Finding>, Error> {
    let (roster, trace) = (&survey.roster, survey.roster.trace);
    let is_starved = |idle: Nanos, active: &Range<Nanos>| {
        idle as f64 >= MIN_IDLE * (active.end - active.start) as f64 && survey.share(idle) >= MIN_SHARE
    };
    let idlers = roster.workers.iter().zip(&survey.usage.workers).filter_map(|(gpu, usage)| {
        let active = usage.active.clone().filter(|_| gpu.is_gpu && !survey.is_blamed(gpu.tracks[0]))?;
        is_starved(active.end - active.start - usage.busy_ns - usage.communicating_ns, &active)
            .then_some((gpu, usage, active))
    });
    let idlers: Vec<_> = idlers.collect();
    if idlers.is_empty() {
        return Ok(Vec::new());
    }
    let launches = Launches::of(trace, survey.progress)?;
    survey.progress.begin("Watching the hosts", idlers.len() as u64);
    let watch = |(gpu, usage, active): (_, _, Range<Nanos>)| -> Result<(Nanos, Idle, &Worker, &WorkerUse, Range<Nanos>), Error> {
        let idle = Idle::of(roster, &launches, gpu, &active, survey.progress)?;
        survey.progress.advance(1).map(|()| (idle.starved() - idle.excused, idle, gpu, usage, active))
    };
    let mut starved: Vec<_> = idlers.into_par_iter().map(watch).collect::<Result<_, _>>()?;
    starved.retain(|(cost, .., active)| is_starved(*cost, active));
    let Some(&(cost, ref idle, gpu, usage, ref active)) = starved.iter().min_by_key(|gpu| Reverse(gpu.0))
    else {
        return Ok(Vec::new());
    };

    let mut text = format!(
        "{} had nothing to run for {}, {} of the time from its first work to its last",
        quoted(&usage.name),
        text::time(cost),
        percent(cost as f64 / (active.end - active.start) as f64)
    );
    if idle.excused == 0 {
        text += &format!(", in {}", counted(idle.starved_gaps, "gap"));
    }
    let (shares, unrecorded) = (idle.host.shares(trace, cost), cost - idle.host.total());
    if !shares.is_empty() {
        text += &format!(". Meanwhile the host was in {}", listed(&shares));
    }
    let all = starved.iter().map(|gpu| gpu.0).fold(0, Nanos::saturating_add);
    if starved.len() > 1 {
        text += &format!(
            ". With {}, that makes {}",
            counted(starved.len() as u64 - 1, "other GPU"),
            text::time(all)
        );
    }
    let mut evidence = match launches.on(gpu.device).is_empty() {
        true => "No launch is recorded, so all its idle time counts".to_owned(),
        false => "No launched work was waiting for it then".to_owned(),
    };
    if unrecorded >= cost / 10 {
        evidence +=
            &format!(". For {} of it the host recorded nothing", percent(unrecorded as f64 / cost as f64));
    }
    let is_diffuse = shares.first().is_none_or(|largest| largest.share < 0.3);
    let advice = match unrecorded > cost / 2 {
        true => {
            "Record what the host does then: PyTorch's `with_stack=True`, or annotations around the data loader"
        }
        false if idle.starved_gaps >= MANY_GAPS && is_diffuse && idle.host_busy > cost / 2 => {
            "The host hands out work more slowly than the GPU does it. Use larger batches, fuse operators, or replay a CUDA graph"
        }
        false => {
            "Shorten that or do it ahead of time, as loader workers do, and let the host run ahead without synchronising"
        }
    };
    let first_work = || {
        let found = gpu.tracks.iter().map(|&track| (track, trace.track(track).row(Layer::Depth(0))));
        let mut found = found
            .filter_map(|(track, row)| Some((track, row.touching(idle.parts[0].1.end..active.end).next()?)));
        let (track, index) = found.next().unwrap_or((gpu.tracks[0], 0));
        SliceId::new(track, Layer::Depth(0), index)
    };
    let example = shares.first().map_or_else(first_work, |largest| largest.example);

    Ok(vec![Finding {
        shares,
        evidence,
        advice,
        ..Finding::new("gpu-starved", text, all, active.clone(), example)
    }])
}
