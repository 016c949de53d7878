//! Paints the scene when it has changed, and lends the picture to egui as a texture.
//!
//! The painter submits to Bevy's own queue ahead of Bevy's frame, so the render world needs
//! nothing but the finished texture.

use bevy::asset::uuid_handle;
use bevy::camera::Camera2d;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy::render::render_asset::RenderAssets;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::texture::GpuImage;
use bevy::render::{Extract, RenderApp};
use bevy::window::RequestRedraw;
use bevy_egui::{EguiTextureHandle, EguiUserTextures, egui};
use tracescape_shaders::{Budget, Gpu};

use super::Step;
use super::notices::Notices;
use super::opening::Opening;
use super::viewing::{Open, OpenTrace};
use crate::scene::camera::Camera;
use crate::scene::projection::Screen;
use crate::scene::{Painted, Quality, ScenePainter};
use crate::theme::Look;

const PICTURE: Handle<Image> = uuid_handle!("6f0b6a52-6c2e-4d0b-9d57-2f4f4f0a7c11");

#[derive(Resource)]
pub struct Easel {
    pub gpu: Gpu,
    pub painter: ScenePainter,
    pub texture: egui::TextureId,
    /// The room that the panels leave for the picture.
    pub pixels: [u32; 2],
    pub pixels_per_point: f32,
    /// The last picture is final: nothing moves, and no tile is missing.
    pub is_settled: bool,
    has_failed: bool,
    painted_for: Option<(Camera, Screen, Look, u64)>,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, set_up).add_systems(Last, paint.in_set(Step::Paint));
    app.sub_app_mut(RenderApp).add_systems(ExtractSchedule, lend_picture);
}

fn set_up(
    mut commands: Commands,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
    opening: Res<Opening>,
    mut textures: ResMut<EguiUserTextures>,
) {
    commands.spawn((Camera2d, Msaa::Off, Tonemapping::None));
    let gpu = Gpu::new(device.wgpu_device().clone(), wgpu::Queue::clone(&queue));
    commands.insert_resource(Easel {
        painter: ScenePainter::new(&gpu, opening.0.gpu_memory()),
        gpu,
        texture: textures.add_image(EguiTextureHandle::Weak(PICTURE.id())),
        pixels: [1280, 720],
        pixels_per_point: 1.0,
        is_settled: true,
        has_failed: false,
        painted_for: None,
    });
}

fn paint(
    mut easel: ResMut<Easel>,
    mut open: ResMut<OpenTrace>,
    mut notices: ResMut<Notices>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    let Some(Open { document, viewer, painted, .. }) = &mut open.0 else { return };
    let largest = easel.gpu.device.limits().max_texture_dimension_2d;
    viewer.resize(easel.pixels.map(|side| side.clamp(1, largest)), easel.pixels_per_point);
    let state = Some((viewer.camera, *viewer.screen(), viewer.look, viewer.revision));
    if (painted.is_some() || easel.has_failed) && easel.is_settled && easel.painted_for == state {
        return;
    }
    let at_rest = viewer.is_still()
        && easel.painted_for == state
        && painted.as_ref().is_some_and(|last| last.is_complete);
    let budget =
        if viewer.is_still() && easel.painted_for == state { Budget::Resting } else { Budget::Interactive };
    let quality = Quality { budget, ..Quality::interactive(&easel.gpu, at_rest) };
    let next = easel.painter.paint(document, viewer, quality);
    let next = next.inspect_err(|error| notices.post("Cannot draw", &error.to_string())).ok();
    let is_final =
        |next: &Painted| next.is_complete && (quality.antialias || next.sight.projection.is_flat());
    easel.is_settled = viewer.is_still() && next.as_ref().is_none_or(is_final);
    (easel.painted_for, easel.has_failed, *painted) = (state, next.is_none(), next);
    redraw.write(RequestRedraw);
}

fn lend_picture(
    easel: Extract<Option<Res<Easel>>>,
    device: Res<RenderDevice>,
    mut images: ResMut<RenderAssets<GpuImage>>,
) {
    let Some(picture) = easel.as_ref().map(|easel| easel.painter.picture()) else { return };
    if images.get(&PICTURE).is_some_and(|lent| *lent.texture == *picture) {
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
    images.insert(&PICTURE, image);
}
