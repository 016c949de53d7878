//! Raw lanes: one instanced draw for each run of slices, read straight from its page.

use bytemuck::{Pod, Zeroable};
use wgpu::{Buffer, BufferUsages, RenderPass, RenderPipeline};

use super::Frame;
use crate::{Content, Gpu, Store};

/// The shader tells the run from the base vertex.
const VERTICES_PER_RUN: i32 = 12;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct RawRun {
    base: u64,
    segment_end: u64,
    y: [f32; 2],
    z: [f32; 2],
}

pub(super) fn draw(
    gpu: &Gpu,
    pass: &mut RenderPass,
    pipeline: &RenderPipeline,
    view: &Buffer,
    store: &Store,
    frame: &Frame,
    indices: u32,
) {
    let mut runs = Vec::new();
    for lane in &frame.lanes {
        let (Content::Slices(slices), Some(time)) = (&lane.content, &lane.raw) else { continue };
        // The tracks of a merged lane share its thickness.
        let share = (lane.z[1] - lane.z[0]) / slices.tracks.len() as f32;
        for run in store.pages.runs(slices, time.clone()).into_iter().filter(|run| !run.only_marks) {
            let near = lane.z[0] + share * (run.track - slices.tracks.start) as f32;
            let placed = RawRun {
                base: run.time.start as u64,
                segment_end: run.time.end as u64,
                y: lane.y,
                z: [near, near + share],
            };
            runs.push((run, placed));
        }
    }
    runs.sort_by_key(|(run, _)| run.page);
    for runs in runs.chunk_by(|a, b| a.0.page == b.0.page) {
        let placed: Vec<RawRun> = runs.iter().map(|(_, placed)| *placed).collect();
        let placed = gpu.upload("raw runs", &placed, BufferUsages::STORAGE);
        let resources = [view, &placed, &store.resident[runs[0].0.page].slices, &store.styles]
            .map(Buffer::as_entire_binding);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &gpu.bind(&pipeline.get_bind_group_layout(0), &resources), &[]);
        for (index, (run, _)) in (0..).zip(runs) {
            pass.draw_indexed(
                0..indices,
                index * VERTICES_PER_RUN,
                run.slices.start as u32..run.slices.end as u32,
            );
        }
    }
}
