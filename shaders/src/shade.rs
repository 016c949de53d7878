//! Turns a tile's cells into what is cached of it: texels for its slab, its boxes and its marks.
//!
//! A texel holds a cell's load and its *presence*: the least ink it gets, however little work it
//! has. Presence is 1 over the number of occupied cells among the 17 around it. So a lone slice
//! is drawn at full strength, and a thread of sparse slices gains at most 6% of ink.
//!
//! In a lane of many queues, one that works on alone would hardly show. Its ink stays true, and
//! it gets an outlier's mark.

use bytemuck::{Pod, Zeroable};
use wgpu::{BindingResource, Buffer, BufferUsages, CommandEncoder, ComputePipeline, TextureUsages};

use crate::cells::CellsPass;
use crate::gpu::wgsl;
use crate::layout::{ATLAS_COLUMNS, SLOT_SPANS, Slot, Span, Texel};
use crate::{Gpu, Store, TILE_CELLS};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Job {
    pub slot: u32,
    pub bench: u32,
    /// The busy time of a full cell.
    pub capacity: f32,
    pub least_presence: f32,
    /// A queue that is alone in 8 cells on end, and this busy in each, is a straggler.
    pub straggling: f32,
}

/// The cached tiles, each in a numbered slot.
pub struct Atlas {
    pub texels: wgpu::Texture,
    pub view: wgpu::TextureView,
    pub slots: Buffer,
    pub spans: Buffer,
}

impl Atlas {
    pub fn new(gpu: &Gpu, slots: usize) -> Self {
        let size = [ATLAS_COLUMNS * TILE_CELLS as u32, (slots as u32).div_ceil(ATLAS_COLUMNS)];
        let usage = TextureUsages::STORAGE_BINDING
            | TextureUsages::TEXTURE_BINDING
            | TextureUsages::COPY_DST
            | TextureUsages::COPY_SRC;
        let texels = gpu.texture("atlas", size, wgpu::TextureFormat::Rg32Uint, 1, usage, &[]);
        Self {
            view: texels.create_view(&Default::default()),
            texels,
            slots: gpu.storage::<Slot>("slots", slots, BufferUsages::empty()),
            spans: gpu.storage::<Span>("spans", slots * SLOT_SPANS, BufferUsages::empty()),
        }
    }

    pub fn write(&self, gpu: &Gpu, slot: u32, texels: &[Texel]) {
        let origin = [slot % ATLAS_COLUMNS * TILE_CELLS as u32, slot / ATLAS_COLUMNS];
        gpu.write_texels(&self.texels, origin, [TILE_CELLS as u32, 1], bytemuck::cast_slice(texels));
    }
}

pub struct ShadePass(ComputePipeline);

impl ShadePass {
    pub fn new(gpu: &Gpu) -> Self {
        Self(gpu.compute_pipeline(
            "shade",
            wgsl!("shared/time", "shared/page", "shared/tile", "shared/cell", "shade"),
        ))
    }

    pub fn run(
        &self,
        gpu: &Gpu,
        encoder: &mut CommandEncoder,
        store: &Store,
        filled: &CellsPass,
        jobs: &[Job],
        atlas: &Atlas,
    ) {
        if jobs.is_empty() {
            return;
        }
        let job_buffer = gpu.upload("shade jobs", jobs, BufferUsages::STORAGE);
        let buffers = [&job_buffer, &filled.cells, &filled.found, &store.styles, &atlas.slots, &atlas.spans];
        let mut resources = buffers.map(Buffer::as_entire_binding).to_vec();
        resources.push(BindingResource::TextureView(&atlas.view));
        gpu.dispatch(encoder, "shade", &self.0, &resources, [jobs.len().div_ceil(8), 1]);
    }
}

#[cfg(test)]
pub fn twin(
    job: Job,
    cells: &[crate::layout::Cell],
    found: &[Span],
    styles: &[crate::layout::Style],
) -> (Vec<Texel>, Vec<Span>, Slot) {
    use crate::layout::{HIT, HIT_MARK, KEY, OUTLIER, OUTLIER_MARK};
    const NEEDLE_WINDOW: usize = 17;
    const STRAGGLER_CELLS: usize = 8;
    let is_lone = |cell: &&crate::layout::Cell| cell.rows == 1 && cell.node.busy >= job.straggling;

    let mut spans: Vec<Span> = found.iter().copied().filter(|span| span.high > 0.0).collect();
    let mut slot = Slot { spans: 0, first_cell: TILE_CELLS as u32, end_cell: 0 };
    let mut texels = vec![Texel::default(); TILE_CELLS];
    let mut last_mark = 0;
    for (bin, cell) in cells.iter().enumerate() {
        if cell.rows > 0 {
            let window = bin.saturating_sub(NEEDLE_WINDOW / 2).min(TILE_CELLS - NEEDLE_WINDOW);
            let neighbours = cells[window..][..NEEDLE_WINDOW].iter().filter(|cell| cell.rows > 0).count();
            let presence = (1.0 / neighbours as f32).max(job.least_presence);
            let load = (cell.node.busy / (job.capacity - cell.boxed).max(1.0)).min(1.0);
            let colour = styles[(cell.node.key & KEY) as usize].colour;
            texels[bin] =
                [colour | ((presence * 255.0).round() as u32) << 24, (load * 65535.0).round() as u32];
            (slot.first_cell, slot.end_cell) = (slot.first_cell.min(bin as u32), bin as u32 + 1);
        }
        let lone = cells[..bin].iter().rev().take_while(is_lone).count()
            + cells[bin..].iter().take_while(is_lone).count();
        let straggles = is_lone(&cell) && lone >= STRAGGLER_CELLS;
        let mark = match (cell.node.key & HIT != 0, straggles || cell.node.key & OUTLIER != 0) {
            (true, _) => HIT_MARK,
            (false, true) => OUTLIER_MARK,
            (false, false) => 0,
        };
        if mark != 0 {
            if mark != last_mark && spans.len() < SLOT_SPANS {
                spans.push(Span { low: bin as f32, high: 0.0, style: mark });
            }
            spans.last_mut().unwrap().high = bin as f32 + 1.0;
        }
        last_mark = mark;
    }
    slot.spans = spans.len() as u32;
    (texels, spans, slot)
}
