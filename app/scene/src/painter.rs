//! Paints a view's picture. The window, `render` and `bench` all come through here.

use std::collections::VecDeque;
use std::time::Instant;

use egui::{ClippedPrimitive, Rect, TextureId, epaint};
use tracescape_common::theme::rgb;
use tracescape_core::line::hurried;
use tracescape_core::paging::{self, Fetcher};
use tracescape_core::remote::far_side;
use tracescape_shaders::{Budget, Frame, Gpu, GpuError, MAX_VISIBLE_TILES, Mesh, MeshVertex, Renderer};

use crate::camera::Camera;
use crate::document::Document;
use crate::fonts;
use crate::layers::{Drawing, Layers, Stage};
use crate::readout::Readout;
use crate::relief::Surveyor;
use crate::styled::Styled;
use crate::timing::FrameTiming;
use crate::unit::Unit;
use crate::view::{Revision, ViewMut};
use crate::visible::VisibleSet;

/// Blanks that last no longer are not worth a word.
const BRIEF_BLANKS: u32 = 2;
/// A budget too small for all that the overlay looks at would never have it at hand. After this
/// many frames that lack nothing else, it waits.
const OVERLAY_PATIENCE: u32 = 12;

#[derive(Clone, Copy, Debug)]
pub struct Quality {
    pub budget: Budget,
    /// 3D has smooth edges and shadows.
    pub is_rich: bool,
    /// The most events that raw mode draws.
    pub raw_cap: usize,
    /// Writes the readout into the picture, for want of a toolbar.
    pub captioned: bool,
    /// A relief stands at once, and does not rise.
    pub is_still: bool,
}

impl Quality {
    /// A software adapter gets a rich picture only when the picture is at rest.
    pub fn interactive(gpu: &Gpu, at_rest: bool) -> Self {
        let raw_cap = if gpu.is_software() { 50_000 } else { 4_000_000 };
        Self {
            budget: Budget::Interactive,
            is_rich: at_rest || !gpu.is_software(),
            raw_cap,
            captioned: false,
            is_still: false,
        }
    }

    pub const STILL: Self = Self {
        budget: Budget::Unlimited,
        is_rich: true,
        raw_cap: 2_000_000,
        captioned: true,
        is_still: true,
    };
    pub const FILM: Self = Self { is_still: false, ..Self::STILL };
}

pub struct Painted {
    pub visible: VisibleSet,
    pub readout: Readout,

    pub pending_tiles: usize,
    /// Nothing in it is a stand-in, or still being read or worked out.
    pub is_complete: bool,
    /// All that it lacks is a pass over the slices, which a quick next frame would only slow.
    pub only_waits: bool,
}

pub struct ScenePainter {
    gpu: Gpu,
    renderer: Renderer,
    /// Lays out and tessellates the overlay. It gets no input.
    text: egui::Context,
    layers: Layers,
    surveyor: Surveyor,
    frames_with_blanks: u32,
    /// Counts while the camera and the revision stay as they are.
    frames_lacking_overlay: (u32, Camera, Revision),
    /// The frames whose passes the GPU has yet to report. None unless frames are timed.
    timings: Option<VecDeque<FrameTiming>>,
}

impl ScenePainter {
    /// `memory` is the bytes of a trace that the GPU may hold.
    pub fn new(gpu: &Gpu, memory: u64) -> Self {
        let text = egui::Context::default();
        text.add_plugin(fonts::Lettering::default());

        Self {
            gpu: gpu.clone(),
            renderer: Renderer::new(gpu, memory),
            text,
            layers: Layers::default(),
            surveyor: Surveyor::default(),
            frames_with_blanks: 0,
            frames_lacking_overlay: Default::default(),
            timings: None,
        }
    }

    /// To be called before another document is painted.
    pub fn forget_document(&mut self) {
        (self.layers, self.surveyor) = Default::default();
        self.renderer.forget_trace();
    }

    pub fn layers(&self) -> &Layers {
        &self.layers
    }

    pub fn picture(&self) -> &wgpu::Texture {
        self.renderer.picture()
    }

    /// Tells whether that is a change.
    pub fn set_timed(&mut self, is_timed: bool) -> bool {
        let is_change = is_timed != self.timings.is_some();
        if is_change {
            self.renderer.set_timed(is_timed);
            self.timings = is_timed.then(VecDeque::new);
        }
        is_change
    }

    /// Those that the GPU has finished since the last asking.
    pub fn timed_frames(&mut self) -> Vec<FrameTiming> {
        let Some(timings) = &mut self.timings else { return Vec::new() };
        if !self.gpu.has_timestamps() {
            return timings.drain(..).collect();
        }
        let passes = self.renderer.pass_times().into_iter();
        passes.filter_map(|passes| Some(FrameTiming { passes, ..timings.pop_front()? })).collect()
    }

    pub fn awaits_times(&self) -> bool {
        self.timings.as_ref().is_some_and(|timings| !timings.is_empty())
    }

    /// Goes on with half the memory, as when it runs out. False if there is no less to go on with.
    pub fn shrink(&mut self) -> bool {
        self.renderer.shrink()
    }

    /// Submits the picture to the GPU, and does not wait for it.
    pub fn paint(
        &mut self,
        document: &Document,
        styled: &mut Styled,
        view: &mut ViewMut,
        quality: Quality,
    ) -> Result<Painted, GpuError> {
        loop {
            let edition = fonts::edition();
            let mut paint = || self.try_paint(document, styled, view, quality);
            let (mut painted, has_missed) =
                if quality.budget == Budget::Unlimited { (paint(), false) } else { hurried(paint) };
            painted.iter_mut().for_each(|painted| painted.is_complete &= !has_missed);
            if quality.budget == Budget::Unlimited {
                fonts::search();
            }
            match painted {
                Some(_) if fonts::edition() != edition => {}
                Some(painted) => return Ok(painted),
                None if self.gpu.is_lost() => return Err(GpuError::Lost),
                None if self.shrink() => {}
                None => return Err(GpuError::OutOfMemory),
            }
        }
    }

    fn try_paint(
        &mut self,
        document: &Document,
        styled: &mut Styled,
        view: &mut ViewMut,
        quality: Quality,
    ) -> Option<Painted> {
        let (began, waits) = (Instant::now(), quality.budget == Budget::Unlimited);
        let request = view.read().request();
        let is_styled = styled.restyle(&self.gpu, &request, &document.overview, waits);
        view.style.drawn = Some(styled.styling.clone());
        let is_surveyed = self.surveyor.update(document, view, waits, quality.is_still);
        view.rig.awaits_relief = self.surveyor.progress.is_some();
        let most_tiles = self.renderer.most_tiles();
        let mut visible = view.rig.visible(view.rig.camera, view.style, most_tiles);
        let (view, styled, egui, is_captioned) = (view.read(), &*styled, &self.text, quality.captioned);
        visible.fetcher = Fetcher::new(waits);
        let (events, is_exact) = Readout::count_events(&visible, view.trace(), view.style.time_level);
        let mut readout = Readout {
            is_estimate: !is_exact,
            unit: Unit::of(view.trace()),
            hides_all: view.layout().units().is_empty() && !view.layout().arrangement.hidden.is_empty(),
            restyling: styled.progress.filter(|_| !request.is_by_label()),
            measuring: self.surveyor.progress,
            failure: self.surveyor.failure.clone(),
            is_short_of_memory: most_tiles < MAX_VISIBLE_TILES,
            ..Readout::new(&visible, view.aggregation(), events, quality.raw_cap)
        };
        let stage = Stage { document, styled, view, visible: &visible, egui, waits, is_captioned };
        let is_prepared = self.layers.prepare(&stage, &mut readout);
        let chosen = Instant::now();
        let (lacking, camera, revision) = self.frames_lacking_overlay;
        let lacking = if (camera, revision) == (view.rig.camera, *view.revision) { lacking } else { 0 };
        let (screen, theme) = (view.rig.screen(), view.theme());

        let mut input = egui::RawInput { screen_rect: Some(screen.rect()), ..Default::default() };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point =
            Some(screen.pixels_per_point);
        let (mut drawing, mut output) = (Drawing::default(), egui::FullOutput::default());
        let rehearsal = (waits && far_side(view.trace()).is_some()).then(Fetcher::rehearsal);
        for fetcher in rehearsal.into_iter().chain([Fetcher::new(waits || lacking >= OVERLAY_PATIENCE)]) {
            visible.fetcher = fetcher;
            let stage = Stage { document, styled, view, visible: &visible, egui, waits, is_captioned };
            output.append(egui.run_ui(input.clone(), |_| drawing = self.layers.draw(&stage, &readout)));
        }
        let (overlaid, lacks_overlay) = (Instant::now(), std::mem::take(&mut visible.fetcher).has_missed());
        for (id, deltas) in std::mem::take(&mut output.textures_delta.set) {
            for epaint::ImageDelta { image: epaint::ImageData::Color(image), pos, .. } in deltas {
                let [at, size] =
                    [pos.unwrap_or_default(), image.size].map(|pair| pair.map(|side| side as u32));
                self.renderer.set_texture(texture_number(id), pos.map(|_| at), size, image.as_raw());
            }
        }

        std::mem::take(&mut output.textures_delta.free)
            .into_iter()
            .for_each(|id| self.renderer.free_texture(texture_number(id)));
        let projection = &visible.projection;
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
            is_rich: quality.is_rich && !readout.is_short_of_memory,
            floor: projection.y(0.0) as f32,
            axis: projection.axis.clone(),
            lanes: drawing.lanes,
            solids: drawing.solids,
            terrain: drawing.terrain,
            ribbons: drawing.ribbons,
            veil: drawing.veil,
            ground: rgb(theme.ground.0),
            haze: rgb(theme.ground.0.lerp_to_gamma(theme.haze.0, 0.6)),
            shadow: theme.shadow * projection.solidity as f32,
            outlier: rgb(theme.outlier.0),
            hit: rgb(theme.accent.0),
            plot_colour: rgb(theme.plot.0),
            underlay: meshes(drawing.under),
            overlay: meshes(drawing.over),
        };
        let tessellated = Instant::now();
        let drawn = self.renderer.draw(&styled.store, &frame, screen.pixels, quality.budget)?;
        let pending_tiles = drawn.pending_tiles;
        self.surveyor.has_filled = pending_tiles == 0;
        self.frames_lacking_overlay =
            (lacking + u32::from(lacks_overlay && pending_tiles == 0), view.rig.camera, *view.revision);
        if let Some(timings) = &mut self.timings {
            timings.push_back(FrameTiming {
                edges: [began, chosen, overlaid, tessellated, Instant::now()],
                passes: Vec::new(),
                pending_tiles,
                uploaded_slices: drawn.uploaded_slices,
                paged_in_bytes: paging::resident_bytes(&document.trace),
            });
        }
        self.frames_with_blanks =
            if drawn.blank_share > 0.0 && pending_tiles > 0 { self.frames_with_blanks + 1 } else { 0 };
        let readout = Readout {
            blank_share: (self.frames_with_blanks > BRIEF_BLANKS).then_some(drawn.blank_share),
            ..readout
        };
        let is_complete = pending_tiles == 0 && is_styled && is_surveyed && is_prepared && !lacks_overlay;
        let only_waits =
            pending_tiles == 0 && (!is_styled && !request.is_by_label() || readout.measuring.is_some());
        Some(Painted { visible, readout, pending_tiles, is_complete, only_waits })
    }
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
