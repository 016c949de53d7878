//! The egui panels. They read the shared state, compute nothing, and answer with actions.

mod describe;
mod details;
mod dialogs;
mod explanation;
mod frame_times;
mod graph;
mod lifelines;
mod menu;
mod snapshot;
mod source;
mod toasts;
mod toolbar;
mod viewport;
mod welcome;

use bevy::prelude::*;
use bevy_egui::egui::{self, Frame, LayerId, Panel, Ui, UiBuilder};
use bevy_egui::{EguiContexts, EguiPrimaryContextPass};

pub use dialogs::Dialogs;
pub use graph::GraphView;
pub use snapshot::SnapshotView;
pub use source::SourceView;

use crate::actions::Action;
use crate::window::explaining::SourceFolder;
use crate::window::picture::Easel;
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
    mut easel: ResMut<Easel>,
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
        .show(&mut root, |ui| menu::show(ui, open.0.as_ref(), settings, &mut dialogs, &mut asked));
    match &mut open.0 {
        Some(open) => {
            Panel::top("toolbar").frame(bar).show(&mut root, |ui| toolbar::show(ui, open, &mut asked));
            if dialogs.shows_details {
                let panel = Panel::right("details").default_size(290.0).size_range(200.0..=640.0);
                panel
                    .frame(bar.inner_margin(12))
                    .show(&mut root, |ui| details::show(ui, open, sources.0.as_deref(), &mut asked));
            }
            if let Some((_, Ok(explanation))) = open.explanation.latest() {
                let room = root.available_size();
                if dialogs.shows_graph {
                    let panel = Panel::right("graph")
                        .default_size(0.42 * room.x)
                        .size_range(220.0..=room.x.max(420.0) - 200.0);
                    panel
                        .frame(bar.inner_margin(0))
                        .show(&mut root, |ui| open.graph.show(ui, explanation, &open.viewer, &mut asked));
                }
                if dialogs.shows_source {
                    let panel = Panel::bottom("source")
                        .resizable(true)
                        .default_size(0.38 * room.y)
                        .size_range(90.0..=room.y.max(290.0) - 200.0);
                    panel.frame(bar).show(&mut root, |ui| {
                        open.source.show(ui, explanation, &open.viewer, sources.0.as_deref(), &mut asked)
                    });
                }
            }
            viewport::show(&mut root, open, &mut easel, &mut asked);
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
