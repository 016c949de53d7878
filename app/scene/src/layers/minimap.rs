//! The whole run in a strip, with the part in view framed.

use egui::{Align2, Color32, ColorImage, Pos2, Rect, Shape, Stroke, StrokeKind, TextureHandle, pos2, vec2};
use tracescape_analysis::marking::Hits;
use tracescape_common::memo::Same;
use tracescape_common::theme::{Look, Theme};
use tracescape_core::{Nanos, text};

use super::canvas::{Canvas, Stage};
use super::layer::{Pick, SceneLayer};
use crate::fonts::{medium, regular};
use crate::projection::HEADER;
use crate::readout::Readout;
use crate::unit::Unit;
use crate::view::ViewRef;
use crate::visible::VisibleSet;

/// Each band is this many texels tall, so that filtering leaves its edges sharp.
const BAND_TEXELS: usize = 8;

/// With `hits`, the rest is dimmed. It is grey beside a relief, by whose scale its colours would be read.
fn image(activity: &[Vec<f32>], hits: Option<&[Vec<bool>]>, is_grey: bool, theme: &Theme) -> ColorImage {
    let shade = |share: f32| {
        if is_grey {
            theme.ground.0.lerp_to_gamma(theme.faint_text.0, 0.55 * share)
        } else {
            theme.magnitude(share.sqrt())
        }
    };
    let most = activity.iter().flatten().copied().fold(f32::MIN_POSITIVE, f32::max);
    let texel = |band: usize, bin: usize| {
        let colour = shade(activity[band][bin] / most);
        // Widened, so that a lone hit outlasts the scaling to the screen.
        let is_hit = |hits: &Vec<bool>| hits.iter().skip(bin.saturating_sub(1)).take(2).any(|&hit| hit);
        match hits.map(|hits| hits.get(band).is_some_and(is_hit)) {
            None => colour,
            Some(true) => theme.accent.0,
            Some(false) => shade(0.0).lerp_to_gamma(colour, 0.4),
        }
    };
    let bands = (0..activity.len())
        .map(|band| (0..activity[band].len()).map(|bin| texel(band, bin)).collect::<Vec<_>>());
    let pixels: Vec<Color32> = bands.flat_map(|band| band.repeat(BAND_TEXELS)).collect();
    ColorImage::new([activity[0].len(), activity.len() * BAND_TEXELS], pixels)
}

#[derive(Default)]
pub(super) struct Minimap {
    texture: Option<TextureHandle>,
    /// What the texture was made for: the look, the trace's end, the hits, and a relief.
    made_for: Option<(Look, Nanos, Option<Same<Hits>>, bool)>,
    place: Option<Rect>,
}

impl SceneLayer for Minimap {
    fn prepare(
        &mut self,
        Stage { document, styled, view, visible, egui, .. }: &Stage,
        _: &mut Readout,
    ) -> bool {
        let is_grey = visible.relief.is_some();
        let wanted =
            (view.look(), document.overview.summary.end_ns, styled.hits().cloned().map(Same), is_grey);
        if self.made_for.replace(wanted) != self.made_for {
            let image = image(
                &document.overview.activity,
                styled.hits().map(|hits| &hits.map[..]),
                is_grey,
                view.theme(),
            );
            match &mut self.texture {
                Some(texture) => texture.set(image, Default::default()),
                None => self.texture = Some(egui.load_texture("minimap", image, Default::default())),
            }
        }
        true
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        let (projection, theme, trace) = (canvas.projection, canvas.theme, canvas.trace);
        let (Some(texture), document) = (&self.texture, canvas.stage.document) else { return };
        let flat = projection.screen.plot(0.0);
        let map = Rect::from_x_y_ranges(flat.x_range(), 8.0..=HEADER - 4.0);
        let summary = &document.overview.summary;
        let facts = format!(
            "{}{} · {}",
            if summary.slices == 0 && summary.samples > 0 {
                text::counted(summary.samples, "sample")
            } else {
                text::counted(summary.slices, "slice")
            },
            if document.is_preview { " so far" } else { "" },
            Unit::of(trace).length(trace.run_length() as f64)
        );
        for (y, line, font, colour) in [
            (16.0, text::printable(&document.origin.name()), medium(13.0), theme.text.0),
            (32.0, facts, regular(11.0), theme.faint_text.0),
        ] {
            let line = canvas.line(line, font, map.left() - 18.0);
            canvas.write(pos2(12.0, y), Align2::LEFT_CENTER, line, colour, false);
        }
        let summary = &document.overview.summary;
        let known = ((summary.end_ns - summary.start_ns) as f32 + 1.0) / (trace.duration() as f32 + 1.0);
        // The last bin reaches past the run's end.
        let binned =
            document.overview.activity[0].len() as f64 * f64::from(document.overview.activity_level).exp2();
        let used = ((summary.end_ns - summary.start_ns) as f64 + 1.0) / binned;
        canvas.over(Shape::image(
            texture.id(),
            map.with_max_x(map.left() + map.width() * known),
            Rect::from_min_max(pos2(0.0, 0.0), pos2(used as f32, 1.0)),
            Color32::WHITE,
        ));
        self.place = Some(map);

        let tracks = canvas.visible.tracks().filter(|_| canvas.view.layout().is_in_order());
        let (time, tracks) = (canvas.visible.time(), tracks.unwrap_or(0..trace.tracks().len()));
        let corner = |time: i64, track: usize| {
            let share = vec2(
                (time as f64 / (trace.duration() as f64 + 1.0)).min(1.0) as f32,
                track as f32 / trace.tracks().len().max(1) as f32,
            );
            map.lerp_inside(share)
        };
        let view = Rect::from_two_pos(corner(time.start, tracks.start), corner(time.end, tracks.end));
        let view = Rect::from_center_size(view.center(), view.size().max(vec2(3.0, 3.0)));
        let around = [
            map.with_max_x(view.left()),
            map.with_min_x(view.right()),
            Rect::from_x_y_ranges(view.x_range(), map.top()..=view.top()),
            Rect::from_x_y_ranges(view.x_range(), view.bottom()..=map.bottom()),
        ];
        for rect in around.into_iter().filter(Rect::is_positive) {
            canvas.over(Shape::rect_filled(rect, 0.0, theme.ground.0.gamma_multiply(0.5)));
        }
        let frame = if view.expand(1.0).contains_rect(map) { theme.line.0 } else { theme.text.0 };
        canvas.over(Shape::rect_stroke(view, 2.0, Stroke::new(1.0, frame), StrokeKind::Outside));
    }

    fn pick(&self, at: Pos2, _: ViewRef, _: &VisibleSet) -> Option<Pick> {
        self.place.filter(|map| map.contains(at)).map(Pick::Map)
    }
}
