//! What a guided flight has come to see.

use egui::epaint::TextShape;
use egui::{Rect, Shape, pos2, vec2};
use tracescape_core::text;

use super::canvas::Canvas;
use super::layer::SceneLayer;
use crate::fonts::{medium, regular};

const WIDEST: f32 = 560.0;
const PADDING: f32 = 10.0;

#[derive(Default)]
pub(super) struct Caption;

impl SceneLayer for Caption {
    fn draw(&mut self, canvas: &mut Canvas) {
        let (Some(sight), plot, theme) = (&canvas.view.marking.sight, canvas.projection.plot, canvas.theme)
        else {
            return;
        };
        let width = WIDEST.min(plot.width() - 24.0 - 2.0 * PADDING).max(40.0);
        let stage = canvas
            .view
            .playback
            .tour
            .as_ref()
            .map(|tour| format!("{} of {} · ", tour.at + 1, tour.sights.len()));
        let title = canvas.line(stage.unwrap_or_default() + &sight.title, medium(12.0), width);
        let mut job =
            egui::text::LayoutJob::simple(text::printable(&sight.words), regular(14.0), theme.text.0, width);
        job.wrap.max_rows = 4;
        let words = canvas.stage.egui.fonts_mut(|fonts| fonts.layout_job(job));
        let size = vec2(title.size().x.max(words.size().x), title.size().y + 3.0 + words.size().y);
        let plate =
            Rect::from_min_size(pos2(plot.left() + 12.0, plot.top() + 8.0), size + vec2(2.0, 2.0) * PADDING);
        let corner = plate.min + vec2(PADDING, PADDING);
        canvas.texts.push(plate);
        canvas.names.push(plate);
        canvas.on_top(Shape::rect_filled(plate, 6.0, theme.panel.0.gamma_multiply(0.92)));
        canvas.on_top(TextShape::new(corner + vec2(0.0, title.size().y + 3.0), words, theme.text.0).into());
        canvas.on_top(TextShape::new(corner, title, theme.warning.0).into());
    }
}
