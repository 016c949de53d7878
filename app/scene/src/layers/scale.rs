//! What a relief's height and colour say: a post beside it, and a ramp along the foot of the picture.

use egui::{Align2, Mesh, Shape, Stroke, pos2, vec2};
use glam::FloatExt;
use tracescape_analysis::measures::Measure;
use tracescape_core::text;

use super::canvas::Canvas;
use super::layer::SceneLayer;
use crate::fonts::{medium, regular};
use crate::projection::FOOTER;
use crate::relief::SeenRelief;

const RAMP_WIDTH: f32 = 150.0;
const RAMP_STEPS: u32 = 48;

/// The measure, and then over what time and of what.
fn words(seen: &SeenRelief) -> (&'static str, String) {
    let relief = seen.relief();
    let title = match relief.measure() {
        Measure::Load => "Busy share",
        Measure::Wait if relief.field.sites.communicate => "Waiting for other ranks",
        Measure::Wait => "Share not busy",
        Measure::Lateness => "Lateness",
        Measure::Cost => "Delay caused, in ranks held up",
        Measure::Change => "Work in the second run, against this one",
    };
    let mut parts = vec![match seen.settled_grid().map(|grid| &grid.section) {
        Some(own) if own.moment.is_none() => {
            format!("from {} to {}", text::time(own.time.start), text::time(own.time.end))
        }
        _ => format!("mean over {}", text::duration(seen.survey.window)),
    }];
    parts.extend(seen.settled_grid().map(|grid| grid.board.title.clone()));
    let unmatched = relief.field.unmatched() as u64;
    parts.extend((unmatched > 0).then(|| format!("it lacks {}", text::counted(unmatched, relief.noun()))));
    (title, parts.join(" · "))
}

/// In the legend's place, as far as `right`.
pub(super) fn draw_ramp(canvas: &mut Canvas, seen: &SeenRelief, right: f32) {
    let (theme, measure, (title, details)) = (canvas.theme, seen.relief().measure(), words(seen));
    let y = canvas.projection.screen.rect().bottom() - FOOTER / 2.0;
    let write = |canvas: &mut Canvas, x: f32, words: String, font, colour| {
        let line = Some(canvas.line(words, font, right - x)).filter(|_| right - x > 24.0);
        line.and_then(|line| canvas.write(pos2(x, y), Align2::LEFT_CENTER, line, colour, false))
            .map_or(x, |rect| rect.right())
    };
    let [least, most] = [seen.spread.least, seen.spread.most];
    let mut x = write(canvas, 12.0, title.to_owned(), medium(12.0), theme.text.0) + 14.0;
    x = write(canvas, x, measure.figure(least), regular(11.5), theme.text.0) + 6.0;
    if measure.figure(least) != measure.figure(most) && x + RAMP_WIDTH < right {
        let mut ramp = Mesh::default();
        for step in 0..=RAMP_STEPS {
            let share = step as f32 / RAMP_STEPS as f32;
            let colour = seen.colour(least.lerp(most, share), theme);
            [-4.5, 4.5]
                .into_iter()
                .for_each(|down| ramp.colored_vertex(pos2(x + share * RAMP_WIDTH, y + down), colour));
            ramp.indices.extend(
                [0, 1, 2, 2, 1, 3].map(|corner| 2 * step + corner).iter().filter(|_| step < RAMP_STEPS),
            );
        }
        canvas.over(ramp.into());
        x = write(canvas, x + RAMP_WIDTH + 6.0, measure.figure(most), regular(11.5), theme.text.0) + 6.0;
    }
    write(canvas, x + 10.0, details, regular(11.5), theme.faint_text.0);
}

#[derive(Default)]
pub(super) struct Post;

impl SceneLayer for Post {
    /// It stands at the corner that is farthest to the right.
    fn draw(&mut self, canvas: &mut Canvas) {
        let (Some(seen), projection) = (&canvas.visible.relief, canvas.projection) else { return };
        let corners = seen.footprint(projection).corners().into_iter();
        let rightmost = corners
            .filter_map(|corner| Some((projection.project(corner)?.x, corner)))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, corner)) = rightmost else { return };
        let at = |value: f32| {
            Some(projection.project(corner.with_y(seen.scale.y(value).into()))? + vec2(10.0, 0.0))
        };
        let [bottom, top] = seen.limits;
        let Some((foot, head)) = at(bottom).zip(at(top)) else { return };
        if foot.y - head.y < 30.0
            || !projection.plot.contains(foot + vec2(30.0, 0.0))
            || !projection.plot.contains(head + vec2(70.0, 0.0))
        {
            return;
        }
        let ink = canvas.theme.faint_text.0.gamma_multiply(canvas.presence());
        canvas.over_plot(Shape::line_segment([foot, head], Stroke::new(1.0, ink)));
        for value in [top, 0.0, bottom, top / 2.0] {
            let measure = seen.relief().measure();
            let words = if value == top && measure.is_share() {
                measure.reading(value)
            } else {
                measure.figure(value)
            };
            let (Some(tick), line) = (at(value), canvas.line(words, regular(11.0), 90.0)) else { continue };
            if canvas.write(tick + vec2(8.0, 0.0), Align2::LEFT_CENTER, line, ink, false).is_some() {
                canvas.over_plot(Shape::line_segment([tick, tick + vec2(4.0, 0.0)], Stroke::new(1.0, ink)));
            }
        }
    }
}
