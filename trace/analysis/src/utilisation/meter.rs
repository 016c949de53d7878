//! Sums the workers' states over cells of time, by a scan or from the tree of sums.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tracescape_core::states::{Roster, State, Worker};
use tracescape_core::sums::{Asked, Grain, Node, Summing};
use tracescape_core::{Error, Nanos, Progress};

/// A node of the tree has 2 to this power of cells.
const CELL_BITS: u32 = 6;

/// Equal parts of time.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Cells {
    pub start: Nanos,
    pub length: Nanos,
    pub count: usize,
}

impl Cells {
    fn of(node: Node) -> Self {
        let level = node.level.saturating_sub(CELL_BITS);
        Self { start: node.start, length: 1 << level, count: 1 << (node.level - level) }
    }

    fn at(self, time: Nanos) -> usize {
        ((time - self.start) / self.length) as usize
    }
}

/// What the workers did in some time. Pairs are of busy and communicating time.
#[derive(Serialize, Deserialize)]
pub(super) struct Sums {
    pub workers: Vec<([Nanos; 2], Option<Range<Nanos>>)>,
    pub concurrency: Vec<Nanos>,
    pub cells: Cells,
    /// By spoke and cell.
    pub by_spoke: Vec<Vec<[u128; 2]>>,
}

impl Sums {
    /// They are later, and each of their cells lies within one of its own.
    fn add(&mut self, more: Self) {
        self.concurrency.iter_mut().zip(more.concurrency).for_each(|(sum, more)| *sum += more);
        for ((times, active), (more, later)) in self.workers.iter_mut().zip(more.workers) {
            *times = [times[0] + more[0], times[1] + more[1]];
            later.into_iter().for_each(|later| active.get_or_insert(later.clone()).end = later.end);
        }
        let starts = (0..more.cells.count as Nanos)
            .map(|cell| more.cells.start.saturating_add(cell * more.cells.length));
        let cells = Vec::from_iter(
            starts.map(|start| self.cells.at(start.max(self.cells.start)).min(self.cells.count - 1)),
        );
        for (sums, more) in self.by_spoke.iter_mut().zip(more.by_spoke) {
            cells
                .iter()
                .zip(more)
                .for_each(|(&cell, more)| sums[cell] = [sums[cell][0] + more[0], sums[cell][1] + more[1]]);
        }
    }
}

pub(super) struct Meter<'a> {
    pub roster: &'a Roster<'a>,
    pub per_spoke: usize,
}

impl Meter<'_> {
    fn nothing(&self, cells: Cells) -> Sums {
        let workers = self.roster.workers.len();
        let by_spoke = vec![vec![[0; 2]; cells.count]; workers.div_ceil(self.per_spoke)];
        Sums {
            workers: vec![Default::default(); workers],
            concurrency: vec![0; workers + 1],
            cells,
            by_spoke,
        }
    }

    pub(super) fn batches(&self, time: &Range<Nanos>) -> Vec<Vec<Range<Nanos>>> {
        self.roster.windows(self.roster.workers.iter().flat_map(|worker| &worker.tracks), time)
    }

    /// `advance` is called for each worker in each window.
    pub(super) fn sweep(
        &self,
        batches: &[Vec<Range<Nanos>>],
        cells: Cells,
        advance: impl Fn() -> Result<(), Error> + Sync,
    ) -> Result<Sums, Error> {
        let of_window = |window: &Range<Nanos>| {
            let of_spoke = |workers| tally(self.roster, workers, window, cells, &advance);
            let tallies: Vec<Tally> =
                self.roster.workers.par_chunks(self.per_spoke).map(of_spoke).collect::<Result<_, _>>()?;
            let mut edges = Vec::with_capacity(tallies.iter().map(|tally| tally.edges.len()).sum());
            let (mut workers, mut by_spoke) = (Vec::new(), Vec::new());
            for tally in tallies {
                edges.extend(tally.edges);
                workers.extend(tally.workers);
                by_spoke.push(tally.cells);
            }
            Ok(Sums { workers, concurrency: concurrency(edges, window), cells, by_spoke })
        };
        let mut all = self.nothing(cells);
        for batch in batches {
            batch
                .par_iter()
                .map(of_window)
                .collect::<Result<Vec<_>, Error>>()?
                .into_iter()
                .for_each(|more| all.add(more));
        }
        Ok(all)
    }

    /// In bins that are whole cells of the tree.
    pub(super) fn summed(
        &self,
        time: &Range<Nanos>,
        bins: usize,
        grain: Grain,
        progress: &Progress,
    ) -> Result<Option<Sums>, Error> {
        // The first and last may be parts of bins.
        let least = time.end.abs_diff(time.start).div_ceil(bins.max(2) as u64 - 1).max(1);
        let (level, whole) = (least.ilog2().saturating_sub(1), self.roster.extent.work.clone());
        let length = least.next_multiple_of(1 << level) as Nanos;
        let start = time.start - (time.start - whole.start) % (1 << level);
        let cells = Cells { start, length, count: time.end.abs_diff(start).div_ceil(length as u64) as usize };
        let asked =
            Asked { trace: self.roster.trace, whole, time: time.clone(), coarsest: level + CELL_BITS, grain };
        Ok(asked.gather(self, progress)?.map(|parts| self.joined(cells, parts)))
    }

    fn joined(&self, cells: Cells, parts: impl IntoIterator<Item = Sums>) -> Sums {
        let mut all = self.nothing(cells);
        parts.into_iter().for_each(|part| all.add(part));
        all
    }
}

impl Summing for Meter<'_> {
    const NAME: &'static str = "states 1";
    type Sums = Sums;

    fn scan(&self, node: Node, time: Range<Nanos>, _: bool, progress: &Progress) -> Result<Sums, Error> {
        self.sweep(&self.batches(&time), Cells::of(node), || progress.advance(0))
    }

    fn join(&self, node: Node, children: [Sums; 2]) -> Sums {
        self.joined(Cells::of(node), children)
    }
}

/// What the workers of one spoke did in one window.
struct Tally {
    workers: Vec<([Nanos; 2], Option<Range<Nanos>>)>,
    cells: Vec<[u128; 2]>,
    /// Twice the time at which a worker begins to be busy, plus one; or twice that at which it ends.
    edges: Vec<u64>,
}

fn tally(
    roster: &Roster,
    workers: &[Worker],
    window: &Range<Nanos>,
    cells: Cells,
    advance: impl Fn() -> Result<(), Error>,
) -> Result<Tally, Error> {
    let mut tally = Tally { workers: Vec::new(), cells: vec![[0; 2]; cells.count], edges: Vec::new() };
    for worker in workers {
        advance()?;
        let stints = roster.stints(worker, window)?;
        let (mut times, mut cell, mut cell_end) = ([0; 2], 0, Nanos::MIN);
        for stint in &stints {
            let (Range { mut start, end }, state) =
                (stint.time.clone(), usize::from(stint.state != State::Busy));
            times[state] += end - start;
            if stint.state == State::Busy {
                tally.edges.extend([2 * start as u64 + 1, 2 * end as u64]);
            }
            while start < end {
                if start >= cell_end {
                    cell = cells.at(start);
                    cell_end = (cells.start + cells.length * cell as Nanos).saturating_add(cells.length);
                }
                tally.cells[cell][state] += u128::from(end.min(cell_end).abs_diff(start));
                start = cell_end;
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
