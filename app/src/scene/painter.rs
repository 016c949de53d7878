//! Paints a viewer's picture. The window, `render` and `bench` all come through here.

use bevy_egui::egui::{self, ClippedPrimitive, Rect, TextureHandle, TextureId, epaint};
use tracescape_shaders::{Bin, Budget, Frame, Gpu, LaneView, Mesh, MeshVertex, Renderer};
use tracescape_trace::LabelId;

use super::selection::Cell;
use super::{Document, Readout, Sight, Viewer};
use crate::overlay::{self, Hotspots};
use crate::theme::{self, Look, rgb};

/// Flat lanes this tall show load as bars.
const BARS_FROM: f64 = 6.0;

#[derive(Clone, Copy, Debug)]
pub struct Quality {
    pub budget: Budget,
    pub antialias: bool,
    /// The most events that raw mode draws.
    pub raw_cap: usize,
    /// Writes the readout into the picture, for want of a toolbar.
    pub captioned: bool,
}

impl Quality {
    /// A software adapter gets antialiasing only when the picture is at rest.
    pub fn interactive(gpu: &Gpu, at_rest: bool) -> Self {
        let raw_cap = if gpu.is_software() { 50_000 } else { 4_000_000 };
        Self {
            budget: Budget::Interactive,
            antialias: at_rest || !gpu.is_software(),
            raw_cap,
            captioned: false,
        }
    }

    pub const STILL: Self =
        Self { budget: Budget::Unlimited, antialias: true, raw_cap: 2_000_000, captioned: true };
}

pub struct Painted {
    pub sight: Sight,
    pub readout: Readout,
    pub hotspots: Hotspots,
    pub pending_tiles: usize,
}

pub struct ScenePainter {
    gpu: Gpu,
    renderer: Renderer,
    /// Lays out and tessellates the overlay. It gets no input.
    text: egui::Context,
    minimap: TextureHandle,
    /// What the minimap and the store's styles were made for.
    minimap_for: Option<(Look, i64)>,
    searched: String,
}

impl ScenePainter {
    pub fn new(gpu: &Gpu) -> Self {
        let text = egui::Context::default();
        text.set_fonts(theme::fonts());
        let minimap = text.load_texture(
            "minimap",
            egui::ColorImage::filled([1, 1], egui::Color32::BLACK),
            Default::default(),
        );
        Self {
            gpu: gpu.clone(),
            renderer: Renderer::new(gpu),
            text,
            minimap,
            minimap_for: None,
            searched: String::new(),
        }
    }

    /// To be called before another document is painted.
    pub fn forget_document(&mut self) {
        (self.minimap_for, self.searched) = (None, String::new());
    }

    pub fn picture(&self) -> &wgpu::Texture {
        self.renderer.picture()
    }

    pub fn read_cell(&self, document: &Document, cell: &Cell) -> Option<Bin> {
        self.renderer.bins(&document.store).read(&cell.lane, cell.level, cell.bin..cell.bin + 1).ok()?.pop()
    }

    /// Submits the picture to the GPU, and does not wait for it.
    pub fn paint(&mut self, document: &mut Document, viewer: &mut Viewer, quality: Quality) -> Painted {
        self.restyle(document, viewer);
        let sight = viewer.sight(viewer.camera);
        let events = Readout::count_events(&sight, document.store.pages());
        let readout = Readout::new(&sight, viewer.aggregation(), events.clone(), quality.raw_cap);
        let (screen, theme) = (viewer.screen(), viewer.look.theme());

        let mut input = egui::RawInput { screen_rect: Some(screen.rect()), ..Default::default() };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point =
            Some(screen.pixels_per_point);
        let mut drawing = overlay::Drawing::default();
        let mut output = self.text.run_ui(input, |ui| {
            let caption = quality.captioned.then_some(&readout);
            drawing = overlay::draw(ui.ctx(), document, viewer, &sight, self.minimap.id(), caption);
        });
        for (id, deltas) in std::mem::take(&mut output.textures_delta.set) {
            for epaint::ImageDelta { image: epaint::ImageData::Color(image), pos, .. } in deltas {
                let [at, size] =
                    [pos.unwrap_or_default(), image.size].map(|pair| pair.map(|side| side as u32));
                self.renderer.set_texture(texture_number(id), pos.map(|_| at), size, image.as_raw());
            }
        }

        let projection = &sight.projection;
        let meshes = |shapes: Vec<epaint::ClippedShape>| {
            let primitives = self.text.tessellate(shapes, screen.pixels_per_point).into_iter();
            primitives.filter_map(|primitive| mesh(primitive, screen.pixels_per_point)).collect()
        };
        let frame = Frame {
            pixels_per_point: screen.pixels_per_point,
            plot: in_pixels(projection.plot, screen.pixels_per_point),
            clip_from_scene: projection.clip_from_scene().as_mat4(),
            eye: projection.eye().as_vec3(),
            solidity: projection.solidity as f32,
            antialias: quality.antialias,
            axis: projection.axis.clone(),
            lanes: lane_views(&sight, &events, &readout),
            ground: rgb(theme.ground.0),
            outlier: rgb(theme.outlier.0),
            hit: rgb(theme.accent.0),
            plot_colour: rgb(theme.plot.0),
            underlay: meshes(drawing.under),
            overlay: meshes(drawing.over),
        };
        let drawn = self.renderer.draw(&document.store, &frame, screen.pixels, quality.budget);
        Painted { sight, readout, hotspots: drawing.hotspots, pending_tiles: drawn.pending_tiles }
    }

    fn restyle(&mut self, document: &mut Document, viewer: &Viewer) {
        let paint = |label: LabelId| viewer.paint_of(label);
        if self.searched != viewer.search.text {
            document.store.refilter(&self.gpu, paint);
            self.searched.clone_from(&viewer.search.text);
        } else if document.look != viewer.look {
            document.store.recolour(&self.gpu, paint);
        }
        document.look = viewer.look;
        let wanted = (viewer.look, document.overview.summary.end_ns);
        if self.minimap_for.replace(wanted) != Some(wanted) {
            self.minimap.set(
                overlay::minimap_image(&document.overview.activity, viewer.look.theme()),
                Default::default(),
            );
        }
    }
}

fn lane_views(sight: &Sight, events: &[usize], readout: &Readout) -> Vec<LaneView> {
    let lanes =
        sight.back_to_front().into_iter().flat_map(|seen| seen.lanes.iter().map(move |lane| (seen, lane)));
    let views = lanes.zip(events).map(|((seen, lane), &events)| {
        let (min, max) = (lane.bounds.min.as_vec3(), lane.bounds.max.as_vec3());
        let is_raw = lane.slices().is_some() && readout.raw_up_to.is_some_and(|most| events <= most);
        LaneView {
            content: lane.content.clone(),
            y: [min.y, max.y],
            z: [min.z, max.z],
            tiles: seen.tiles.clone(),
            bars: sight.projection.is_flat() && lane.bounds.max.z - lane.bounds.min.z >= BARS_FROM,
            raw: is_raw.then(|| sight.projection.time_of(&seen.x())),
        }
    });
    views.collect()
}

fn texture_number(id: TextureId) -> u64 {
    let (TextureId::Managed(number) | TextureId::User(number)) = id;
    number
}

fn in_pixels(rect: Rect, pixels_per_point: f32) -> [u32; 4] {
    let [left, top, right, bottom] = [rect.left(), rect.top(), rect.right(), rect.bottom()]
        .map(|side| (side * pixels_per_point).round() as u32);
    [left, top, right.saturating_sub(left), bottom.saturating_sub(top)]
}

fn mesh(ClippedPrimitive { clip_rect, primitive }: ClippedPrimitive, pixels_per_point: f32) -> Option<Mesh> {
    let epaint::Primitive::Mesh(mesh) = primitive else { return None };
    let vertex = |vertex: &epaint::Vertex| MeshVertex {
        point: vertex.pos.into(),
        uv: vertex.uv.into(),
        colour: vertex.color.to_array(),
    };
    Some(Mesh {
        vertices: mesh.vertices.iter().map(vertex).collect(),
        indices: mesh.indices,
        texture: texture_number(mesh.texture_id),
        clip: in_pixels(clip_rect, pixels_per_point),
    })
}
