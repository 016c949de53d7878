//! The egui panels. They read the shared state, compute nothing, and answer with actions.

mod bookmarks;
mod call_graph;
mod calls;
mod cards;
mod compare;
mod describe;
mod details;
mod dialogs;
mod dock;
mod dock_layout;
mod explanation;
mod file_dialog;
mod find;
mod findings;
mod flame;
mod flame_canvas;
mod frame_times;
mod graph;
mod histogram;
mod lateness;
mod lifelines;
mod line;
mod menu;
mod messages;
mod overview;
mod shared;
mod snapshot;
mod source;
mod statistics;
mod table;
mod toasts;
mod toolbar;
mod tracks;
mod viewport;
mod views;
mod welcome;

use bevy::prelude::*;
use bevy_egui::egui::{self, Frame, LayerId, Panel, Ui, UiBuilder};
use bevy_egui::{EguiContexts, EguiPrimaryContextPass};

pub use dialogs::Dialogs;
pub use dock::Panels;
pub use dock_layout::{DockLayout, Docked, Tab};
pub use graph::GraphView;
use shared::Shared;
pub use shared::inquire;
pub use snapshot::SnapshotView;
pub use source::SourceView;

use crate::actions::Action;
use crate::window::comparing::SecondRun;
use crate::window::explaining::SourceFolder;
use crate::window::logical_time::LogicalTime;
use crate::window::picture::Viewport;
use crate::window::preferences::Preferences;
use crate::window::viewing::OpenTrace;

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layer {
    Panels,
    Floating,
}

/// What the user asked for in this frame.
type Asked = Vec<Action>;

pub fn plugin(app: &mut App) {
    app.configure_sets(EguiPrimaryContextPass, (Layer::Panels, Layer::Floating).chain())
        .add_systems(EguiPrimaryContextPass, lay_out.in_set(Layer::Panels))
        .add_plugins((dialogs::plugin, frame_times::plugin, toasts::plugin));
}

fn lay_out(
    mut contexts: EguiContexts,
    mut open: ResMut<OpenTrace>,
    (mut viewport, mut second, mut logical): (ResMut<Viewport>, ResMut<SecondRun>, ResMut<LogicalTime>),
    mut dialogs: ResMut<Dialogs>,
    preferences: Res<Preferences>,
    sources: Res<SourceFolder>,
    mut actions: MessageWriter<Action>,
) -> Result {
    let context = contexts.ctx_mut()?;
    let settings = &preferences.settings;
    let mut root = Ui::new(
        context.clone(),
        "root".into(),
        UiBuilder::new().layer_id(LayerId::background()).max_rect(context.viewport_rect()),
    );
    let mut asked = Asked::new();
    let bar = Frame::side_top_panel(root.style()).inner_margin(egui::Margin::symmetric(8, 4));

    Panel::top("menu")
        .frame(bar)
        .show(&mut root, |ui| menu::show(ui, (open.0.as_ref(), &second), settings, &mut dialogs, &mut asked));
    match &mut open.0 {
        Some(open) => {
            dialogs.dock_layout.suit(open.viewer.trace.has_timeline());
            dialogs.dock_layout.offer_messages(open.document.overview.has_messages);
            if open.viewer.trace.has_timeline() {
                Panel::top("toolbar")
                    .frame(bar)
                    .show(&mut root, |ui| toolbar::show(ui, logical.shown().unwrap_or(open), &mut asked));
            }
            dock::Tabs {
                open,
                viewport: &mut viewport,
                second: &mut second,
                logical: &mut logical,
                sources: sources.0.as_deref(),
                asked: &mut asked,
            }
            .show(&mut root, &mut dialogs.dock_layout);
        }
        None => welcome::show(&mut root, settings, dialogs.file_hovers, &mut asked),
    }
    actions.write_batch(asked);
    Ok(())
}

/// A button for one of the commands, with its title and key as the tooltip.
fn command_button(ui: &mut Ui, button: egui::Button, action: Action, asked: &mut Asked) {
    let tooltip = action.command().map(|command| command.tooltip()).unwrap_or_default();
    if ui.add(button).on_hover_text(tooltip).clicked() {
        asked.push(action);
    }
}
