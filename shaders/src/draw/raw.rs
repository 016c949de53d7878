//! Raw lanes: one instanced draw for each block in view.
//!
//! All of them must be on the GPU at once, so they have pages of their own, which grow as needed.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use tracescape_core::paging::{Fetcher, LoadedPart, RowView};
use wgpu::{Buffer, BufferUsages, RenderPass, RenderPipeline};

use super::Frame;
use crate::layout::PackedSlice;
use crate::{Content, Gpu, Store};

/// The shader tells the run from the base vertex.
const VERTICES_PER_RUN: i32 = 12;
const PAGE_LEN: usize = 1 << 20;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct RawRun {
    base: u64,
    block_end: u64,
    y: [f32; 2],
    z: [f32; 2],
}

#[derive(Default)]
struct PageRuns {
    runs: Vec<RawRun>,
    slices: Vec<Range<u32>>,
}

#[derive(Default)]
pub(super) struct RawPages {
    pages: Vec<Buffer>,
    /// How much of the last page is taken.
    taken: usize,
    /// Each block's page and first index.
    placed: FxHashMap<u64, (usize, usize)>,
    /// The last frame's blocks. Under a small budget, they would never all be at hand again.
    held: FxHashMap<u64, LoadedPart>,
    /// For this frame, by page.
    runs: Vec<PageRuns>,
    slices_needed: usize,
}

impl RawPages {
    /// Returns how many blocks are still being read.
    pub fn prepare(&mut self, gpu: &Gpu, store: &Store, frame: &Frame, fetcher: &Fetcher) -> usize {
        if self.pages.len() > 2 * self.slices_needed.div_ceil(PAGE_LEN) {
            *self = Self::default();
        }
        (self.runs, self.slices_needed) = (Vec::new(), 0);
        let (mut pending, held) = (0, std::mem::take(&mut self.held));
        for view in &frame.lanes {
            let (Content::Slices(lane), Some(time)) = (&view.content, &view.raw) else { continue };
            // The tracks of a merged lane share its thickness.
            let share = (view.z[1] - view.z[0]) / lane.tracks.len() as f32;
            for (nth, track) in lane.tracks.iter().map(|id| store.source.track(id)).enumerate() {
                let z = [nth, nth + 1].map(|edge| view.z[0] + share * edge as f32);
                for (_, row) in lane.worked_rows(track) {
                    RowView::new(row, 0).parts(time, |part| {
                        let known = held.get(&part.id()).map(|loaded| part.with_slices_of(loaded));
                        let Some(part) = known.or_else(|| fetcher.load(&part)) else { return pending += 1 };
                        self.held.insert(part.id(), part.clone());
                        let (own, slices) = (part.time(), part.touching(time));
                        if !slices.is_empty() {
                            let (page, first) = self.place(gpu, &part);
                            self.runs.resize_with(self.pages.len(), PageRuns::default);
                            let (runs, base, block_end) =
                                (&mut self.runs[page], own.start as u64, own.end as u64);
                            runs.runs.push(RawRun { base, block_end, y: view.y, z });
                            runs.slices.push((first + slices.start) as u32..(first + slices.end) as u32);
                        }
                    });
                }
            }
        }
        pending
    }

    fn place(&mut self, gpu: &Gpu, part: &LoadedPart) -> (usize, usize) {
        let slices = part.packed();
        self.slices_needed += slices.len();
        *self.placed.entry(part.id()).or_insert_with(|| {
            if self.pages.is_empty() || self.taken + slices.len() > PAGE_LEN {
                self.pages.push(gpu.storage::<PackedSlice>("raw page", PAGE_LEN, BufferUsages::empty()));
                self.taken = 0;
            }
            let (page, first) = (self.pages.len() - 1, self.taken);
            gpu.write(&self.pages[page], first, slices);
            self.taken += slices.len();
            (page, first)
        })
    }

    pub fn draw(
        &self,
        gpu: &Gpu,
        pass: &mut RenderPass,
        pipeline: &RenderPipeline,
        view: &Buffer,
        store: &Store,
        indices: u32,
    ) {
        for (page, PageRuns { runs, slices }) in
            self.pages.iter().zip(&self.runs).filter(|(_, page)| !page.runs.is_empty())
        {
            let runs = gpu.upload("raw runs", runs, BufferUsages::STORAGE);
            let resources = [view, &runs, page, &store.styles].map(Buffer::as_entire_binding);
            gpu.set_pipeline(pass, pipeline, &resources);
            for (index, slices) in (0..).zip(slices) {
                pass.draw_indexed(0..indices, index * VERTICES_PER_RUN, slices.clone());
            }
        }
    }
}
