//! A few calls that take far longer than all the others of their name.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tracescape_core::model::meaning::Kind;
use tracescape_core::states::State;
use tracescape_core::text::{self, count, number};
use tracescape_core::{Error, LabelId, Layer, Nanos, Role, SliceId, Stretch, Walk};

use super::words::percent;
use super::{Finding, Survey};

const MAX_OUTLIERS: usize = 16;
/// Outliers are at most one call in this many.
const RARITY: u64 = 10;
/// Over the others' mean, and over the longest of them: the end of a long tail is no outlier.
const OVER_MEAN: f64 = 10.0;
const OVER_NEXT: Nanos = 4;
/// Of the run.
const MIN_SHARE: f64 = 0.02;

#[derive(Clone, Default)]
struct Calls {
    count: u64,
    total: i128,
    /// Longest first, with their starts. One more than can be outliers.
    longest: Vec<(Reverse<Nanos>, Nanos, SliceId)>,
}

impl Calls {
    fn keep(&mut self, call: (Reverse<Nanos>, Nanos, SliceId)) {
        if self.longest.get(MAX_OUTLIERS).is_none_or(|last| call < *last) {
            self.longest.insert(self.longest.partition_point(|other| *other < call), call);
            self.longest.truncate(MAX_OUTLIERS + 1);
        }
    }

    /// How many are outliers, and the mean of the others.
    fn outliers(&self) -> Option<(usize, f64)> {
        let length = |nth: usize| self.longest[nth].0.0;
        (1..=MAX_OUTLIERS.min((self.count / RARITY) as usize)).rev().find_map(|outliers| {
            let others = self.total - (0..outliers).map(|nth| i128::from(length(nth))).sum::<i128>();
            let (mean, least) = (others as f64 / (self.count - outliers as u64) as f64, length(outliers - 1));
            (least as f64 >= OVER_MEAN * mean && least / OVER_NEXT >= length(outliers).max(1))
                .then_some((outliers, mean))
        })
    }
}

pub(super) fn find(survey: &Survey) -> Result<Vec<Finding>, Error> {
    let mut found = Vec::new();
    for (name, calls) in calls(survey)? {
        found.extend(judge(survey, name, &calls)?);
    }
    // A slow call makes its callers slow. The innermost that explains them is the one to name.
    let slices: Vec<_> =
        found.iter().map(|one| (one.example, survey.roster.trace.slice(one.example), one.cost_ns)).collect();
    found.retain(|outer| {
        let own = survey.roster.trace.slice(outer.example);
        !slices.iter().any(|&(id, inner, cost)| {
            (id.track == outer.example.track && id.layer > outer.example.layer)
                && (own.start <= inner.start && inner.end <= own.end)
                && cost >= outer.cost_ns / 2
        })
    });
    Ok(found)
}

/// Of the names that have a call long enough to matter. Waits and messages are slow for others' sake.
fn calls(survey: &Survey) -> Result<Vec<(LabelId, Calls)>, Error> {
    let (roster, trace, run) = (&survey.roster, survey.roster.trace, &survey.run);
    let tracks = roster.workers.iter().flat_map(|worker| &worker.tracks);
    let rows = tracks.flat_map(|&id| {
        (0..).zip(trace.track(id).rows()).map(move |(depth, row)| (id, Layer::Depth(depth), row))
    });
    let walk = Walk::of_rows(trace, rows).within(run.clone());
    let least = (MIN_SHARE / 4.0 * (run.end - run.start) as f64) as Nanos;
    let find_long = |long: &mut BTreeSet<LabelId>, stretch: &Stretch| {
        long.extend(
            stretch
                .slices()
                .filter(|slice| slice.duration() > least)
                .map(|slice| trace.function(slice.label)),
        );
    };
    let names = walk.fold(survey.progress, BTreeSet::new, find_long, |a, b| &a | &b)?;
    let suspect = |label: LabelId| {
        let can_be = matches!(roster.role(label), Role::Work | Role::Launch | Role::Annotation)
            && Kind::of(trace, label) != Kind::State;
        Some(trace.function(label))
            .filter(|name| names.contains(name) && can_be && !roster.is_of_dataflow(label))
    };
    let suspects: Vec<Option<LabelId>> = trace.labels().map(suspect).collect();
    let note = |all: &mut BTreeMap<LabelId, Calls>, stretch: &Stretch| {
        for (id, slice) in stretch.with_ids() {
            let is_whole = !slice.unfinished && run.start <= slice.start && slice.end <= run.end;
            if let Some(name) = suspects[slice.label.index()].filter(|_| is_whole) {
                let calls = all.entry(name).or_default();
                (calls.count, calls.total) = (calls.count + 1, calls.total + i128::from(slice.duration()));
                calls.keep((Reverse(slice.duration()), slice.start, id));
            }
        }
    };
    let join = |mut all: BTreeMap<LabelId, Calls>, more: BTreeMap<LabelId, Calls>| {
        for (name, more) in more {
            let calls = all.entry(name).or_default();
            (calls.count, calls.total) = (calls.count + more.count, calls.total + more.total);
            more.longest.into_iter().for_each(|call| calls.keep(call));
        }
        all
    };
    Ok(walk.fold(survey.progress, BTreeMap::new, note, join)?.into_iter().collect())
}

fn judge(survey: &Survey, name: LabelId, calls: &Calls) -> Result<Option<Finding>, Error> {
    let Some((outliers, mean)) = calls.outliers() else { return Ok(None) };
    let (Reverse(longest), start, example) = calls.longest[0];
    let mut times: Vec<Range<Nanos>> =
        calls.longest[..outliers].iter().map(|&(Reverse(length), start, _)| start..start + length).collect();
    times.sort_by_key(|time| time.start);
    // The time beyond the usual, during which any of them ran.
    let (cost, end) = times.iter().fold((0, 0), |(cost, until): (Nanos, Nanos), time| {
        (cost + (time.end - until.max(time.start + mean as Nanos)).max(0), until.max(time.end))
    });
    if survey.share(cost) < MIN_SHARE {
        return Ok(None);
    }
    let mut own_time = longest;
    survey.roster.sweep(example.track, &(start..start + longest), |time, stack| {
        let inner = stack.innermost();
        let is_foreign = stack.state() == State::Communicating
            || inner.role == Role::Wait
            || survey.roster.is_of_dataflow(inner.label);
        own_time -= if is_foreign { time.end - time.start } else { 0 };
    })?;
    if own_time < longest / 2 {
        return Ok(None);
    }
    let (name, others) = (survey.quoted(name), count(calls.count - outliers as u64));
    let what = match outliers {
        1 => format!("One call of {name} took {}", text::time(longest)),
        _ => format!("{outliers} calls of {name} took up to {}", text::time(longest)),
    };
    let text = format!(
        "{what}, {}× the {} that the other {others} take on average. The excess is {} of the run",
        number((longest as f64 / mean.max(1.0)).round()),
        text::time(mean.round() as Nanos),
        percent(survey.share(cost)),
    );
    let advice = "See what is different about it: a first use that compiles or allocates, a larger input, or a thread that was put to sleep";
    Ok(Some(Finding { advice, ..Finding::new("outlier", text, cost, times[0].start..end, example) }))
}
