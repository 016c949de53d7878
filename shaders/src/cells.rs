//! Aggregates a lane's slices into the cells of a tile.
//!
//! Each cell finds its slices by two binary searches, clips the two that may stick out, and takes
//! the rest from the pyramid. A tile whose runs lie in several pages is added to once per page.

use std::collections::BTreeMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use wgpu::{Buffer, BufferUsages, CommandEncoder, ComputePipeline};

use crate::gpu::wgsl;
use crate::layout::{
    BEGINS, Cell, ENDS, FAN_OUT, FOUND_SPANS, KEY, MARKS, MAX_OFFSET, Node, OPEN_ENDED, PackedSlice, Span,
    Style, UNFINISHED,
};
use crate::pages::Run;
use crate::pyramid::{key_of, leaf, merge};
use crate::{Gpu, Store, TILE_CELLS, Tile};

/// The most tiles in one batch.
pub const BATCH_TILES: usize = 2048;
/// Keeps an invocation short, however many tracks a lane merges.
const RUNS_PER_JOB: usize = 64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Job {
    start: u64,
    box_length: u64,
    level: u32,
    cells: u32,
    tile: u32,
    first_run: u32,
    end_run: u32,
    padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct JobRun {
    base: u64,
    segment_end: u64,
    first: u32,
    end: u32,
    only_marks: u32,
    padding: u32,
}

/// Tiles to fill together. Their cells lie one tile after another, in the order they were added.
#[derive(Default)]
pub struct Batch {
    pub tiles: usize,
    /// By page and round. No two jobs of one dispatch share a tile, so none race.
    dispatches: BTreeMap<(usize, usize), (Vec<Job>, Vec<JobRun>)>,
}

impl Batch {
    /// Slices of `box_length` or more become spans, and count in their cells only as `boxed`.
    pub fn add(&mut self, tile: Tile, box_length: u64, runs: &[Run]) {
        let time = tile.time();
        let cells = ((time.end - time.start) as u64).div_ceil(1 << tile.level) as u32;
        for in_page in runs.chunk_by(|a, b| a.page == b.page) {
            for (round, chunk) in in_page.chunks(RUNS_PER_JOB).enumerate() {
                let (jobs, runs) = self.dispatches.entry((chunk[0].page, round)).or_default();
                let first_run = runs.len() as u32;
                runs.extend(chunk.iter().map(|run| JobRun {
                    base: run.time.start as u64,
                    segment_end: run.time.end as u64,
                    first: run.slices.start as u32,
                    end: run.slices.end as u32,
                    only_marks: run.only_marks.into(),
                    padding: 0,
                }));
                let (start, level, tile) = (time.start as u64, tile.level, self.tiles as u32);
                jobs.push(Job {
                    start,
                    box_length,
                    level,
                    cells,
                    tile,
                    first_run,
                    end_run: runs.len() as u32,
                    padding: 0,
                });
            }
        }
        self.tiles += 1;
    }

    pub fn pages(&self) -> impl Iterator<Item = usize> + '_ {
        self.dispatches.keys().map(|&(page, _)| page)
    }
}

#[derive(Clone)]
pub struct CellsPass {
    pipeline: ComputePipeline,
    pub cells: Buffer,
    pub found: Buffer,
}

impl CellsPass {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            pipeline: gpu.compute_pipeline(
                "cells",
                wgsl!("shared/time", "shared/page", "shared/tile", "shared/cell", "cells"),
            ),
            cells: gpu.storage::<Cell>("cells", BATCH_TILES * TILE_CELLS, BufferUsages::empty()),
            found: gpu.storage::<Span>("found spans", BATCH_TILES * FOUND_SPANS, BufferUsages::empty()),
        }
    }

    pub fn run(&self, gpu: &Gpu, encoder: &mut CommandEncoder, store: &Store, batch: &Batch) {
        encoder.clear_buffer(&self.cells, 0, Some((batch.tiles * TILE_CELLS * size_of::<Cell>()) as u64));
        encoder.clear_buffer(&self.found, 0, Some((batch.tiles * FOUND_SPANS * size_of::<Span>()) as u64));
        for (&(page, _), (jobs, runs)) in &batch.dispatches {
            let page = &store.resident[page];
            let job_buffer = gpu.upload("cell jobs", jobs, BufferUsages::STORAGE);
            let run_buffer = gpu.upload("runs", runs, BufferUsages::STORAGE);
            let buffers = [
                &job_buffer,
                &run_buffer,
                &page.slices,
                &page.nodes,
                &store.styles,
                &self.cells,
                &self.found,
            ];
            gpu.dispatch(
                encoder,
                &self.pipeline,
                &buffers.map(Buffer::as_entire_binding),
                [TILE_CELLS / 64, jobs.len()],
            );
        }
    }
}

/// A page and its pyramid in main memory.
pub struct TwinPage {
    pub slices: Vec<PackedSlice>,
    pub nodes: Vec<Node>,
}

pub fn twin(batch: &Batch, pages: &BTreeMap<usize, TwinPage>, styles: &[Style]) -> (Vec<Cell>, Vec<Span>) {
    let mut cells = vec![Cell::default(); batch.tiles * TILE_CELLS];
    let mut found = vec![Span::default(); batch.tiles * FOUND_SPANS];
    for ((page, _), (jobs, runs)) in &batch.dispatches {
        for job in jobs {
            let found = &mut found[job.tile as usize * FOUND_SPANS..][..FOUND_SPANS];
            for bin in 0..job.cells as usize {
                let cell = &mut cells[job.tile as usize * TILE_CELLS + bin];
                for run in &runs[job.first_run as usize..job.end_run as usize] {
                    let sum = Query { page: &pages[page], styles, job, run, bin }.add_to(*cell, found);
                    match run.only_marks {
                        0 => *cell = sum,
                        _ => cell.node.key |= sum.node.key & MARKS,
                    }
                }
            }
        }
    }
    (cells, found)
}

struct Query<'a> {
    page: &'a TwinPage,
    styles: &'a [Style],
    job: &'a Job,
    run: &'a JobRun,
    bin: usize,
}

impl Query<'_> {
    fn edge(&self, bin: usize) -> u64 {
        self.job.start + ((bin as u64) << self.job.level)
    }

    fn add_to(&self, mut cell: Cell, found: &mut [Span]) -> Cell {
        let run_start = self.run.first as usize;
        let slices = &self.page.slices[run_start..self.run.end as usize];
        let first_from = |time: u64| {
            run_start + slices.partition_point(|slice| self.run.base + slice.start_offset() < time)
        };
        let (first, end) = (first_from(self.edge(self.bin)), first_from(self.edge(self.bin + 1)));
        if first > run_start {
            self.add_edge(&mut cell, self.page.slices[first - 1], found);
        }
        if end > first {
            self.add_edge(&mut cell, self.page.slices[end - 1], found);
        }
        if end > first + 1 {
            cell.node = merge(cell.node, self.summarise(first..end - 1));
            cell.count += (end - 1 - first) as u32;
        }
        cell
    }

    fn add_edge(&self, cell: &mut Cell, slice: PackedSlice, found: &mut [Span]) {
        let start = self.run.base + slice.start_offset();
        let end = if slice.end_offset() == MAX_OFFSET {
            self.run.segment_end
        } else {
            self.run.base + slice.end_offset()
        };
        let (bin_start, bin_end) = (self.edge(self.bin), self.edge(self.bin + 1));
        let starts_here = start >= bin_start;
        if !starts_here && end <= bin_start {
            return;
        }
        let (key, inside) = (key_of(slice, self.styles), (end.min(bin_end) - start.max(bin_start)) as f32);
        if end - start < self.job.box_length {
            cell.node =
                merge(cell.node, Node { busy: inside, longest: (end - start) as f32, key, lead: inside });
            cell.count += 1;
            return;
        }
        cell.node.key |= key & MARKS;
        cell.boxed += inside;
        if self.run.only_marks == 0 && (starts_here || self.bin == 0) {
            let tile = self.job.start..self.edge(self.job.cells as usize);
            let in_cells = |time: u64| {
                (time.clamp(tile.start, tile.end) - tile.start) as f32 / (1_u64 << self.job.level) as f32
            };
            let begins = if starts_here { BEGINS } else { 0 };
            let open_ended = if slice.label & UNFINISHED == 0 { 0 } else { OPEN_ENDED };
            let ends = if end <= tile.end { ENDS | open_ended } else { 0 };
            let style = self.styles[(slice.label & KEY) as usize].colour | begins | ends;
            found[if starts_here { self.bin + 1 } else { 0 }] =
                Span { low: in_cells(start), high: in_cells(end), style };
        }
    }

    fn summarise(&self, Range { start: mut low, end: mut high }: Range<usize>) -> Node {
        let mut sum = Node::default();
        // The nodes of the level being read; none for the slices themselves.
        let mut level: Option<Range<usize>> = None;
        while low < high {
            while low < high && (low | high) % FAN_OUT != 0 {
                let index = if low % FAN_OUT != 0 { low } else { high - 1 };
                if low % FAN_OUT != 0 {
                    low += 1
                } else {
                    high -= 1
                }
                sum = merge(
                    sum,
                    match &level {
                        None => leaf(self.page.slices[index], self.styles),
                        Some(level) => self.page.nodes[level.start + index],
                    },
                );
            }
            let (first, below) = level.map_or((0, self.page.slices.len()), |level| (level.end, level.len()));
            (low, high, level) = (low / FAN_OUT, high / FAN_OUT, Some(first..first + below / FAN_OUT));
        }
        sum
    }
}
