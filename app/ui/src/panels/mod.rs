//! The list of panels. Each gets its menu entry, its docking and its place in workspaces from here.

mod bookmarks;
mod call_graph;
mod causes;
mod compare;
mod details;
mod findings;
mod flame;
mod gpu;
mod graph;
mod lateness;
mod messages;
mod overview;
mod scene;
mod slices;
mod source;
mod sql;
mod statistics;
mod steps;
mod tracks;
mod views;

use std::sync::LazyLock;

use egui::Ui;

use crate::actions::{Action, Tab};
use crate::context::Context;
use crate::panel::{About, Panel};

/// In the order of their tabs and menu entries.
pub static PANELS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        entry::<scene::ScenePanel>(),
        entry::<scene::SecondScenePanel>(),
        entry::<details::DetailsPanel>(),
        entry::<tracks::TracksPanel>(),
        entry::<bookmarks::BookmarksPanel>(),
        entry::<statistics::StatisticsPanel>(),
        entry::<slices::SlicesPanel>(),
        entry::<sql::SqlPanel>(),
        entry::<flame::FlamePanel>(),
        entry::<call_graph::CallGraphPanel>(),
        entry::<overview::OverviewPanel>(),
        entry::<findings::FindingsPanel>(),
        entry::<causes::CausesPanel>(),
        entry::<gpu::GpuPanel>(),
        entry::<steps::StepsPanel>(),
        entry::<views::ViewsPanel>(),
        entry::<messages::MessagesPanel>(),
        entry::<compare::ComparePanel>(),
        entry::<lateness::LatenessPanel>(),
        entry::<graph::GraphPanel>(),
        entry::<source::SourcePanel>(),
    ]
});

pub struct Entry {
    pub about: About,
    new: fn() -> Box<dyn Panel>,
}

fn entry<P: Panel + Default + 'static>() -> Entry {
    Entry { about: P::about(), new: || Box::<P>::default() }
}

fn position(tab: Tab) -> usize {
    PANELS.iter().position(|panel| panel.about.tab == tab).expect("every tab is a panel's")
}

pub fn about(tab: Tab) -> &'static About {
    &PANELS[position(tab)].about
}

/// What each panel remembers of one trace.
pub struct Panels(Vec<Box<dyn Panel>>);

impl Default for Panels {
    fn default() -> Self {
        Self(PANELS.iter().map(|panel| (panel.new)()).collect())
    }
}

impl Panels {
    pub fn show(&mut self, tab: Tab, ui: &mut Ui, cx: &mut Context) {
        self.0[position(tab)].show(ui, cx);
    }

    pub fn act(&mut self, action: &Action, cx: &mut Context) {
        self.0.iter_mut().for_each(|panel| panel.act(action, cx));
    }
}
