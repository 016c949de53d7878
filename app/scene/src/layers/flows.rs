//! The selection's flows, as arcs.

use std::f64::consts::PI;

use egui::{Color32, Pos2, Shape, Stroke};
use glam::{DVec3, FloatExt, dvec3};
use tracescape_core::{FlowEnd, Nanos};

use super::canvas::Canvas;
use super::layer::SceneLayer;

const SEGMENTS: u32 = 40;
/// An end that is farther off the stage than this only sets the arc's direction.
const FARTHEST: f64 = 3_000.0;

/// Each end is on the lane of a slice, at a time.
pub(super) fn arc(canvas: &Canvas, ends: [(FlowEnd, Nanos); 2], segments: u32) -> Option<Vec<Pos2>> {
    let (projection, stage) = (canvas.projection, &canvas.projection.axis.stage);
    let [from, to] = ends.map(|(end, time)| {
        let lane = canvas.visible.lane_of(end.slice.track, end.slice.layer)?;
        let x = projection.axis.x(time).clamp(stage.start - FARTHEST, stage.end + FARTHEST);
        Some(dvec3(x, lane.max.y, lane.centre().z))
    });
    let (from, to) = from.zip(to)?;
    let arc = (0..=segments)
        .map(|step| along(from, to, f64::from(step) / f64::from(segments), projection.solidity));
    Some(arc.filter_map(|point| projection.project(point)).collect())
}

#[derive(Default)]
pub(super) struct Flows;

impl SceneLayer for Flows {
    fn draw(&mut self, canvas: &mut Canvas) {
        let (flows, theme) = (&canvas.view.selected.flows, canvas.theme);
        let width = if flows.len() > 24 { 1.0 } else { 1.6 };
        for flow in flows {
            arrow(
                canvas,
                arc(canvas, [flow.from, flow.to].map(|end| (end, end.time)), SEGMENTS).unwrap_or_default(),
                width,
                theme.accent.0,
            );
        }
    }
}

pub(super) fn arrow(canvas: &mut Canvas, points: Vec<Pos2>, width: f32, colour: Color32) {
    let [first, .., before_last, last] = points[..] else { return };
    let heading = (last - before_last).normalized();
    let (neck, barb) = (last - heading * 8.0, heading.rot90() * 3.5);
    let halo = Stroke::new(width + 1.6, canvas.theme.ground.0.gamma_multiply(0.55));
    canvas.over_plot(Shape::line(points.clone(), halo));
    canvas.over_plot(Shape::line(points, Stroke::new(width, colour)));
    canvas.over_plot(Shape::circle_filled(first, width + 1.0, colour));
    canvas.over_plot(Shape::convex_polygon(vec![last, neck + barb, neck - barb], colour, Stroke::NONE));
}

/// Flat, an arc swings from lane to lane, or bows if it stays in one. In 3D it is thrown.
fn along(from: DVec3, to: DVec3, share: f64, solidity: f64) -> DVec3 {
    let (swing, bulge) = ((1.0 - (PI * share).cos()) / 2.0, 4.0 * share * (1.0 - share));
    let bow = if (from.z - to.z).abs() < 1.0 { 24.0 * bulge * (1.0 - solidity) } else { 0.0 };
    let throw = (20.0 + 0.25 * from.distance(to)).min(240.0) * bulge * solidity;
    dvec3(
        from.x.lerp(to.x, swing.lerp(share, solidity)),
        from.y.lerp(to.y, share) + throw,
        from.z.lerp(to.z, share) - bow,
    )
}
