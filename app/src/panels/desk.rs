//! Which panels are open, and where they are docked.

use egui_dock::{DockState, Node, NodeIndex, NodePath, Split, SurfaceIndex};
use serde::{Deserialize, Serialize};

/// Workspaces store these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Tab {
    Scene,
    SecondScene,
    Details,
    Tracks,
    Bookmarks,
    Statistics,
    Flame,
    CallGraph,
    Overview,
    Findings,
    Views,
    Compare,
    Graph,
    Source,
}

/// Those that open together below the scene.
const WORKBENCH: [Tab; 6] =
    [Tab::Statistics, Tab::Flame, Tab::CallGraph, Tab::Overview, Tab::Findings, Tab::Views];

impl Tab {
    pub fn title(self) -> &'static str {
        match self {
            Self::Scene => "Scene",
            Self::SecondScene => "Second run",
            Self::Details => "Details",
            Self::Tracks => "Tracks",
            Self::Bookmarks => "Bookmarks",
            Self::Statistics => "Statistics",
            Self::Flame => "Flame graph",
            Self::CallGraph => "Call graph",
            Self::Overview => "Overview",
            Self::Findings => "Findings",
            Self::Views => "Views",
            Self::Compare => "Compare",
            Self::Graph => "Dataflow",
            Self::Source => "Source",
        }
    }

    /// Whether it shows an analysis of the shared scope.
    pub fn follows_scope(self) -> bool {
        WORKBENCH.contains(&self) || self == Self::Compare
    }

    /// Its side of the scene, and the share of the room that stays with the scene.
    fn home(self) -> (Split, f32) {
        match self {
            Self::Details | Self::Tracks | Self::Bookmarks => (Split::Right, 0.79),
            Self::Scene | Self::SecondScene => (Split::Right, 0.5),
            Self::Graph => (Split::Right, 0.58),
            _ => (Split::Below, 0.56),
        }
    }
}

pub struct Desk(pub(super) DockState<Tab>);

impl Default for Desk {
    /// The details show from the start: if a click opened them, the picture would move under it.
    fn default() -> Self {
        let mut desk = Self(DockState::new(vec![Tab::Scene]));
        desk.show(Tab::Details);
        desk
    }
}

impl Desk {
    /// Those in front.
    pub fn shown(&self) -> impl Iterator<Item = Tab> {
        self.0.iter_leaves().filter_map(|(_, leaf)| leaf.tabs.get(leaf.active.0).copied())
    }

    pub fn shows(&self, tab: Tab) -> bool {
        self.shown().any(|shown| shown == tab)
    }

    /// Brings it to the front, or opens it where its kind belongs.
    pub fn show(&mut self, tab: Tab) {
        let wanted = if tab.follows_scope() && self.path_of(tab).is_none() { &WORKBENCH[..] } else { &[] };
        for &tab in wanted.iter().chain([&tab]) {
            if self.path_of(tab).is_none() {
                self.open(tab);
            }
        }
        if let Some(path) = self.0.find_tab(&tab) {
            let _ = self.0.set_active_tab(path);
        }
    }

    /// Hides the whole workbench, if that is where the tab is.
    pub fn toggle(&mut self, tab: Tab) {
        match self.path_of(tab).filter(|_| self.shows(tab)) {
            None => self.show(tab),
            Some(path) => {
                let beside = self.0.leaf(path).map(|leaf| leaf.tabs.clone()).unwrap_or_default();
                let goes_too = |other: &Tab| *other == tab || other.follows_scope() && tab.follows_scope();
                beside.into_iter().filter(goes_too).for_each(|tab| self.close(tab));
            }
        }
    }

    pub fn close(&mut self, tab: Tab) {
        if let Some(path) = self.0.find_tab(&tab).filter(|_| tab != Tab::Scene) {
            self.0.remove_tab(path);
        }
    }

    fn path_of(&self, tab: Tab) -> Option<NodePath> {
        self.0.iter_leaves().find(|(_, leaf)| leaf.tabs.contains(&tab)).map(|(path, _)| path)
    }

    fn open(&mut self, tab: Tab) {
        let (split, share) = tab.home();
        let is_alike = |other: &Tab| *other != Tab::Scene && other.home() == (split, share);
        if let Some((_, leaf)) = self.0.iter_leaves_mut().find(|(_, leaf)| leaf.tabs.iter().any(is_alike)) {
            return leaf.append_tab(tab);
        }
        let mut beside = self.path_of(Tab::Scene).map_or(NodeIndex::root(), |path| path.node);
        if tab.home() == Tab::Details.home() {
            beside = NodeIndex::root();
        } else if let Some(second) = self.path_of(Tab::SecondScene)
            && second.surface == SurfaceIndex::main()
            && second.node.parent() == beside.parent()
        {
            beside = beside.parent().unwrap_or(beside);
        }
        self.0.main_surface_mut().split(beside, split, share, Node::leaf(tab));
    }
}
