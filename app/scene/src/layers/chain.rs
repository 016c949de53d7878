//! The selected wait's chain, back to the work that caused it, as a lit trail.

use std::ops::Range;

use egui::{Color32, Pos2};
use tracescape_analysis::causes::Origin;
use tracescape_core::{Nanos, SliceId};

use super::canvas::Canvas;
use super::flows::{edge, ends};
use super::layer::SceneLayer;
use super::marks::point_at;
use super::ribbon::Ribbon;
use crate::view::Culprit;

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
    let edge = edge(canvas, id, time, 0.0)?;
    canvas.ribbon(Ribbon::trail(edge, width, colour));
    let ends = canvas.projection.clip_line(edge, canvas.projection.plot)?;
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
            if let Some(ends) = ends(canvas, hop.map(|end| (end, end.time))) {
                canvas.ribbon(Ribbon::arrow(ends, 2.0, theme.accent.0).lit());
            }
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
