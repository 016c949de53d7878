//! Adds runs and merged trees to the cells of tiles, one invocation a cell.

use bytemuck::{Pod, Zeroable};
use tracescape_core::tiles::Run;
use wgpu::{Buffer, BufferUsages, CommandEncoder, ComputePipeline};

use crate::gpu::wgsl;
use crate::layout::{Cell, FOUND_SPANS, Span};
use crate::{Gpu, TILE_CELLS};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Job {
    pub start: u64,
    pub box_length: u64,
    pub level: u32,
    pub cells: u32,
    pub bench: u32,
    pub is_first: u32,
    pub runs: [u32; 2],
    pub trees: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct JobRun {
    base: u64,
    block_end: u64,
    first: u32,
    end: u32,
    only_marks: u32,
    padding: u32,
}

impl JobRun {
    /// `first` is where the run lies in the pool.
    pub fn new(run: &Run, first: usize) -> Self {
        Self {
            base: run.part.time().start as u64,
            block_end: run.part.time().end as u64,
            first: first as u32,
            end: (first + run.slices.len()) as u32,
            only_marks: run.only_marks.into(),
            padding: 0,
        }
    }
}

pub struct CellsPass {
    pipeline: ComputePipeline,
    /// By bench.
    pub cells: Buffer,
    pub found: Buffer,
}

impl CellsPass {
    pub fn new(gpu: &Gpu, benches: usize) -> Self {
        Self {
            pipeline: gpu.compute_pipeline(
                "cells",
                wgsl!("shared/time", "shared/page", "shared/tile", "shared/cell", "shared/run", "cells"),
            ),
            cells: gpu.storage::<Cell>("cells", benches * TILE_CELLS, BufferUsages::empty()),
            found: gpu.storage::<Span>("found spans", benches * FOUND_SPANS, BufferUsages::empty()),
        }
    }

    pub fn run(
        &self,
        gpu: &Gpu,
        encoder: &mut CommandEncoder,
        jobs: &[Job],
        [runs, slices, nodes, styles, trees]: [&Buffer; 5],
    ) {
        let job_buffer = gpu.upload("cell jobs", jobs, BufferUsages::STORAGE);
        let buffers = [&job_buffer, runs, slices, nodes, styles, trees, &self.cells, &self.found];
        let resources = buffers.map(Buffer::as_entire_binding);
        gpu.dispatch(encoder, "cells", &self.pipeline, &resources, [TILE_CELLS / 64, jobs.len()]);
    }
}
