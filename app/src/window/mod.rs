//! The Bevy app: one plugin for each concern. [`parts::Step`] has the order of a frame, and
//! [`entities`] what the world holds.

mod blending;
mod choosing;
mod comparing;
mod drops;
mod egui_input;
pub mod entities;
mod filming;
mod fitting;
mod following;
mod icon;
mod insights;
pub mod interface;
mod lettering;
mod logical_time;
mod opening;
pub mod parts;
mod picture;
mod preferences;
mod presenting;
mod profiling;
mod querying;
mod reconnecting;
pub mod recovering;
mod sharing;
mod view_parts;
mod viewing;
mod views;
pub mod wake;
mod workspaces;
mod writing;

use std::path::PathBuf;

use bevy::log::{Level, LogPlugin};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::window::WindowResolution;
use bevy_egui::EguiPlugin;
use tracescape_analysis::corrections::Corrections;
use tracescape_cli::options::TimeRange;
use tracescape_formats::Opener;
use tracescape_ui::actions::Action;
use tracescape_ui::shell::Shell;
use tracescape_ui::workspace::Workspace;

/// A path that is no display.
#[cfg(all(unix, not(target_os = "macos")))]
pub const NO_WAYLAND: &str = "/dev/null";
/// What the command line asks of the window.
pub struct Start {
    pub opener: Opener,
    /// Those that the opener applies.
    pub corrections: Corrections,
    pub actions: Vec<Action>,
    /// The view onto the first trace that is opened.
    pub shown: Option<Workspace>,
    pub range: Option<TimeRange>,
    pub record: Option<PathBuf>,
    pub sources: Option<PathBuf>,
}

pub fn run(start: Start, extend: impl FnOnce(&mut App)) -> anyhow::Result<()> {
    // A server without other clients would start afresh when this one leaves, just as the window comes.
    let _connection = check_display()?;
    let render_creation = recovering::renderer()?;

    let window = Window {
        title: opening::TITLE.to_owned(),
        name: Some("tracescape".to_owned()),
        resolution: WindowResolution::new(1440, 860),
        ..default()
    };
    let bevy = DefaultPlugins
        .set(WindowPlugin { primary_window: Some(window), ..default() })
        .set(RenderPlugin { render_creation, synchronous_pipeline_compilation: true, ..default() })
        .set(LogPlugin { level: Level::ERROR, ..default() })
        // It would show each picture one frame after its input.
        .disable::<PipelinedRenderingPlugin>();

    let mut app = App::new();
    app.add_plugins((bevy, EguiPlugin { bindless_mode_array_size: None }))
        .insert_resource(parts::Global(start.opener))
        .insert_resource(parts::Global(start.corrections))
        .insert_resource(workspaces::Shown(start.shown))
        .insert_resource(workspaces::FirstRange(start.range))
        .insert_resource(profiling::Recording::new(start.record))
        .add_plugins((
            parts::plugin,
            wake::plugin,
            preferences::plugin,
            interface::plugin,
            egui_input::plugin,
        ))
        .add_plugins((
            icon::plugin,
            fitting::plugin,
            presenting::plugin,
            blending::plugin,
            recovering::plugin,
        ))
        .add_plugins((drops::plugin, choosing::plugin, opening::plugin, following::plugin, writing::plugin))
        .add_plugins((
            viewing::plugin,
            comparing::plugin,
            logical_time::plugin,
            picture::plugin,
            lettering::plugin,
        ))
        .add_plugins((
            insights::plugin,
            querying::plugin,
            reconnecting::plugin,
            views::plugin,
            workspaces::plugin,
            filming::plugin,
            sharing::plugin,
            profiling::plugin,
        ));
    app.world_mut().resource_mut::<parts::Global<Shell>>().sources = start.sources;
    app.world_mut().write_message_batch(start.actions.into_iter().map(parts::Sent));
    extend(&mut app);
    anyhow::ensure!(app.run().is_success(), "the window closed after an error");
    Ok(())
}

/// The window is X11's, also under Wayland: winit reports no dropped file to a Wayland window.
/// Bevy would panic without a display.
#[cfg(all(unix, not(target_os = "macos")))]
fn check_display() -> anyhow::Result<impl Sized> {
    use anyhow::Context;
    let advice = match std::env::var_os("WAYLAND_DISPLAY").filter(|display| display != NO_WAYLAND) {
        Some(_) => {
            "under Wayland the window needs XWayland: install it (on Debian and Ubuntu: apt install \
             xwayland), switch it on in the compositor, and log in again"
        }
        None => "the window needs an X11 or XWayland display",
    };
    x11rb::connect(None).with_context(|| format!("{advice}; `tracescape render` draws without one"))
}

#[cfg(not(all(unix, not(target_os = "macos"))))]
fn check_display() -> anyhow::Result<impl Sized> {
    Ok(())
}
