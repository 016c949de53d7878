//! Times that are marked across the scene: bookmarks, the playhead, and the range being analysed.

use egui::{Align2, Color32, Pos2, Rect, Shape, Stroke, pos2, vec2};
use glam::dvec3;
use tracescape_core::{Nanos, text};

use super::canvas::Canvas;
use super::layer::{Pick, SceneLayer};
use crate::fonts::medium;
use crate::selection::Selection;
use crate::view::{Focus, PlaceAction, ViewAction, ViewRef};
use crate::visible::VisibleSet;

/// Draws a line across the ground, and gives its far end. None if it is out of view.
fn across(canvas: &mut Canvas, time: Nanos, colour: Color32) -> Option<Pos2> {
    let (projection, ground) = (canvas.projection, canvas.visible.level_ground()?);
    let x = Some(projection.axis.x(time))
        .filter(|x| (projection.axis.stage.start..=projection.axis.stage.end).contains(x))?;
    let ends = [ground.min.z, ground.max.z].map(|z| dvec3(x, ground.min.y, z));
    let mut line = projection.clip_line(ends, projection.plot)?;
    if projection.is_flat() {
        line = [projection.plot.top(), projection.plot.bottom()].map(|y| pos2(line[0].x, y));
    }
    canvas.over_plot(Shape::line_segment(line, Stroke::new(1.0, colour)));
    Some(if line[0].y < line[1].y { line[0] } else { line[1] })
}

#[derive(Default)]
pub(super) struct Moments {
    /// The bookmarks' names, each with its position among them.
    flags: Vec<(Rect, usize)>,
}

impl SceneLayer for Moments {
    fn draw(&mut self, canvas: &mut Canvas) {
        self.flags.clear();
        let (view, theme) = (canvas.view, canvas.theme);
        if let Focus::Part { time, .. } = &view.selected.focus
            && view.selection() != Some(&Selection::Range(time.clone()))
        {
            for edge in [time.start, time.end] {
                across(canvas, edge, theme.accent.0.gamma_multiply(0.45));
            }
        }
        let playhead = view.playback.playhead.map(|moment| (moment.nanos, None));
        let bookmarks =
            view.places.bookmarks.iter().enumerate().map(|(index, own)| (own.time.start, Some(index)));
        for (time, bookmark) in playhead.into_iter().chain(bookmarks) {
            let colour = if bookmark.is_some() { theme.magnitude(0.85) } else { theme.text.0 };
            let Some(top) = across(canvas, time, colour) else { continue };
            let flag = vec![top, top + vec2(-4.5, -7.0), top + vec2(4.5, -7.0)];
            canvas.over(Shape::convex_polygon(flag, colour, Stroke::NONE));
            let Some(index) = bookmark else { continue };
            let name = canvas.line(text::printable(&view.places.bookmarks[index].name), medium(11.5), 150.0);
            let at = top + vec2(8.0, -4.0);
            let written = canvas
                .write(at, Align2::LEFT_BOTTOM, name.clone(), colour, true)
                .or_else(|| canvas.write(at - vec2(16.0, 0.0), Align2::RIGHT_BOTTOM, name, colour, true));
            self.flags.extend(written.map(|rect| (rect, index)));
        }
    }

    fn pick(&self, at: Pos2, _: ViewRef, _: &VisibleSet) -> Option<Pick> {
        let &(_, index) = self.flags.iter().find(|(rect, _)| rect.contains(at))?;
        let tip = "A bookmark. Click to return to its view.".to_owned();
        Some(Pick::Control { tip, action: ViewAction::Places(PlaceAction::Visit(index)), tracks: None })
    }
}
