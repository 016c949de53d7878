//! Headings, facts, buttons and lines of text.

use std::sync::Arc;

use egui::{
    Align, Area, Button, Color32, ComboBox, CursorIcon, FontId, Galley, Id, Label, Layout, Order, Painter,
    Response, RichText, Sense, Ui, WidgetText, vec2,
};
use tracescape_analysis::short_names::ShortNames;
use tracescape_core::text;
use tracescape_scene::fonts::medium;

use crate::actions::{Action, Asked};

/// A longer name in a list loses its namespaces.
const LONGEST_QUALIFIED: usize = 30;
const KEY_WIDTH: f32 = 74.0;

/// Has every widget tell this trace's names apart.
pub fn use_short_names(context: &egui::Context, names: &Arc<ShortNames>) {
    context.data_mut(|data| data.insert_temp(Id::NULL, names.clone()));
}

pub fn short(context: &egui::Context, name: &str) -> String {
    context.data(|data| data.get_temp::<Arc<ShortNames>>(Id::NULL)).unwrap_or_default().get(name)
}

pub fn swatch(ui: &mut Ui, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(10.0, 16.0), Sense::hover());
    ui.painter().rect_filled(rect.shrink2(vec2(0.0, 3.0)), 2.0, colour);
}

pub fn heading(ui: &mut Ui, colour: Option<Color32>, title: &str) {
    ui.horizontal_top(|ui| {
        colour.into_iter().for_each(|colour| swatch(ui, colour));
        ui.add(Label::new(RichText::new(title).font(medium(14.0))).wrap());
    });
    ui.add_space(2.0);
}

pub fn fact(ui: &mut Ui, key: &str, value: String) {
    fact_with(ui, KEY_WIDTH, key, value);
}

pub fn fact_with(ui: &mut Ui, key_width: f32, key: &str, value: String) {
    ui.spacing_mut().interact_size.y = 15.0;
    ui.horizontal_top(|ui| {
        ui.allocate_ui_with_layout(vec2(key_width, 15.0), Layout::top_down(Align::Min), |ui| {
            ui.set_width(key_width);
            ui.add(Label::new(RichText::new(key).weak()).wrap());
        });
        ui.add(Label::new(value).wrap());
    });
}

/// A swatch and a name, with figures on the right.
pub fn named_row(ui: &mut Ui, colour: Color32, name: &str, figures: String) -> egui::Response {
    let name = short(ui.ctx(), name);
    let name = text::unqualified(&name)
        .filter(|_| name.len() > LONGEST_QUALIFIED)
        .map_or(name.clone(), |rest| format!("…{rest}"));
    let row = ui.horizontal(|ui| {
        swatch(ui, colour);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add(Label::new(RichText::new(figures).weak()).selectable(false));
            rest_of_row(ui, Label::new(name).selectable(false));
        });
    });
    row.response
}

/// Ends a row that is laid out from right to left: the label starts on the left, and is cut short to fit.
pub fn rest_of_row(ui: &mut Ui, label: Label) {
    ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(label.truncate()));
}

pub fn warn(ui: &mut Ui, words: &str) {
    ui.colored_label(ui.visuals().warn_fg_color, text::printable(words));
}

/// Below a list that shows up to `most` of `all`.
pub fn and_more(ui: &mut Ui, all: usize, most: usize) {
    if all > most {
        ui.weak(format!("and {} more", all - most));
    }
}

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(10.0);
    ui.label(RichText::new(title).font(medium(12.5)));
    ui.separator();
}

pub fn is_clicked(row: Response, tooltip: impl Into<WidgetText>) -> bool {
    row.interact(Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand).on_hover_text(tooltip).clicked()
}

/// One line, cut short at `width`.
pub fn elided(painter: &Painter, words: &str, font: FontId, colour: Color32, width: f32) -> Arc<Galley> {
    tracescape_scene::fonts::line(painter.ctx(), text::printable(words), font, colour, width.max(1.0))
}

/// Adds the button, and tells whether it was clicked.
pub fn is_pressed(ui: &mut Ui, button: Button, tooltip: impl Into<WidgetText>) -> bool {
    ui.add(button).on_hover_text(tooltip).clicked()
}

/// A button for one of the commands, with its title and key as the tooltip.
pub fn command_button(ui: &mut Ui, button: Button, action: Action, asked: &mut Asked) {
    if is_pressed(ui, button, action.tooltip()) {
        asked.push(action);
    }
}

/// The same for a command that is on or off.
pub fn command_toggle(ui: &mut Ui, title: &str, is_on: bool, action: Action, asked: &mut Asked) {
    command_button(ui, Button::selectable(is_on, title), action, asked);
}

/// Gives the choice that is clicked.
pub fn choose<T: Copy + PartialEq>(
    ui: &mut Ui,
    menu: ComboBox,
    tooltip: &str,
    current: T,
    choices: impl IntoIterator<Item = T>,
    title: impl Fn(T) -> String,
) -> Option<T> {
    let menu = menu.selected_text(title(current)).show_ui(ui, |ui| {
        choices.into_iter().filter(|&own| ui.selectable_label(own == current, title(own)).clicked()).last()
    });
    menu.response.on_hover_text(tooltip);
    menu.inner.flatten()
}

/// It shows at once, above all else, and lets the pointer through.
pub fn tooltip_area(id: Id) -> Area {
    Area::new(id).order(Order::Tooltip).interactable(false).fade_in(false)
}

/// In the middle of an empty panel: what would fill it.
pub fn placeholder(ui: &mut Ui, words: &str) {
    ui.centered_and_justified(|ui| ui.weak(words));
}
