//! The menus, and the find box beside them.

use bevy_egui::egui::{self, Align, Button, Layout, RichText, Ui};

use super::{Asked, Dialogs, Tab, command_button};
use crate::actions::{Action, COMMANDS, MENUS};
use crate::scene::aggregation::TimeLevel;
use crate::scene::order::TrackChange;
use crate::scene::{Origin, ViewAction};
use crate::settings::Settings;
use crate::text;
use crate::window::comparing::SecondRun;
use crate::window::viewing::Open;

pub(super) fn show(
    ui: &mut Ui,
    (open, second): (Option<&Open>, &SecondRun),
    settings: &Settings,
    dialogs: &mut Dialogs,
    asked: &mut Asked,
) {
    egui::MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 6.0;
        for menu in MENUS {
            ui.menu_button(menu, |ui| {
                for command in COMMANDS.iter().filter(|command| command.menu == menu) {
                    if command.action == Action::Reload {
                        ui.add_enabled_ui(!settings.recent.is_empty(), |ui| {
                            ui.menu_button("Open recent", |ui| recent(ui, settings, asked))
                        });
                        ui.separator();
                    }
                    let is_linking =
                        command.action == Action::ToggleLink && second.scene.is_some() && !second.is_unlinked;
                    let button = Button::selectable(
                        is_linking || is_on(&command.action, open, settings, dialogs),
                        command.title,
                    )
                    .shortcut_text(command.key_name());
                    let is_possible = open.map_or(!command.action.needs_trace(), |open| {
                        let overview = &open.document.overview;
                        (overview.calls > 0 || !command.action.needs_calls())
                            && (overview.communicates || !command.action.needs_messages())
                    });
                    if ui
                        .add_enabled(
                            is_possible && (second.scene.is_some() || !command.action.needs_second_run()),
                            button,
                        )
                        .clicked()
                    {
                        asked.push(command.action.clone());
                    }
                }
            });
        }
        let Some(open) = open else { return };
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let analysing =
                dialogs.dock_layout.shown().find(|tab| tab.follows_scope()).unwrap_or(Tab::Statistics);
            let program = [("Source", Tab::Source), ("Graph", Tab::Graph)];
            let program = program.into_iter().filter(|_| open.document.overview.calls > 0);
            for (title, tab) in
                [("Details", Tab::Details), ("Workbench", analysing)].into_iter().chain(program)
            {
                command_button(
                    ui,
                    Button::selectable(dialogs.dock_layout.shows(tab), title),
                    Action::Toggle(tab),
                    asked,
                );
            }
            super::find::show(
                ui,
                (open, second.scene.as_ref().map(|(own, _)| own)),
                std::mem::take(&mut dialogs.focuses_find),
                asked,
            );
            let of_second = second.scene.iter().flat_map(|(own, _)| own.document.trace.warnings());
            let warnings: Vec<String> = open
                .document
                .trace
                .warnings()
                .iter()
                .cloned()
                .chain(of_second.map(|warning| format!("Second run: {warning}")))
                .collect();
            if !warnings.is_empty() {
                let title = RichText::new(text::counted(warnings.len() as u64, "warning"))
                    .color(ui.visuals().warn_fg_color);
                let all = warnings
                    .iter()
                    .take(12)
                    .map(|warning| text::printable(warning))
                    .collect::<Vec<_>>()
                    .join("\n\n");
                if ui.button(title).on_hover_text(all).clicked() {
                    asked.push(Action::Show(Tab::Details));
                    asked.push(Action::View(ViewAction::Select(None)));
                }
            }
        });
    });
}

fn is_on(action: &Action, open: Option<&Open>, settings: &Settings, dialogs: &Dialogs) -> bool {
    match (action, open.map(|open| &open.viewer)) {
        (Action::ToggleTheme, _) => settings.look.light,
        (Action::ToggleColourBlind, _) => settings.look.colour_blind,
        (Action::Toggle(tab), Some(_)) => dialogs.dock_layout.shows(*tab),
        (Action::View(ViewAction::Analyse(extent)), Some(viewer)) => viewer.focus.extent() == *extent,
        (Action::View(ViewAction::ToggleRaw), Some(viewer)) => viewer.time_level == TimeLevel::Raw,
        (Action::View(ViewAction::ToggleIsolation), Some(viewer)) => {
            viewer.layout().arrangement.isolated.is_some()
        }
        (Action::View(ViewAction::ToggleFollow), Some(viewer)) => viewer.follows,
        (Action::View(ViewAction::ToggleFlows), Some(viewer)) => viewer.shows_flows,
        (Action::View(ViewAction::TogglePlayback), Some(viewer)) => {
            viewer.playback.is_some() || viewer.sweeps
        }
        (Action::View(ViewAction::ToggleHiding), Some(viewer)) => viewer.search.hides,
        (Action::View(ViewAction::ColourBy(colouring)), Some(viewer)) => viewer.colouring == *colouring,
        (Action::View(ViewAction::Tracks(TrackChange::Sort(sorting))), Some(viewer)) => {
            viewer.layout().arrangement.sorting == *sorting
        }
        (Action::Mark(analysis), Some(viewer)) => viewer.is_marking(*analysis),
        _ => false,
    }
}

pub(super) fn recent(ui: &mut Ui, settings: &Settings, asked: &mut Asked) {
    for files in &settings.recent {
        let (origin, paths) =
            (Origin::Files(files.clone()), files.iter().map(|file| file.display().to_string()));
        if ui
            .add(Button::new(origin.name()).frame_when_inactive(false))
            .on_hover_text(paths.collect::<Vec<_>>().join("\n"))
            .clicked()
        {
            asked.push(Action::Open(origin));
        }
    }
}
