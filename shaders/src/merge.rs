//! Merges many sparse rows, at a cost set by their slices and not by rows times cells.
//!
//! One invocation scatters some hundred slices into a binary tree over a tile's cells. A slice
//! goes to the two cells that its ends lie in, and to the few nodes that span those between. A
//! cell is then the sum of the nodes on its way to the root.

use bytemuck::{Pod, Zeroable};
use wgpu::{Buffer, BufferUsages, CommandEncoder, ComputePipeline};

use crate::feed::Run;
use crate::gpu::wgsl;
use crate::layout::{Cell, MARKS, Node, Style};
use crate::pool::Pool;
use crate::pyramid::{is_shown, key_of, merge};
use crate::{Gpu, Store, TILE_CELLS, Tile};

/// A run of more slices is cheaper to search from each cell.
pub const MAX_IN_RUN: usize = 256;
/// A tree takes runs until it has this many slices.
pub const TREE_SLICES: usize = 512;
/// Node 1 is the root, and the cells are the second half.
pub const TREE_NODES: usize = 2 * TILE_CELLS;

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

/// A `more` without time has only marks to add.
pub fn join(cell: Cell, more: Cell) -> Cell {
    let marked = Node { key: cell.node.key | more.node.key & MARKS, ..cell.node };
    let has_work = more.rows > 0 || more.node.busy > 0.0;
    Cell {
        node: if has_work { merge(cell.node, more.node) } else { marked },
        rows: cell.rows + more.rows,
        ..cell
    }
}

pub fn twin(tile: Tile, runs: &[&Run], styles: &[Style]) -> Vec<Cell> {
    let (mut tree, time) = (vec![Cell::default(); TREE_NODES], tile.time());
    let edge = |bin: usize| (bin as i64) << tile.level;
    for run in runs {
        let mut counted = None;
        for &slice in
            run.part.packed()[run.slices.clone()].iter().filter(|&&slice| is_shown(key_of(slice, styles)))
        {
            let (start, end) = slice.times(run.part.time().start, run.part.time().end);
            let (from, to) = (start.max(time.start) - time.start, end.min(time.end) - time.start);
            let (first, last) = ((from >> tile.level) as usize, ((to - 1).max(from) >> tile.level) as usize);
            let mut add = |node: usize, inside: i64, rows: u32| {
                let (busy, key) = (if run.only_marks { 0.0 } else { inside as f32 }, key_of(slice, styles));
                let work = Node { busy, longest: (end - start) as f32, key, lead: busy };
                tree[node] = join(
                    tree[node],
                    Cell { node: work, rows: if run.only_marks { 0 } else { rows }, boxed: 0.0 },
                );
            };
            let in_first = if first == last { to - from } else { edge(first + 1) - from };
            add(TILE_CELLS + first, in_first, u32::from(counted.replace(last) != Some(first)));
            if last > first {
                add(TILE_CELLS + last, to - edge(last), 1);
            }
            let (mut low, mut high) = (TILE_CELLS + first + 1, TILE_CELLS + last);
            while low < high {
                if low % 2 == 1 {
                    add(low, edge(1), 1);
                }
                if high % 2 == 1 {
                    add(high - 1, edge(1), 1);
                }
                (low, high) = (low.div_ceil(2), high / 2);
            }
        }
    }
    tree
}
