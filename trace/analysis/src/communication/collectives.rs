//! Joins the ranks' collective calls into operations.

use std::ops::Range;

use rayon::prelude::*;
use tracescape_core::model::meaning::Kind;
use tracescape_core::vocabulary::Verb;
use tracescape_core::{Arguments, Error, LabelId, Nanos, Progress, Role, SliceId, Stretch, Trace, Walk};

use super::Ranks;
use crate::filter::{Scope, shared_argument};

/// One rank's part in an operation.
#[derive(Clone, Debug)]
pub(super) struct Member {
    pub id: SliceId,
    pub label: LabelId,
    pub rank: u32,
    pub time: Range<Nanos>,
    /// A hash of its communicator.
    series: u64,
    /// How many of the series its rank has called before.
    turn: usize,
}

#[derive(Clone, Copy)]
enum Series {
    Known(u64),
    /// Each slice may name its communicator. Those that do not go by their name.
    Asked(u64),
}

/// PyTorch's `nccl:all_reduce` only launches the kernel, which is what waits for the others.
fn is_named_as_one(trace: &Trace, label: LabelId) -> bool {
    trace.role(label) == Role::Communication
        && (matches!(Kind::of(trace, label), Kind::Nccl | Kind::GlooCollective)
            || Verb::of(trace.name(label)).is_some_and(|verb| verb.is_collective()))
}

fn hash(is_name: bool, text: &str) -> u64 {
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, (is_name, text))
}

/// By label. None for what is no collective.
fn series(trace: &Trace) -> Vec<Option<Series>> {
    let is_marked = Kind::any(trace, |kind| kind == Kind::Collective);
    let of_label = |label: LabelId| {
        let is_one = if is_marked {
            Kind::of(trace, label) == Kind::Collective
        } else {
            is_named_as_one(trace, label)
        };
        is_one.then(|| match shared_argument(trace, label, "comm") {
            Some(comm) => Series::Known(hash(false, &comm)),
            None => Series::Asked(hash(true, trace.name(label))),
        })
    };
    trace.labels().map(of_label).collect()
}

pub(crate) fn has_collectives(trace: &Trace) -> bool {
    series(trace).iter().any(Option::is_some) && !Ranks::of(trace).numbers().is_empty()
}

/// The members of all the trace's operations. Those of one are neighbours, by rank.
pub(super) struct Operations(Vec<Member>);

impl Operations {
    pub fn of(trace: &Trace, ranks: &Ranks, progress: &Progress) -> Result<Self, Error> {
        let series = if ranks.numbers().is_empty() { Vec::new() } else { series(trace) };
        if series.iter().all(Option::is_none) {
            return Ok(Self(Vec::new()));
        }
        let gather = |members: &mut Vec<Member>, stretch: &Stretch| {
            let Some(rank) = ranks.of_track(stretch.track()) else { return };
            let mut arguments = Arguments::default();
            for (index, slice) in stretch.indices().zip(stretch.slices()) {
                let series = match series[slice.label.index()] {
                    None => continue,
                    Some(Series::Known(series)) => series,
                    Some(Series::Asked(by_name)) => ["comm", "Process Group Name"]
                        .iter()
                        .find_map(|key| arguments.get(trace, &slice, key))
                        .map_or(by_name, |comm| hash(false, &comm)),
                };
                let id = SliceId::new(stretch.track(), stretch.layer(), index);
                let time = slice.start..slice.end;
                members.push(Member { id, label: slice.label, rank, time, series, turn: 0 });
            }
        };
        let join = |mut all: Vec<Member>, more: Vec<Member>| {
            all.extend(more);
            all
        };
        let mut members = Walk::new(trace).fold(progress, Vec::new, gather, join)?;
        // `MPI_Bcast` may call `PMPI_Bcast`.
        members.par_sort_unstable_by_key(|one| (one.id.track, one.time.start, one.id));
        members.dedup_by(|inner, outer| {
            (inner.id.track == outer.id.track && inner.id.layer > outer.id.layer)
                && (inner.time.start < outer.time.end && inner.time.end <= outer.time.end)
        });
        members.par_sort_unstable_by_key(|one| (one.series, one.rank, one.time.start, one.id));
        for calls in members.chunk_by_mut(|a, b| (a.series, a.rank) == (b.series, b.rank)) {
            calls.iter_mut().enumerate().for_each(|(turn, call)| call.turn = turn);
        }
        members.par_sort_unstable_by_key(|one| (one.series, one.turn, one.rank));
        progress.advance(0).map(|()| Self(members))
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Member]> {
        self.0.chunk_by(|a, b| (a.series, a.turn) == (b.series, b.turn))
    }
}

/// The operations that have a member in the scope, by their first entry: all members of each, by rank.
/// The k-th call of each rank on a communicator is one operation.
pub fn collectives(scope: &Scope, progress: &Progress) -> Result<Vec<Vec<SliceId>>, Error> {
    let operations = Operations::of(&scope.trace, &Ranks::of(&scope.trace), progress)?;
    let mut arguments = Arguments::default();
    let mut is_kept = |member: &Member| {
        member.time.start < scope.time.end
            && member.time.end.max(member.time.start + 1) > scope.time.start
            && scope.keeps(member.id, &mut arguments)
    };
    let mut kept: Vec<&[Member]> = operations.iter().filter(|all| all.iter().any(&mut is_kept)).collect();
    kept.sort_by_cached_key(|members| members.iter().map(|one| (one.time.start, one.id)).min());
    Ok(kept.iter().map(|members| members.iter().map(|one| one.id).collect()).collect())
}
