//! Draws the docked panels, the scene among them.

use egui::{Align, Align2, Button, Color32, Id, Layout, RichText, Stroke, Ui, UiBuilder, WidgetText};
use egui_dock::{DockArea, Style, TabInteractionStyle, TabStyle, TabViewer};
use tracescape_common::theme::Theme;
use tracescape_core::line::hurried;
use tracescape_core::remote::is_offline;
use tracescape_core::text;
use tracescape_scene::fonts::regular;
use tracescape_scene::view::{Extent, Focus, ViewAction};

use crate::actions::{Action, Pane, Tab};
use crate::context::Context;
use crate::dock_layout::DockLayout;
use crate::panels::{Panels, about};
use crate::widgets::rows::command_button;

const BAR_HEIGHT: f32 = 26.0;

struct Tabs<'a, 'c> {
    panels: &'a mut Panels,
    cx: &'a mut Context<'c>,
}

pub(super) fn show(ui: &mut Ui, layout: &mut DockLayout, panels: &mut Panels, cx: &mut Context) {
    let is_beside_second = layout.shows(Tab::SECOND_SCENE);
    for (_, leaf) in layout.dock.iter_leaves_mut() {
        leaf.tab_bar_hidden = leaf.tabs == [Tab::SCENE] && !is_beside_second;
    }
    [Pane::First, Pane::Second].into_iter().for_each(|pane| cx.slots.of(pane).pointer = None);
    DockArea::new(&mut layout.dock)
        .style(style(ui, cx.view.theme()))
        .hidable_tab_bars(true)
        .tab_context_menus(false)
        .show_close_buttons(false)
        .show_leaf_collapse_buttons(false)
        .show_inside(ui, &mut Tabs { panels, cx });
    for (_, leaf) in layout.dock.iter_leaves() {
        if leaf.tabs.get(leaf.active.0).is_some_and(|&tab| about(tab).follows_scope()) {
            let bar = leaf.rect.with_max_y(leaf.rect.top() + BAR_HEIGHT);
            let free =
                bar.with_min_x(bar.left() + 84.0 * leaf.tabs.len() as f32).with_max_x(bar.right() - 30.0);
            let part = UiBuilder::new()
                .id_salt(&leaf.tabs)
                .max_rect(free)
                .layout(Layout::right_to_left(Align::Center));
            extents(&mut ui.new_child(part), cx);
        }
    }
}

/// What the analyses are of, in the room that a bar of tabs has left.
fn extents(ui: &mut Ui, cx: &mut Context) {
    let (view, scope) = (cx.view, &cx.scope);
    ui.spacing_mut().button_padding.y = 1.0;
    ui.spacing_mut().item_spacing.x = 3.0;
    if ui.available_width() < 240.0 || !scope.trace.has_timeline() {
        return;
    }
    for (title, extent) in
        [("Selection", Extent::Selection), ("In view", Extent::InView), ("All", Extent::All)]
    {
        let is_possible = extent != Extent::Selection
            || view.selection().is_some()
            || matches!(view.selected.focus, Focus::Part { .. });
        let button = Button::selectable(view.selected.focus.extent() == extent, title);
        ui.add_enabled_ui(is_possible, |ui| {
            command_button(ui, button, Action::View(ViewAction::Analyse(extent)), cx.asked)
        });
    }
    let filtered = if scope.matcher.is_everything() { "" } else { ", filtered" };
    let length =
        text::duration((scope.time.end.min(scope.trace.duration()) - scope.time.start).max(0) as f64);
    let (shown, all) =
        (text::count(scope.tracks.len() as u64), text::counted(scope.trace.tracks().len() as u64, "track"));
    let tracks = if scope.has_all_tracks() { String::new() } else { format!(", {shown} of {all}") };
    ui.add_space(4.0);
    ui.add(egui::Label::new(RichText::new(format!("{length}{tracks}{filtered}")).weak()).truncate());
}

impl TabViewer for Tabs<'_, '_> {
    type Tab = Tab;

    fn id(&mut self, tab: &mut Tab) -> Id {
        Id::new(tab)
    }

    fn title(&mut self, tab: &mut Tab) -> WidgetText {
        match (*tab, self.cx.state.run(Pane::Second)) {
            (Tab::SCENE, Some(_)) => "A: first run".into(),
            (Tab::SECOND_SCENE, Some(_)) => "B: second run".into(),
            _ => about(*tab).title.into(),
        }
    }

    fn ui(&mut self, ui: &mut Ui, tab: &mut Tab) {
        let (asked_before, room) = (self.cx.asked.len(), ui.clip_rect());
        if !hurried(|| self.panels.show(*tab, ui, self.cx)).1 {
            return;
        }
        if ![Tab::SCENE, Tab::SECOND_SCENE].contains(tab) {
            self.cx.asked.truncate(asked_before);
            let (theme, words) = (self.cx.view.theme(), "Waiting for the link");
            ui.painter().rect_filled(room, 0.0, theme.panel.0);
            ui.painter().text(room.center(), Align2::CENTER_CENTER, words, regular(12.5), theme.faint_text.0);
        }
        if !self.cx.state.runs.iter().any(|run| is_offline(&run.document.trace)) {
            ui.ctx().request_repaint();
        }
    }

    fn is_closeable(&self, tab: &Tab) -> bool {
        *tab != if self.cx.document.trace.has_timeline() { Tab::SCENE } else { Tab::CALL_GRAPH }
    }

    fn allowed_in_windows(&self, _: &mut Tab) -> bool {
        false
    }

    fn scroll_bars(&self, _: &Tab) -> [bool; 2] {
        [false; 2]
    }

    fn tab_style_override(&self, tab: &Tab, usual: &TabStyle) -> Option<TabStyle> {
        let mut style = usual.clone();
        style.tab_body.inner_margin = about(*tab).margin;
        Some(style)
    }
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
