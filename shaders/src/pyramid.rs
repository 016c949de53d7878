//! A tree of fan-out 8 over the pool, a node summing up the slices below it.
//!
//! The tree ignores where blocks begin. A query within one block only uses nodes that lie wholly
//! inside its range, so those that straddle two are never read, and none has over 512 slices.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use wgpu::{Buffer, BufferUsages, CommandEncoder, ComputePipeline};

use crate::Gpu;
use crate::gpu::wgsl;
use crate::layout::{FAN_OUT, KEY, MARKS, Node, OUTLIER, PackedSlice, SHOWN, Style};

/// Up to one workgroup's nodes of a level.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Job {
    level: Level,
    first_node: u32,
    end_node: u32,
}

const JOB_NODES: usize = 64;
const LEVELS: usize = 3;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Level {
    children: u32,
    first: u32,
    len: u32,
}

/// Lowest first. Only full nodes exist.
fn levels(slices: usize) -> impl Iterator<Item = Level> {
    let lowest = Level { children: 0, first: 0, len: (slices / FAN_OUT) as u32 };
    let above = |below: &Level| {
        Some(Level { children: below.first, first: below.first + below.len, len: below.len / FAN_OUT as u32 })
    };
    std::iter::successors(Some(lowest), above).take_while(|level| level.len > 0).take(LEVELS)
}

pub fn node_count(slices: usize) -> usize {
    levels(slices).map(|level| level.len as usize).sum()
}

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

pub fn twin(slices: &[PackedSlice], styles: &[Style]) -> Vec<Node> {
    let mut nodes: Vec<Node> = Vec::with_capacity(node_count(slices.len()));
    for level in levels(slices.len()) {
        for index in 0..level.len as usize {
            let children = (index * FAN_OUT..(index + 1) * FAN_OUT).map(|child| match level.first {
                0 => leaf(slices[child], styles),
                _ => nodes[level.children as usize + child],
            });
            nodes.push(children.fold(Node::default(), merge));
        }
    }
    nodes
}

pub fn key_of(slice: PackedSlice, styles: &[Style]) -> u32 {
    let key = styles[(slice.label & KEY) as usize].key;
    if is_shown(key) { key | slice.label & OUTLIER } else { 0 }
}

pub fn is_shown(key: u32) -> bool {
    key & SHOWN != 0
}

pub fn leaf(slice: PackedSlice, styles: &[Style]) -> Node {
    let key = key_of(slice, styles);
    let duration = if is_shown(key) { (slice.end_offset() - slice.start_offset()) as f32 } else { 0.0 };
    Node { busy: duration, longest: duration, key, lead: duration }
}

/// Boyer and Moore's vote, weighted: a key with over half of the time survives any merge order.
pub fn merge(a: Node, b: Node) -> Node {
    let winner = if b.lead >= a.lead && is_shown(b.key) { b.key } else { a.key };
    Node {
        busy: a.busy + b.busy,
        longest: a.longest.max(b.longest),
        key: winner & KEY | (a.key | b.key) & (MARKS | SHOWN),
        lead: if a.key & KEY == b.key & KEY { a.lead + b.lead } else { (a.lead - b.lead).abs() },
    }
}
