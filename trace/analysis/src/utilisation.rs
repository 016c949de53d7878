//! How many workers are busy, communicating or idle, after ParaGraph's displays. A worker is
//! a thread, or a GPU with all its streams.

use std::ops::Range;

use rayon::prelude::*;
use serde::Serialize;
use tracescape_core::states::{Roster, State, Worker};
use tracescape_core::{Error, Nanos, Progress, TrackId};

use crate::filter::Scope;

/// Beyond this many workers, neighbours share a spoke.
pub const MAX_SPOKES: usize = 64;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Utilisation {
    pub start_ns: Nanos,
    pub end_ns: Nanos,
    #[serde(rename = "devices")]
    pub workers: Vec<WorkerUse>,
    /// The time during which exactly 0, 1, 2… workers were busy.
    pub concurrency_ns: Vec<Nanos>,
    /// The last bin may be shorter.
    pub bin_ns: Nanos,
    /// By bin: the mean number of workers in that state.
    pub busy: Vec<f64>,
    pub communicating: Vec<f64>,
    #[serde(skip)]
    pub spokes: Vec<Spoke>,
}

#[derive(Clone, Debug, Serialize)]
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
#[derive(Clone, Debug)]
pub struct Spoke {
    pub workers: Range<usize>,
    /// By bin: the share of its workers' time that they are busy.
    pub loads: Vec<f32>,
}

impl Utilisation {
    pub fn bin_time(&self, bin: usize) -> Range<Nanos> {
        let edge = |bin: usize| self.start_ns.saturating_add(self.bin_ns * bin as Nanos).min(self.end_ns);
        edge(bin)..edge(bin + 1)
    }

    /// The nearest, for a time outside.
    pub fn bin_at(&self, time: Nanos) -> usize {
        ((time.saturating_sub(self.start_ns).max(0) / self.bin_ns) as usize).min(self.busy.len().max(1) - 1)
    }

    /// Of all workers' time: busy, communicating and idle.
    pub fn shares(&self) -> [f64; 3] {
        let whole = ((self.end_ns - self.start_ns) as f64 * self.workers.len() as f64).max(1.0);
        let share =
            |of: fn(&WorkerUse) -> Nanos| self.workers.iter().map(|one| of(one) as f64).sum::<f64>() / whole;
        [share(|one| one.busy_ns), share(|one| one.communicating_ns), share(|one| one.idle_ns)]
    }
}

/// What the workers of one spoke did in one window. Pairs are of busy and communicating time.
struct Tally {
    workers: Vec<([Nanos; 2], Option<Range<Nanos>>)>,
    bins: Vec<[i128; 2]>,
    /// Twice the time at which a worker begins to be busy, plus one; or twice that at which it ends.
    edges: Vec<u64>,
}

/// Over the part of the scope's time that lies in the range of work, in at most `bins` bins.
/// Slices that the scope's query rejects count as absent.
pub fn utilisation(scope: &Scope, bins: usize, progress: &Progress) -> Result<Utilisation, Error> {
    measure(&scope.roster(), &scope.time, bins, progress)
}

pub(super) fn measure(
    roster: &Roster,
    time: &Range<Nanos>,
    bins: usize,
    progress: &Progress,
) -> Result<Utilisation, Error> {
    let Range { start: start_ns, end: end_ns } = roster.at_work(time);
    let (length, workers) = ((end_ns - start_ns) as u64, &roster.workers);
    let bin_ns = length.div_ceil(bins.max(1) as u64).max(1);
    let (bins, per_spoke) = (length.div_ceil(bin_ns) as usize, workers.len().div_ceil(MAX_SPOKES).max(1));
    let worker = |worker: &Worker| WorkerUse {
        name: roster.name(worker),
        path: roster.path(worker).into_iter().map(str::to_owned).collect(),
        is_gpu: worker.is_gpu,
        busy_ns: 0,
        communicating_ns: 0,
        idle_ns: length as Nanos,
        active: None,
        track: worker.tracks[0],
    };
    let mut all = Utilisation {
        start_ns,
        end_ns,
        workers: workers.iter().map(worker).collect(),
        concurrency_ns: vec![0; workers.len() + 1],
        bin_ns: bin_ns as Nanos,
        ..Utilisation::default()
    };
    let mut by_spoke = vec![vec![[0_i128; 2]; bins]; workers.len().div_ceil(per_spoke)];
    let batches = roster.windows(workers.iter().flat_map(|worker| &worker.tracks), &(start_ns..end_ns));
    progress.begin("Measuring", (batches.iter().map(Vec::len).sum::<usize>() * workers.len()) as u64);
    for batch in batches {
        let of_window = |window: &Range<Nanos>| {
            let of_spoke = |workers| tally(roster, workers, window, &all, progress);
            let mut tallies: Vec<Tally> =
                workers.par_chunks(per_spoke).map(of_spoke).collect::<Result<_, _>>()?;
            let mut edges = Vec::with_capacity(tallies.iter().map(|tally| tally.edges.len()).sum());
            tallies.iter_mut().for_each(|tally| edges.extend(std::mem::take(&mut tally.edges)));
            Ok((concurrency(edges, window), tallies))
        };
        for (levels, tallies) in batch.par_iter().map(of_window).collect::<Result<Vec<_>, Error>>()? {
            all.concurrency_ns.iter_mut().zip(levels).for_each(|(sum, more)| *sum += more);
            let found = tallies.iter().flat_map(|tally| &tally.workers);
            for (worker, ([busy, communicating], active)) in all.workers.iter_mut().zip(found) {
                worker.busy_ns += busy;
                worker.communicating_ns += communicating;
                worker.idle_ns -= busy + communicating;
                if let Some(active) = active {
                    worker.active.get_or_insert(active.clone()).end = active.end;
                }
            }
            for (sums, tally) in by_spoke.iter_mut().zip(tallies) {
                for (sum, more) in sums.iter_mut().zip(tally.bins) {
                    *sum = [sum[0] + more[0], sum[1] + more[1]];
                }
            }
        }
    }
    let lengths: Vec<f64> =
        (0..bins).map(|bin| all.bin_time(bin)).map(|bin| (bin.end - bin.start) as f64).collect();
    [all.busy, all.communicating] = [0, 1].map(|state| {
        let sum = |bin: usize| by_spoke.iter().map(|sums| sums[bin][state]).sum::<i128>();
        (0..bins).map(|bin| sum(bin) as f64 / lengths[bin]).collect()
    });
    let spoke = |(nth, sums): (usize, &Vec<[i128; 2]>)| {
        let workers = nth * per_spoke..((nth + 1) * per_spoke).min(workers.len());
        let load = |(sum, length): (&[i128; 2], &f64)| (sum[0] as f64 / length / workers.len() as f64) as f32;
        Spoke { loads: sums.iter().zip(&lengths).map(load).collect(), workers }
    };
    all.spokes = by_spoke.iter().enumerate().map(spoke).collect();
    Ok(all)
}

fn tally(
    roster: &Roster,
    workers: &[Worker],
    window: &Range<Nanos>,
    grid: &Utilisation,
    progress: &Progress,
) -> Result<Tally, Error> {
    let bins = ((window.end - grid.start_ns) as u64).div_ceil(grid.bin_ns as u64) as usize;
    let mut tally = Tally { workers: Vec::new(), bins: vec![[0; 2]; bins], edges: Vec::new() };
    for worker in workers {
        progress.advance(1)?;
        let stints = roster.stints(worker, window)?;
        let (mut times, mut bin, mut bin_end) = ([0; 2], 0, Nanos::MIN);
        for stint in &stints {
            let (Range { mut start, end }, state) =
                (stint.time.clone(), usize::from(stint.state != State::Busy));
            times[state] += end - start;
            if stint.state == State::Busy {
                tally.edges.extend([2 * start as u64 + 1, 2 * end as u64]);
            }
            while start < end {
                if start >= bin_end {
                    bin = ((start - grid.start_ns) / grid.bin_ns) as usize;
                    bin_end = grid.bin_time(bin).end;
                }
                tally.bins[bin][state] += i128::from(end.min(bin_end) - start);
                start = bin_end;
            }
        }
        let active = stints.first().zip(stints.last()).map(|(first, last)| first.time.start..last.time.end);
        tally.workers.push((times, active));
    }
    Ok(tally)
}

fn concurrency(mut edges: Vec<u64>, window: &Range<Nanos>) -> Vec<Nanos> {
    // Each worker's are in order already, which this sort makes use of.
    edges.par_sort();
    let (mut levels, mut busy, mut now) = (vec![0], 0, window.start);
    for edge in edges {
        levels[busy] += (edge / 2) as Nanos - now;
        (busy, now) = (busy + 2 * (edge % 2) as usize - 1, (edge / 2) as Nanos);
        levels.resize(levels.len().max(busy + 1), 0);
    }
    levels[0] += window.end - now;
    levels
}
