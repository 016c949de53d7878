//! Draws a [`Frame`] in one render pass: the ground, boxes and slabs, then the labels.
//!
//! The target holds gamma-encoded colour and blends in that space, so a cell that is 10% busy
//! gets a tenth of the perceived contrast.

mod frame;
mod mesh;
mod pipelines;
mod placement;
mod raw;
mod targets;

use rustc_hash::FxHashMap;
use wgpu::{BindingResource, Buffer, BufferUsages, IndexFormat, RenderPass};

pub use frame::{Budget, Drawn, Frame, LaneView, TimeAxis};
pub use mesh::{Mesh, MeshVertex};

use crate::gather::{GatherPass, Gathered};
use crate::layout::{View, pack_colour};
use crate::tiles::{Filling, TileCache};
use crate::{BinReader, Gpu, Store};
use mesh::MeshPainter;
use pipelines::{Mode, Pipelines};
use targets::Targets;

/// In the cost units of `tiles.rs`: some 100 tiles on a software adapter, 4,000 on a real one.
const SOFTWARE_BUDGET: f32 = 6_000.0;
const HARDWARE_BUDGET: f32 = 250_000.0;

/// Top, front and side of a prism, two triangles each.
const FACE_INDICES: [u16; 18] = [0, 1, 2, 2, 1, 3, 4, 5, 6, 6, 5, 7, 8, 9, 10, 10, 9, 11];

pub struct Renderer {
    gpu: Gpu,
    budget: f32,
    tiles: TileCache,
    gather: GatherPass,
    pipelines: FxHashMap<Mode, Pipelines>,
    meshes: MeshPainter,
    targets: Targets,
    face_indices: Buffer,
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            budget: if gpu.is_software() { SOFTWARE_BUDGET } else { HARDWARE_BUDGET },
            tiles: TileCache::new(gpu),
            gather: GatherPass::new(gpu),
            pipelines: FxHashMap::default(),
            meshes: MeshPainter::new(gpu),
            targets: Targets::new(gpu, [1, 1]),
            face_indices: gpu.upload("faces", &FACE_INDICES, BufferUsages::INDEX),
        }
    }

    /// The last picture: `Rgba8Unorm`, which may also be viewed as sRGB.
    pub fn picture(&self) -> &wgpu::Texture {
        &self.targets.picture
    }

    pub fn bins<'a>(&'a self, store: &'a Store) -> BinReader<'a> {
        BinReader::with_pass(&self.gpu, store, self.tiles.cells.clone())
    }

    /// Makes or patches a texture for meshes, from premultiplied RGBA.
    pub fn set_texture(&mut self, id: u64, patch_at: Option<[u32; 2]>, size: [u32; 2], rgba: &[u8]) {
        self.meshes.set_texture(&self.gpu, id, patch_at, size, rgba);
    }

    /// Submits the work for a picture of `size` pixels, and does not wait for it.
    pub fn draw(&mut self, store: &Store, frame: &Frame, size: [u32; 2], budget: Budget) -> Drawn {
        let gpu = &self.gpu.clone();
        if self.targets.size() != size {
            self.targets = Targets::new(gpu, size);
        }
        let mode = Mode::of(frame);
        self.pipelines.entry(mode).or_insert_with(|| Pipelines::new(gpu, mode));
        let budget = if budget == Budget::Unlimited { f32::INFINITY } else { self.budget };
        let wanted: Vec<_> = frame
            .lanes
            .iter()
            .flat_map(|lane| lane.tiles.iter().map(|&tile| (&lane.content, tile)))
            .collect();

        gpu.submit(|encoder| {
            let mut filling = Filling { gpu, encoder, store, plot_colour: pack_colour(frame.plot_colour) };
            let pending_tiles = self.tiles.prepare(&mut filling, &wanted, budget);
            let (tiles, most_boxes) = placement::place(frame, &mut self.tiles);
            let gathered = (!tiles.is_empty()).then(|| {
                self.gather.run(gpu, encoder, &self.tiles.atlas, &tiles, most_boxes, mode.box_indices())
            });

            let mut pass = self.targets.begin(gpu, encoder, mode, frame.ground);
            let pipelines = &self.pipelines[&mode];
            self.meshes.draw(gpu, &mut pass, &pipelines.mesh, &frame.underlay, size, frame.pixels_per_point);
            if scissor(&mut pass, frame.plot, size) {
                self.draw_lanes(&mut pass, store, frame, gathered);
            }
            self.meshes.draw(gpu, &mut pass, &pipelines.mesh, &frame.overlay, size, frame.pixels_per_point);
            Drawn { pending_tiles }
        })
    }

    fn draw_lanes(&self, pass: &mut RenderPass, store: &Store, frame: &Frame, gathered: Option<Gathered>) {
        let (gpu, mode) = (&self.gpu, Mode::of(frame));
        let pipelines = &self.pipelines[&mode];
        let view = gpu.upload("view", &[view_of(frame)], BufferUsages::UNIFORM);
        pass.set_index_buffer(self.face_indices.slice(..), IndexFormat::Uint16);
        raw::draw(gpu, pass, &pipelines.raw, &view, store, frame, mode.box_indices());
        let Some(gathered) = gathered else { return };

        let slabs = |pass: &mut RenderPass| {
            let resources = [view.as_entire_binding(), BindingResource::TextureView(&self.tiles.atlas.view)];
            pass.set_pipeline(&pipelines.slabs);
            pass.set_bind_group(0, &gpu.bind(&pipelines.slabs.get_bind_group_layout(0), &resources), &[]);
            pass.set_vertex_buffer(0, gathered.slabs.slice(..));
            pass.draw_indexed(0..mode.slab_indices(), 0, 0..gathered.slab_count);
        };
        let boxes = |pass: &mut RenderPass| {
            pass.set_pipeline(&pipelines.boxes);
            pass.set_bind_group(
                0,
                &gpu.bind(&pipelines.boxes.get_bind_group_layout(0), &[view.as_entire_binding()]),
                &[],
            );
            pass.set_vertex_buffer(0, gathered.boxes.slice(..));
            pass.draw_indexed_indirect(&gathered.draw, 0);
        };
        // Flat, boxes paint over slabs. Solid, they come first and hide slabs by their depth.
        if mode == Mode::Flat {
            slabs(pass);
            boxes(pass);
        } else {
            boxes(pass);
            slabs(pass);
        }
    }
}

/// False when nothing of the rectangle lies on the target.
fn scissor(pass: &mut RenderPass, [left, top, width, height]: [u32; 4], size: [u32; 2]) -> bool {
    let (width, height) = (width.min(size[0].saturating_sub(left)), height.min(size[1].saturating_sub(top)));
    let is_visible = width > 0 && height > 0;
    if is_visible {
        pass.set_scissor_rect(left, top, width, height);
    }
    is_visible
}

fn view_of(frame: &Frame) -> View {
    let colour =
        |[red, green, blue]: [u8; 3]| [red, green, blue, 255].map(|channel| f32::from(channel) / 255.0);
    let origin = frame.axis.origin.max(0);
    View {
        clip_from_scene: frame.clip_from_scene.to_cols_array(),
        eye: frame.eye.to_array(),
        solidity: frame.solidity,
        ground: colour(frame.ground),
        outlier: colour(frame.outlier),
        hit: colour(frame.hit),
        origin: origin as u64,
        origin_x: frame.axis.x(origin) as f32,
        x_per_nano: frame.axis.x_per_nano as f32,
        stage: [frame.axis.stage.start as f32, frame.axis.stage.end as f32],
        pixel: 1.0 / frame.pixels_per_point,
        padding: 0.0,
    }
}
