//! The time in view as a bar, with the playhead on it. The grid has no other axis of time.

use std::ops::Range;

use egui::{Align2, Pos2, Rect, Shape, Stroke, pos2, vec2};
use tracescape_core::{Nanos, text};

use super::canvas::Canvas;
use super::layer::{Pick, SceneLayer};
use super::ruler::ticks;
use crate::fonts::{medium, regular};
use crate::projection::SCRUBBER;
use crate::view::{ViewAction, ViewRef};
use crate::visible::VisibleSet;

#[derive(Default)]
pub(super) struct Scrubber {
    /// The button's place, the bar's, and the bar's time.
    drawn: Option<(Rect, Rect, Range<Nanos>)>,
}

impl SceneLayer for Scrubber {
    fn draw(&mut self, canvas: &mut Canvas) {
        self.drawn = None;
        let (projection, theme, playback) = (canvas.projection, canvas.theme, canvas.view.playback);
        let Some(grid) = canvas.visible.relief.as_ref().and_then(|seen| seen.settled_grid()) else { return };
        let strip = projection.plot.with_min_y(projection.plot.bottom() - SCRUBBER);
        canvas.over(Shape::rect_filled(strip, 0.0, theme.ground.0.gamma_multiply(0.85)));
        let (y, time) = (strip.top() + 24.0, projection.time());
        let button = Rect::from_center_size(pos2(24.0, y), vec2(24.0, 24.0));
        let bar = Rect::from_x_y_ranges(52.0..=(strip.right() - 24.0).max(53.0), y - 12.0..=y + 12.0);
        let length = (time.end - time.start).max(1);
        let x = |at: Nanos| {
            bar.left() + bar.width() * ((at - time.start) as f64 / length as f64).clamp(0.0, 1.0) as f32
        };
        let along = |from: f32, to: f32| Rect::from_x_y_ranges(from..=to.max(from + 2.0), y - 2.0..=y + 2.0);

        canvas.over(Shape::circle_filled(button.center(), 12.0, theme.raised.0));
        if playback.sweeps {
            for side in [-3.0, 3.0] {
                canvas.over(Shape::rect_filled(
                    Rect::from_center_size(pos2(24.0 + side, y), vec2(3.0, 10.0)),
                    0.5,
                    theme.text.0,
                ));
            }
        } else {
            let corners = vec![pos2(20.5, y - 5.5), pos2(30.0, y), pos2(20.5, y + 5.5)];
            canvas.over(Shape::convex_polygon(corners, theme.text.0, Stroke::NONE));
        }
        canvas.over(Shape::rect_filled(along(bar.left(), bar.right()), 2.0, theme.raised.0));
        canvas.over(Shape::rect_filled(
            along(x(grid.section.time.start), x(grid.section.time.end)),
            2.0,
            theme.plot.0,
        ));
        if let Some(now) = grid.section.moment {
            canvas.over(Shape::circle_filled(pos2(x(now), y), 6.0, theme.text.0));
            let line = canvas.line(text::exact(now, (length / 500).max(1)), medium(12.0), 200.0);
            let half = line.size().x / 2.0;
            canvas.write(
                pos2(x(now).min(strip.right() - half - 4.0), y - 8.0),
                Align2::CENTER_BOTTOM,
                line,
                theme.text.0,
                false,
            );
        }
        let ticks = ticks(time.clone(), 110.0 * length as f64 / f64::from(bar.width()));
        for (at, label) in ticks.labelled.into_iter().filter(|_| ticks.base == 0) {
            let line = canvas.line(label, regular(11.0), 120.0);
            canvas.write(pos2(x(at), y + 7.0), Align2::CENTER_TOP, line, theme.faint_text.0, false);
        }
        canvas.texts.push(strip);
        self.drawn = Some((button, bar, time));
    }

    fn pick(&self, at: Pos2, _: ViewRef, _: &VisibleSet) -> Option<Pick> {
        let (button, bar, time) = self.drawn.clone()?;
        let play = Pick::Control {
            tip: "Play or stop (Space)".to_owned(),
            action: ViewAction::ToggleSweep,
            tracks: None,
        };
        button.contains(at).then_some(play).or(bar.contains(at).then_some(Pick::Scrubber(bar, time)))
    }
}
