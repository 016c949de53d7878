//! Draws a [`Frame`] in one render pass: the ground, the terrain or boxes and slabs, ribbons, then the labels.
//!
//! The target holds gamma-encoded colour and blends in that space, so a cell that is 10% busy
//! gets a tenth of the perceived contrast.

mod axis;
mod frame;
mod mesh;
mod pipelines;
mod placement;
mod raw;
mod targets;
mod terrain;

use glam::{Mat3, Vec3};
use tracescape_core::paging::Fetcher;
use wgpu::{BindingResource, Buffer, BufferUsages, IndexFormat, RenderPass};

pub use axis::TimeAxis;
pub use frame::{Drawn, Frame, LaneView, Ribbon, Solid, Veil};
pub use mesh::{Mesh, MeshVertex};
pub use terrain::{Terrain, TerrainRow, TerrainScale};

use crate::budget::Allowance;
use crate::filler::Filling;
use crate::gather::{GatherPass, Gathered};
use crate::layout::{BARS, BEGINS, ENDS, PackedSlice, Prism, View, pack_colour, unit_colour};
use crate::tiles::TileCache;
use crate::{Budget, Gpu, PassTimes, Store};
use mesh::MeshPainter;
use pipelines::{Kind, Mode, Pipelines};
use raw::RawPages;
use targets::Targets;
use terrain::{SWATH_CELLS, Swath};

const SLOTS: usize = 16_384;
/// What a frame may ask for. The other slots hold stand-ins.
pub const MAX_VISIBLE_TILES: usize = SLOTS * 3 / 4;
/// In slices. A software adapter's is the main memory that already has them.
const SOFTWARE_POOL_LEN: usize = 4 << 20;
const HARDWARE_POOL_LEN: usize = 16 << 20;
/// Each halves the tiles, and leaves a quarter of the pool.
const MAX_SHRINKS: u32 = 3;

/// Top, front and side of a prism, two triangles each.
const FACE_INDICES: [u16; 18] = [0, 1, 2, 2, 1, 3, 4, 5, 6, 6, 5, 7, 8, 9, 10, 10, 9, 11];

/// Two for each end of its 16 segments, and of its head.
const RIBBON_VERTICES: u32 = 2 * 19;

pub struct Renderer {
    gpu: Gpu,
    /// Made by the first frame, and again when memory has run out.
    caches: Option<Caches>,
    shrinks: u32,
    /// The bytes of a trace that the GPU may hold.
    memory: u64,
    pipelines: Pipelines,
    meshes: MeshPainter,
    targets: Targets,
    face_indices: Buffer,
}

struct Caches {
    tiles: TileCache,
    gather: GatherPass,
    raw: RawPages,
}

impl Renderer {
    pub fn new(gpu: &Gpu, memory: u64) -> Self {
        Self {
            gpu: gpu.clone(),
            caches: None,
            shrinks: 0,
            memory,
            pipelines: Pipelines::default(),
            meshes: MeshPainter::new(gpu),
            targets: Targets::new(gpu, [1, 1]),
            face_indices: gpu.upload("faces", &FACE_INDICES, BufferUsages::INDEX),
        }
    }

    /// How many tiles a frame may have.
    pub fn most_tiles(&self) -> usize {
        MAX_VISIBLE_TILES >> self.shrinks
    }

    /// Frees what it holds, and goes on with less. False if it has the least already.
    pub fn shrink(&mut self) -> bool {
        (self.caches, self.pipelines, self.targets) =
            (None, Pipelines::default(), Targets::new(&self.gpu, [1, 1]));
        // Memory is given back once the GPU is done with it. A lost device fails the next frame too.
        let _ = self.gpu.wait();
        let can_shrink = self.shrinks < MAX_SHRINKS;
        self.shrinks += u32::from(can_shrink);
        can_shrink
    }

    /// Lets go of the last trace's blocks.
    pub fn forget_trace(&mut self) {
        if let Some(caches) = &mut self.caches {
            caches.tiles.clear();
            caches.raw = RawPages::default();
        }
    }

    pub fn set_timed(&mut self, is_timed: bool) {
        self.gpu = self.gpu.timed(is_timed);
    }

    /// Of the timed frames that the GPU has finished since the last asking, oldest first.
    pub fn pass_times(&self) -> Vec<PassTimes> {
        self.gpu.pass_times()
    }

    /// The last picture: `Rgba8Unorm`, which may also be viewed as sRGB.
    pub fn picture(&self) -> &wgpu::Texture {
        &self.targets.picture
    }

    /// Makes or patches a texture for meshes, from premultiplied RGBA.
    pub fn set_texture(&mut self, id: u64, patch_at: Option<[u32; 2]>, size: [u32; 2], rgba: &[u8]) {
        self.meshes.set_texture(&self.gpu, id, patch_at, size, rgba);
    }

    pub fn free_texture(&mut self, id: u64) {
        self.meshes.textures.remove(&id);
    }

    /// Submits the work for a picture of `size` pixels, and does not wait for it. None if the
    /// GPU's memory ran out: [`shrink`](Self::shrink), and draw again.
    pub fn draw(&mut self, store: &Store, frame: &Frame, size: [u32; 2], budget: Budget) -> Option<Drawn> {
        let gpu = &self.gpu.clone();
        let mut caches = gpu.within_memory(|| {
            if self.targets.size() != size {
                self.targets = Targets::new(gpu, size);
            }
            self.caches.take().unwrap_or_else(|| self.new_caches())
        })?;
        let drawn = gpu.within_memory(|| self.draw_with(&mut caches, store, frame, budget))?;
        self.caches = Some(caches);
        Some(drawn)
    }

    fn new_caches(&self) -> Caches {
        let allowed = self.memory / size_of::<PackedSlice>() as u64 * 7 / 8;
        let most = if self.gpu.is_software() { SOFTWARE_POOL_LEN } else { HARDWARE_POOL_LEN };
        let pool_len = allowed.min(most as u64) as usize >> (2 * self.shrinks);
        Caches {
            tiles: TileCache::new(&self.gpu, SLOTS >> self.shrinks, pool_len),
            gather: GatherPass::new(&self.gpu),
            raw: RawPages::default(),
        }
    }

    fn draw_with(&mut self, caches: &mut Caches, store: &Store, frame: &Frame, budget: Budget) -> Drawn {
        let (gpu, mode, size) = (&self.gpu.clone(), Mode::of(frame), self.targets.size());
        let lanes = frame.lanes.iter();
        let wanted: Vec<_> =
            lanes.flat_map(|lane| lane.tiles.iter().map(|&tile| (&lane.content, tile))).collect();
        let (fetcher, uploaded) =
            (&Fetcher::new(budget == Budget::Unlimited), caches.tiles.filler.pool.uploaded());
        let filling = Filling { gpu, store, fetcher, plot_colour: pack_colour(frame.plot_colour) };
        let pending_tiles = caches.tiles.prepare(filling, &wanted, Allowance::new(gpu, budget))
            + caches.tiles.prepare_terrain(filling, frame.terrain.as_ref(), Allowance::new(gpu, budget))
            + caches.raw.prepare(gpu, store, frame, fetcher);
        let (tiles, most_boxes, blank_share) = placement::place(frame, &mut caches.tiles);
        let swaths = frame.terrain.as_ref().map(|own| {
            own.swaths(&frame.axis, frame.eye.z, if mode == Mode::Rich { 1 } else { 2 }, &mut caches.tiles)
        });

        gpu.submit(|encoder| {
            caches.tiles.finish(filling, encoder);
            let gathered = (!tiles.is_empty()).then(|| {
                caches.gather.run(gpu, encoder, &caches.tiles.atlas, &tiles, most_boxes, mode.box_indices())
            });
            let mut pass = self.targets.begin(gpu, encoder, mode, frame.ground);
            let mesh = &|kind: Kind| self.pipelines.get(gpu, kind, frame);
            self.meshes.draw(gpu, &mut pass, mesh, &frame.underlay, size, frame.pixels_per_point);
            if scissor(&mut pass, frame.plot, size) {
                self.draw_scene(&mut pass, caches, store, frame, gathered, &swaths.unwrap_or_default());
            }
            self.meshes.draw(gpu, &mut pass, mesh, &frame.overlay, size, frame.pixels_per_point);
            drop(pass);
            gpu.with_stopwatch(|stopwatch| stopwatch.end_frame(gpu, encoder));
        });
        Drawn { pending_tiles, blank_share, uploaded_slices: caches.tiles.filler.pool.uploaded() - uploaded }
    }

    fn draw_scene(
        &self,
        pass: &mut RenderPass,
        caches: &Caches,
        store: &Store,
        frame: &Frame,
        gathered: Option<Gathered>,
        swaths: &[Swath],
    ) {
        let (gpu, mode) = (&self.gpu, Mode::of(frame));
        let view = gpu.upload("view", &[view_of(frame, self.targets.size())], BufferUsages::UNIFORM);
        let with_atlas = [view.as_entire_binding(), BindingResource::TextureView(&caches.tiles.atlas.view)];
        let begin = |pass: &mut RenderPass, kind: Kind, resources: &[BindingResource], instances: &Buffer| {
            gpu.set_pipeline(pass, &self.pipelines.get(gpu, kind, frame), resources);
            pass.set_vertex_buffer(0, instances.slice(..));
        };
        pass.set_index_buffer(self.face_indices.slice(..), IndexFormat::Uint16);
        let slabs = |pass: &mut RenderPass| {
            let Some(gathered) = &gathered else { return };
            begin(pass, Kind::Slabs, &with_atlas, &gathered.slabs);
            pass.draw_indexed(0..mode.slab_indices(), 0, 0..gathered.slab_count);
        };
        let ribbons = |pass: &mut RenderPass, kind: Kind| {
            let own = frame.ribbons.iter().filter(|ribbon| (ribbon.glow > 0.0) == (kind == Kind::Trails));
            let own: Vec<Ribbon> = own.copied().collect();
            if !own.is_empty() {
                begin(pass, kind, &with_atlas[..1], &gpu.upload("ribbons", &own, BufferUsages::VERTEX));
                pass.draw(0..RIBBON_VERTICES, 0..own.len() as u32);
            }
        };

        if let Some(gathered) = gathered.as_ref().filter(|_| mode == Mode::Rich) {
            begin(pass, Kind::Shadows, &with_atlas, &gathered.boxes);
            pass.draw_indexed_indirect(&gathered.draw, 0);
            pass.set_vertex_buffer(0, gathered.slabs.slice(..));
            pass.draw_indexed(0..6, 12, 0..gathered.slab_count);
        }
        if let Some(terrain) = frame.terrain.as_ref().filter(|_| !swaths.is_empty()) {
            let scale = gpu.upload("scale", &[terrain.scale], BufferUsages::UNIFORM);
            let resources = [&with_atlas[..], &[scale.as_entire_binding()]].concat();
            begin(pass, Kind::Terrain, &resources, &gpu.upload("swaths", swaths, BufferUsages::VERTEX));
            pass.draw(0..2 * (SWATH_CELLS + 1), 0..swaths.len() as u32);
        }
        if frame.lanes.iter().any(|lane| lane.raw.is_some()) {
            caches.raw.draw(
                gpu,
                pass,
                &self.pipelines.get(gpu, Kind::Raw, frame),
                &view,
                store,
                mode.box_indices(),
            );
        }
        // Flat, boxes paint over slabs. Solid, they and the ribbons come first and hide slabs by their depth.
        if mode == Mode::Flat {
            slabs(pass);
        }
        if let Some(gathered) = &gathered {
            begin(pass, Kind::Boxes, &with_atlas[..1], &gathered.boxes);
            pass.draw_indexed_indirect(&gathered.draw, 0);
        }
        if !frame.solids.is_empty() {
            let prisms: Vec<Prism> = frame.solids.iter().map(prism_of).collect();
            begin(pass, Kind::Boxes, &with_atlas[..1], &gpu.upload("solids", &prisms, BufferUsages::VERTEX));
            pass.draw_indexed(0..mode.box_indices(), 0, 0..prisms.len() as u32);
        }
        ribbons(pass, Kind::Ribbons);
        if mode != Mode::Flat {
            slabs(pass);
        }
        ribbons(pass, Kind::Trails);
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

fn prism_of(&Solid { min, max, colour, is_column }: &Solid) -> Prism {
    let [x, y, z] = [0, 1, 2].map(|axis| [min[axis], max[axis]]);
    Prism {
        x,
        y,
        z,
        cells: [0.0; 2],
        slot: 0,
        style: pack_colour(colour) | BEGINS | ENDS | if is_column { BARS } else { 0 },
    }
}

/// A plane's depth is linear in the pixels' coordinates.
fn depth_of(plane: [Vec3; 3], clip_from_scene: glam::Mat4, size: [u32; 2]) -> Vec3 {
    let [a, b, c] = plane.map(|point| clip_from_scene * point.extend(1.0));
    let [width, height] = size.map(|side| side as f32 / 2.0);
    let on_screen =
        |clip: glam::Vec4| Vec3::new((clip.w + clip.x) * width, (clip.w - clip.y) * height, clip.w);
    let points = Mat3::from_cols(on_screen(a), on_screen(b), on_screen(c)).as_dmat3();
    (points.transpose().inverse() * Vec3::new(a.z, b.z, c.z).as_dvec3()).as_vec3()
}

fn view_of(frame: &Frame, size: [u32; 2]) -> View {
    let [red, green, blue, _] = unit_colour(frame.haze);
    let origin = frame.axis.origin.max(0);
    View {
        clip_from_scene: frame.clip_from_scene.to_cols_array(),
        eye: frame.eye.to_array(),
        solidity: frame.solidity,
        ground: unit_colour(frame.ground),
        outlier: unit_colour(frame.outlier),
        hit: unit_colour(frame.hit),
        origin: origin as u64,
        origin_x: frame.axis.x(origin) as f32,
        x_per_nano: frame.axis.x_per_nano as f32,
        stage: [frame.axis.stage.start as f32, frame.axis.stage.end as f32],
        pixel: 1.0 / frame.pixels_per_point,
        floor: frame.floor,
        haze: [red, green, blue],
        shadow: frame.shadow,
        veil: frame.veil.map(|veil| veil.pixels).unwrap_or_default(),
        veil_depth: frame
            .veil
            .map(|veil| depth_of(veil.plane, frame.clip_from_scene, size))
            .unwrap_or_default()
            .extend(0.0)
            .to_array(),
    }
}
