//! Every user command is one [`Action`]. Keys, menus, buttons and the command palette send them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tracescape_analysis::views::ViewName;
use tracescape_common::origin::Origin;
use tracescape_core::{Nanos, Progress, SliceId};
use tracescape_formats::TimeUnit;
use tracescape_scene::logical::Rows;
use tracescape_scene::marks::Marked;
use tracescape_scene::selection::Selection;
use tracescape_scene::view::{Culprit, Sight, ViewAction, ViewRef};

/// A panel, by the name that workspaces store. These are the ones that others refer to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tab(pub &'static str);

impl Tab {
    pub const SCENE: Self = Self("Scene");
    pub const SECOND_SCENE: Self = Self("SecondScene");
    pub const DETAILS: Self = Self("Details");
    pub const TRACKS: Self = Self("Tracks");
    pub const STATISTICS: Self = Self("Statistics");
    pub const FLAME: Self = Self("Flame");
    pub const CALL_GRAPH: Self = Self("CallGraph");
    pub const FINDINGS: Self = Self("Findings");
    pub const CAUSES: Self = Self("Causes");
    pub const GPU: Self = Self("Gpu");
    pub const STEPS: Self = Self("Steps");
    pub const VIEWS: Self = Self("Views");
    pub const COMPARE: Self = Self("Compare");
    pub const SQL: Self = Self("Sql");
    pub const GRAPH: Self = Self("Graph");
    pub const SOURCE: Self = Self("Source");
}

impl std::fmt::Debug for Tab {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.0)
    }
}

/// Which of the window's viewports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    First,
    /// Of the run that the first is compared with.
    Second,
    /// Of the first run in logical time.
    Logical,
}

/// What the user asked for in one frame.
pub type Asked = Vec<Action>;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// For the first run, in whichever time it is shown.
    View(ViewAction),
    In(Pane, ViewAction),
    /// In the system's file dialog.
    Choose(Wanted),
    /// The same where the system has none.
    ChooseInWindow(Wanted),
    Chosen(Wanted, Vec<PathBuf>),
    Open(Origin),
    /// With the unit of its times, which the files do not tell.
    OpenIn(Origin, TimeUnit),
    SaveWorkspace,
    Save(Saved),
    Share(Shared),
    CancelSaving,
    /// Of the whole run's findings. Asked again, it ends.
    Tour,
    Logical(LogicalAction),
    CompareWith(Origin),
    StopComparing,

    /// Of the two runs' cameras. Linked again, they stay as far apart in time as they are.
    ToggleLink,
    Reload,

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
    /// For the history of the SQL panel.
    RememberQuery(String),
    /// Between aligned and recorded. The open runs are read again.
    ToggleClocks,
    /// To the next step of the run, or by -1 to the one before.
    WalkSteps(isize),
    ExportGraph,
    UseSources(PathBuf),
    Views(ViewsAction),
    /// In the scene and the graph. Asked again, it takes the marks away.
    Mark(Marked),
    ToggleFrameTimes,
    /// Of Tracescape itself. Stopping opens the trace.
    ToggleRecording,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saved {
    Picture,
    Playback,
    Tour,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shared {
    Report,
    ReportWithSources,
    /// As a line for a shell.
    View,
    /// As a trace.
    Selection,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LogicalAction {
    Toggle,
    /// Without leaving physical time.
    WorkOut,
    ShowRows(Rows),
    /// Selects it, and brings it into view in either time.
    GoTo(usize),
    ToOrigin,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ViewsAction {
    Show(ViewName),
    Use(PathBuf),
    /// The same, without showing the panel.
    Restore(PathBuf),
    Forget(PathBuf),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    Files,
    Folder,
    /// `host:path`, or one on the web.
    Address,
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
            Self::Address => "Open from a host or the web",
            Self::SecondRun => "Compare with",
            Self::Sources => "Choose the folder of sources",
            Self::Views => "Open a view file",
            Self::Export(export) => export.title,
        }
    }
}

type Writer = dyn Fn(&Path, &Progress) -> anyhow::Result<()> + Send + Sync;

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

impl Action {
    /// `write` runs on a thread, once the user has named the file.
    pub fn export(
        title: &'static str,
        file_name: &str,
        write: impl Fn(&Path, &Progress) -> anyhow::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let export = Export { title, file_name: file_name.to_owned(), write: Arc::new(write) };
        Self::Choose(Wanted::Export(export))
    }

    pub fn go_to(slice: SliceId) -> Self {
        Self::View(ViewAction::GoTo(Selection::Slice(slice)))
    }

    pub fn tour(sights: Arc<[Sight]>) -> Self {
        Self::View(ViewAction::ToggleTour(sights))
    }

    pub fn go_to_cause(slice: SliceId, time: Range<Nanos>, words: String) -> Self {
        Self::View(ViewAction::GoToCause(Culprit { slice, time, words }))
    }

    /// Marks the query's slices in the scene, and narrows no panel. Empty, it marks none.
    pub fn spotlight(query: impl Into<String>) -> Self {
        Self::View(ViewAction::Spotlight(query.into()))
    }

    /// Takes it away if it is on already.
    pub fn toggle_spotlight(view: ViewRef, query: String) -> Self {
        Self::spotlight(if view.search.spotlight == query { String::new() } else { query })
    }

    /// For a view's action that comes from that pane.
    pub fn within(self, pane: Pane) -> Self {
        match self {
            Self::View(action) if pane != Pane::First => Self::In(pane, action),
            other => other,
        }
    }
}
