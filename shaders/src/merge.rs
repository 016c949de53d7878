//! Scatters sparse runs into trees over their tiles, one invocation a tree.

use bytemuck::{Pod, Zeroable};
use tracescape_core::tiles::merge::TREE_NODES;
use wgpu::{Buffer, BufferUsages, CommandEncoder, ComputePipeline};

use crate::gpu::wgsl;
use crate::layout::Cell;
use crate::pool::Pool;
use crate::{Gpu, Store};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Job {
    pub start: u64,
    pub end: u64,
    pub level: u32,
    pub first_run: u32,
    pub end_run: u32,
    pub padding: u32,
}

pub struct MergePass {
    pipeline: ComputePipeline,
    pub trees: Buffer,
}

impl MergePass {
    pub fn new(gpu: &Gpu, trees: usize) -> Self {
        Self {
            pipeline: gpu.compute_pipeline(
                "merge",
                wgsl!("shared/time", "shared/page", "shared/tile", "shared/cell", "shared/run", "merge"),
            ),
            trees: gpu.storage::<Cell>("trees", trees * TREE_NODES, BufferUsages::empty()),
        }
    }

    /// Each job fills the tree of its position.
    pub fn run(
        &self,
        gpu: &Gpu,
        encoder: &mut CommandEncoder,
        pool: &Pool,
        store: &Store,
        jobs: &[Job],
        runs: &Buffer,
    ) {
        if !jobs.is_empty() {
            encoder.clear_buffer(&self.trees, 0, Some((jobs.len() * TREE_NODES * size_of::<Cell>()) as u64));
            let job_buffer = gpu.upload("merge jobs", jobs, BufferUsages::STORAGE);
            let resources =
                [&job_buffer, runs, &pool.slices, &store.styles, &self.trees].map(Buffer::as_entire_binding);
            gpu.dispatch(encoder, "merge", &self.pipeline, &resources, [jobs.len().div_ceil(8), 1]);
        }
    }
}
