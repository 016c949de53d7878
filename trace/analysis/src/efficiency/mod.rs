//! The efficiencies of the POP centre of excellence's model.

mod grid;

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashSet;
use serde::Serialize;
use tracescape_core::model::internals;
use tracescape_core::states::Roster;
use tracescape_core::{Error, Layer, Nanos, Progress, SliceId, Trace};

use crate::causes::{NO_RANKS, Timelines};
use crate::communication::Waits;
use crate::filter::Scope;

#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Efficiency {
    pub runtime_ns: Nanos,
    /// Mean useful time over the greatest. All three are None where no rank communicates.
    pub load_balance: Option<f64>,
    /// The greatest useful time over the runtime.
    pub communication_efficiency: Option<f64>,
    pub parallel_efficiency: Option<f64>,
    pub grid: Option<Vec<u32>>,
    pub ranks: Vec<RankUse>,
    #[borsh(deserialize_with = "tracescape_core::wire::words")]
    pub notes: Vec<&'static str>,
}

#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct RankUse {
    pub rank: u32,
    /// Outside MPI. For a GPU's rank, outside NCCL's exposed time.
    pub useful_ns: Nanos,
    /// The call in which it waited longest, or else its first slice.
    #[serde(skip)]
    pub example: SliceId,
}

impl Efficiency {
    /// Each with its name.
    pub fn figures(&self) -> impl Iterator<Item = (&'static str, f64)> + use<> {
        let figures = [
            ("parallel efficiency", self.parallel_efficiency),
            ("load balance", self.load_balance),
            ("communication efficiency", self.communication_efficiency),
        ];
        figures.into_iter().filter_map(|(name, figure)| Some((name, figure?)))
    }

    /// `4 × 8`.
    pub fn grid_text(&self) -> Option<String> {
        Some(Vec::from_iter(self.grid.as_ref()?.iter().map(u32::to_string)).join(" × "))
    }
}

/// Of the scope's time, and the ranks whose communicating track is among its own. Its query has no say.
pub fn efficiency(scope: &Scope, progress: &Progress) -> Result<Efficiency, Error> {
    let (trace, timelines) = (&*scope.trace, Timelines::of(&scope.trace, progress)?);
    let (run, waits) = (Roster::whole(trace).at_work(&scope.time), &timelines.waits);
    let of_rank = |(&rank, main): (&u32, &Option<usize>)| {
        let own = &timelines.all[(*main)?];
        let track = *own.tracks.iter().find(|track| scope.tracks.binary_search(track).is_ok())?;
        let waited = own.tracks.iter().flat_map(|track| waits.tracks[track.index()].longest_candidates(&run));
        let longest =
            waited.max_by_key(|wait| wait.length_within(&run)).filter(|wait| wait.length_within(&run) > 0);
        let first = || {
            let depth = trace.track(track).rows().iter().position(|row| !row.is_empty())?;
            let row = &trace.track(track).rows()[depth];
            Some(SliceId::new(
                track,
                Layer::Depth(depth as u32),
                row.touching(run.clone()).start.min(row.len() - 1),
            ))
        };
        Some(RankUse {
            rank,
            useful_ns: own.useful(&run),
            example: longest.map(|wait| wait.call).or_else(first)?,
        })
    };
    let ranks: Vec<RankUse> =
        waits.ranks.numbers().iter().zip(&timelines.of_rank).filter_map(of_rank).collect();
    let runtime_ns = run.end - run.start;
    let most = ranks.iter().map(|own| own.useful_ns as f64).reduce(f64::max).filter(|_| runtime_ns > 0);
    let mean = ranks.iter().map(|own| own.useful_ns as f64).sum::<f64>() / ranks.len() as f64;
    Ok(Efficiency {
        runtime_ns,
        load_balance: most.map(|most| if most > 0.0 { mean / most } else { 1.0 }),
        communication_efficiency: most.map(|most| most / runtime_ns as f64),
        parallel_efficiency: most.map(|_| mean / runtime_ns as f64),
        grid: process_grid(trace, waits),
        notes: Vec::from_iter(ranks.is_empty().then_some(NO_RANKS)),
        ranks,
    })
}

/// The declared one, or else the one that the messages imply.
pub(crate) fn process_grid(trace: &Trace, waits: &Waits) -> Option<Vec<u32>> {
    waits.grid.get_or_init(|| find_grid(trace, waits)).clone()
}

fn find_grid(trace: &Trace, waits: &Waits) -> Option<Vec<u32>> {
    let (declared, numbers) = (&internals::rank_facts(trace).grid, waits.ranks.numbers());
    let count = u32::try_from(numbers.len())
        .ok()
        .filter(|&count| numbers.last().is_some_and(|last| last + 1 == count))?;
    if declared.iter().try_fold(1_u32, |all, &size| all.checked_mul(size)) == Some(count)
        && !declared.is_empty()
    {
        return Some(declared.clone());
    }
    let messages =
        trace.flows().filter(|flow| waits.sizes.get(flow.label.index()).is_some_and(Option::is_some));
    let ends = messages
        .map(|flow| [flow.from.slice, flow.to.slice])
        .chain(waits.kernel_messages.iter().map(|message| message.ends));
    let pairs =
        ends.filter_map(|ends| waits.ranks.of_track(ends[0].track).zip(waits.ranks.of_track(ends[1].track)));
    let pairs: FxHashSet<(u32, u32)> =
        pairs.filter(|(a, b)| a != b).map(|(a, b)| (a.min(b), a.max(b))).collect();
    grid::implied(count, &pairs)
}
