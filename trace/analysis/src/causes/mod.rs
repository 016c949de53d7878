//! Follows all waiting back to the rank and the call path whose extra work made it. After Böhme, Geimer, Wolf
//! and Arnold; `docs/mpi.md` has the method.

mod chain;
mod costs;
mod delays;
mod loads;
mod paths;
mod pool;
mod recording;
mod timelines;
mod work;

use std::cmp::Reverse;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use serde::Serialize;
use tracescape_core::states::Roster;
use tracescape_core::{Error, Nanos, Progress, SliceId, Trace, text};

pub(crate) use chain::CHAIN;
pub use chain::{Chain, Origin};
pub(crate) use costs::delaying_work;
pub use loads::{Load, Loads};
pub(crate) use timelines::Timelines;

use crate::clocks::Clocks;
use crate::communication::{Ranks, WaitKind};
use crate::filter::Scope;
use crate::short_names::ShortNames;
use costs::Charge;
use delays::Delays;

pub const NO_RANKS: &str = "No two ranks communicate here. Record every rank's MPI calls, as Score-P and EZTrace do, \
    or open the PyTorch traces of several ranks together.";

#[derive(Debug, Default, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Causes {
    /// Over all ranks. The causes' costs sum to it.
    pub wait_ns: Nanos,
    /// The part of it that was shared by useful time, or stayed unknown.
    pub unmatched_ns: Nanos,
    /// The range of work, times the ranks.
    pub rank_time_ns: Nanos,
    /// Most costly first, but the start-up last, and a slow rank's greatest before what is no rank's fault.
    pub causes: Vec<Cause>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub loads: Loads,
    #[serde(skip)]
    pub ranks: Ranks,
    #[serde(skip)]
    short_names: ShortNames,
    #[serde(skip)]
    pub(crate) wait_on_gpus: Nanos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CauseKind {
    Work,
    Structure,
    Transfers,
    Unknown,
    StartUp,
}

#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Cause {
    /// Only work has one.
    pub rank: Option<u32>,
    pub name: String,
    pub cost_ns: Nanos,
    /// The waiting for it, and the waiting that this caused in turn.
    pub direct_ns: Nanos,
    pub indirect_ns: Nanos,
    pub kind: CauseKind,
    /// The call path, which ends in the name.
    pub path: Vec<String>,
    /// Its rank does markedly more work than its peers.
    pub is_slow: bool,
    /// Of its worst case.
    pub start_ns: Nanos,
    pub end_ns: Nanos,
    #[serde(skip)]
    pub example: SliceId,
    /// Its cost, by the [`WaitKind`] of the waits for it.
    #[serde(skip)]
    pub(crate) by_kind: [f64; 5],
}

impl Causes {
    pub fn share(&self, time: Nanos) -> f64 {
        time as f64 / self.rank_time_ns.max(1) as f64
    }

    /// The first `most`, and of the rest those that are no rank's.
    pub fn listed(&self, most: usize) -> impl Iterator<Item = &Cause> {
        self.causes
            .iter()
            .enumerate()
            .filter_map(move |(nth, cause)| (nth < most || cause.rank.is_none()).then_some(cause))
    }

    /// Most of the waiting is in NCCL's kernels.
    pub fn is_of_gpus(&self) -> bool {
        self.wait_on_gpus > self.wait_ns / 2
    }

    /// `rank 3: solve`, or the name of what is no rank's fault.
    pub fn title(&self, cause: &Cause) -> String {
        let name = self.short_names.get(&cause.name);
        cause.rank.map_or(name.clone(), |rank| format!("{}: {name}", text::printable(self.ranks.name(rank))))
    }
}

/// Of the waiting within the scope's time, of which its tracks and query keep either side.
pub fn causes(scope: &Scope, progress: &Progress) -> Result<Causes, Error> {
    let (trace, delays) = (&*scope.trace, Delays::of(&scope.trace, progress)?);
    let (timelines, ranks) = (&delays.timelines, delays.timelines.waits.ranks.clone());
    let count = timelines.of_rank.iter().flatten().count() as Nanos;
    if count < 2 {
        return Ok(Causes { notes: vec![NO_RANKS.to_owned()], ranks, ..Causes::default() });
    }
    let (mut charges, mut loads) = (costs::in_scope(&delays, scope), Loads::of(timelines, &scope.time));
    doubt_slowness(trace, &mut loads, timelines.waits.clock_error.doubt(), progress)?;
    let unmatched_ns = charges.pooled.cost.total().round() as Nanos;
    pool::share_out(&mut charges, timelines, &loads, &scope.time);

    let of_work = |(&(timeline, path), charge): (&(u32, u32), &Charge)| {
        let own = &timelines.all[timeline as usize];
        let time = charge
            .worst
            .map_or_else(|| loads::steady_part(own, &scope.time), |(_, at)| costs::interval(&delays.all[at]));
        let (time, example) = timelines.example(trace, timeline as usize, path, &time)?;
        let path = timelines.paths.names(trace, path);
        let is_slow = loads.ranks[own.rank].as_ref().is_some_and(|load| load.is_slow);
        let cause = cause(CauseKind::Work, path.last()?, charge, (time.start, time.end, example));
        Some(Cause { rank: Some(ranks.numbers()[own.rank]), path, is_slow, ..cause })
    };
    let mut causes: Vec<Cause> = charges.work.par_iter().filter_map(of_work).collect();
    for (kind, name, charge) in [
        (CauseKind::Structure, "taking turns, as in a pipeline", &charges.structure),
        (CauseKind::Transfers, "longer communication", &charges.transfers),
        (CauseKind::Unknown, "unknown partners", &charges.pooled),
        (CauseKind::StartUp, "start-up", &charges.start_up),
    ] {
        let worst = charge.worst.map(|(_, at)| delays.wait(&delays.all[at]));
        causes
            .extend(worst.map(|wait| cause(kind, name, charge, (wait.time.start, wait.time.end, wait.call))));
    }
    causes.retain(|cause| cause.cost_ns > 0);
    order(&mut causes, charges.waited);

    let run = Roster::whole(trace).at_work(&scope.time);
    let note = (unmatched_ns > charges.waited / 100).then(|| {
        format!(
            "For {} of the waiting, the trace does not tell the partner, or the clocks leave doubt. That part is judged by \
             the calls' lengths, and shared by each rank's excess useful time.",
            text::percent((unmatched_ns as f64 / charges.waited as f64).min(1.0))
        )
    });
    Ok(Causes {
        short_names: ShortNames::among(causes.iter().map(|cause| (cause.name.as_str(), 1))),
        wait_ns: charges.waited,
        unmatched_ns,
        rank_time_ns: (run.end - run.start).saturating_mul(count),
        causes,
        notes: note.into_iter().collect(),
        loads,
        ranks,
        wait_on_gpus: charges.on_gpus,
    })
}

fn cause(
    kind: CauseKind,
    name: &str,
    charge: &Charge,
    (start_ns, end_ns, example): (Nanos, Nanos, SliceId),
) -> Cause {
    let (cost_ns, direct_ns) = (charge.cost.total().round() as Nanos, charge.cost.direct.round() as Nanos);
    let (name, indirect_ns, by_kind) = (name.to_owned(), cost_ns - direct_ns, charge.by_kind);
    Cause {
        rank: None,
        name,
        cost_ns,
        direct_ns,
        indirect_ns,
        kind,
        path: Vec::new(),
        is_slow: false,
        start_ns,
        end_ns,
        example,
        by_kind,
    }
}

/// No rank is slow by less than its clock is unsure.
fn doubt_slowness(trace: &Trace, loads: &mut Loads, doubt: Nanos, progress: &Progress) -> Result<(), Error> {
    if loads.ranks.iter().flatten().any(|load| load.is_slow) {
        for (load, clock) in loads.ranks.iter_mut().zip(&Clocks::of(trace, progress)?.ranks) {
            load.iter_mut()
                .for_each(|load| load.is_slow &= load.excess > doubt.max(clock.uncertainty_ns.unwrap_or(0)));
        }
    }
    Ok(())
}

/// Also gives what rounding has left of the `total` to the most costly.
fn order(causes: &mut [Cause], total: Nanos) {
    causes.sort_by_cached_key(|cause| {
        (cause.kind == CauseKind::StartUp, Reverse(cause.cost_ns), cause.example, cause.name.clone())
    });
    let left = total - causes.iter().map(|cause| cause.cost_ns).fold(0, Nanos::saturating_add);
    if let Some(first) = causes
        .iter_mut()
        .max_by_key(|cause| cause.cost_ns)
        .filter(|_| left.unsigned_abs() < (total as u64 >> 16) + 1_000)
    {
        first.cost_ns = (first.cost_ns + left).max(0);
        first.direct_ns =
            if first.indirect_ns == 0 { first.cost_ns } else { first.direct_ns.min(first.cost_ns) };
        first.indirect_ns = first.cost_ns - first.direct_ns;
    }
    if let Some(slow) = causes.iter().position(|cause| cause.is_slow) {
        causes[..=slow].sort_by_key(|cause| cause.rank.is_none());
    }
}

/// The kind of wait that most of these causes' cost came through.
pub(crate) fn main_kind<'a>(causes: impl Iterator<Item = &'a Cause> + Clone) -> WaitKind {
    use WaitKind::{Collective, Finish, LateReceiver, LateSender, Unmatched};
    let sum = |kind: WaitKind| causes.clone().map(|cause| cause.by_kind[kind as usize]).sum::<f64>();
    let kinds = [LateSender, LateReceiver, Collective, Unmatched, Finish].into_iter();
    kinds.max_by(|&a, &b| sum(a).total_cmp(&sum(b))).unwrap_or(Unmatched)
}
