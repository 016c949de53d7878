//! Fits, moves and zooms a picture within its panel.

use egui::emath::TSTransform;
use egui::{Response, Ui, Vec2, vec2};

use crate::commands::ZOOM_WHEEL;

/// Words smaller than this are left out.
pub const MIN_TEXT_ZOOM: f32 = 0.4;
const NOTE_HEIGHT: f32 = 14.0;
const ZOOMS: std::ops::RangeInclusive<f32> = 0.03..=2.5;

/// Half points keep the number of font sizes small while zooming.
pub fn font_size(size: f32, zoom: f32) -> f32 {
    (size * zoom * 2.0).floor() / 2.0
}

/// Tells whether it was clicked.
pub fn fit_button(ui: &mut Ui) -> bool {
    let tooltip = format!("Show the whole graph. Drag to move it, and {ZOOM_WHEEL} to zoom");
    ui.button("Fit").on_hover_text(tooltip).clicked()
}

pub fn fitted(size: Vec2, room: Vec2) -> TSTransform {
    let room = room - vec2(0.0, NOTE_HEIGHT);
    let zoom =
        ((room - Vec2::splat(24.0)) / size.max(Vec2::splat(1.0))).min_elem().clamp(*ZOOMS.start(), 1.1);
    TSTransform::new((room - size * zoom) / 2.0, zoom)
}

pub fn moved(transform: TSTransform, response: &Response) -> TSTransform {
    let (scroll, zoom) = response.ctx.input(|input| (input.smooth_scroll_delta, input.zoom_delta()));
    let Some(at) = response.hover_pos().map(|at| at - response.rect.min) else { return transform };
    let factor = (transform.scaling * zoom).clamp(*ZOOMS.start(), *ZOOMS.end()) / transform.scaling;
    TSTransform::new(at * (1.0 - factor) + scroll + response.drag_delta(), factor) * transform
}
