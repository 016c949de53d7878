//! A panel in parts that scroll on their own.

use egui::{RichText, ScrollArea, Ui, UiBuilder};
use tracescape_scene::fonts::medium;

const GAP: f32 = 18.0;
const MIN_WIDTH: f32 = 250.0;

/// Side by side, as wide as their `weights`; or one below the other if that is too narrow.
pub fn columns(ui: &mut Ui, weights: &[f32], mut show: impl FnMut(usize, &mut Ui)) {
    let (room, whole): (_, f32) = (ui.available_rect_before_wrap(), weights.iter().sum());
    let width = |weight: f32| (room.width() - GAP * (weights.len() - 1) as f32) * weight / whole;
    ui.spacing_mut().scroll.floating_allocated_width = 8.0;
    ui.spacing_mut().item_spacing.y = 3.0;
    if weights.iter().any(|&weight| width(weight) < MIN_WIDTH) {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for nth in 0..weights.len() {
                ui.push_id(nth, |ui| show(nth, ui));
                ui.add_space(10.0);
            }
        });
        return;
    }
    let mut left = room.left();
    for (nth, &weight) in weights.iter().enumerate() {
        let place = room.with_min_x(left).with_max_x(left + width(weight));
        let ui = &mut ui.new_child(UiBuilder::new().id_salt(nth).max_rect(place));
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| show(nth, ui));
        left = place.right() + GAP;
    }
}

pub fn title(ui: &mut Ui, title: &str, tooltip: &str) {
    ui.label(RichText::new(title).font(medium(12.5))).on_hover_text(tooltip);
}
