//! Draws the docked panels, the scene among them.

use std::path::Path;
use std::sync::Arc;

use bevy_egui::egui::{
    self, Align, Button, Color32, Id, Layout, Margin, RichText, Stroke, Ui, UiBuilder, WidgetText,
};
use egui_dock::{DockArea, Style, TabInteractionStyle, TabStyle, TabViewer};

use tracescape_trace::workbench::Matcher;

use super::dock_layout::{DockLayout, Tab};
use super::shared::Inquiry;
use super::{
    Asked, GraphView, Shared, SnapshotView, SourceView, command_button, details, lateness, viewport,
};
use crate::actions::Action;
use crate::scene::focus::{Extent, Focus};
use crate::scene::{Origin, ViewAction};
use crate::text;
use crate::theme::Theme;
use crate::window::comparing::SecondRun;
use crate::window::logical_time::LogicalTime;
use crate::window::picture::Viewport;
use crate::window::viewing::Open;

const BAR_HEIGHT: f32 = 26.0;

/// What each panel remembers of the open trace.
#[derive(Default)]
pub struct Panels {
    pub graph: GraphView,
    pub source: SourceView,
    pub snapshot: SnapshotView,
    tracks: super::tracks::TracksView,
    /// Of the details, which no filter narrows.
    pub(super) top: Inquiry<(), Vec<details::TopName>>,
    pub(super) everything: Arc<Matcher>,
    pub statistics: super::statistics::StatisticsView,
    pub flame: super::flame::FlameView,
    pub call_graph: super::call_graph::CallGraphView,
    pub compare: super::compare::CompareView,
    pub overview: super::overview::OverviewView,
    pub findings: super::findings::FindingsView,
    pub views: super::views::ViewsView,
    pub messages: super::messages::MessagesView,
}

pub(super) struct Tabs<'a> {
    pub open: &'a mut Open,
    pub viewport: &'a mut Viewport,
    pub second: &'a mut SecondRun,
    pub logical: &'a mut LogicalTime,
    pub sources: Option<&'a Path>,
    pub asked: &'a mut Asked,
}

impl Tabs<'_> {
    pub(super) fn show(mut self, ui: &mut Ui, dock_layout: &mut DockLayout) {
        let is_beside_second = dock_layout.shows(Tab::SecondScene);
        for (_, leaf) in dock_layout.dock.iter_leaves_mut() {
            leaf.tab_bar_hidden = leaf.tabs == [Tab::Scene] && !is_beside_second;
        }
        (self.open.pointer, self.open.is_waiting) = (None, false);
        self.second.scene.iter_mut().for_each(|(open, _)| (open.pointer, open.is_waiting) = (None, false));
        self.logical.is_watched = false;
        DockArea::new(&mut dock_layout.dock)
            .style(style(ui, self.open.viewer.look.theme()))
            .hidable_tab_bars(true)
            .tab_context_menus(false)
            .show_close_buttons(false)
            .show_leaf_collapse_buttons(false)
            .show_inside(ui, &mut self);
        self.open.is_waiting |= self.second.scene.iter().any(|(open, _)| open.is_waiting);
        for (_, leaf) in dock_layout.dock.iter_leaves() {
            if leaf.tabs.get(leaf.active.0).is_some_and(|tab| tab.follows_scope()) {
                let bar = leaf.rect.with_max_y(leaf.rect.top() + BAR_HEIGHT);
                let free =
                    bar.with_min_x(bar.left() + 84.0 * leaf.tabs.len() as f32).with_max_x(bar.right() - 30.0);
                self.extents(
                    &mut ui.new_child(
                        UiBuilder::new()
                            .id_salt(&leaf.tabs)
                            .max_rect(free)
                            .layout(Layout::right_to_left(Align::Center)),
                    ),
                );
            }
        }
    }

    /// What the analyses are of, in the room that a bar of tabs has left.
    fn extents(&mut self, ui: &mut Ui) {
        let (viewer, scope) = (&self.open.viewer, self.open.viewer.scope());
        ui.spacing_mut().button_padding.y = 1.0;
        ui.spacing_mut().item_spacing.x = 3.0;
        if ui.available_width() < 240.0 || !scope.trace.has_timeline() {
            return;
        }
        for (title, extent) in
            [("Selection", Extent::Selection), ("In view", Extent::InView), ("All", Extent::All)]
        {
            let is_possible = extent != Extent::Selection
                || viewer.selection().is_some()
                || matches!(viewer.focus, Focus::Part { .. });
            let button = Button::selectable(viewer.focus.extent() == extent, title);
            ui.add_enabled_ui(is_possible, |ui| {
                command_button(ui, button, Action::View(ViewAction::Analyse(extent)), self.asked)
            });
        }
        let filtered = if scope.matcher.is_everything() { "" } else { ", filtered" };
        let length =
            text::duration((scope.time.end.min(scope.trace.duration()) - scope.time.start).max(0) as f64);
        let (shown, all) = (
            text::count(scope.tracks.len() as u64),
            text::counted(scope.trace.tracks().len() as u64, "track"),
        );
        let tracks = if scope.has_all_tracks() { String::new() } else { format!(", {shown} of {all}") };
        ui.add_space(4.0);
        ui.add(egui::Label::new(RichText::new(format!("{length}{tracks}{filtered}")).weak()).truncate());
    }
}

impl TabViewer for Tabs<'_> {
    type Tab = Tab;

    fn id(&mut self, tab: &mut Tab) -> Id {
        Id::new(tab)
    }

    fn title(&mut self, tab: &mut Tab) -> WidgetText {
        match (*tab, &self.second.scene) {
            (Tab::Scene, Some(_)) => "A: first run".into(),
            (Tab::SecondScene, Some(_)) => "B: second run".into(),
            _ => tab.title().into(),
        }
    }

    fn ui(&mut self, ui: &mut Ui, tab: &mut Tab) {
        let (open, asked) = (&mut *self.open, &mut *self.asked);
        let has_selection = |(own, _): &(Open, Viewport)| own.viewer.selection().is_some();
        let details_second = self.second.leads && self.second.scene.as_ref().is_some_and(has_selection);
        if *tab == Tab::SecondScene || *tab == Tab::Details && details_second {
            return second_run(ui, *tab, self.second, asked);
        }
        match tab {
            Tab::Scene => return lateness::scene(ui, open, self.viewport, self.logical, asked),
            Tab::Lateness => return lateness::show(ui, open, self.logical, asked),
            Tab::Details => {
                let of_second = self.second.scene.iter().flat_map(|(own, _)| own.document.trace.warnings());
                for warning in of_second.take(3).filter(|_| open.viewer.selection().is_none()) {
                    let words = RichText::new(text::printable(&format!("Second run: {warning}")));
                    ui.add(egui::Label::new(words.color(ui.visuals().warn_fg_color)).truncate());
                }
                lateness::in_details(ui, open, self.logical, asked);
                return details::show(ui, open, self.sources, asked);
            }
            Tab::Tracks => return open.panels.tracks.show(ui, &open.viewer, &open.document, asked),
            Tab::Bookmarks => return super::bookmarks::show(ui, &open.viewer, asked),
            Tab::Graph | Tab::Source => {
                return match open.explanation.latest() {
                    Some((_, Ok(known))) if *tab == Tab::Graph => {
                        open.panels.graph.show(ui, known, &open.viewer, asked)
                    }
                    Some((_, Ok(known))) => {
                        let places = crate::sources::Places {
                            folder: self.sources,
                            traces: open.document.origin.files(),
                        };
                        open.panels.source.show(ui, known, &open.viewer, &places, asked)
                    }
                    _ => {
                        drop(ui.centered_and_justified(|ui| {
                            ui.weak("A trace of skeleton calls would fill this.")
                        }))
                    }
                };
            }
            _ => {}
        }
        let (viewer, panels) = (&open.viewer, &mut open.panels);
        let shared = &mut Shared {
            viewer,
            document: &open.document,
            scope: viewer.scope(),
            second: self
                .second
                .scene
                .as_ref()
                .map(|(own, _)| (own.document.origin.name(), own.viewer.scope())),
            asked,
            is_waiting: false,
        };
        match tab {
            Tab::Overview | Tab::Findings if !viewer.trace.has_timeline() => {
                ui.centered_and_justified(|ui| {
                    ui.weak("A trace with a timeline would fill this. A profile has only sums.")
                });
            }
            Tab::Statistics => panels.statistics.show(ui, shared),
            Tab::Flame => panels.flame.show(ui, shared),
            Tab::CallGraph => panels.call_graph.show(ui, shared),
            Tab::Compare => panels.compare.show(ui, shared),
            Tab::Overview => panels.overview.show(ui, shared),
            Tab::Findings => panels.findings.show(ui, shared),
            Tab::Messages => panels.messages.show(ui, shared),
            Tab::Views => panels.views.show(ui, shared),
            _ => {}
        }
        open.is_waiting |= shared.is_waiting;
    }

    fn is_closeable(&self, tab: &Tab) -> bool {
        *tab != if self.open.viewer.trace.has_timeline() { Tab::Scene } else { Tab::CallGraph }
    }

    fn allowed_in_windows(&self, _: &mut Tab) -> bool {
        false
    }

    fn scroll_bars(&self, _: &Tab) -> [bool; 2] {
        [false; 2]
    }

    fn tab_style_override(&self, tab: &Tab, usual: &TabStyle) -> Option<TabStyle> {
        let mut style = usual.clone();
        style.tab_body.inner_margin = match tab {
            Tab::Scene | Tab::SecondScene | Tab::Graph => Margin::ZERO,
            Tab::Details => Margin::symmetric(12, 8),
            _ => Margin::symmetric(8, 6),
        };
        Some(style)
    }
}

/// Its scene, or the details of what is selected there.
fn second_run(ui: &mut Ui, tab: Tab, second: &mut SecondRun, asked: &mut Asked) {
    let mut own = Asked::new();
    match (&second.wanted, &mut second.scene) {
        (_, Some((open, _))) if tab == Tab::Details => {
            ui.weak("In the second run");
            details::show(ui, open, None, &mut own);
        }
        (None, Some((open, viewport))) => viewport::show(ui, open, viewport, &mut own),
        (wanted, _) => {
            let loading = |origin: &Origin| {
                format!("Opening {}, {:.0}%", origin.name(), 100.0 * second.load.progress())
            };
            let words = wanted
                .as_ref()
                .map_or("File → Compare with another run would fill this.".to_owned(), loading);
            ui.centered_and_justified(|ui| ui.weak(text::printable(&words)));
        }
    }
    asked.extend(own.into_iter().map(Action::in_second_run));
}

fn style(ui: &Ui, theme: &Theme) -> Style {
    let mut style = Style::from_egui(ui.style());
    let tab = |bg_fill: Color32, text_color: Color32| TabInteractionStyle {
        outline_color: Color32::TRANSPARENT,
        corner_radius: 0.into(),
        bg_fill,
        text_color,
    };
    let bar_fill = theme.panel.0.lerp_to_gamma(theme.raised.0, 0.7);
    let (front, behind) = (tab(theme.panel.0, theme.text.0), tab(bar_fill, theme.faint_text.0));
    let tabs = &mut style.tab;
    [tabs.active, tabs.focused, tabs.active_with_kb_focus, tabs.focused_with_kb_focus] =
        std::array::from_fn(|_| front.clone());
    (tabs.inactive, tabs.inactive_with_kb_focus) = (behind.clone(), behind);
    tabs.hovered = tab(theme.raised.0, theme.text.0);
    let body = &mut tabs.tab_body;
    (body.stroke, body.corner_radius, body.bg_fill) = (Stroke::NONE, 0.into(), theme.panel.0);
    body.hidden_tab_bar_drag_height = Some(0.0);
    let bar = &mut style.tab_bar;
    (bar.bg_fill, bar.hline_color, bar.height, bar.corner_radius) =
        (bar_fill, Color32::TRANSPARENT, BAR_HEIGHT, 0.into());
    let lines = &mut style.separator;
    (lines.color_idle, lines.color_hovered, lines.color_dragged) = (theme.line.0, theme.plot.0, theme.plot.0);
    (lines.extra, lines.extra_interact_width) = (90.0, 6.0);
    let buttons = &mut style.buttons;
    (buttons.close_all_tabs_color, buttons.close_all_tabs_border_color) =
        (theme.faint_text.0, Color32::TRANSPARENT);
    (buttons.close_all_tabs_disabled_color, buttons.show_tab_bar_size) = (Color32::TRANSPARENT, 0.0);
    style.overlay.selection_color = theme.plot.0.gamma_multiply(0.35);
    style.main_surface_border_stroke = Stroke::NONE;
    style
}
