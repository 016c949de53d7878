//! The Bevy app: one plugin for each concern.
//!
//! A frame goes: the panels turn input into actions (in egui's pass), the plugins carry them out
//! ([`Step::Act`]), and the scene is painted if it changed ([`Step::Paint`]).

mod blending;
mod caching;
mod choosing;
pub mod comparing;
mod diagnosing;
mod drops;
mod egui_input;
pub mod explaining;
mod fitting;
mod following;
mod icon;
mod keys;
mod lettering;
pub mod logical_time;
mod measuring;
pub mod notices;
pub mod opening;
pub mod picture;
pub mod preferences;
mod presenting;
pub mod profiling;
mod recovering;
mod testing;
pub mod viewing;
pub mod views;
mod wake;
mod watching;
mod workspaces;

use std::path::PathBuf;

use bevy::log::{Level, LogPlugin};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::window::WindowResolution;
use bevy_egui::EguiPlugin;
use tracescape_trace::paging::Opener;

use crate::actions::Action;
use crate::panels;
use crate::scene::Origin;

pub use testing::TestAids;

/// A path that is no display.
#[cfg(all(unix, not(target_os = "macos")))]
pub const NO_WAYLAND: &str = "/dev/null";
pub const TITLE: &str = "Tracescape";

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Follow,
    Act,
    Paint,
    Report,
}

pub fn run(
    (origin, second): (Option<Origin>, Option<Origin>),
    opener: Opener,
    record: Option<PathBuf>,
    sources: Option<PathBuf>,
    view_files: Vec<PathBuf>,
    test_aids: TestAids,
) -> anyhow::Result<()> {
    // A server without other clients would start afresh when this one leaves, just as the window comes.
    let _connection = check_display()?;
    let render_creation = recovering::renderer()?;

    let window = Window {
        title: TITLE.to_owned(),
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
        .add_message::<Action>()
        .insert_resource(explaining::SourceFolder(sources))
        .insert_resource(opening::Opening(opener))
        .insert_resource(profiling::Profiling::new(record))
        .configure_sets(Last, (Step::Follow, Step::Act, Step::Paint, Step::Report).chain())
        .configure_sets(Last, Step::Report.after(bevy::window::ExitSystems))
        .add_plugins((
            wake::plugin,
            egui_input::plugin,
            notices::plugin,
            preferences::plugin,
            (icon::plugin, fitting::plugin, presenting::plugin),
            drops::plugin,
            opening::plugin,
            caching::plugin,
            (watching::plugin, views::plugin),
            following::plugin,
            (explaining::plugin, diagnosing::plugin, measuring::plugin, keys::plugin),
            (viewing::plugin, comparing::plugin, workspaces::plugin, logical_time::plugin),
            (picture::plugin, blending::plugin, lettering::plugin, recovering::plugin),
            profiling::plugin,
            panels::plugin,
        ));
    if !test_aids.has_monkey() {
        app.add_plugins(choosing::plugin);
    }
    test_aids.add_to(&mut app);
    // The last to be used is shown.
    let uses = view_files.into_iter().rev().map(|path| Action::Views(views::ViewsAction::Use(path)));
    app.world_mut().write_message_batch(uses);
    app.world_mut()
        .write_message_batch(origin.map(Action::Open).into_iter().chain(second.map(Action::CompareWith)));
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
