//! Which panels are open, and where they are docked.

use anyhow::ensure;
use egui_dock::{DockState, Node, NodeIndex, NodePath, Split, SurfaceIndex, Tree};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tracescape_scene::overview::Overview;

use crate::actions::Tab;
use crate::panel::{Opens, Place};
use crate::panels::{PANELS, about};

/// Workspaces store a tab as a bare name, as they would an enum's variant.
impl Serialize for Tab {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit_variant("Tab", 0, self.0)
    }
}

impl<'de> Deserialize<'de> for Tab {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = Box::<ron::value::RawValue>::deserialize(deserializer)?;
        let mut tabs = PANELS.iter().map(|panel| panel.about.tab);
        let name = name.trim().get_ron();
        tabs.find(|tab| tab.0 == name).ok_or_else(|| D::Error::custom(format!("there is no panel {name}")))
    }
}

/// Its side of the scene, and the share of the room that stays with the scene.
fn home(tab: Tab) -> (Split, f32) {
    match about(tab).place {
        Place::Side => (Split::Right, 0.79),
        Place::Half => (Split::Right, 0.5),
        Place::Beside => (Split::Right, 0.58),
        Place::Below | Place::Workbench(_) => (Split::Below, 0.56),
    }
}

pub struct DockLayout {
    pub(crate) dock: DockState<Tab>,
    /// The panels that suit the open trace, and come along with the workbench.
    offered: Vec<Opens>,
}

impl Default for DockLayout {
    /// The details show from the start: if a click opened them, the picture would move under it.
    fn default() -> Self {
        let mut dock_layout = Self { dock: DockState::new(vec![Tab::SCENE]), offered: Vec::new() };
        dock_layout.show(Tab::DETAILS);
        dock_layout
    }
}

impl DockLayout {
    pub fn docked(&self) -> Docked {
        Docked::of(self.dock.main_surface(), NodeIndex::root())
    }

    /// A profile without a timeline has no scene, and the call graph takes its place, or for samples the flame graph.
    pub fn suit(&mut self, has_timeline: bool, has_samples: bool) {
        let compares = self.path_of(Tab::COMPARE).is_some();
        match (has_timeline, self.centre()) {
            (true, Tab::CALL_GRAPH) => {
                *self = Self::default();
                if compares {
                    self.show_comparison();
                }
            }
            (false, Tab::SCENE) => {
                self.dock = DockState::new(vec![Tab::CALL_GRAPH]);
                self.open(Tab::STATISTICS);
                match has_samples {
                    true => self.dock.push_to_first_leaf(Tab::FLAME),
                    false => self.open(Tab::FLAME),
                }
                self.show(if compares { Tab::COMPARE } else { Tab::STATISTICS });
            }
            _ => {}
        }
    }

    /// Chooses the panels that open with the rest of the workbench.
    pub fn offer(&mut self, overview: &Overview) {
        let all = [
            (Opens::WithMessages, overview.has_messages),
            (Opens::WithRanks, overview.has_ranks),
            (Opens::WithGpus, overview.has_gpus),
        ];
        self.offered = all.into_iter().filter_map(|(opens, suits)| suits.then_some(opens)).collect();
    }

    /// The one that stays open.
    fn centre(&self) -> Tab {
        if self.path_of(Tab::SCENE).is_some() { Tab::SCENE } else { Tab::CALL_GRAPH }
    }

    /// Those in front.
    pub fn shown(&self) -> impl Iterator<Item = Tab> {
        self.dock.iter_leaves().filter_map(|(_, leaf)| leaf.tabs.get(leaf.active.0).copied())
    }

    pub fn shows(&self, tab: Tab) -> bool {
        self.shown().any(|shown| shown == tab)
    }

    /// Brings it to the front, or opens it where its kind belongs.
    pub fn show(&mut self, tab: Tab) {
        let opens_workbench = about(tab).follows_scope() && self.path_of(tab).is_none();
        let has_timeline = self.centre() == Tab::SCENE;
        let comes_along = |place: Place| match place {
            Place::Workbench(Opens::Always) => true,
            Place::Workbench(Opens::WithTimeline) => has_timeline,
            Place::Workbench(opens) => has_timeline && self.offered.contains(&opens),
            _ => false,
        };
        let along = PANELS.iter().filter(|panel| opens_workbench && comes_along(panel.about.place));
        let wanted: Vec<Tab> = along.map(|panel| panel.about.tab).collect();
        for tab in wanted.into_iter().chain([tab]) {
            if self.path_of(tab).is_none() {
                self.open(tab);
            }
        }
        if let Some(path) = self.dock.find_tab(&tab) {
            let _ = self.dock.set_active_tab(path);
        }
    }

    pub fn show_comparison(&mut self) {
        [Tab::SECOND_SCENE, Tab::COMPARE].into_iter().for_each(|tab| self.show(tab));
    }

    /// Hides the whole workbench, if that is where the tab is.
    pub fn toggle(&mut self, tab: Tab) {
        match self.path_of(tab).filter(|_| self.shows(tab)) {
            None => self.show(tab),
            Some(path) => {
                let beside = self.dock.leaf(path).map(|leaf| leaf.tabs.clone()).unwrap_or_default();
                let goes_too = |other: &Tab| {
                    *other == tab || about(*other).follows_scope() && about(tab).follows_scope()
                };
                beside.into_iter().filter(goes_too).for_each(|tab| self.close(tab));
            }
        }
    }

    pub fn close(&mut self, tab: Tab) {
        if let Some(path) = self.dock.find_tab(&tab).filter(|_| tab != self.centre()) {
            self.dock.remove_tab(path);
        }
    }

    fn path_of(&self, tab: Tab) -> Option<NodePath> {
        self.dock.iter_leaves().find(|(_, leaf)| leaf.tabs.contains(&tab)).map(|(path, _)| path)
    }

    fn open(&mut self, tab: Tab) {
        let (split, share) = home(tab);
        let centre = self.centre();
        let is_alike = |other: &Tab| *other != centre && home(*other) == (split, share);
        if let Some((_, leaf)) = self.dock.iter_leaves_mut().find(|(_, leaf)| leaf.tabs.iter().any(is_alike))
        {
            return leaf.append_tab(tab);
        }
        let mut beside = self.path_of(centre).map_or(NodeIndex::root(), |path| path.node);
        if about(tab).place == Place::Side {
            beside = NodeIndex::root();
        } else if let Some(second) = self.path_of(Tab::SECOND_SCENE)
            && second.surface == SurfaceIndex::main()
            && second.node.parent() == beside.parent()
        {
            beside = beside.parent().unwrap_or(beside);
        }
        self.dock.main_surface_mut().split(beside, split, share, Node::leaf(tab));
    }
}

/// A layout as a workspace stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Docked {
    /// With the position of the one in front.
    Tabs(Vec<Tab>, usize),
    /// With the first part's share.
    Beside(f32, Box<Docked>, Box<Docked>),
    Above(f32, Box<Docked>, Box<Docked>),
}

impl Docked {
    fn of(tree: &Tree<Tab>, at: NodeIndex) -> Self {
        let part = |child: NodeIndex| Box::new(Self::of(tree, child));
        match &tree[at] {
            Node::Horizontal(split) => Self::Beside(split.fraction, part(at.left()), part(at.right())),
            Node::Vertical(split) => Self::Above(split.fraction, part(at.left()), part(at.right())),
            Node::Leaf(leaf) => Self::Tabs(leaf.tabs.clone(), leaf.active.0),
            Node::Empty => Self::Tabs(Vec::new(), 0),
        }
    }

    pub fn check(&self) -> anyhow::Result<()> {
        let (mut parts, mut met) = (vec![self], Vec::new());
        while let Some(part) = parts.pop() {
            match part {
                Self::Tabs(tabs, front) => {
                    ensure!(*front < tabs.len(), "panels: {tabs:?} has no tab at {front}");
                    for tab in tabs {
                        ensure!(!met.contains(tab), "panels: {tab:?} is there twice");
                        met.push(*tab);
                    }
                }
                Self::Beside(share, first, second) | Self::Above(share, first, second) => {
                    ensure!((0.0..=1.0).contains(share), "panels: a share is from 0 to 1, not {share}");
                    parts.extend([&**first, &**second]);
                }
            }
        }
        // That of a profile has the call graph in its place.
        ensure!(met.contains(&Tab::SCENE) || met.contains(&Tab::CALL_GRAPH), "panels: the Scene is missing");
        Ok(())
    }

    /// In place of a leaf.
    fn build(&self, tree: &mut Tree<Tab>, at: NodeIndex) {
        let (split, share, parts) = match self {
            Self::Beside(share, first, second) => (Split::Right, share, [first, second]),
            Self::Above(share, first, second) => (Split::Below, share, [first, second]),
            Self::Tabs(tabs, front) => {
                tree[at] = Node::leaf_with(tabs.clone());
                return drop(tree.set_active_tab(at, *front));
            }
        };
        let places = tree.split(at, split, *share, Node::leaf(Tab::SCENE));
        parts.into_iter().zip(places).for_each(|(part, at)| part.build(tree, at));
    }
}

/// Of one that passes its [check](Docked::check).
impl From<&Docked> for DockLayout {
    fn from(docked: &Docked) -> Self {
        let mut state = DockState::new(vec![Tab::SCENE]);
        docked.build(state.main_surface_mut(), NodeIndex::root());
        Self { dock: state, offered: Vec::new() }
    }
}
