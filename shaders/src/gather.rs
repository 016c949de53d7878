//! The only pass that runs every frame: it trims each visible tile's slab to its occupied cells,
//! and appends the tile's boxes and marks to the instances of an indirect draw.

use wgpu::{Buffer, BufferUsages, CommandEncoder, ComputePipeline};

use crate::Gpu;
use crate::gpu::wgsl;
use crate::layout::Prism;
use crate::shade::Atlas;

pub struct GatherPass {
    pipeline: ComputePipeline,
    boxes: Buffer,
}

pub struct Gathered {
    pub slabs: Buffer,
    pub slab_count: u32,
    pub boxes: Buffer,
    /// The arguments of the boxes' indexed draw.
    pub draw: Buffer,
}

impl GatherPass {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            pipeline: gpu.compute_pipeline("gather", wgsl!("shared/tile", "gather")),
            boxes: box_buffer(gpu, 1),
        }
    }

    /// `tiles` must not be empty, and together hold no more than `most_boxes`.
    pub fn run(
        &mut self,
        gpu: &Gpu,
        encoder: &mut CommandEncoder,
        atlas: &Atlas,
        tiles: &[Prism],
        most_boxes: usize,
        indices_per_box: u32,
    ) -> Gathered {
        let room = most_boxes.next_power_of_two().min(gpu.max_binding_len::<Prism>());
        if (self.boxes.size() as usize) < room * size_of::<Prism>() {
            self.boxes = box_buffer(gpu, room);
        }
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        let slabs = gpu.upload("slabs", tiles, usage | BufferUsages::VERTEX);
        let draw = gpu.upload("box draw", &[indices_per_box, 0, 0, 0, 0], usage | BufferUsages::INDIRECT);
        let resources =
            [&slabs, &atlas.slots, &atlas.spans, &self.boxes, &draw].map(Buffer::as_entire_binding);
        gpu.dispatch(encoder, "gather", &self.pipeline, &resources, [tiles.len().div_ceil(8), 1]);
        Gathered { slabs, slab_count: tiles.len() as u32, boxes: self.boxes.clone(), draw }
    }
}

fn box_buffer(gpu: &Gpu, len: usize) -> Buffer {
    gpu.storage::<Prism>("boxes", len, BufferUsages::VERTEX)
}

/// One tile's slab and boxes.
#[cfg(test)]
pub fn twin(tile: Prism, slot: crate::layout::Slot, spans: &[crate::layout::Span]) -> (Prism, Vec<Prism>) {
    use crate::layout::{BEGINS, ENDS, HIT_MARK, ONLY_MARKS, OPEN_ENDED, OUTLIER_MARK, Span};

    let [low, high] = tile.cells;
    let cropped = |cells: [f32; 2], style: u32| {
        let cells = cells.map(|cell| cell.clamp(low, high));
        let x = cells.map(|cell| tile.x[0] + (cell - low) / (high - low) * (tile.x[1] - tile.x[0]));
        Prism { x, cells, style, ..tile }
    };
    let flag = |condition: bool, flags: u32| if condition { flags } else { 0 };
    let only_marks = tile.style & ONLY_MARKS != 0;
    let is_shown = |span: &&Span| {
        (!only_marks || span.style & (HIT_MARK | OUTLIER_MARK) != 0) && span.high > low && span.low < high
    };
    let boxes = spans.iter().filter(is_shown).map(|span| {
        let cut = flag(span.low < low, BEGINS) | flag(span.high > high, ENDS | OPEN_ENDED);
        let at_edge = flag(span.low <= low, BEGINS) | flag(span.high >= high, ENDS);
        cropped([span.low, span.high], span.style & !cut | tile.style & at_edge)
    });
    let has_slab = slot.end_cell > 0 && !only_marks;
    let occupied =
        if has_slab { [slot.first_cell as f32 - 1.0, slot.end_cell as f32 + 1.0] } else { [0.0; 2] };
    (cropped(occupied, tile.style), boxes.collect())
}
