//! Every user command is one [`Action`]. Keys, menus, buttons and the command palette send them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy::prelude::Message;
use bevy_egui::egui::{Key, KeyboardShortcut, Modifiers};
use tracescape_trace::SliceId;

use crate::panels::Tab;
use crate::scene::aggregation::{Grouping, Stack, TimeLevel};
use crate::scene::colouring::Colouring;
use crate::scene::explanation::Analysis;
use crate::scene::focus::Extent;
use crate::scene::logical::Rows;
use crate::scene::order::{Sorting, TrackChange};
use crate::scene::places::PlaceAction;
use crate::scene::selection::Selection;
use crate::scene::{Origin, Preset, Towards, ViewAction, Viewer};
use crate::window::logical_time::LogicalAction;

#[derive(Message, Clone, Debug, PartialEq)]
pub enum Action {
    View(ViewAction),
    /// In the system's file dialog.
    Choose(Wanted),
    /// The same where the system has none.
    ChooseInWindow(Wanted),
    Chosen(Wanted, Vec<PathBuf>),
    Open(Origin),
    SaveWorkspace,
    Logical(LogicalAction),
    CompareWith(Origin),
    StopComparing,
    InSecondRun(ViewAction),
    /// Of the two runs' cameras. Linked again, they stay as far apart in time as they are.
    ToggleLink,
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
    Toggle(Tab),
    Show(Tab),
    ResetPanels,
    /// Backs out of whatever is foremost: a dialog, a load, a notice, the search or the selection.
    Escape,
    ToggleTheme,
    ToggleColourBlind,
    /// It is kept in the settings, and the open runs are read again with it.
    AddRoleRule(String),
    ExportGraph,
    UseSources(PathBuf),
    Views(crate::window::views::ViewsAction),
    /// In the scene and the graph. Asked again, it takes the marks away.
    Mark(Analysis),
    ToggleFrameTimes,
    /// Of Tracescape itself. Stopping opens the trace.
    ToggleRecording,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    Files,
    Folder,
    SecondRun,
    /// The folder of the program's source files.
    Sources,
    Views,
    Export(Export),
}

impl Wanted {
    pub fn title(&self) -> &'static str {
        match self {
            Self::Files | Self::Folder => "Open a trace",
            Self::SecondRun => "Compare with",
            Self::Sources => "Choose the folder of sources",
            Self::Views => "Open a view file",
            Self::Export(export) => export.title,
        }
    }
}

type Writer = dyn Fn(&Path) -> anyhow::Result<()> + Send + Sync;

/// A file to write.
#[derive(Clone)]
pub struct Export {
    pub title: &'static str,
    pub file_name: String,
    pub write: Arc<Writer>,
}

impl PartialEq for Export {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.write, &other.write)
    }
}

impl std::fmt::Debug for Export {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.title)
    }
}

pub struct Command {
    pub menu: &'static str,
    pub title: &'static str,
    pub shortcut: Option<KeyboardShortcut>,
    pub action: Action,
}

pub const ZOOM_WHEEL: &str = if cfg!(target_os = "macos") { "Cmd+wheel" } else { "Ctrl+wheel" };

pub const MENUS: [&str; 9] =
    ["File", "View", "Find", "Tracks", "Aggregate", "Panels", "Program", "Steps", "Help"];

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

pub static COMMANDS: &[Command] = {
    use Action::View;
    use ViewAction as V;
    &[
        command("File", "Open files…", ctrl(Key::O), Action::Choose(Wanted::Files)),
        command("File", "Open a folder…", None, Action::Choose(Wanted::Folder)),
        command("File", "Open a view file…", None, Action::Choose(Wanted::Views)),
        command("File", "Open the demo", None, Action::Open(Origin::Demo)),
        command("File", "Reload", ctrl(Key::R), Action::Reload),
        command("File", "Save the workspace…", ctrl(Key::S), Action::SaveWorkspace),
        command("File", "Compare with another run…", ctrl(Key::K), Action::Choose(Wanted::SecondRun)),
        command("File", "Link the two runs' cameras", None, Action::ToggleLink),
        command("File", "Stop comparing", None, Action::StopComparing),
        command("File", "Close the trace", ctrl(Key::W), Action::Close),
        command("File", "Quit", ctrl(Key::Q), Action::Quit),
        command("View", "Switch between 2D and 3D", key(Key::V), View(V::SwitchView)),
        command("View", "Frame everything", key(Key::Home), View(V::FrameAll)),
        command("View", "Frame the selection", key(Key::F), View(V::FrameSelection)),
        command("View", "Zoom in on time", None, View(V::Zoom(2.0))),
        command("View", "Zoom out", None, View(V::Zoom(0.5))),
        command("View", "Follow a growing trace", key(Key::L), View(V::ToggleFollow)),
        command("View", "Show or hide all flows", key(Key::B), View(V::ToggleFlows)),
        command("View", "3D: oblique", key(Key::Num1), View(V::ViewFrom(Preset::Oblique))),
        command("View", "3D: from the top", key(Key::Num2), View(V::ViewFrom(Preset::Top))),
        command("View", "3D: from the front", key(Key::Num3), View(V::ViewFrom(Preset::Front))),
        command("View", "Play or stop", key(Key::Space), View(V::TogglePlayback)),
        command("View", "Deselect or back out", key(Key::Escape), Action::Escape),
        command("View", "Light theme", None, Action::ToggleTheme),
        command("View", "Colour-blind palette", None, Action::ToggleColourBlind),
        command("Find", "Find or filter", ctrl(Key::F), Action::Find),
        command("Find", "Next match", key(Key::N), View(V::NextHit)),
        command("Find", "Previous match", key(Key::P), View(V::PreviousHit)),
        command("Find", "Hide what the filter leaves out", key(Key::H), View(V::ToggleHiding)),
        command("Find", "Back", key(Key::Z), View(V::Places(PlaceAction::Back))),
        command("Find", "Forward", key(Key::X), View(V::Places(PlaceAction::Forward))),
        command("Find", "Set a bookmark", ctrl(Key::D), View(V::Places(PlaceAction::Add))),
        command("Find", "Next bookmark", key(Key::F2), View(V::Places(PlaceAction::VisitNext))),
        command("Find", "Colour by name", None, View(V::ColourBy(Colouring::Name))),
        command("Find", "Colour by category", None, View(V::ColourBy(Colouring::Category))),
        command("Find", "Colour by role", None, View(V::ColourBy(Colouring::Role))),
        command("Find", "Colour by device", None, View(V::ColourBy(Colouring::Device))),
        command("Find", "Colour by duration", None, View(V::ColourBy(Colouring::Duration))),
        command("Find", "Colour by back end", None, View(V::ColourBy(Colouring::Backend))),
        command("Tracks", "List the tracks", ctrl(Key::T), Action::Toggle(Tab::Tracks)),
        command("Tracks", "Isolate the device, or show all", key(Key::I), View(V::ToggleIsolation)),
        command(
            "Tracks",
            "Pin or unpin the selection's track",
            key(Key::Y),
            View(V::Tracks(TrackChange::TogglePin)),
        ),
        command(
            "Tracks",
            "Hide the selection's track",
            key(Key::Delete),
            View(V::Tracks(TrackChange::HideSelected)),
        ),
        command("Tracks", "Show all tracks", None, View(V::Tracks(TrackChange::ShowAll))),
        command("Tracks", "Sort as recorded", None, View(V::Tracks(TrackChange::Sort(Sorting::Recorded)))),
        command("Tracks", "Sort by name", None, View(V::Tracks(TrackChange::Sort(Sorting::Name)))),
        command(
            "Tracks",
            "Sort the busiest first",
            None,
            View(V::Tracks(TrackChange::Sort(Sorting::Busiest))),
        ),
        command("Tracks", "Sort the idlest first", None, View(V::Tracks(TrackChange::Sort(Sorting::Idlest)))),
        command(
            "Tracks",
            "Sort by number of slices",
            None,
            View(V::Tracks(TrackChange::Sort(Sorting::MostSlices))),
        ),
        command("Tracks", "Spread the tracks", key(Key::Period), View(V::Spread(1.4))),
        command("Tracks", "Gather the tracks", key(Key::Comma), View(V::Spread(1.0 / 1.4))),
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
        command(
            "Steps",
            "Switch between physical and logical time",
            key(Key::O),
            Action::Logical(LogicalAction::Toggle),
        ),
        command(
            "Steps",
            "Go to where the delay began",
            key(Key::Backspace),
            Action::Logical(LogicalAction::ToOrigin),
        ),
        command("Steps", "Lateness step by step", ctrl(Key::Num9), Action::Toggle(Tab::Lateness)),
        command(
            "Steps",
            "A row for each cluster of ranks",
            None,
            Action::Logical(LogicalAction::ShowRows(Rows::Clusters)),
        ),
        command("Steps", "A row for each rank", None, Action::Logical(LogicalAction::ShowRows(Rows::Ranks))),
        command("Steps", "Colour by lateness", None, View(V::ColourBy(Colouring::Lateness))),
        command("Steps", "Colour by the delay made there", None, View(V::ColourBy(Colouring::Differential))),
        command("Panels", "Details", key(Key::T), Action::Toggle(Tab::Details)),
        command("Panels", "Bookmarks", ctrl(Key::B), Action::Toggle(Tab::Bookmarks)),
        command("Panels", "Statistics", ctrl(Key::Num1), Action::Toggle(Tab::Statistics)),
        command("Panels", "Flame graph", ctrl(Key::Num2), Action::Toggle(Tab::Flame)),
        command("Panels", "Call graph", ctrl(Key::Num3), Action::Toggle(Tab::CallGraph)),
        command("Panels", "Overview", ctrl(Key::Num4), Action::Toggle(Tab::Overview)),
        command("Panels", "Findings", ctrl(Key::Num5), Action::Toggle(Tab::Findings)),
        command("Panels", "Views", ctrl(Key::Num6), Action::Toggle(Tab::Views)),
        command("Panels", "Compare", ctrl(Key::Num7), Action::Toggle(Tab::Compare)),
        command("Panels", "Messages", ctrl(Key::Num8), Action::Toggle(Tab::Messages)),
        command("Panels", "Analyse the whole trace", None, View(V::Analyse(Extent::All))),
        command("Panels", "Analyse the time in view", None, View(V::Analyse(Extent::InView))),
        command("Panels", "Analyse the selected range or slice", None, View(V::Analyse(Extent::Selection))),
        command("Panels", "Reset the layout", None, Action::ResetPanels),
        command("Program", "Show or hide the graph", key(Key::C), Action::Toggle(Tab::Graph)),
        command("Program", "Show or hide the source", key(Key::U), Action::Toggle(Tab::Source)),
        command("Program", "Go to the producer", key(Key::J), View(V::Step(Towards::Producer))),
        command("Program", "Go to the consumer", key(Key::K), View(V::Step(Towards::Consumer))),
        command("Program", "Previous call", key(Key::PageUp), View(V::Step(Towards::PreviousCall))),
        command("Program", "Next call", key(Key::PageDown), View(V::Step(Towards::NextCall))),
        command("Program", "Mark the critical path", key(Key::M), Action::Mark(Analysis::CriticalPath)),
        command("Program", "Mark the fusable calls", None, Action::Mark(Analysis::Fusion)),
        command("Program", "Mark the transfers", None, Action::Mark(Analysis::Transfers)),
        command("Program", "Choose the folder of sources…", None, Action::Choose(Wanted::Sources)),
        command("Program", "Export the graph as SVG or DOT…", None, Action::ExportGraph),
        command("Help", "Command palette", ctrl(Key::P), Action::Palette),
        command("Help", "Show or hide frame times", key(Key::F3), Action::ToggleFrameTimes),
        command("Help", "Record Tracescape itself, or stop", key(Key::F4), Action::ToggleRecording),
        command("Help", "Keys and mouse", key(Key::Questionmark), Action::Help),
    ]
};

impl Action {
    /// `write` runs on a thread, once the user has named the file.
    pub fn export(
        title: &'static str,
        file_name: &str,
        write: impl Fn(&Path) -> anyhow::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::Choose(Wanted::Export(Export {
            title,
            file_name: file_name.to_owned(),
            write: Arc::new(write),
        }))
    }

    pub fn go_to(slice: SliceId) -> Self {
        Self::View(ViewAction::GoTo(Selection::Slice(slice)))
    }

    /// Marks the query's slices in the scene, and narrows no panel. Empty, it marks none.
    pub fn spotlight(query: impl Into<String>) -> Self {
        Self::View(ViewAction::Spotlight(query.into()))
    }

    /// Takes it away if it is on already.
    pub fn toggle_spotlight(viewer: &Viewer, query: String) -> Self {
        Self::spotlight(if viewer.search.spotlight == query { String::new() } else { query })
    }

    pub fn in_second_run(self) -> Self {
        if let Self::View(action) = self { Self::InSecondRun(action) } else { self }
    }

    pub fn needs_calls(&self) -> bool {
        self.command().is_some_and(|command| command.menu == "Program")
            && *self != Self::Mark(Analysis::CriticalPath)
    }

    pub fn needs_messages(&self) -> bool {
        self.command().is_some_and(|command| command.menu == "Steps")
    }

    pub fn needs_second_run(&self) -> bool {
        matches!(self, Self::ToggleLink | Self::StopComparing)
    }

    pub fn needs_trace(&self) -> bool {
        self.needs_calls()
            || matches!(
                self,
                Self::View(_)
                    | Self::Mark(_)
                    | Self::Reload
                    | Self::Close
                    | Self::Find
                    | Self::Toggle(_)
                    | Self::ResetPanels
                    | Self::SaveWorkspace
                    | Self::Choose(Wanted::SecondRun)
            )
            || self.needs_second_run()
            || self.needs_messages()
    }

    /// Its command's title and key.
    pub fn tooltip(&self) -> String {
        self.command().map(Command::tooltip).unwrap_or_default()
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
