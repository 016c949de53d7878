//! Times that are marked across the scene: bookmarks, the playhead, and the range being analysed.

use bevy_egui::egui::{Align2, Color32, Pos2, Shape, Stroke, pos2, vec2};
use glam::dvec3;
use tracescape_trace::Nanos;

use super::Canvas;
use crate::scene::focus::Focus;
use crate::scene::selection::Selection;
use crate::text;
use crate::theme::medium;

/// Draws a line across the ground, and gives its far end. None if it is out of view.
fn across(canvas: &mut Canvas, time: Nanos, colour: Color32) -> Option<Pos2> {
    let (projection, strips) = (canvas.projection, &canvas.visible.strips);
    let x = Some(projection.axis.x(time))
        .filter(|x| (projection.axis.stage.start..=projection.axis.stage.end).contains(x))?;
    let ends =
        [strips.first()?.bounds.min.z, strips.last()?.bounds.max.z].map(|z| dvec3(x, projection.y(0.0), z));
    let mut line = projection.clip_line(ends, projection.plot)?;
    if projection.is_flat() {
        line = [projection.plot.top(), projection.plot.bottom()].map(|y| pos2(line[0].x, y));
    }
    canvas.over_plot(Shape::line_segment(line, Stroke::new(1.0, colour)));
    Some(if line[0].y < line[1].y { line[0] } else { line[1] })
}

pub(super) fn draw(canvas: &mut Canvas) {
    let (viewer, theme) = (canvas.viewer, canvas.theme);
    if let Focus::Part { time, .. } = &viewer.focus
        && viewer.selection() != Some(&Selection::Range(time.clone()))
    {
        for edge in [time.start, time.end] {
            across(canvas, edge, theme.accent.0.gamma_multiply(0.45));
        }
    }
    let playhead = viewer.playhead.map(|moment| (moment.nanos, None));
    let bookmarks =
        viewer.places.bookmarks.iter().enumerate().map(|(index, own)| (own.time.start, Some(index)));
    for (time, bookmark) in playhead.into_iter().chain(bookmarks) {
        let colour = if bookmark.is_some() { theme.magnitude(0.85) } else { theme.text.0 };
        let Some(top) = across(canvas, time, colour) else { continue };
        let flag = vec![top, top + vec2(-4.5, -7.0), top + vec2(4.5, -7.0)];
        canvas.over(Shape::convex_polygon(flag, colour, Stroke::NONE));
        let Some(index) = bookmark else { continue };
        let name = canvas.line(text::printable(&viewer.places.bookmarks[index].name), medium(11.5), 150.0);
        let at = top + vec2(8.0, -4.0);
        let written = canvas
            .write(at, Align2::LEFT_BOTTOM, name.clone(), colour, true)
            .or_else(|| canvas.write(at - vec2(16.0, 0.0), Align2::RIGHT_BOTTOM, name, colour, true));
        canvas.drawing.hotspots.bookmarks.extend(written.map(|rect| (rect, index)));
    }
}
