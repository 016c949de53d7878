//! Flows as ribbons: the selection's here, and what other layers need to draw theirs.

use std::ops::Range;

use egui::Color32;
use glam::DVec3;
use tracescape_analysis::communication::{message_bytes, transferred_bytes};
use tracescape_core::{Flow, FlowEnd, Nanos, SliceId};

use super::canvas::Canvas;
use super::layer::SceneLayer;

/// An end that is farther off the stage than this only sets the ribbon's direction.
const FARTHEST: f64 = 3_000.0;
const HEAD: f32 = 7.0;
const GLOW: f32 = 7.0;
const THINNEST: f32 = 1.0;

/// Sizes are in points of the screen.
#[derive(Clone, Copy)]
pub struct Ribbon {
    pub ends: [DVec3; 2],
    /// Of its way, from 0 to 1.
    pub part: [f32; 2],
    /// With a head it is an arc, and with none a straight line.
    pub head: f32,
    pub width: f32,
    pub glow: f32,
    pub colour: Color32,
}

impl Ribbon {
    pub fn arrow(ends: [DVec3; 2], width: f32, colour: Color32) -> Self {
        Self { ends, part: [0.0, 1.0], head: HEAD + width, width, glow: 0.0, colour }
    }

    /// A lit stretch of a trail.
    pub fn trail(ends: [DVec3; 2], width: f32, colour: Color32) -> Self {
        Self { head: 0.0, ..Self::arrow(ends, width, colour).lit() }
    }

    pub fn lit(self) -> Self {
        Self { glow: GLOW, ..self }
    }

    pub(super) fn for_gpu(self) -> tracescape_shaders::Ribbon {
        tracescape_shaders::Ribbon {
            ends: self.ends.map(|end| end.as_vec3().to_array()),
            part: self.part,
            arch: f32::from(u8::from(self.head > 0.0)),
            width: self.width,
            head: self.head,
            glow: self.glow,
            colour: self.colour.to_array(),
        }
    }
}

/// A quarter of the `most` is half as wide.
pub(super) fn width_for(amount: u64, most: u64, widest: f32) -> f32 {
    (widest * (amount as f32 / most.max(1) as f32).sqrt()).max(THINNEST)
}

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
