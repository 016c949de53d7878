//! Joins the ranks' collective calls into operations.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tracescape_core::model::meaning::Kind;
use tracescape_core::vocabulary::training::GroupCall;
use tracescape_core::{Arguments, Error, LabelId, Nanos, Progress, SliceId, Trace, TrackId};

use super::calls::{Call, Manner, calls_of, check_readable};
use super::ranks::Ranks;
use crate::filter::{Scope, shared_argument};

/// One rank's part in an operation.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub id: SliceId,
    /// Among its track's calls.
    pub position: usize,
    pub label: LabelId,
    pub rank: u32,
    pub time: Range<Nanos>,
    /// It names its communicator. Otherwise it goes by its name, and may be of another operation.
    pub is_known: bool,
    /// A hash of the one or the other.
    pub series: u64,
    /// How many of the series its rank has called before.
    turn: usize,
}

/// A kernel of NCCL that sends or receives.
pub(super) struct PointToPoint {
    pub member: Member,
    pub sends: bool,
    pub peer: Option<u32>,
    pub bytes: u64,
}

fn hash(is_known: bool, text: &str) -> u64 {
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, (is_known, text))
}

pub(crate) fn has_collectives(trace: &Trace) -> bool {
    trace.labels().any(|label| Manner::of(trace, label).is_collective())
        && !Ranks::of(trace).numbers().is_empty()
}

#[derive(Default)]
pub(crate) struct Operations {
    /// Those of one operation are neighbours, by rank.
    members: Vec<Member>,
    pub(super) point_to_point: Vec<PointToPoint>,
}

impl Operations {
    /// Of that `share` of each track's time from its start. It holds the other calls of one track at a time.
    pub fn of(
        trace: &Trace,
        ranks: &Ranks,
        manners: &[Manner],
        share: f64,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let tracks =
            if manners.iter().any(|manner| manner.is_collective()) { trace.tracks().len() } else { 0 };
        progress.begin("Finding the collectives", tracks as u64);
        let of_track = |track: TrackId| {
            let own = |rank: u32| Self::of_track(trace, rank, track, &calls_of(trace, manners, track, share));
            progress.advance(1).map(|()| ranks.of_track(track).map(own).unwrap_or_default())
        };
        let each: Vec<Self> =
            (0..tracks).into_par_iter().map(TrackId::new).map(of_track).collect::<Result<_, _>>()?;
        let mut members = Vec::with_capacity(each.iter().map(|own| own.members.len()).sum());
        let mut point_to_point = Vec::new();
        for own in each {
            members.extend(own.members);
            point_to_point.extend(own.point_to_point);
        }
        members.par_sort_unstable_by_key(|one| {
            (one.series, one.rank, one.time.start, one.id.track, one.position)
        });
        for calls in members.chunk_by_mut(|a, b| (a.series, a.rank) == (b.series, b.rank)) {
            calls.iter_mut().enumerate().for_each(|(turn, call)| call.turn = turn);
        }
        members.par_sort_unstable_by_key(|one| (one.series, one.turn, one.rank));
        check_readable(trace).map(|()| Self { members, point_to_point })
    }

    fn of_track(trace: &Trace, rank: u32, track: TrackId, calls: &[Call]) -> Self {
        let mut all = Self::default();
        let (mut arguments, mut of_labels) = (Arguments::default(), FxHashMap::default());
        for (position, call) in calls.iter().enumerate() {
            if !call.manner.is_collective() {
                continue;
            }
            let (id, label) = (call.id(track), call.label);
            // All of SkePU's are among all ranks.
            let comm = || {
                shared_argument(trace, label, "comm")
                    .or((Kind::of(trace, label) == Kind::Exchange).then(String::new))
            };
            let shared = *of_labels.entry(label).or_insert_with(|| comm().map(|comm| hash(true, &comm)));
            let own = shared.is_none().then(|| GroupCall::of(&arguments.all(trace, &trace.slice(id))));
            let known = shared.or_else(|| Some(hash(true, own.as_ref()?.group.as_ref()?)));
            let series = known.unwrap_or_else(|| hash(false, trace.name(label)));
            let member = Member {
                id,
                position,
                label,
                rank,
                time: call.time(),
                is_known: known.is_some(),
                series,
                turn: 0,
            };
            match own {
                Some(GroupCall { sends: Some(sends), peer, bytes, .. })
                    if Kind::of(trace, label) == Kind::Nccl =>
                {
                    all.point_to_point.push(PointToPoint { member, sends, peer, bytes });
                }
                _ => all.members.push(member),
            }
        }
        all
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Member]> {
        self.series().flat_map(Self::of_series)
    }

    /// The members of all operations of each communicator.
    pub fn series(&self) -> impl Iterator<Item = &[Member]> {
        self.members.chunk_by(|a, b| a.series == b.series)
    }

    /// The operations of a series. The first has all its ranks.
    pub fn of_series(series: &[Member]) -> impl Iterator<Item = &[Member]> + Clone {
        series.chunk_by(|a, b| a.turn == b.turn)
    }
}

/// The blocking operations that have a member in the scope, by their first entry: all members of each, by rank.
/// The k-th call of each rank on a communicator is one operation.
pub fn collectives(scope: &Scope, progress: &Progress) -> Result<Vec<Vec<SliceId>>, Error> {
    let (trace, mut arguments) = (&*scope.trace, Arguments::default());
    if !has_collectives(trace) {
        return Ok(Vec::new());
    }
    let manners = Manner::all(trace);
    let operations = Operations::of(trace, &Ranks::of(trace), &manners, 1.0, progress)?;
    let mut is_kept = |member: &Member| {
        manners[member.label.index()] == Manner::Collective
            && member.time.start < scope.time.end
            && member.time.end.max(member.time.start + 1) > scope.time.start
            && scope.keeps(member.id, &mut arguments)
    };
    let mut kept: Vec<&[Member]> = operations.iter().filter(|all| all.iter().any(&mut is_kept)).collect();
    kept.sort_by_cached_key(|members| members.iter().map(|one| (one.time.start, one.id)).min());
    Ok(kept.iter().map(|members| members.iter().map(|one| one.id).collect()).collect())
}
