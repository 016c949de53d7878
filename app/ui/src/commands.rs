//! The commands that keys, menus, the palette and the help all come from. A panel brings its own.

use egui::{Key, KeyboardShortcut, Modifiers};
use tracescape_common::demo::Demo;
use tracescape_common::origin::Origin;
use tracescape_scene::aggregation::{Grouping, Stack, TimeLevel};
use tracescape_scene::arrangement::{Sorting, TrackChange};
use tracescape_scene::colouring::Colouring;
use tracescape_scene::logical::Rows;
use tracescape_scene::marks::Marked;
use tracescape_scene::relief::Height;
use tracescape_scene::view::{Extent, PlaceAction, Preset, Towards, ViewAction};

use crate::actions::{Action, LogicalAction, Saved, Shared, Wanted};

#[derive(Clone)]
pub struct Command {
    pub menu: &'static str,
    pub title: &'static str,
    pub shortcut: Option<KeyboardShortcut>,
    pub action: Action,
}

pub const ZOOM_WHEEL: &str = if cfg!(target_os = "macos") { "Cmd+wheel" } else { "Ctrl+wheel" };

pub const LOGICAL_TIME: &str = "Logical time";
pub const MENUS: [&str; 10] =
    ["File", "View", "Fly", "Find", "Tracks", "Aggregate", "Panels", "Program", LOGICAL_TIME, "Help"];

pub const fn key(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::NONE, key))
}

pub const fn ctrl(key: Key) -> Option<KeyboardShortcut> {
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
    use Action::{Logical, View};
    use LogicalAction::{ShowRows, ToOrigin, Toggle};
    use TrackChange::{HideSelected, ShowAll, Sort, TogglePin};
    use ViewAction as V;
    &[
        command("File", "Open files…", ctrl(Key::O), Action::Choose(Wanted::Files)),
        command("File", "Open a folder…", None, Action::Choose(Wanted::Folder)),
        command("File", "Open a view file…", None, Action::Choose(Wanted::Views)),
        command("File", "Open from a host or the web…", None, Action::ChooseInWindow(Wanted::Address)),
        command("File", "Open the MPI demo", None, Action::Open(Origin::Demo(Demo::Mpi))),
        command("File", "Open the training demo", None, Action::Open(Origin::Demo(Demo::Training))),
        command("File", "Open the skeleton demo", None, Action::Open(Origin::Demo(Demo::Cnn))),
        command("File", "Reload", ctrl(Key::R), Action::Reload),
        command("File", "Save the workspace…", ctrl(Key::S), Action::SaveWorkspace),
        command("File", "Save the picture…", ctrl(Key::I), Action::Save(Saved::Picture)),
        command("File", "Save the playback as an animation…", None, Action::Save(Saved::Playback)),
        command("File", "Save the tour as an animation…", None, Action::Save(Saved::Tour)),
        command("File", "Save a report…", None, Action::Share(Shared::Report)),
        command("File", "Export the selection…", None, Action::Share(Shared::Selection)),
        command("File", "Copy this view", ctrl(Key::U), Action::Share(Shared::View)),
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
        command("Fly", "Switch between the tracks and the grid", key(Key::Num4), View(V::TogglePlacement)),
        command("Fly", "Tour the findings, or stop", key(Key::F5), Action::Tour),
        command("Fly", "Ride the chain or critical path, or stop", key(Key::F6), View(V::ToggleRide)),
        command("Fly", "Height: automatic", key(Key::Num5), View(V::SetHeight(Height::Auto))),
        command("Fly", "Height: the call stack", key(Key::Num6), View(V::SetHeight(Height::Stack))),
        command("Fly", "Height: load", key(Key::Num7), View(V::SetHeight(Height::Load))),
        command("Fly", "Height: waiting", key(Key::Num8), View(V::SetHeight(Height::Wait))),
        command("Fly", "Height: lateness", None, View(V::SetHeight(Height::Lateness))),
        command("Fly", "Height: the delay caused", None, View(V::SetHeight(Height::Cost))),
        command("Fly", "Height: the change in the second run", None, View(V::SetHeight(Height::Change))),
        command("Fly", "3D: oblique", key(Key::Num1), View(V::ViewFrom(Preset::Oblique))),
        command("Fly", "3D: from the top", key(Key::Num2), View(V::ViewFrom(Preset::Top))),
        command("Fly", "3D: from the front", key(Key::Num3), View(V::ViewFrom(Preset::Front))),
        command("View", "Play or stop", key(Key::Space), View(V::TogglePlayback)),
        command("View", "Deselect or back out", key(Key::Escape), Action::Escape),
        command("View", "Next step", ctrl(Key::PageDown), Action::WalkSteps(1)),
        command("View", "Previous step", ctrl(Key::PageUp), Action::WalkSteps(-1)),
        command("View", "Align the ranks' clocks", None, Action::ToggleClocks),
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
        command("Tracks", "Isolate the device, or show all", key(Key::I), View(V::ToggleIsolation)),
        command("Tracks", "Pin or unpin the selection's track", key(Key::Y), View(V::Tracks(TogglePin))),
        command("Tracks", "Hide the selection's track", key(Key::Delete), View(V::Tracks(HideSelected))),
        command("Tracks", "Show all tracks", None, View(V::Tracks(ShowAll))),
        command("Tracks", "Sort as recorded", None, View(V::Tracks(Sort(Sorting::Recorded)))),
        command("Tracks", "Sort by name", None, View(V::Tracks(Sort(Sorting::Name)))),
        command("Tracks", "Sort the busiest first", None, View(V::Tracks(Sort(Sorting::Busiest)))),
        command("Tracks", "Sort the idlest first", None, View(V::Tracks(Sort(Sorting::Idlest)))),
        command("Tracks", "Sort by number of slices", None, View(V::Tracks(Sort(Sorting::MostSlices)))),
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
        command(LOGICAL_TIME, "Switch between physical and logical time", key(Key::O), Logical(Toggle)),
        command(LOGICAL_TIME, "Go to where the delay began", key(Key::Backspace), Logical(ToOrigin)),
        command(LOGICAL_TIME, "A row for each cluster of ranks", None, Logical(ShowRows(Rows::Clusters))),
        command(LOGICAL_TIME, "A row for each rank", None, Logical(ShowRows(Rows::Ranks))),
        command(LOGICAL_TIME, "Colour by lateness", None, View(V::ColourBy(Colouring::Lateness))),
        command(
            LOGICAL_TIME,
            "Colour by the delay made there",
            None,
            View(V::ColourBy(Colouring::Differential)),
        ),
        command("Panels", "Analyse the whole trace", None, View(V::Analyse(Extent::All))),
        command("Panels", "Analyse the time in view", None, View(V::Analyse(Extent::InView))),
        command("Panels", "Analyse the selected range or slice", None, View(V::Analyse(Extent::Selection))),
        command("Panels", "Reset the layout", None, Action::ResetPanels),
        command("Program", "Go to the producer", key(Key::J), View(V::Step(Towards::Producer))),
        command("Program", "Go to the consumer", key(Key::K), View(V::Step(Towards::Consumer))),
        command("Program", "Previous call", key(Key::PageUp), View(V::Step(Towards::PreviousCall))),
        command("Program", "Next call", key(Key::PageDown), View(V::Step(Towards::NextCall))),
        command("Program", "Mark the critical path", key(Key::M), Action::Mark(Marked::CriticalPath)),
        command("Program", "Mark the fusable calls", None, Action::Mark(Marked::Fusion)),
        command("Program", "Mark the transfers", None, Action::Mark(Marked::Transfers)),
        command("Program", "Choose the folder of sources…", None, Action::Choose(Wanted::Sources)),
        command("Program", "Export the graph as SVG or DOT…", None, Action::ExportGraph),
        command("Program", "Save a report with source code…", None, Action::Share(Shared::ReportWithSources)),
        command("Help", "Command palette", ctrl(Key::P), Action::Palette),
        command("Help", "Show or hide frame times", key(Key::F3), Action::ToggleFrameTimes),
        command("Help", "Record Tracescape itself, or stop", key(Key::F4), Action::ToggleRecording),
        command("Help", "Keys and mouse", key(Key::Questionmark), Action::Help),
    ]
};

impl Action {
    /// Its command's title and key.
    pub fn tooltip(&self) -> String {
        COMMANDS.iter().find(|command| command.action == *self).map(Command::tooltip).unwrap_or_default()
    }
}

impl Command {
    pub fn needs_calls(&self) -> bool {
        self.menu == "Program" && self.action != Action::Mark(Marked::CriticalPath)
    }

    pub fn needs_messages(&self) -> bool {
        self.menu == LOGICAL_TIME
    }

    pub fn needs_second_run(&self) -> bool {
        matches!(self.action, Action::ToggleLink | Action::StopComparing)
    }

    pub fn needs_trace(&self) -> bool {
        use Action as A;
        self.needs_calls()
            || self.needs_second_run()
            || self.needs_messages()
            || matches!(
                self.action,
                A::View(_)
                    | A::Mark(_)
                    | A::WalkSteps(_)
                    | A::Reload
                    | A::Close
                    | A::Find
                    | A::Toggle(_)
                    | A::ResetPanels
                    | A::SaveWorkspace
                    | A::Save(_)
                    | A::Share(_)
                    | A::Tour
                    | A::Choose(Wanted::SecondRun)
            )
    }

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
