//! Gathers the steps of many tiles into batches, and runs the passes that fill their cells.

use tracescape_core::paging::Fetcher;
use tracescape_core::tiles::Run;
use tracescape_core::tiles::cells::Shape;
use tracescape_core::tiles::merge::TREE_SLICES;
use wgpu::CommandEncoder;

use crate::budget::Allowance;
use crate::cells::{self, CellsPass, JobRun};
use crate::feed::STEP_SLICES;
use crate::merge::{self, MergePass};
use crate::pool::Pool;
use crate::{Gpu, Store};

/// The most trees that one step needs.
const STEP_TREES: usize = 2 * STEP_SLICES / TREE_SLICES;

/// What one frame's filling needs.
#[derive(Clone, Copy)]
pub struct Filling<'a> {
    pub gpu: &'a Gpu,
    pub store: &'a Store,
    pub fetcher: &'a Fetcher,
    pub plot_colour: u32,
}

pub struct Filler {
    pub pool: Pool,
    pub cells: CellsPass,
    merge: MergePass,
    most_trees: usize,
    runs: Vec<JobRun>,
    merges: Vec<merge::Job>,
    /// A tile has one job in a round at most, so that none race.
    rounds: Vec<Vec<cells::Job>>,
    /// By bench: its jobs in this batch.
    steps: Vec<usize>,
}

impl Filler {
    /// A tile is filled on a *bench*, which has room for its cells and keeps them between batches.
    pub fn new(gpu: &Gpu, benches: usize, pool_len: usize) -> Self {
        let most_trees = (benches / 2).max(2 * STEP_TREES);
        Self {
            pool: Pool::new(gpu, pool_len),
            cells: CellsPass::new(gpu, benches),
            merge: MergePass::new(gpu, most_trees),
            most_trees,
            runs: Vec::new(),
            merges: Vec::new(),
            rounds: Vec::new(),
            steps: vec![0; benches],
        }
    }

    /// If not, the batch must run first.
    pub fn has_room_for_step(&self) -> bool {
        self.pool.has_room_for_step() && self.merges.len() + STEP_TREES <= self.most_trees
    }

    /// Adds the runs to the cells on the bench, or to empty ones if the step `is_first`.
    pub fn add(
        &mut self,
        store: &Store,
        shape: Shape,
        (bench, is_first): (u32, bool),
        runs: &[Run],
        allowance: &mut Allowance,
    ) {
        let (searched, trees) = shape.divide(runs);
        let (time, first_tree) = (shape.tile.time(), self.merges.len() as u32);
        for runs in trees {
            allowance.spend_on_merge(runs.iter().map(|run| run.slices.len()).sum());
            let [first_run, end_run] = self.place(&runs, |pool, run| {
                pool.place_sparse(&run.part, run.slices.clone(), store.edition, allowance)
            });
            let (start, end, level) = (time.start as u64, time.end as u64, shape.tile.level);
            self.merges.push(merge::Job { start, end, level, first_run, end_run, padding: 0 });
        }
        searched.iter().for_each(|run| allowance.spend_on_search(run.slices.len()));
        let job = cells::Job {
            start: time.start as u64,
            box_length: shape.box_length,
            level: shape.tile.level,
            cells: shape.cells() as u32,
            bench,
            is_first: is_first.into(),
            runs: self.place(&searched, |pool, run| {
                pool.place(&run.part, store.edition, allowance) + run.slices.start
            }),
            trees: [first_tree, self.merges.len() as u32],
        };
        let round = &mut self.steps[bench as usize];
        self.rounds.resize_with(self.rounds.len().max(*round + 1), Vec::new);
        self.rounds[*round].push(job);
        *round += 1;
    }

    fn place(&mut self, runs: &[&Run], mut place: impl FnMut(&mut Pool, &Run) -> usize) -> [u32; 2] {
        let first = self.runs.len();
        for run in runs {
            self.runs.push(JobRun::new(run, place(&mut self.pool, run)));
        }
        [first, self.runs.len()].map(|index| index as u32)
    }

    /// `encoder` must be submitted before the next batch runs.
    pub fn run(&mut self, gpu: &Gpu, encoder: &mut CommandEncoder, store: &Store) {
        self.pool.run(gpu, encoder, store);
        // A binding cannot be empty.
        self.runs.push(JobRun::default());
        let runs = gpu.upload("runs", &self.runs, wgpu::BufferUsages::STORAGE);
        self.merge.run(gpu, encoder, &self.pool, store, &self.merges, &runs);
        for jobs in self.rounds.drain(..) {
            let buffers = [&runs, &self.pool.slices, &self.pool.nodes, &store.styles, &self.merge.trees];
            self.cells.run(gpu, encoder, &jobs, buffers);
        }
        self.runs.clear();
        self.merges.clear();
        self.steps.fill(0);
    }

    pub fn is_empty(&self) -> bool {
        self.rounds.is_empty()
    }
}
