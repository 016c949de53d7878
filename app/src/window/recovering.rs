//! Goes on with a new graphics device when the old one is lost, as after a driver's reset.
//!
//! All that the GPU holds is a cache, so nothing of the trace, the view or the panels goes with it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bevy::ecs::schedule::{MultiThreadedExecutor, ScheduleLabel};
use bevy::prelude::*;
use bevy::render::error_handler::{ErrorType, RenderError, RenderErrorHandler, RenderErrorPolicy};
use bevy::render::render_resource::SpecializedRenderPipelines;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::settings::{PowerPreference, RenderCreation, WgpuSettings};
use bevy::render::view::{ExtractedWindows, WindowSurfaces};
use bevy::render::{GpuResourceAppExt, Render, RenderApp, RenderScheduleOrder};
use bevy_egui::render::EguiPipeline;
use bevy_egui::render::systems::{EguiRenderData, EguiTransforms};
use tracescape_formats::Opener;
use tracescape_scene::painter::ScenePainter;
use tracescape_shaders::{Gpu, GpuError};
use tracescape_ui::shell::Shell;

use super::entities::{Painter, Picture};
use super::parts::Global;
use super::wake::Waker;

/// A device that is lost more often than this in a minute will not get better.
const MAX_LOSSES: usize = 5;
/// A driver that is being reset offers no adapter for a while.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Resource, Default)]
pub struct Recovery {
    pub losses: Vec<Instant>,
    pub is_under_way: bool,
}

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct GuardedRender;

pub fn plugin(app: &mut App) {
    let waker = app.world().resource::<Waker>().clone();
    app.init_resource::<Recovery>().insert_resource(RenderErrorHandler(decide)).add_systems(First, move_over);
    let render = app.sub_app_mut(RenderApp);
    // bevy_egui makes these only once, though they belong to a device.
    render
        .init_gpu_resource::<SpecializedRenderPipelines<EguiPipeline>>()
        .init_gpu_resource::<EguiTransforms>()
        .init_gpu_resource::<EguiRenderData>()
        .insert_resource(waker)
        .add_systems(GuardedRender, render_guarded);
    let mut order = render.world_mut().resource_mut::<RenderScheduleOrder>();
    for label in order.labels.iter_mut().filter(|label| **label == Render.intern()) {
        *label = GuardedRender.intern();
    }
}

/// Bevy panics if there is no adapter, so one is looked for first.
pub fn renderer() -> Result<RenderCreation, GpuError> {
    let adapter_name = Some(Gpu::adapter()?.get_info().name);
    Ok(WgpuSettings { adapter_name, power_preference: PowerPreference::HighPerformance, ..default() }.into())
}

pub fn gpu_of(device: &RenderDevice, queue: &RenderQueue) -> Gpu {
    Gpu::new(device.wgpu_device().clone(), wgpu::Queue::clone(queue))
}

/// Bevy looks for a loss only between frames, and panics at one in the middle of a frame.
fn render_guarded(world: &mut World) {
    world.schedule_scope(Render, |world, schedule| {
        let Err(panic) = catch_unwind(AssertUnwindSafe(|| schedule.run(world))) else { return };
        if !gpu_of(world.resource(), world.resource()).is_lost() {
            resume_unwind(panic);
        }
        // The old one is in the middle of its run.
        schedule.set_executor(MultiThreadedExecutor::new());
        world.resource::<Waker>().wake();
    });
}

fn decide(error: &RenderError, main: &mut World, render: &mut World) -> RenderErrorPolicy {
    let gpu = gpu_of(render.resource(), render.resource());
    if error.ty != ErrorType::DeviceLost && !gpu.is_lost() {
        return give_up(main, &format!("drawing failed ({:?}) {}", error.ty, error.description));
    }
    main.resource::<Waker>().wake_soon();
    let mut recovery = main.resource_mut::<Recovery>();
    if !std::mem::replace(&mut recovery.is_under_way, true) {
        recovery.losses.push(Instant::now());
        let_go(&gpu, render);
    }
    if recovery.losses.iter().filter(|loss| loss.elapsed().as_secs() < 60).count() > MAX_LOSSES {
        return give_up(main, "the graphics device is lost again and again; WGPU_ADAPTER_NAME picks another");
    }
    match renderer() {
        Ok(renderer) => RenderErrorPolicy::Recover(renderer),
        Err(_) if recovery.losses.iter().any(|loss| loss.elapsed() < PATIENCE) => {
            RenderErrorPolicy::StopRendering
        }
        Err(_) => give_up(main, "the graphics device was lost, and has not come back"),
    }
}

fn give_up(main: &mut World, cause: &str) -> RenderErrorPolicy {
    tracescape_common::tell("error", cause);
    main.write_message(AppExit::error());
    RenderErrorPolicy::StopRendering
}

fn let_go(lost: &Gpu, render: &mut World) {
    // Each further complaint would start the recovery over.
    lost.device.on_uncaptured_error(Arc::new(drop));
    lost.device.set_device_lost_callback(|_, _| {});
    // wgpu panics when it drops a lost device's frame that was never presented, or that frame's surface.
    render.resource_mut::<ExtractedWindows>().values_mut().for_each(|window| window.present());
    let _ = lost.wait();
    let surfaces = std::mem::take(&mut *render.resource_mut::<WindowSurfaces>());
    let _ = catch_unwind(AssertUnwindSafe(|| drop(surfaces)));
}

fn move_over(
    mut recovery: ResMut<Recovery>,
    (device, queue, opener): (Res<RenderDevice>, Res<RenderQueue>, Res<Global<Opener>>),
    mut gpu: ResMut<Global<Gpu>>,
    mut viewports: Query<(&mut Painter, Option<&mut Picture>)>,
    mut images: ResMut<Assets<Image>>,
    mut shell: ResMut<Global<Shell>>,
) {
    if !recovery.is_under_way || !device.is_changed() {
        return;
    }
    recovery.is_under_way = false;
    gpu.0 = gpu_of(&device, &queue);
    for (mut painter, picture) in &mut viewports {
        painter.scene = ScenePainter::new(&gpu, opener.gpu_memory());
        picture.into_iter().for_each(|mut picture| picture.is_final = false);
    }
    // Marks them as changed: one that egui made meanwhile has reached no device.
    images.iter_mut().for_each(drop);
    shell.notices.post("The graphics device was lost", &format!("Drawing goes on with {}.", gpu.name()));
}
