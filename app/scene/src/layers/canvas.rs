//! What a layer is given, and what it draws on.

use std::sync::Arc;
use std::time::Duration;

use egui::epaint::{ClippedShape, TextShape};
use egui::{Align2, Color32, Context, FontId, Galley, Pos2, Rect, Shape, vec2};
use tracescape_common::job::MOMENT;
use tracescape_common::theme::{Theme, rgb};
use tracescape_core::{Trace, text};
use tracescape_shaders::{LaneView, Solid, Terrain, Veil};

use super::ribbon::Ribbon;
use crate::document::Document;
use crate::fonts;
use crate::projection::{Bounds, Projection};
use crate::readout::Readout;
use crate::styled::Styled;
use crate::view::ViewRef;
use crate::visible::VisibleSet;

/// What one frame is of.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub document: &'a Document,
    pub styled: &'a Styled,
    pub view: ViewRef<'a>,
    pub visible: &'a VisibleSet,
    /// Lays out text, and holds textures.
    pub egui: &'a Context,
    /// The picture is a still: nothing may be left for a later frame.
    pub waits: bool,
    /// There is no toolbar, so the picture itself carries the readout.
    pub is_captioned: bool,
}

impl Stage<'_> {
    /// How long to wait for a job.
    pub fn patience(&self) -> Duration {
        if self.waits { Duration::MAX } else { MOMENT }
    }
}

#[derive(Default)]
pub struct Drawing {
    pub under: Vec<ClippedShape>,
    pub lanes: Vec<LaneView>,
    pub solids: Vec<Solid>,
    pub terrain: Option<Terrain>,
    pub ribbons: Vec<tracescape_shaders::Ribbon>,
    pub veil: Option<Veil>,
    pub over: Vec<ClippedShape>,
}

/// Gathers what the layers draw, and keeps their texts apart.
pub struct Canvas<'a> {
    pub stage: Stage<'a>,
    pub readout: &'a Readout,
    pub view: ViewRef<'a>,
    pub trace: &'a Trace,
    pub visible: &'a VisibleSet,
    pub projection: &'a Projection,
    pub theme: &'static Theme,
    pub drawing: Drawing,
    /// Every text's place. No two overlap.
    pub texts: Vec<Rect>,
    /// The places of the tracks' names.
    pub names: Vec<Rect>,
    /// Goes above all else, whenever it was written.
    words: Vec<ClippedShape>,
}

impl<'a> Canvas<'a> {
    pub(super) fn new(stage: &Stage<'a>, readout: &'a Readout) -> Self {
        let Stage { view, visible, .. } = *stage;
        let (trace, theme) = (&**view.trace(), view.theme());
        Self {
            stage: *stage,
            readout,
            view,
            trace,
            visible,
            projection: &visible.projection,
            theme,
            drawing: Drawing::default(),
            texts: Vec::new(),
            names: Vec::new(),
            words: Vec::new(),
        }
    }

    pub(super) fn finish(mut self) -> Drawing {
        self.drawing.over.append(&mut self.words);
        fonts::finish(&mut self.drawing.under);
        fonts::finish(&mut self.drawing.over);
        self.drawing
    }

    /// How strongly to draw what belongs to one view alone. Each has half of the switch.
    pub fn presence(&self) -> f32 {
        let Projection { solidity, camera, .. } = self.projection;
        let shares = [*solidity, camera.relief, camera.grid].map(|share| (2.0 * share as f32 - 1.0).abs());
        shares.into_iter().fold(1.0, f32::min).powi(4)
    }

    pub fn is_3d(&self) -> bool {
        self.projection.camera.is_3d()
    }

    /// A box among the slices: lit as they are, and hidden by what stands before it. Flat, it lies on top.
    pub fn solid(&mut self, Bounds { min, max }: Bounds, colour: Color32) {
        self.drawing.solids.push(Solid {
            min: min.as_vec3(),
            max: max.as_vec3(),
            colour: rgb(colour),
            is_column: false,
        });
    }

    /// The same, with that very colour on its top.
    pub fn column(&mut self, Bounds { min, max }: Bounds, colour: Color32) {
        self.drawing.solids.push(Solid {
            min: min.as_vec3(),
            max: max.as_vec3(),
            colour: rgb(colour),
            is_column: true,
        });
    }

    /// What stands before it hides it too.
    pub fn ribbon(&mut self, ribbon: Ribbon) {
        self.drawing.ribbons.push(ribbon.for_gpu());
    }

    /// Beneath the slices, in the screen's points.
    pub fn under(&mut self, clip_rect: Rect, shape: Shape) {
        self.drawing.under.push(ClippedShape { clip_rect, shape });
    }

    /// Above the slices, likewise.
    pub fn over(&mut self, shape: Shape) {
        self.drawing.over.push(ClippedShape { clip_rect: self.projection.screen.rect(), shape });
    }

    /// Above all but the words that are written later.
    pub fn on_top(&mut self, shape: Shape) {
        self.words.push(ClippedShape { clip_rect: self.projection.screen.rect(), shape });
    }

    pub fn over_plot(&mut self, shape: Shape) {
        self.drawing.over.push(ClippedShape { clip_rect: self.projection.plot, shape });
    }

    /// One line, cut short with an ellipsis if it is wider than `width`.
    pub fn line(&self, text: impl Into<String>, font: FontId, width: f32) -> Arc<Galley> {
        // Coarse steps let the font cache answer while a slice grows.
        let width = ((width / 4.0).floor() * 4.0).clamp(0.0, 1200.0);
        fonts::line(self.stage.egui, text.into(), font, Color32::PLACEHOLDER, width)
    }

    /// A slice's name. One that does not fit gives up its namespaces, or what it shares with its twins, before its end.
    pub fn name(&self, name: &str, font: FontId, width: f32) -> Arc<Galley> {
        let short_names = &self.stage.document.overview.short_names;
        let difference = short_names.told_apart(name).and_then(|own| Some(own[own.find('<')?..].to_owned()));
        let name = short_names.get(name);
        let whole = self.line(&name, font.clone(), width);
        match difference.as_deref().or(text::unqualified(&name)).filter(|_| whole.elided) {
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
