//! The selection's flows, as arcs.

use std::f64::consts::PI;

use bevy_egui::egui::{Pos2, Shape, Stroke};
use glam::{DVec3, FloatExt, dvec3};
use tracescape_trace::FlowEnd;

use super::Canvas;

const SEGMENTS: u32 = 40;
/// An end that is farther off the stage than this only sets the arc's direction.
const FARTHEST: f64 = 3_000.0;

pub(super) fn draw(canvas: &mut Canvas) {
    let (sight, projection, theme) = (canvas.sight, canvas.projection, canvas.theme);
    let stage = &projection.axis.stage;
    let point = |end: FlowEnd| {
        let lane = sight.lane_of(end.slice.track, end.slice.layer)?;
        Some(dvec3(
            projection.axis.x(end.time).clamp(stage.start - FARTHEST, stage.end + FARTHEST),
            lane.max.y,
            lane.centre().z,
        ))
    };
    let flows = canvas.viewer.flows();
    let width = if flows.len() > 24 { 1.0 } else { 1.6 };
    for (from, to) in flows.iter().filter_map(|flow| point(flow.from).zip(point(flow.to))) {
        let arc = (0..=SEGMENTS)
            .map(|step| along(from, to, f64::from(step) / f64::from(SEGMENTS), projection.solidity));
        let points: Vec<Pos2> = arc.filter_map(|point| projection.project(point)).collect();
        let [first, .., before_last, last] = points[..] else { continue };
        let heading = (last - before_last).normalized();
        let head = [
            last,
            last - heading * 8.0 + heading.rot90() * 3.5,
            last - heading * 8.0 - heading.rot90() * 3.5,
        ];
        canvas.over_plot(Shape::line(
            points.clone(),
            Stroke::new(width + 1.6, theme.ground.0.gamma_multiply(0.55)),
        ));
        canvas.over_plot(Shape::line(points, Stroke::new(width, theme.accent.0)));
        canvas.over_plot(Shape::circle_filled(first, width + 1.0, theme.accent.0));
        canvas.over_plot(Shape::convex_polygon(head.to_vec(), theme.accent.0, Stroke::NONE));
    }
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
