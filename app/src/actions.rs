//! Every user command is one [`Action`]. Keys, menus, buttons and the command palette send them.

use std::path::PathBuf;

use bevy::prelude::Message;
use bevy_egui::egui::{Key, KeyboardShortcut, Modifiers};
use tracescape_trace::SliceId;

use crate::scene::aggregation::{Grouping, Stack, TimeLevel};
use crate::scene::explanation::Analysis;
use crate::scene::selection::Selection;
use crate::scene::{Origin, Preset, Towards, ViewAction};

#[derive(Message, Clone, Debug, PartialEq)]
pub enum Action {
    View(ViewAction),
    ChooseFiles,
    ChooseFolder,
    Open(Origin),
    Reload,
    /// Becomes a reload, unless the file is being followed.
    FileChanged,
    CancelLoad,
    Close,
    /// A notice's title and text.
    Notify(&'static str, String),
    Quit,
    Find,
    Palette,
    Help,
    ToggleDetails,
    /// Backs out of whatever is foremost: a dialog, a load, a notice, the search or the selection.
    Escape,
    ToggleTheme,
    ToggleColourBlind,
    ToggleGraph,
    ToggleSource,
    ExportGraph,
    /// Of source files.
    ChooseSources,
    UseSources(PathBuf),
    /// In the scene and the graph. Asked again, it takes the marks away.
    Mark(Analysis),
    ToggleFrameTimes,
    /// Of Tracescape itself. Stopping opens the trace.
    ToggleRecording,
}

pub struct Command {
    pub menu: &'static str,
    pub title: &'static str,
    pub shortcut: Option<KeyboardShortcut>,
    pub action: Action,
}

pub const MENUS: [&str; 5] = ["File", "View", "Aggregate", "Program", "Help"];

const fn key(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::NONE, key))
}

const fn ctrl(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND, key))
}

const fn command(
    menu: &'static str,
    title: &'static str,
    shortcut: Option<KeyboardShortcut>,
    action: Action,
) -> Command {
    Command { menu, title, shortcut, action }
}

pub static COMMANDS: [Command; 53] = {
    use Action::View;
    use ViewAction as V;
    [
        command("File", "Open files…", ctrl(Key::O), Action::ChooseFiles),
        command("File", "Open a folder…", None, Action::ChooseFolder),
        command("File", "Open the demo", None, Action::Open(Origin::Demo)),
        command("File", "Reload", ctrl(Key::R), Action::Reload),
        command("File", "Close the trace", ctrl(Key::W), Action::Close),
        command("File", "Quit", ctrl(Key::Q), Action::Quit),
        command("View", "Switch between 2D and 3D", key(Key::V), View(V::SwitchView)),
        command("View", "Frame everything", key(Key::Home), View(V::FrameAll)),
        command("View", "Frame the selection", key(Key::F), View(V::FrameSelection)),
        command("View", "Zoom in on time", None, View(V::Zoom(2.0))),
        command("View", "Zoom out", None, View(V::Zoom(0.5))),
        command("View", "Follow a growing trace", key(Key::L), View(V::ToggleFollow)),
        command("View", "Show or hide all flows", key(Key::B), View(V::ToggleFlows)),
        command("View", "Isolate the device, or show all", key(Key::I), View(V::ToggleIsolation)),
        command("View", "3D: oblique", key(Key::Num1), View(V::ViewFrom(Preset::Oblique))),
        command("View", "3D: from the top", key(Key::Num2), View(V::ViewFrom(Preset::Top))),
        command("View", "3D: from the front", key(Key::Num3), View(V::ViewFrom(Preset::Front))),
        command("View", "Spread the tracks", key(Key::Period), View(V::Spread(1.4))),
        command("View", "Gather the tracks", key(Key::Comma), View(V::Spread(1.0 / 1.4))),
        command("View", "Find by name", ctrl(Key::F), Action::Find),
        command("View", "Next match", key(Key::N), View(V::NextHit)),
        command("View", "Previous match", key(Key::P), View(V::PreviousHit)),
        command("View", "Deselect or back out", key(Key::Escape), Action::Escape),
        command("View", "Show or hide the details", key(Key::T), Action::ToggleDetails),
        command("View", "Light theme", None, Action::ToggleTheme),
        command("View", "Colour-blind palette", None, Action::ToggleColourBlind),
        command("Aggregate", "Finer time bins", key(Key::OpenBracket), View(V::Finer)),
        command("Aggregate", "Coarser time bins", key(Key::CloseBracket), View(V::Coarser)),
        command("Aggregate", "Automatic time bins", key(Key::Num0), View(V::SetTime(TimeLevel::Auto))),
        command("Aggregate", "Raw events on or off", key(Key::R), View(V::ToggleRaw)),
        command("Aggregate", "Next device grouping", key(Key::G), View(V::NextGrouping)),
        command("Aggregate", "Automatic device grouping", None, View(V::SetGrouping(Grouping::Auto))),
        command("Aggregate", "Fold the stack", key(Key::Minus), View(V::Fold)),
        command("Aggregate", "Unfold the stack", key(Key::Equals), View(V::Unfold)),
        command("Aggregate", "Outermost slices only", None, View(V::SetStack(Stack::Folded(0)))),
        command("Aggregate", "All depths", None, View(V::SetStack(Stack::All))),
        command("Aggregate", "Automatic folding", key(Key::Num9), View(V::SetStack(Stack::Auto))),
        command("Program", "Show or hide the graph", key(Key::C), Action::ToggleGraph),
        command("Program", "Show or hide the source", key(Key::U), Action::ToggleSource),
        command("Program", "Go to the producer", key(Key::J), View(V::Step(Towards::Producer))),
        command("Program", "Go to the consumer", key(Key::K), View(V::Step(Towards::Consumer))),
        command("Program", "Previous call", key(Key::PageUp), View(V::Step(Towards::PreviousCall))),
        command("Program", "Next call", key(Key::PageDown), View(V::Step(Towards::NextCall))),
        command("Program", "Play call by call, or stop", key(Key::Space), View(V::TogglePlayback)),
        command("Program", "Mark the critical path", key(Key::M), Action::Mark(Analysis::CriticalPath)),
        command("Program", "Mark the fusable calls", None, Action::Mark(Analysis::Fusion)),
        command("Program", "Mark the transfers", None, Action::Mark(Analysis::Transfers)),
        command("Program", "Choose the folder of sources…", None, Action::ChooseSources),
        command("Program", "Export the graph as SVG or DOT…", None, Action::ExportGraph),
        command("Help", "Command palette", ctrl(Key::P), Action::Palette),
        command("Help", "Show or hide frame times", key(Key::F3), Action::ToggleFrameTimes),
        command("Help", "Record Tracescape itself, or stop", key(Key::F4), Action::ToggleRecording),
        command("Help", "Keys and mouse", key(Key::Questionmark), Action::Help),
    ]
};

impl Action {
    pub fn go_to(slice: SliceId) -> Self {
        Self::View(ViewAction::GoTo(Selection::Slice(slice)))
    }

    pub fn needs_calls(&self) -> bool {
        self.command().is_some_and(|command| command.menu == "Program")
    }

    pub fn needs_trace(&self) -> bool {
        self.needs_calls()
            || matches!(self, Self::View(_) | Self::Reload | Self::Close | Self::Find | Self::ToggleDetails)
    }

    pub fn command(&self) -> Option<&'static Command> {
        COMMANDS.iter().find(|command| command.action == *self)
    }
}

impl Command {
    /// Empty for a command without one.
    pub fn key_name(&self) -> String {
        let Some(shortcut) = self.shortcut else { return String::new() };
        let key =
            if shortcut.logical_key == Key::Escape { "Esc" } else { shortcut.logical_key.symbol_or_name() };
        let modifier = if cfg!(target_os = "macos") { "Cmd+" } else { "Ctrl+" };
        format!("{}{key}", if shortcut.modifiers.command { modifier } else { "" })
    }

    pub fn tooltip(&self) -> String {
        if self.shortcut.is_some() {
            format!("{} ({})", self.title, self.key_name())
        } else {
            self.title.to_owned()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_a_menu_and_no_two_share_a_key() {
        for (index, command) in COMMANDS.iter().enumerate() {
            assert!(MENUS.contains(&command.menu), "{}", command.title);
            assert!(
                command.shortcut.is_none()
                    || COMMANDS[..index].iter().all(|other| other.shortcut != command.shortcut),
                "{}",
                command.title
            );
        }
    }
}
