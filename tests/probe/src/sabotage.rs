//! Destroys the graphics device at each of the moments at which a real loss shows.

use bevy::prelude::*;
use bevy::render::renderer::RenderDevice;
use bevy::render::view::prepare_windows;
use bevy::render::{Extract, Render, RenderApp, RenderSystems};
use tracescape::window::entities::Picture;
use tracescape::window::parts::Global;
use tracescape_shaders::Gpu;

#[derive(Resource, Default)]
struct Pressed(Option<KeyCode>);

pub fn plugin(app: &mut App) {
    let destroy_at = |key: KeyCode| {
        move |pressed: Res<Pressed>, device: Res<RenderDevice>| {
            if pressed.0 == Some(key) {
                destroy(device.wgpu_device());
            }
        }
    };
    let with_the_surface = destroy_at(KeyCode::F9).in_set(RenderSystems::PrepareViews).after(prepare_windows);
    let while_drawing = destroy_at(KeyCode::F10).after(RenderSystems::Prepare).before(RenderSystems::Render);
    app.add_systems(Update, before_painting)
        .sub_app_mut(RenderApp)
        .init_resource::<Pressed>()
        .add_systems(ExtractSchedule, extract)
        .add_systems(Render, (with_the_surface, while_drawing));
}

/// wgpu reports a real loss at once, but this one only when it is polled.
fn destroy(device: &wgpu::Device) {
    device.destroy();
    let _ = device.poll(wgpu::PollType::wait_indefinitely());
}

fn before_painting(
    keys: Res<ButtonInput<KeyCode>>,
    gpu: Res<Global<Gpu>>,
    mut pictures: Query<&mut Picture>,
) {
    if keys.just_pressed(KeyCode::F8) {
        destroy(&gpu.device);
        pictures.iter_mut().for_each(|mut picture| picture.is_final = false);
    }
}

fn extract(keys: Extract<Res<ButtonInput<KeyCode>>>, mut pressed: ResMut<Pressed>) {
    pressed.0 = keys.get_just_pressed().next().copied();
}
