//! All of the window that is not a panel: menus, toolbar, dock, dialogs, notices and keys.

mod all_commands;
mod dialogs;
mod dock;
mod file_dialog;
mod find;
mod frame_times;
mod keys;
mod menu;
mod toasts;
mod toolbar;
mod welcome;

use std::path::PathBuf;

use egui::{Frame, Margin, Ui};
use tracescape_scene::view::ViewAction;

use crate::actions::{Action, Asked, Pane, Tab, ViewsAction};
use crate::context::{Context, Slots, State};
use crate::dock_layout::DockLayout;
use crate::notices::Notices;
use crate::panels::Panels;

pub use all_commands::ALL_COMMANDS;
pub use dialogs::Dialog;
pub use frame_times::FrameTimes;

/// It outlasts any trace.
#[derive(Default)]
pub struct Shell {
    pub dock: DockLayout,
    pub dialog: Option<Dialog>,
    pub notices: Notices,
    pub frame_times: FrameTimes,
    pub slots: Slots,
    /// The folder that the user chose for source files.
    pub sources: Option<PathBuf>,
    /// A file is being dragged over the window.
    pub file_hovers: bool,
    /// From 0 to 1, while a file is being saved.
    pub saving: Option<f32>,
    /// For the clipboard.
    pub copied: Option<String>,
    focuses_find: bool,
}

impl Shell {
    /// Fills `ui`. `panels` are those of the first run.
    pub fn show(&mut self, ui: &mut Ui, state: &State, panels: Option<&mut Panels>) -> Asked {
        let mut asked = keys::pressed(ui.ctx(), state, &mut self.slots);
        self.copied.take().into_iter().for_each(|text| ui.ctx().copy_text(text));
        let bar = Frame::side_top_panel(ui.style()).inner_margin(Margin::symmetric(8, 4));
        let focuses_find = std::mem::take(&mut self.focuses_find);
        egui::Panel::top("menu")
            .frame(bar)
            .show(ui, |ui| menu::show(ui, state, &self.dock, focuses_find, &mut asked));
        match Context::new(state, self.sources.as_deref(), &mut self.slots, &mut asked).zip(panels) {
            Some((mut cx, panels)) => {
                crate::widgets::rows::use_short_names(ui.ctx(), &cx.document.overview.short_names);
                self.dock.suit(cx.document.trace.has_timeline(), cx.document.overview.summary.samples > 0);
                self.dock.offer(&cx.document.overview);
                if cx.document.trace.has_timeline() {
                    let run = state.steps().unwrap_or(cx.run);
                    egui::Panel::top("toolbar").frame(bar).show(ui, |ui| toolbar::show(ui, run, cx.asked));
                }
                dock::show(ui, &mut self.dock, panels, &mut cx);
                if self.file_hovers {
                    toasts::show_drop_hint(ui.ctx(), cx.view.theme());
                }
            }
            None => welcome::show(ui, state.settings, self.file_hovers, &mut asked),
        }
        dialogs::show(ui, &mut self.dialog, state.run(Pane::First).is_some(), &mut asked);
        self.frame_times.show(ui.ctx(), state.settings.look, &mut asked);
        toasts::show(ui, &mut self.notices, state.load(Pane::First), self.saving, &mut asked);
        asked
    }

    /// Does its own part, and makes the action more definite where that depends on what is shown.
    /// Gives what the panels ask for in answer.
    pub fn act(&mut self, action: &mut Action, state: &State, panels: Option<&mut Panels>) -> Asked {
        match action {
            Action::Help => {
                self.dialog = (!matches!(self.dialog, Some(Dialog::Help))).then_some(Dialog::Help)
            }
            Action::Palette => self.dialog = Some(Dialog::Palette { query: String::new(), chosen: 0 }),
            Action::ChooseInWindow(wanted) => {
                self.dialog = Some(Dialog::File(file_dialog::FileDialog::new(wanted.clone())))
            }
            Action::Find => self.focuses_find = state.run(Pane::First).is_some(),
            Action::Notify(title, text) => self.notices.post(title, text),
            Action::Toggle(tab) => self.dock.toggle(*tab),
            Action::Show(tab) => self.dock.show(*tab),
            Action::ResetPanels => self.dock = DockLayout::default(),
            Action::ToggleFrameTimes => self.frame_times.is_shown ^= true,
            Action::UseSources(folder) => {
                self.sources = Some(folder.clone());
                self.dock.show(Tab::SOURCE);
            }
            Action::Views(ViewsAction::Show(_) | ViewsAction::Use(_)) => self.dock.show(Tab::VIEWS),
            Action::CompareWith(_) => self.dock.show_comparison(),
            Action::StopComparing | Action::Close => {
                [Tab::SECOND_SCENE, Tab::COMPARE].into_iter().for_each(|tab| self.dock.close(tab))
            }
            Action::Escape => *action = self.back_out(state).unwrap_or(Action::Escape),
            _ => {}
        }
        state.logical.redirect(action);
        let mut asked = Asked::new();
        if let Some((panels, mut cx)) =
            panels.zip(Context::new(state, self.sources.as_deref(), &mut self.slots, &mut asked))
        {
            panels.act(action, &mut cx);
        }
        asked
    }

    /// Of whatever is foremost. None if that was the shell's own.
    fn back_out(&mut self, state: &State) -> Option<Action> {
        if self.dialog.take().is_some() {
            return None;
        } else if self.saving.is_some() {
            return Some(Action::CancelSaving);
        } else if !state.loads.is_empty() {
            return Some(Action::CancelLoad);
        } else if !std::mem::take(&mut self.notices.shown).is_empty() {
            return None;
        }
        Some(match state.run(Pane::First)?.view.search {
            search if !search.spotlight.is_empty() => Action::spotlight(""),
            search if !search.text.is_empty() => Action::View(ViewAction::Search(String::new())),
            _ if state.link.second_leads => Action::In(Pane::Second, ViewAction::Select(None)),
            _ => Action::View(ViewAction::Select(None)),
        })
    }
}
