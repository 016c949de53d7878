//! The selected wait's chain, back to the work that caused it.

use std::ops::Range;

use egui::{Color32, Pos2, Shape, Stroke};
use tracescape_analysis::causes::Origin;
use tracescape_core::{Nanos, SliceId};

use super::canvas::Canvas;
use super::flows::{arc, arrow};
use super::layer::SceneLayer;
use super::marks::point_at;
use crate::view::Culprit;

const SEGMENTS: u32 = 24;
const MAX_LINKS: usize = 512;

#[derive(Default)]
pub(super) struct ChainOfCauses;

/// Along the edge of a slice's lane. Gives its middle, if any of it is in view.
fn underline(
    canvas: &mut Canvas,
    id: SliceId,
    time: &Range<Nanos>,
    width: f32,
    colour: Color32,
) -> Option<Pos2> {
    let (projection, lane) = (canvas.projection, canvas.visible.lane_of(id.track, id.layer)?);
    let x = [time.start, time.end]
        .map(|time| projection.axis.x(time).clamp(projection.axis.stage.start, projection.axis.stage.end));
    let ends =
        projection.clip_line(x.map(|x| lane.max.with_x(x)), projection.plot).filter(|_| x[0] < x[1])?;
    canvas.over_plot(Shape::line_segment(ends, Stroke::new(width + 2.5, canvas.theme.ground.0)));
    canvas.over_plot(Shape::line_segment(ends, Stroke::new(width, colour)));
    Some(ends[0].lerp(ends[1], 0.5))
}

impl SceneLayer for ChainOfCauses {
    fn draw(&mut self, canvas: &mut Canvas) {
        if let Some(Culprit { slice, time, words }) = &canvas.view.marking.cause {
            return culprit(canvas, *slice, time, words.clone());
        }
        let (Some(chain), theme) = (&canvas.view.marking.chain, canvas.theme) else { return };

        // A rank carries its delay from its own wait to where it is waited for.
        for (later, earlier) in chain.waits.iter().zip(chain.waits.iter().skip(1)).take(MAX_LINKS) {
            underline(canvas, earlier.call, &(earlier.time.end..later.arrival()), 1.0, theme.accent.0);
        }
        for wait in chain.waits.iter().take(MAX_LINKS) {
            underline(canvas, wait.call, &wait.time, 2.0, theme.accent.0);
        }
        for hop in chain.hops().take(MAX_LINKS) {
            arrow(
                canvas,
                arc(canvas, hop.map(|end| (end, end.time)), SEGMENTS).unwrap_or_default(),
                2.0,
                theme.accent.0,
            );
        }
        if let Origin::Work { time, example, .. } = &chain.origin {
            culprit(canvas, *example, time, chain.verdict());
        }
    }
}

fn culprit(canvas: &mut Canvas, slice: SliceId, time: &Range<Nanos>, words: String) {
    if let Some(middle) = underline(canvas, slice, time, 4.0, canvas.theme.change(1.0)) {
        point_at(canvas, middle, words);
    }
}
