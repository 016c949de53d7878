//! Bevy only presents what egui and the scene draw. Its own passes for sprites and meshes have nothing
//! to do, and Vulkan's validation layers find fault with them.

use bevy::core_pipeline::{Core2d, Core2dSystems};
use bevy::prelude::*;
use bevy::render::batching::gpu_preprocessing::{GpuPreprocessingMode, GpuPreprocessingSupport};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::view::ExtractedWindows;
use bevy::render::{Render, RenderApp, RenderStartup, RenderSystems, init_gpu_resource};

pub fn plugin(app: &mut App) {
    app.sub_app_mut(RenderApp)
        .configure_sets(Core2d, Core2dSystems::MainPass.run_if(|| false))
        .add_systems(RenderStartup, forgo_culling.after(init_gpu_resource::<GpuPreprocessingSupport>))
        .add_systems(Render, clear_first_frame.in_set(RenderSystems::PrepareResources));
}

/// Or Bevy compiles its shaders for that at every start.
fn forgo_culling(mut support: ResMut<GpuPreprocessingSupport>) {
    support.max_supported_mode = GpuPreprocessingMode::None;
}

/// Bevy presents it even if nothing was drawn.
fn clear_first_frame(windows: Res<ExtractedWindows>, device: Res<RenderDevice>, queue: Res<RenderQueue>) {
    let first = windows.values().filter(|window| window.needs_initial_present);
    for view in first.filter_map(|window| window.swap_chain_texture_view.as_deref()) {
        let ops = wgpu::Operations::default();
        let cleared = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
        let mut encoder = device.create_command_encoder(&default());
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(cleared)],
            ..default()
        });
        queue.submit([encoder.finish()]);
    }
}
