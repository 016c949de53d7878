//! Paints the scene when it has changed, and lends the picture to egui as a texture.
//!
//! The painter submits to Bevy's own queue ahead of Bevy's frame, so the render world needs
//! nothing but the finished texture.

use bevy::prelude::*;
use bevy::render::render_asset::RenderAssets;
use bevy::render::renderer::RenderDevice;
use bevy::render::texture::GpuImage;
use bevy::render::{Extract, RenderApp};
use bevy::window::RequestRedraw;
use tracescape_core::remote::is_offline;
use tracescape_scene::fonts;
use tracescape_scene::painter::Quality;
use tracescape_scene::projection::Room;
use tracescape_shaders::{Budget, Gpu, GpuError};
use tracescape_ui::actions::Pane;
use tracescape_ui::shell::Shell;

use super::entities::{self, Painter, Picture, RunMut, Runs};
use super::parts::{Global, Step};
use super::recovering::gpu_of;
use super::wake::Waker;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, set_up).add_systems(Last, paint.in_set(Step::Paint));
    app.sub_app_mut(RenderApp).add_systems(ExtractSchedule, lend_pictures);
}

fn set_up(world: &mut World) {
    world.insert_resource(Global(gpu_of(world.resource(), world.resource())));
    entities::viewport(world, Pane::First);
}

fn paint(
    mut runs: Runs,
    gpu: Res<Global<Gpu>>,
    mut shell: ResMut<Global<Shell>>,
    (mut redraw, waker): (MessageWriter<RequestRedraw>, Res<Waker>),
) {
    runs.for_each(|RunMut { pane, document, mut view, styled, picture, painter, .. }| {
        let (room, largest) = (shell.slots.of(pane).room, gpu.device.limits().max_texture_dimension_2d);
        view.rig.resize(Room { pixels: room.pixels.map(|side| side.clamp(1, largest)), ..room });
        let state =
            Some((view.rig.camera, *view.rig.screen(), view.style.look, *view.revision, fonts::edition()));
        if picture.is_final && picture.painted_for == state {
            return;
        }
        let rests = view.read().is_still() && picture.painted_for == state;
        let budget = if rests { Budget::Resting } else { Budget::Interactive };
        let is_last = rests && picture.painted.as_ref().is_some_and(|last| last.is_complete);
        let quality = Quality { budget, ..Quality::interactive(&gpu, is_last) };
        *picture = match painter.paint(document, styled, &mut view, quality) {
            Ok(painted) => {
                let is_whole =
                    painted.is_complete && (quality.is_rich || painted.visible.projection.is_flat());
                let is_final = is_whole && view.read().is_still();
                Picture { painted: Some(painted), is_final, painted_for: state }
            }
            // Its recovery will have it painted again, and tell the user.
            Err(GpuError::Lost) => Picture::default(),
            Err(error) => {
                shell.notices.post("Cannot draw", &error.to_string());
                Picture { painted: None, is_final: view.read().is_still(), painted_for: state }
            }
        };
        // A frame that only waits for a job comes at the pace of that job's progress.
        let only_waits =
            picture.painted.as_ref().is_some_and(|painted| painted.only_waits) && view.read().is_still();
        if is_offline(&document.trace) && view.read().is_still() {
            waker.wake_soon();
        } else if !only_waits {
            redraw.write(RequestRedraw);
        }
    });
}

fn lend_pictures(
    painters: Extract<Query<&Painter>>,
    device: Res<RenderDevice>,
    mut images: ResMut<RenderAssets<GpuImage>>,
) {
    painters.iter().for_each(|painter| lend(painter, &device, &mut images));
}

fn lend(painter: &Painter, device: &RenderDevice, images: &mut RenderAssets<GpuImage>) {
    let picture = painter.scene.picture();
    if images.get(&painter.image).is_some_and(|lent| *lent.texture == *picture) {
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
    images.insert(&painter.image, image);
}
