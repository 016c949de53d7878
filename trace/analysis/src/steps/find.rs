//! Which slices are the steps.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tracescape_core::model::meaning::Kind;
use tracescape_core::states::Roster;
use tracescape_core::vocabulary::training::is_step;
use tracescape_core::{
    Error, LabelId, Layer, Nanos, Progress, Role, Slice, SliceId, Stretch, Trace, TrackId, Walk,
};

use crate::calls::family_of;
use crate::communication::Ranks;

/// One rank's steps, or one process's.
pub(super) struct Series {
    pub rank: Option<u32>,
    pub track: TrackId,
    /// In order and apart.
    pub steps: Vec<(SliceId, Slice)>,
}

/// `ProfilerStep#N`, or else the declared iterations, or else the repeating annotation that takes most time.
pub(super) fn series(roster: &Roster, ranks: &Ranks, progress: &Progress) -> Result<Vec<Series>, Error> {
    let (trace, is_gpu) = (roster.trace, roster.gpu_devices());
    let threads =
        (0..trace.tracks().len()).map(TrackId::new).filter(|&track| !is_gpu[trace.track(track).device()]);
    let walk = Walk::of_some_rows(trace, threads, |_, layer| layer != Layer::Instants);
    let labels = |keeps: &dyn Fn(LabelId) -> bool| {
        Some(Vec::from_iter(trace.labels().map(keeps))).filter(|all| all.contains(&true))
    };
    let declared = labels(&|label| is_step(trace.name(label)) && trace.role(label).is_summed())
        .or_else(|| labels(&|label| Kind::of(trace, label) == Kind::Iteration));
    let Some(is_wanted) =
        declared.map_or_else(|| repeating(trace, &walk, progress), |labels| Ok(Some(labels)))?
    else {
        return Ok(Vec::new());
    };
    let gather = |all: &mut Vec<(SliceId, Slice)>, stretch: &Stretch| {
        all.extend(
            stretch.with_ids().filter(|(_, slice)| is_wanted[slice.label.index()] && !slice.unfinished),
        );
    };
    let mut all = walk.fold(progress, Vec::new, gather, |a, b| [a, b].concat())?;
    all.sort_by_key(|(id, slice)| (id.track, slice.start, id.layer));
    all.dedup_by(|inner, outer| inner.0.track == outer.0.track && inner.1.start < outer.1.end);
    // Several threads may have them, and the one that spends most in them leads.
    let mut leaders: BTreeMap<Result<u32, usize>, (Nanos, &[_])> = BTreeMap::new();
    for own in all.chunk_by(|a, b| a.0.track == b.0.track) {
        let (track, time) = (own[0].0.track, own.iter().map(|(_, slice)| slice.duration()).sum());
        let known =
            leaders.entry(ranks.of_track(track).ok_or(trace.track(track).device())).or_insert((time, own));
        *known = if time > known.0 { (time, own) } else { *known };
    }
    Ok(leaders
        .into_iter()
        .map(|(rank, (_, own))| Series { rank: rank.ok(), track: own[0].0.track, steps: own.to_vec() })
        .collect())
}

/// By label. Names that differ only in a step's number are one.
fn repeating(trace: &Trace, walk: &Walk, progress: &Progress) -> Result<Option<Vec<bool>>, Error> {
    let mut numbers = FxHashMap::default();
    let mut family = |label: LabelId| {
        let next = numbers.len();
        *numbers.entry(family_of(trace.name(label))).or_insert(next)
    };
    let families: Vec<Option<usize>> =
        trace.labels().map(|label| (trace.role(label) == Role::Annotation).then(|| family(label))).collect();
    if numbers.is_empty() {
        return Ok(None);
    }
    type Sums = FxHashMap<(usize, TrackId, Layer), (u64, Nanos)>;
    fn add(sums: &mut Sums, key: (usize, TrackId, Layer), (count, time): (u64, Nanos)) {
        let sum = sums.entry(key).or_default();
        *sum = (sum.0 + count, sum.1 + time);
    }
    let tally = |sums: &mut Sums, stretch: &Stretch| {
        for (family, slice) in
            stretch.slices().filter_map(|slice| Some((families[slice.label.index()]?, slice)))
        {
            add(sums, (family, stretch.track(), stretch.layer()), (1, slice.duration()));
        }
    };
    let join = |mut all: Sums, more: Sums| {
        more.into_iter().for_each(|(key, sum)| add(&mut all, key, sum));
        all
    };
    let sums =
        walk.fold(progress, Sums::default, tally, join)?.into_iter().filter(|(_, (count, _))| *count > 1);
    let most = sums.min_by_key(|&((family, track, layer), (_, time))| (-time, layer, track, family));
    Ok(most.map(|((chosen, ..), _)| families.iter().map(|&family| family == Some(chosen)).collect()))
}
