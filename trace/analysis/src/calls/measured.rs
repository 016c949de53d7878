//! The names, edges and paths of a thread that has a profile in place of slices.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use tracescape_core::model::{Measure, internals};
use tracescape_core::{Arguments, LabelId, Layer, Nanos, TrackId};

use super::tally::{Ledger, NOBODY, Tally};
use super::tree::Paths;
use crate::filter::Scope;

fn tally(measure: &Measure) -> Tally {
    Tally::measured(measure.calls, measure.total.into(), measure.own.into())
}

/// A query sees it as a call of its mean duration.
fn is_kept(scope: &Scope, track: TrackId, label: LabelId, measure: &Measure) -> bool {
    let end = (measure.total / measure.calls.max(1)) as Nanos;
    let call = internals::new_slice(label, 0..end);
    scope.matcher.accepts_row(track, Layer::Depth(0))
        && scope.trace.role(label).is_summed()
        && scope.matcher.accepts(&scope.trace, &call, &mut Arguments::default())
}

pub(super) fn names(scope: &Scope, track: TrackId) -> impl Iterator<Item = (LabelId, Tally)> {
    internals::measures(&scope.trace, track).iter().filter_map(move |measure| match *measure.path {
        [label] if is_kept(scope, track, label, measure) => {
            Some((scope.trace.function(label), tally(measure)))
        }
        _ => None,
    })
}

/// Caller and callee.
pub(super) fn edges(scope: &Scope, track: TrackId) -> impl Iterator<Item = ([LabelId; 2], Tally)> {
    internals::measures(&scope.trace, track).iter().filter_map(move |measure| {
        let ends = *measure.path.last_chunk::<2>()?;
        is_kept(scope, track, ends[1], measure)
            .then(|| (ends.map(|label| scope.trace.function(label)), tally(measure)))
    })
}

/// What no path accounts for. Without any path a name has only its own time, which nothing else holds.
fn roots(measures: &[Measure]) -> Vec<Measure> {
    let mut roots: BTreeMap<LabelId, Measure> = BTreeMap::new();
    let (names, paths): (Vec<&Measure>, Vec<_>) =
        measures.iter().partition(|measure| measure.path.len() == 1);
    for name in names {
        let total = if paths.is_empty() { name.own } else { name.total };
        roots.insert(name.path[0], Measure { total, ..name.clone() });
    }
    for path in paths {
        if let Some(root) = path.path.last().and_then(|name| roots.get_mut(name)) {
            root.calls = root.calls.saturating_sub(path.calls);
            root.total = root.total.saturating_sub(path.total);
            root.own = root.own.saturating_sub(path.own);
        }
    }
    roots.into_values().filter(|root| root.calls > 0).collect()
}

/// A profile may keep only the last few names of each path. What such an end calls is then shared
/// out among the paths that lead to it, by their time.
pub(super) fn paths(scope: &Scope, track: TrackId, most_nodes: usize) -> Paths {
    let measures = internals::measures(&scope.trace, track);
    let roots = roots(measures);
    let steps: Vec<&Measure> =
        roots.iter().chain(measures.iter().filter(|measure| measure.path.len() > 1)).collect();
    let remembered = steps.iter().map(|step| step.path.len() - 1).max().unwrap_or(0).max(1);
    let context = |step: usize| &steps[step].path[steps[step].path.len().saturating_sub(remembered)..];
    let mut callees: BTreeMap<&[LabelId], Vec<usize>> = BTreeMap::new();
    let mut times: BTreeMap<&[LabelId], f64> = BTreeMap::new();
    for (at, step) in steps.iter().enumerate() {
        callees.entry(&step.path[..step.path.len() - 1]).or_default().push(at);
        *times.entry(context(at)).or_default() += step.total as f64;
    }

    struct Visit {
        step: usize,
        share: f64,
        from: Option<usize>,
        caller: u32,
    }
    let mut paths = Paths::default();
    let mut visits: Vec<Visit> =
        (0..roots.len()).map(|step| Visit { step, share: 1.0, from: None, caller: NOBODY }).collect();
    let mut heaviest: BinaryHeap<_> = (0..roots.len()).map(|at| (roots[at].total, Reverse(at))).collect();
    while let Some((_, Reverse(at))) = heaviest.pop() {
        let Visit { step, share, from, mut caller } = visits[at];
        let scaled = |value: u64| if share == 1.0 { value } else { (value as f64 * share).round() as u64 };
        let (measure, label) = (steps[step], steps[step].path[steps[step].path.len() - 1]);
        if is_kept(scope, track, label, measure) {
            caller = paths.number(caller, scope.trace.function(label));
            let [count, total, own] = [measure.calls, measure.total, measure.own].map(scaled);
            paths.tally(caller).add(&Tally::measured(count, total.into(), own.into()));
        }
        let whole = times[context(step)];
        let share = if whole > 0.0 { share * (measure.total as f64 / whole) } else { share };
        for &callee in callees.get(context(step)).into_iter().flatten() {
            let mut stack = std::iter::successors(from, |&outer| visits[outer].from);
            let is_cycle = callee == step || stack.any(|outer| visits[outer].step == callee);
            paths.is_estimated |= share != 1.0;
            if visits.len() >= most_nodes {
                paths.cut_calls = paths.cut_calls.saturating_add(steps[callee].calls);
            } else if !is_cycle {
                heaviest.push(((steps[callee].total as f64 * share) as u64, Reverse(visits.len())));
                visits.push(Visit { step: callee, share, from: Some(at), caller });
            }
        }
    }
    paths
}
