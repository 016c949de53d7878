//! Text on one line.

use std::sync::Arc;

use bevy_egui::egui::{Color32, FontId, Galley, Painter};

use crate::{fonts, text};

/// Cut short at `width`.
pub fn elided(painter: &Painter, words: &str, font: FontId, colour: Color32, width: f32) -> Arc<Galley> {
    fonts::line(painter.ctx(), text::printable(words), font, colour, width.max(1.0))
}
