//! How many workers are busy, communicating or idle, after ParaGraph's displays. A worker is
//! a thread, or a GPU with all its streams.

mod meter;

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use tracescape_core::states::Worker;
use tracescape_core::sums::Grain;
use tracescape_core::{Error, Nanos, Progress, TrackId};

use crate::filter::Scope;
use meter::{Cells, Meter, Sums};

/// Beyond this many workers, neighbours share a spoke.
pub const MAX_SPOKES: usize = 64;

#[derive(Clone, Debug, Default, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Utilisation {
    pub start_ns: Nanos,
    pub end_ns: Nanos,
    #[serde(rename = "devices")]
    pub workers: Vec<WorkerUse>,
    /// The time during which exactly 0, 1, 2… workers were busy.
    pub concurrency_ns: Vec<Nanos>,
    /// The last bin may be shorter. So may the first, in a part of a very large trace.
    pub bin_ns: Nanos,
    pub first_bin_ns: Nanos,
    /// By bin: the mean number of workers in that state.
    pub busy: Vec<f64>,
    pub communicating: Vec<f64>,
    #[serde(skip)]
    pub spokes: Vec<Spoke>,
}

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct WorkerUse {
    pub name: String,
    pub path: Vec<String>,
    pub is_gpu: bool,
    pub busy_ns: Nanos,
    pub communicating_ns: Nanos,
    pub idle_ns: Nanos,
    /// From when it first is not idle to when it last is not.
    #[serde(skip)]
    pub active: Option<Range<Nanos>>,
    #[serde(skip)]
    pub track: TrackId,
}

/// Of a Kiviat chart.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Spoke {
    pub workers: Range<usize>,
    /// By bin: the share of its workers' time that they are busy.
    pub loads: Vec<f32>,
}

impl Utilisation {
    /// Where the first bin would start if it were whole.
    fn origin(&self) -> Nanos {
        self.start_ns + self.first_bin_ns - self.bin_ns
    }

    pub fn bin_time(&self, bin: usize) -> Range<Nanos> {
        let edge = |bin: usize| {
            self.origin().saturating_add(self.bin_ns * bin as Nanos).clamp(self.start_ns, self.end_ns)
        };
        edge(bin)..edge(bin + 1)
    }

    /// The nearest, for a time outside.
    pub fn bin_at(&self, time: Nanos) -> usize {
        ((time.saturating_sub(self.origin()).max(0) / self.bin_ns) as usize).min(self.busy.len().max(1) - 1)
    }

    /// Of all workers' time: busy, communicating and idle.
    pub fn shares(&self) -> [f64; 3] {
        let whole = ((self.end_ns - self.start_ns) as f64 * self.workers.len() as f64).max(1.0);
        let share =
            |of: fn(&WorkerUse) -> Nanos| self.workers.iter().map(|one| of(one) as f64).sum::<f64>() / whole;
        [share(|one| one.busy_ns), share(|one| one.communicating_ns), share(|one| one.idle_ns)]
    }
}

/// Over the part of the scope's time that lies in the range of work, in at most `bins` bins.
/// Slices that the scope's query rejects count as absent.
pub fn utilisation(scope: &Scope, bins: usize, progress: &Progress) -> Result<Utilisation, Error> {
    utilisation_within(scope, bins, Grain::default(), progress)
}

pub fn utilisation_within(
    scope: &Scope,
    bins: usize,
    grain: Grain,
    progress: &Progress,
) -> Result<Utilisation, Error> {
    let roster = &scope.roster();
    let (time, workers) = (roster.at_work(&scope.time), &roster.workers);
    let (meter, length) =
        (Meter { roster, per_spoke: workers.len().div_ceil(MAX_SPOKES).max(1) }, time.end - time.start);
    let summed =
        if scope.has_all_slices() && bins > 1 { meter.summed(&time, bins, grain, progress)? } else { None };
    let scan = || {
        let (batches, bin_ns) = (meter.batches(&time), (length as u64).div_ceil(bins.max(1) as u64).max(1));
        progress.begin("Measuring", (batches.iter().map(Vec::len).sum::<usize>() * workers.len()) as u64);
        let cells = Cells {
            start: time.start,
            length: bin_ns as Nanos,
            count: (length as u64).div_ceil(bin_ns) as usize,
        };
        meter.sweep(&batches, cells, || progress.advance(1))
    };
    let Sums { workers: uses, concurrency, cells, by_spoke } = summed.map_or_else(scan, Ok)?;
    let worker = |(worker, ([busy_ns, communicating_ns], active)): (&Worker, ([Nanos; 2], _))| WorkerUse {
        name: roster.name(worker),
        path: roster.path(worker).into_iter().map(str::to_owned).collect(),
        is_gpu: worker.is_gpu,
        busy_ns,
        communicating_ns,
        idle_ns: length - busy_ns - communicating_ns,
        active,
        track: worker.tracks[0],
    };
    let mut all = Utilisation {
        start_ns: time.start,
        end_ns: time.end,
        workers: workers.iter().zip(uses).map(worker).collect(),
        concurrency_ns: concurrency,
        bin_ns: cells.length,
        first_bin_ns: cells.length - (time.start - cells.start),
        ..Utilisation::default()
    };
    let lengths: Vec<f64> =
        (0..cells.count).map(|bin| all.bin_time(bin)).map(|bin| (bin.end - bin.start) as f64).collect();
    [all.busy, all.communicating] = [0, 1].map(|state| {
        let sum = |bin: usize| by_spoke.iter().map(|sums| sums[bin][state]).sum::<u128>();
        (0..cells.count).map(|bin| sum(bin) as f64 / lengths[bin]).collect()
    });
    let spoke = |(nth, sums): (usize, &Vec<[u128; 2]>)| {
        let workers = nth * meter.per_spoke..((nth + 1) * meter.per_spoke).min(workers.len());
        let load = |(sum, length): (&[u128; 2], &f64)| (sum[0] as f64 / length / workers.len() as f64) as f32;
        Spoke { loads: sums.iter().zip(&lengths).map(load).collect(), workers }
    };
    all.spokes = by_spoke.iter().enumerate().map(spoke).collect();
    Ok(all)
}
