//! Builds one pyramid over the whole pool.
//!
//! The tree ignores where blocks begin. A query within one block only uses nodes that lie wholly
//! inside its range, so those that straddle two are never read, and none has over 512 slices.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use tracescape_core::tiles::pyramid::{Level, levels};
use wgpu::{Buffer, BufferUsages, CommandEncoder, ComputePipeline};

use crate::Gpu;
use crate::gpu::wgsl;
use crate::layout::{FAN_OUT, PackedSlice};

/// Up to one workgroup's nodes of a level.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Job {
    level: Level,
    first_node: u32,
    end_node: u32,
}

const JOB_NODES: usize = 64;

pub struct PyramidPass(ComputePipeline);

impl PyramidPass {
    pub fn new(gpu: &Gpu) -> Self {
        Self(gpu.compute_pipeline("pyramid", wgsl!("shared/time", "shared/page", "pyramid")))
    }

    /// Builds the nodes above the `changed` slices.
    pub fn run(
        &self,
        gpu: &Gpu,
        encoder: &mut CommandEncoder,
        [slices, styles, nodes]: [&Buffer; 3],
        mut changed: Vec<Range<usize>>,
    ) {
        for level in levels(slices.size() as usize / size_of::<PackedSlice>()) {
            changed.iter_mut().for_each(|range| {
                *range = range.start / FAN_OUT..range.end.div_ceil(FAN_OUT).min(level.len as usize)
            });
            let jobs = changed.iter().flat_map(|range| {
                range.clone().step_by(JOB_NODES).map(|first| Job {
                    level,
                    first_node: first as u32,
                    end_node: (first + JOB_NODES).min(range.end) as u32,
                })
            });
            for jobs in jobs.collect::<Vec<_>>().chunks(u16::MAX.into()) {
                let job_buffer = gpu.upload("pyramid jobs", jobs, BufferUsages::STORAGE);
                let resources = [&job_buffer, slices, styles, nodes].map(Buffer::as_entire_binding);
                gpu.dispatch(encoder, "pyramid", &self.0, &resources, [jobs.len(), 1]);
            }
        }
    }
}
