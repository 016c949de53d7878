use std::sync::Arc;

use bevy_egui::egui::epaint::{ClippedShape, TextShape};
use bevy_egui::egui::{Align2, Color32, Context, FontId, Galley, Pos2, Rect, Shape, vec2};
use tracescape_trace::Trace;

use super::Drawing;
use crate::scene::projection::Projection;
use crate::scene::{Viewer, VisibleSet};
use crate::theme::Theme;
use crate::{fonts, text};

/// Gathers the overlay's shapes, and keeps its texts apart.
pub(super) struct Canvas<'a> {
    fonts: &'a Context,
    pub viewer: &'a Viewer,
    pub trace: &'a Trace,
    pub visible: &'a VisibleSet,
    pub projection: &'a Projection,
    pub theme: &'static Theme,
    pub drawing: Drawing,
    /// Every text's place. No two overlap.
    pub texts: Vec<Rect>,
    /// Goes above all else, whenever it was written.
    words: Vec<ClippedShape>,
}

impl<'a> Canvas<'a> {
    pub fn new(fonts: &'a Context, viewer: &'a Viewer, visible: &'a VisibleSet) -> Self {
        let (trace, theme) = (&*viewer.trace, viewer.look.theme());
        Self {
            fonts,
            viewer,
            trace,
            visible,
            projection: &visible.projection,
            theme,
            drawing: Drawing::default(),
            texts: Vec::new(),
            words: Vec::new(),
        }
    }

    pub fn finish(mut self) -> Drawing {
        self.drawing.over.append(&mut self.words);
        fonts::finish(&mut self.drawing.under);
        fonts::finish(&mut self.drawing.over);
        self.drawing
    }

    /// How strongly to draw what belongs to one view alone. Each has half of the switch.
    pub fn presence(&self) -> f32 {
        (2.0 * self.projection.solidity as f32 - 1.0).abs().powi(4)
    }

    pub fn is_3d(&self) -> bool {
        self.projection.camera.is_3d()
    }

    pub fn under(&mut self, clip_rect: Rect, shape: Shape) {
        self.drawing.under.push(ClippedShape { clip_rect, shape });
    }

    pub fn over(&mut self, shape: Shape) {
        self.drawing.over.push(ClippedShape { clip_rect: self.projection.screen.rect(), shape });
    }

    pub fn over_plot(&mut self, shape: Shape) {
        self.drawing.over.push(ClippedShape { clip_rect: self.projection.plot, shape });
    }

    /// One line, cut short with an ellipsis if it is wider than `width`.
    pub fn line(&self, text: impl Into<String>, font: FontId, width: f32) -> Arc<Galley> {
        // Coarse steps let the font cache answer while a slice grows.
        let width = ((width / 4.0).floor() * 4.0).clamp(0.0, 1200.0);
        fonts::line(self.fonts, text.into(), font, Color32::PLACEHOLDER, width)
    }

    /// A slice's name. One that does not fit gives up its namespaces before its end.
    pub fn name(&self, name: &str, font: FontId, width: f32) -> Arc<Galley> {
        let name = text::short_name(name);
        let whole = self.line(&name, font.clone(), width);
        match text::unqualified(&name).filter(|_| whole.elided) {
            Some(unqualified) => self.line(format!("…{unqualified}"), font, width),
            None => whole,
        }
    }

    /// Reserves room for a text, unless another has some of it or it leaves the picture.
    pub fn claim(&mut self, rect: Rect) -> bool {
        let is_free = self.projection.screen.rect().contains_rect(rect)
            && !self.texts.iter().any(|taken| taken.intersects(rect));
        if is_free {
            self.texts.push(rect);
        }
        is_free
    }

    /// Writes a text if there is room for it. `backed` puts it on a plate, for use above the lanes.
    pub fn write(
        &mut self,
        at: Pos2,
        align: Align2,
        line: Arc<Galley>,
        colour: Color32,
        backed: bool,
    ) -> Option<Rect> {
        let rect = align.anchor_size(at, line.size());
        if !self.claim(rect.expand2(vec2(2.0, -1.5))) {
            return None;
        }
        let plate = self.theme.ground.0.gamma_multiply(0.85 * f32::from(colour.a()) / 255.0);
        let plate = backed.then(|| Shape::rect_filled(rect.expand2(vec2(4.0, 0.0)), 3.0, plate));
        let shapes = plate.into_iter().chain([TextShape::new(rect.min, line, colour).into()]);
        self.words
            .extend(shapes.map(|shape| ClippedShape { clip_rect: self.projection.screen.rect(), shape }));
        Some(rect)
    }
}
