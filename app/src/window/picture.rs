//! Paints the scene when it has changed, and lends the picture to egui as a texture.
//!
//! The painter submits to Bevy's own queue ahead of Bevy's frame, so the render world needs
//! nothing but the finished texture.

use bevy::asset::uuid_handle;
use bevy::prelude::*;
use bevy::render::render_asset::RenderAssets;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::texture::GpuImage;
use bevy::render::{Extract, RenderApp};
use bevy::window::RequestRedraw;
use bevy_egui::{EguiTextureHandle, EguiUserTextures, egui};
use tracescape_shaders::{Budget, Gpu, GpuError};
use tracescape_trace::paging::Opener;

use super::Step;
use super::comparing::SecondRun;
use super::logical_time::LogicalTime;
use super::notices::Notices;
use super::opening::Opening;
use super::recovering::gpu_of;
use super::viewing::{Open, OpenTrace};
use super::wake::Waker;
use crate::fonts;
use crate::scene::camera::Camera;
use crate::scene::projection::Screen;
use crate::scene::{Painted, Quality, ScenePainter};
use crate::theme::Look;

const PICTURE: Handle<Image> = uuid_handle!("6f0b6a52-6c2e-4d0b-9d57-2f4f4f0a7c11");

pub const SECOND_PICTURE: Handle<Image> = uuid_handle!("6f0b6a52-6c2e-4d0b-9d57-2f4f4f0a7c12");
pub const LOGICAL_PICTURE: Handle<Image> = uuid_handle!("6f0b6a52-6c2e-4d0b-9d57-2f4f4f0a7c13");

#[derive(Resource)]
pub struct Viewport {
    pub gpu: Gpu,
    pub painter: ScenePainter,
    image: Handle<Image>,
    pub texture: egui::TextureId,
    /// The room that the panels leave for the picture.
    pub pixels: [u32; 2],
    pub pixels_per_point: f32,
    /// The last picture is final: nothing moves, and no tile is missing.
    pub is_settled: bool,
    pub has_failed: bool,
    /// With the revision of the view, and the edition of the fonts.
    painted_for: Option<(Camera, Screen, Look, u64, usize)>,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, set_up).add_systems(Last, paint.in_set(Step::Paint));
    app.sub_app_mut(RenderApp).add_systems(ExtractSchedule, lend_pictures);
}

fn set_up(
    mut commands: Commands,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
    opening: Res<Opening>,
    mut textures: ResMut<EguiUserTextures>,
) {
    commands.insert_resource(Viewport::new(gpu_of(&device, &queue), &opening.0, PICTURE, &mut textures));
}

impl Viewport {
    pub fn new(gpu: Gpu, opener: &Opener, image: Handle<Image>, textures: &mut EguiUserTextures) -> Self {
        Self {
            painter: ScenePainter::new(&gpu, opener.gpu_memory()),
            gpu,
            texture: textures.add_image(EguiTextureHandle::Weak(image.id())),
            image,
            pixels: [1280, 720],
            pixels_per_point: 1.0,
            is_settled: true,
            has_failed: false,
            painted_for: None,
        }
    }

    /// For when its device was lost.
    pub fn move_to(&mut self, gpu: &Gpu, opener: &Opener) {
        (self.gpu, self.painter) = (gpu.clone(), ScenePainter::new(gpu, opener.gpu_memory()));
        (self.is_settled, self.has_failed) = (false, false);
    }

    /// Tells whether there was anything to paint.
    fn paint(&mut self, Open { document, viewer, painted, .. }: &mut Open, notices: &mut Notices) -> bool {
        let largest = self.gpu.device.limits().max_texture_dimension_2d;
        viewer.resize(self.pixels.map(|side| side.clamp(1, largest)), self.pixels_per_point);
        let state = Some((viewer.camera, *viewer.screen(), viewer.look, viewer.revision, fonts::edition()));
        if (painted.is_some() || self.has_failed) && self.is_settled && self.painted_for == state {
            return false;
        }
        let rests = viewer.is_still() && self.painted_for == state;
        let budget = if rests { Budget::Resting } else { Budget::Interactive };
        let is_last = rests && painted.as_ref().is_some_and(|last| last.is_complete);
        let quality = Quality { budget, ..Quality::interactive(&self.gpu, is_last) };
        let next = self.painter.paint(document, viewer, quality);
        // Its recovery will have it painted again, and tell the user.
        if matches!(next, Err(GpuError::Lost)) {
            *painted = None;
            return true;
        }
        let next = next.inspect_err(|error| notices.post("Cannot draw", &error.to_string())).ok();
        let is_final =
            |next: &Painted| next.is_complete && (quality.antialias || next.visible.projection.is_flat());
        self.is_settled = viewer.is_still() && next.as_ref().is_none_or(is_final);
        (self.painted_for, self.has_failed, *painted) = (state, next.is_none(), next);
        true
    }
}

fn paint(
    (viewport, open): (ResMut<Viewport>, ResMut<OpenTrace>),
    (mut second, mut logical): (ResMut<SecondRun>, ResMut<LogicalTime>),
    mut notices: ResMut<Notices>,
    waker: Res<Waker>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    let first = open.into_inner().0.as_mut().zip(Some(viewport.into_inner()));
    for (open, viewport) in first
        .into_iter()
        .chain(second.scene.iter_mut().chain(&mut logical.scene).map(|(open, viewport)| (open, viewport)))
    {
        if !viewport.paint(open, &mut notices) {
            continue;
        }
        match open.painted.as_ref().is_some_and(|painted| painted.only_waits) && open.viewer.is_still() {
            true => waker.wake_soon(),
            false => drop(redraw.write(RequestRedraw)),
        }
    }
}

fn lend_pictures(
    viewport: Extract<Option<Res<Viewport>>>,
    second: Extract<Res<SecondRun>>,
    logical: Extract<Res<LogicalTime>>,
    device: Res<RenderDevice>,
    mut images: ResMut<RenderAssets<GpuImage>>,
) {
    for viewport in viewport
        .as_deref()
        .into_iter()
        .chain(second.scene.iter().chain(&logical.scene).map(|(_, viewport)| viewport))
    {
        lend(viewport, &device, &mut images);
    }
}

fn lend(viewport: &Viewport, device: &RenderDevice, images: &mut RenderAssets<GpuImage>) {
    let picture = viewport.painter.picture();
    if images.get(&viewport.image).is_some_and(|lent| *lent.texture == *picture) {
        return;
    }
    // egui's shader expects a texture that decodes to linear colour.
    let format = picture.format().add_srgb_suffix();
    let image = GpuImage {
        texture: picture.clone().into(),
        texture_view: picture
            .create_view(&wgpu::TextureViewDescriptor { format: Some(format), ..default() })
            .into(),
        sampler: device.create_sampler(&default()),
        texture_descriptor: wgpu::wgt::TextureDescriptor {
            size: picture.size(),
            format,
            ..Image::default().texture_descriptor
        },
        texture_view_descriptor: None,
        had_data: false,
    };
    images.insert(&viewport.image, image);
}
