//! The menus, and the find box beside them.

use egui::{Align, Button, Layout, RichText, Ui};
use tracescape_analysis::clocks::ClockMode;
use tracescape_common::origin::Origin;
use tracescape_common::settings::Settings;
use tracescape_core::text;
use tracescape_scene::aggregation::TimeLevel;
use tracescape_scene::arrangement::TrackChange;
use tracescape_scene::view::ViewAction;

use super::all_commands::{ALL_COMMANDS, panel_button};
use crate::actions::{Action, Asked, Pane, Shared, Tab};
use crate::commands::MENUS;
use crate::context::State;
use crate::dock_layout::DockLayout;
use crate::widgets::rows::is_pressed;

pub(super) fn show(ui: &mut Ui, state: &State, dock: &DockLayout, focuses_find: bool, asked: &mut Asked) {
    let (first, second, settings) = (state.run(Pane::First), state.run(Pane::Second), state.settings);
    egui::MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 6.0;
        for menu in MENUS {
            ui.menu_button(menu, |ui| {
                for command in ALL_COMMANDS.iter().filter(|command| command.menu == menu) {
                    if command.action == Action::Reload {
                        ui.add_enabled_ui(!settings.recent.is_empty(), |ui| {
                            ui.menu_button("Open recent", |ui| recent(ui, settings, asked))
                        });
                        ui.separator();
                    }
                    let button = Button::selectable(is_on(&command.action, state, dock), command.title)
                        .shortcut_text(command.key_name());
                    let is_possible = first.map_or(!command.needs_trace(), |run| {
                        let overview = &run.document.overview;
                        let has_means = match command.action {
                            Action::View(ViewAction::SetHeight(height)) => {
                                height.lack(overview.has_ranks, second.is_some()).is_none()
                            }
                            Action::View(ViewAction::ToggleRide) => run.view.has_trail(),
                            Action::Share(Shared::Selection) => run.view.selection().is_some(),
                            _ => true,
                        };
                        has_means
                            && (overview.calls > 0 || !command.needs_calls())
                            && (overview.communicates || !command.needs_messages())
                    });
                    let has_its_runs = second.is_some() || !command.needs_second_run();
                    if ui.add_enabled(is_possible && has_its_runs, button).clicked() {
                        asked.push(command.action.clone());
                    }
                }
            });
        }
        let Some(run) = first else { return };
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let analysing = dock
                .shown()
                .find(|&tab| crate::panels::about(tab).follows_scope())
                .unwrap_or(Tab::STATISTICS);
            let program = [("Source", Tab::SOURCE), ("Graph", Tab::GRAPH)];
            let program = program.into_iter().filter(|_| run.document.overview.calls > 0);
            for (title, tab) in
                [("Details", Tab::DETAILS), ("Workbench", analysing)].into_iter().chain(program)
            {
                panel_button(ui, Button::selectable(dock.shows(tab), title), tab, asked);
            }
            super::find::show(ui, (run, second), focuses_find, asked);
            let of_second = second.into_iter().flat_map(|own| own.document.trace.warnings());
            let mut warnings = run.document.trace.warnings().to_vec();
            warnings.extend(of_second.map(|warning| format!("Second run: {warning}")));
            if !warnings.is_empty() {
                let title = RichText::new(text::counted(warnings.len() as u64, "warning"))
                    .color(ui.visuals().warn_fg_color);
                let all: Vec<_> = warnings.iter().take(12).map(|warning| text::printable(warning)).collect();
                if ui.button(title).on_hover_text(all.join("\n\n")).clicked() {
                    asked.push(Action::Show(Tab::DETAILS));
                    asked.push(Action::View(ViewAction::Select(None)));
                }
            }
        });
    });
}

fn is_on(action: &Action, state: &State, dock: &DockLayout) -> bool {
    match (action, state.run(Pane::First).map(|run| run.view)) {
        (Action::ToggleTheme, _) => state.settings.look.light,
        (Action::ToggleColourBlind, _) => state.settings.look.colour_blind,
        (Action::ToggleClocks, _) => state.clocks == ClockMode::Aligned,
        (Action::ToggleLink, _) => state.run(Pane::Second).is_some() && !state.link.is_unlinked,
        (Action::Toggle(tab), Some(_)) => dock.shows(*tab),
        (Action::Tour, Some(view)) => view.playback.tour.is_some(),
        (Action::Mark(kind), Some(view)) => view.is_marking(*kind),
        (Action::View(action), Some(view)) => match action {
            ViewAction::Analyse(extent) => view.selected.focus.extent() == *extent,
            ViewAction::ToggleRaw => view.style.time_level == TimeLevel::Raw,
            ViewAction::ToggleIsolation => view.layout().arrangement.isolated.is_some(),
            ViewAction::ToggleFollow => view.rig.follows,
            ViewAction::ToggleFlows => view.style.shows_flows,
            ViewAction::TogglePlayback => view.playback.is_on(),
            ViewAction::SetHeight(height) => view.style.height == *height,
            ViewAction::TogglePlacement => view.rig.target.is_grid(),
            ViewAction::ToggleRide => view.playback.ride.is_some(),
            ViewAction::ToggleHiding => view.search.hides,
            ViewAction::ColourBy(colouring) => view.style.colouring == *colouring,
            ViewAction::Tracks(TrackChange::Sort(sorting)) => view.layout().arrangement.sorting == *sorting,
            _ => false,
        },
        _ => false,
    }
}

pub(super) fn recent(ui: &mut Ui, settings: &Settings, asked: &mut Asked) {
    for files in &settings.recent {
        let origin = Origin::Files(files.clone());
        let paths: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
        if is_pressed(ui, Button::new(origin.name()).frame_when_inactive(false), paths.join("\n")) {
            asked.push(Action::Open(origin));
        }
    }
}
