//! The paths of sampled stacks. Their tallies have samples in place of time.

use rustc_hash::FxHashMap;
use tracescape_core::model::internals;
use tracescape_core::totals::label_totals;
use tracescape_core::{Arguments, Error, LabelId, Layer, Progress, Role, TrackId, sampled};

use super::tally::{Ledger, NOBODY, Tally};
use super::tree::Paths;
use super::{Calls, Unit};
use crate::filter::Scope;

pub(super) fn tracks(scope: &Scope) -> Vec<TrackId> {
    sampled::tracks(&scope.trace, scope.tracks.iter().copied())
}

/// Samples, if its tracks or its query leave nothing else.
pub(super) fn unit(scope: &Scope) -> Unit {
    let (trace, sampled) = (&scope.trace, tracks(scope));
    let is_measured = |&track: &TrackId| {
        let has_calls = trace.track(track).slice_count() > 0 || !internals::measures(trace, track).is_empty();
        has_calls
            && sampled.binary_search(&track).is_err()
            && scope.matcher.accepts_row(track, Layer::Depth(0))
    };
    let keeps_calls = || {
        let mut used = trace.labels().zip(label_totals(trace)).filter(|(_, total)| total.slices > 0);
        used.any(|(label, _)| trace.role(label) != Role::Sample && scope.matcher.accepts_label(label))
    };
    if sampled.is_empty() || scope.tracks.iter().any(is_measured) && keeps_calls() {
        Unit::Time
    } else {
        Unit::Samples
    }
}

/// Frames that the query refuses are left out of the paths. Their samples stay in their callers' totals.
pub(super) fn paths(scope: &Scope, track: TrackId, progress: &Progress) -> Result<Paths, Error> {
    let (Scope { trace, matcher, .. }, mut paths, mut arguments) =
        (scope, Paths::default(), Arguments::default());
    // For each frame: its path, and its name if it is kept. By name: how many frames have it.
    let (mut stack, mut open) = (Vec::<(u32, Option<LabelId>)>::new(), FxHashMap::<LabelId, u32>::default());
    // By path: its caller, whether that has its name on its own path, the samples that end below it, and its own.
    let mut sums = vec![(NOBODY, false, 0_u128, 0_u128)];
    sampled::each(trace, track, &scope.time, |sample| {
        stack
            .drain(sample.unchanged..)
            .filter_map(|(_, name)| name)
            .for_each(|name| *open.entry(name).or_default() -= 1);
        for (depth, frame) in sample.frames.iter().enumerate().skip(sample.unchanged) {
            let caller = stack.last().map_or(NOBODY, |frame| frame.0);
            let is_kept = matcher.accepts_row(track, Layer::Depth(depth as u32))
                && matcher.accepts(trace, frame, &mut arguments);
            let name = is_kept.then(|| trace.function(frame.label));
            let path = name.map_or(caller, |name| {
                let (path, frames) = (paths.number(caller, name), open.entry(name).or_default());
                sums.extend((path as usize == sums.len()).then_some((caller, *frames > 0, 0, 0)));
                *frames += 1;
                path
            });
            stack.push((path, name));
        }
        if let Some(&(path, name)) = stack.last() {
            let (_, _, below, own) = &mut sums[path as usize];
            *if name.is_some() { own } else { below } += u128::from(sample.count);
        }
        progress.advance(0)
    })?;
    for path in (1..sums.len()).rev() {
        let (caller, recurs, below, own) = sums[path];
        sums[caller as usize].2 += below + own;
        let tally = paths.tally(path as u32);
        tally.add(&Tally::measured(1, below + own, own));
        tally.recursive = if recurs { below + own } else { 0 };
    }
    Ok(paths)
}

/// On one of the [`tracks`]. A sample counts once for a name, however often its stack has it.
pub(super) fn names(
    scope: &Scope,
    track: TrackId,
    progress: &Progress,
) -> Result<FxHashMap<LabelId, Calls>, Error> {
    let mut names = FxHashMap::<LabelId, Calls>::default();
    for (_, path) in paths(scope, track, progress)?.iter() {
        names.entry(path.name).or_default().add(&path.tally.outermost().counted_in(Unit::Samples));
    }
    Ok(names)
}
