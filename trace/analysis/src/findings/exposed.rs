//! GPUs that communicate while they compute nothing.

use std::cmp::Reverse;

use rayon::prelude::*;
use tracescape_core::model::meaning::Kind;
use tracescape_core::{Error, Nanos, text};

use super::words::{percent, quoted};
use super::{Finding, Survey};
use crate::causes::CauseKind;
use crate::gpu::{Class, Times};

/// Of the GPUs' spans.
const MIN_SHARE: f64 = 0.05;

/// One finding, of all GPUs. Waiting that a slow rank or the start-up accounts for is left out.
pub(super) fn find(survey: &Survey) -> Result<Vec<Finding>, Error> {
    let (roster, causes) = (&survey.roster, survey.causes);
    if !Kind::any(roster.trace, |kind| kind == Kind::Nccl) {
        return Ok(Vec::new());
    }
    let gpus = roster.workers.par_iter().filter(|worker| worker.is_gpu);
    let times = gpus.map(|gpu| Times::of(roster, gpu, std::slice::from_ref(&survey.run), survey.progress));
    let times: Vec<Times> = times.collect::<Result<Vec<_>, Error>>()?.into_iter().flatten().collect();
    let sum = |part: fn(&Times) -> Nanos| times.iter().map(part).fold(0, Nanos::saturating_add);
    let at_start = causes.causes.iter().filter(|cause| cause.kind == CauseKind::StartUp);
    let charged = survey
        .slow_ranks
        .iter()
        .flatten()
        .copied()
        .chain(at_start)
        .map(|cause| cause.cost_ns)
        .fold(0, Nanos::saturating_add);
    let (exposed, span) = (sum(|own| own.exposed_ns), sum(|own| own.span_ns) as f64);
    let cost = exposed - charged.min(causes.wait_on_gpus);
    let worst = times
        .iter()
        .min_by_key(|own| Reverse(own.exposed_ns))
        .filter(|_| cost as f64 >= MIN_SHARE * span && cost > 0);
    let Some((worst, (longest, example))) =
        worst.and_then(|own| Some((own, own.longest[Class::Communication as usize]?)))
    else {
        return Ok(Vec::new());
    };
    let text = format!(
        "{} while nothing is computed for {}{}, {} of the time from first work to last",
        if times.len() > 1 { "The GPUs communicate" } else { "The GPU communicates" },
        text::time(cost),
        if times.len() > 1 { " between them" } else { "" },
        percent(cost as f64 / span),
    );
    let mut evidence = format!(
        "Computation hides {} of NCCL's time. One {} takes {}",
        percent(sum(|own| own.overlap_ns) as f64 / sum(|own| own.communication_ns) as f64),
        quoted(roster.trace.name(roster.trace.slice(example).label)),
        text::time(longest)
    );
    if cost < exposed - exposed / 100 {
        evidence +=
            &format!(". Another {} is waiting at the start, or for a slow rank", text::time(exposed - cost));
    }
    let advice = "Start each collective earlier and compute meanwhile, or send less. \
        It may also be waiting for ranks whose traces are not open";
    let found = Finding::new("exposed-communication", text, cost, worst.span.clone(), example);
    Ok(vec![Finding { evidence, advice, ..found }])
}
