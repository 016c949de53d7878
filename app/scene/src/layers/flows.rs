//! Flows as ribbons: the selection's here, and what other layers need to draw theirs.

use std::ops::Range;

use glam::DVec3;
use tracescape_analysis::communication::{message_bytes, transferred_bytes};
use tracescape_core::{Flow, FlowEnd, Nanos, SliceId};

use super::canvas::Canvas;
use super::layer::SceneLayer;
use super::ribbon::{Ribbon, width_for};

/// An end that is farther off the stage than this only sets the ribbon's direction.
const FARTHEST: f64 = 3_000.0;

/// Each end is on top of a slice's lane, at a time.
pub(super) fn ends(canvas: &Canvas, ends: [(FlowEnd, Nanos); 2]) -> Option<[DVec3; 2]> {
    let stage = &canvas.projection.axis.stage;
    let [from, to] = ends.map(|(end, time)| {
        let own = canvas.visible.box_of(end.slice.track, end.slice.layer, &(time..time))?;
        let top = own.centre().with_y(own.max.y);
        Some(if canvas.visible.is_grid() {
            top
        } else {
            top.with_x(top.x.clamp(stage.start - FARTHEST, stage.end + FARTHEST))
        })
    });
    Some([from?, to?]).filter(|[from, to]| from != to || !canvas.visible.is_grid())
}

/// Along the near upper edge of a slice's lane, as far as the stage goes, and `least` long. On the grid it is a point.
pub(super) fn edge(canvas: &Canvas, id: SliceId, time: &Range<Nanos>, least: f64) -> Option<[DVec3; 2]> {
    let (own, stage) = (canvas.visible.box_of(id.track, id.layer, time)?, &canvas.projection.axis.stage);
    if let Some(seen) = &canvas.visible.relief
        && let Some(grid) = seen.settled_grid()
    {
        return Some([own.centre().with_y(grid.column_of(seen.relief().place_of(id.track)?)?.rim); 2]);
    }
    let x = [own.min.x, own.max.x.max(own.min.x + least)].map(|x| x.clamp(stage.start, stage.end));
    let is_near_side = canvas.projection.is_flat() || canvas.projection.eye().z > own.centre().z;
    (x[0] < x[1])
        .then(|| x.map(|x| own.max.with_x(x).with_z(if is_near_side { own.max.z } else { own.min.z })))
}

#[derive(Default)]
pub(super) struct Flows;

impl SceneLayer for Flows {
    fn draw(&mut self, canvas: &mut Canvas) {
        let (flows, trace) = (&canvas.view.selected.flows, canvas.trace);
        let bytes = |flow: &Flow| {
            message_bytes(trace, flow.label).unwrap_or_else(|| transferred_bytes(trace, flow.to.slice))
        };
        let sizes: Vec<u64> = flows.iter().map(bytes).collect();
        let (most, plain) =
            (sizes.iter().copied().max().unwrap_or(0), if flows.len() > 24 { 1.0 } else { 1.6 });
        for (flow, bytes) in flows.iter().zip(sizes) {
            let width = if bytes > 0 { width_for(bytes, most, 2.0 * plain) } else { plain };
            if let Some(ends) = ends(canvas, [flow.from, flow.to].map(|end| (end, end.time))) {
                canvas.ribbon(Ribbon::arrow(ends, width, canvas.theme.accent.0));
            }
        }
    }
}
