//! Blends the panels in gamma space, as egui expects and as the scene does. bevy_egui blends in linear
//! space, where whatever is translucent turns grey on a light ground, and dark text turns thin.

use bevy::camera::CompositingSpace;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy::render::render_resource::{PipelineCache, SpecializedRenderPipelines};
use bevy::render::{Render, RenderApp, RenderSystems};
use bevy_egui::render::systems::{EguiPipelines, queue_pipelines_system};
use bevy_egui::render::{EGUI_SHADER_HANDLE, EguiPipeline, EguiPipelineKey};

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, |mut commands: Commands| {
        commands.spawn((Camera2d, Msaa::Off, Tonemapping::None, CompositingSpace::Srgb));
    });
    let shader = Shader::from_wgsl(include_str!("blending.wgsl"), "blending.wgsl");
    let mut shaders = app.world_mut().resource_mut::<Assets<Shader>>();
    shaders.insert(&EGUI_SHADER_HANDLE, shader).expect("an asset with a UUID can always be replaced");
    app.sub_app_mut(RenderApp)
        .add_systems(Render, retarget.in_set(RenderSystems::Queue).after(queue_pipelines_system));
}

/// bevy_egui takes no notice of the camera's compositing space, which decides the target's format.
fn retarget(
    mut queued: ResMut<EguiPipelines>,
    mut pipelines: ResMut<SpecializedRenderPipelines<EguiPipeline>>,
    (cache, egui): (Res<PipelineCache>, Res<EguiPipeline>),
) {
    let key = EguiPipelineKey { target_format: wgpu::TextureFormat::Rgba8Unorm };
    queued.0.values_mut().for_each(|pipeline| *pipeline = pipelines.specialize(&cache, &egui, key));
}
