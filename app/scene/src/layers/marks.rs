//! The selection, marked whatever level, grouping or fold hides the slice itself.

use egui::{Align2, Pos2, Rect, Shape, Stroke, StrokeKind, pos2, vec2};
use glam::{DVec3, FloatExt, dvec3};
use tracescape_core::Trace;
use tracescape_shaders::Veil;

use super::canvas::Canvas;
use super::flows::edge;
use super::layer::SceneLayer;
use super::ribbon::Ribbon;
use crate::fonts::medium;
use crate::marks::Marked;
use crate::projection::{Bounds, Ray};
use crate::selection::Selection;
use crate::unit::Unit;
use crate::visible::VisibleSet;

const MIN_WIDTH: f64 = 3.0;
/// A selection narrower than this on the screen gets a pointer as well.
const POINTED_BELOW: f32 = 14.0;

fn bounds_of(visible: &VisibleSet, trace: &Trace, selection: &Selection) -> Option<Bounds> {
    let (axis, time) = (&visible.projection.axis, selection.time(trace));
    let whole = match selection.row() {
        Some((track, layer)) => visible.box_of(track, layer, &time)?,
        None => visible.level_ground()?.with_x(axis.x(time.start)..axis.x(time.end)),
    };
    let spare = (MIN_WIDTH - (whole.max.x - whole.min.x)).max(0.0) / 2.0;
    let x = (whole.min.x - spare).max(axis.stage.start)..(whole.max.x + spare).min(axis.stage.end);
    if visible.is_grid() { Some(whole) } else { (x.start < x.end).then(|| whole.with_x(x)) }
}

/// What stands before the box fades where it covers it. Of a tall column, only the top counts.
fn veil(visible: &VisibleSet, mut bounds: Bounds) -> Option<Veil> {
    let projection = &visible.projection;
    let (eye, middle) = (projection.eye(), bounds.centre());
    let (towards, along) = if visible.is_grid() {
        bounds.min.y = bounds.min.y.max(bounds.max.y - (bounds.max.x - bounds.min.x) / 4.0);
        let heading = projection.heading();
        (-heading, heading.cross(DVec3::Y))
    } else {
        (DVec3::Z * (eye.z - middle.z).signum(), DVec3::X)
    };
    // Only what truly hides it is worth the slower shaders.
    let nearest =
        bounds.corners().into_iter().max_by(|a, b| a.dot(towards).total_cmp(&b.dot(towards)))? + towards;
    let probes = [0.1, 0.5, 0.9].map(|share| {
        dvec3(bounds.min.x.lerp(bounds.max.x, share), bounds.min.y.midpoint(bounds.max.y), nearest.z)
    });
    let is_hidden = |probe: DVec3| {
        let ray = Ray { origin: probe + towards * 2.0, direction: (eye - probe).normalize() };
        match (&visible.relief, projection.project(probe.with_y(bounds.max.y).with_z(middle.z))) {
            (Some(seen), Some(at)) => {
                seen.spot(projection, at).is_some_and(|spot| (spot.point - nearest).dot(towards) > 0.0)
            }
            _ => {
                visible.strips.iter().any(|seen| ray.through(seen.bounds).is_some_and(|way| way.start > 0.0))
            }
        }
    };
    let corners: Vec<Pos2> =
        bounds.corners().into_iter().filter_map(|corner| projection.project(corner)).collect();
    let rect = Rect::from_points(&corners).expand(6.0) * projection.screen.pixels_per_point;
    let plane = [nearest, nearest + along * 100.0, nearest + DVec3::Y * 100.0].map(|point| point.as_vec3());
    probes
        .into_iter()
        .any(is_hidden)
        .then_some(Veil { pixels: [rect.left(), rect.top(), rect.right(), rect.bottom()], plane })
}

/// The edges of the selection's box.
pub fn outline(visible: &VisibleSet, trace: &Trace, selection: &Selection, stroke: Stroke) -> Vec<Shape> {
    let projection = &visible.projection;
    let Some(bounds) = bounds_of(visible, trace, selection) else { return Vec::new() };
    let corners = bounds.corners();
    if projection.is_flat() {
        let rect = Rect::from_points(&corners.map(|corner| projection.project(corner).unwrap_or_default()));
        return vec![Shape::rect_stroke(rect, 1.0, stroke, StrokeKind::Middle)];
    }
    // An edge shows when one of its two faces looks towards the eye.
    let eye = projection.eye();
    let faces_eye = |corner: usize, axis: usize| {
        if corner >> axis & 1 == 1 { eye[axis] > bounds.max[axis] } else { eye[axis] < bounds.min[axis] }
    };
    let edges = (0..8)
        .flat_map(|corner| (0..3).map(move |axis| (corner, axis)))
        .filter(|&(corner, axis)| corner >> axis & 1 == 0);
    edges
        .filter(|&(corner, axis)| faces_eye(corner, (axis + 1) % 3) || faces_eye(corner, (axis + 2) % 3))
        .filter_map(|(corner, axis)| {
            projection.clip_line([corners[corner], corners[corner | 1 << axis]], projection.plot)
        })
        .map(|edge| Shape::line_segment(edge, stroke))
        .collect()
}

/// The steps that an analysis points at, joined to a trail if they are a path. It takes one for every few points, however many there are.
#[derive(Default)]
pub(super) struct MarkedSteps;

impl SceneLayer for MarkedSteps {
    fn draw(&mut self, canvas: &mut Canvas) {
        const SPACING: f64 = 4.0;
        let (Some(marks), projection) = (&canvas.view.marking.marks, canvas.projection) else { return };
        let (axis, colour, mut last) = (&projection.axis, canvas.theme.accent.0, None::<DVec3>);
        let (mut from, end) = (projection.time().start, projection.time().end);
        while let Some((time, id)) = marks
            .slices
            .get(marks.slices.partition_point(|(time, _)| time.end < from))
            .filter(|(time, _)| time.start < end)
        {
            if let Some(edge) = edge(canvas, *id, time, MIN_WIDTH) {
                canvas.ribbon(Ribbon::trail(edge, 2.5, colour));
                if let Some(last) =
                    last.replace(edge[1]).filter(|_| marks.kind == Marked::CriticalPath && canvas.is_3d())
                {
                    canvas.ribbon(Ribbon::trail([last, edge[0]], 1.0, colour.gamma_multiply(0.6)));
                }
            }
            from = axis.time(axis.x(from) + SPACING).max(time.end + 1);
        }
    }
}

#[derive(Default)]
pub(super) struct Callout;

impl SceneLayer for Callout {
    fn draw(&mut self, canvas: &mut Canvas) {
        let (Some((id, words)), plot) = (&canvas.view.marking.callout, canvas.projection.plot) else {
            return;
        };
        let bounds = bounds_of(canvas.visible, canvas.trace, &Selection::Slice(*id));
        let Some(at) = bounds
            .and_then(|bounds| canvas.projection.project(bounds.centre()))
            .filter(|at| plot.contains(*at))
        else {
            return;
        };
        point_at(canvas, at, words.clone());
    }
}

/// A ring, with words beside it.
pub(super) fn point_at(canvas: &mut Canvas, at: Pos2, words: String) {
    let (theme, plot) = (canvas.theme, canvas.projection.plot);
    let line = canvas.line(words, medium(13.0), 420.0);
    // Rather towards earlier times, which a delay has not reached.
    let away =
        [vec2(-1.0, -1.0), vec2(-1.0, 1.0), vec2(1.0, -1.0), vec2(1.0, 1.0)].into_iter().find(|&away| {
            let anchor = if away.x < 0.0 { Align2::RIGHT_CENTER } else { Align2::LEFT_CENTER };
            let place = at + away * vec2(33.0, 30.0);
            plot.contains_rect(anchor.anchor_size(place, line.size()).expand(8.0))
                && canvas.write(place, anchor, line.clone(), theme.text.0, true).is_some()
        });
    for stroke in [Stroke::new(4.5, theme.ground.0), Stroke::new(2.0, theme.text.0)] {
        canvas.over_plot(Shape::circle_stroke(at, 13.0, stroke));
        if let Some(away) = away {
            canvas.over_plot(Shape::line_segment([at + away * 9.5, at + away * 28.0], stroke));
        }
    }
}

#[derive(Default)]
pub(super) struct SelectionBox;

impl SceneLayer for SelectionBox {
    fn draw(&mut self, canvas: &mut Canvas) {
        let (visible, projection, theme) = (canvas.visible, canvas.projection, canvas.theme);
        let Some(selection) = canvas.view.selection() else { return };
        let Some(bounds) = bounds_of(visible, canvas.trace, selection) else { return };
        if let Selection::Range(time) = selection {
            let (min, max) = (bounds.min, bounds.max);
            let floor =
                projection.clip_polygon(&[min, min.with_x(max.x), max, max.with_x(min.x)], projection.plot);
            let top = Rect::from_points(&floor).center_top();
            let (fill, edge) = (theme.accent.0.gamma_multiply(0.12), Stroke::new(1.0, theme.accent.0));
            canvas.over_plot(Shape::convex_polygon(floor, fill, edge));
            let length = Unit::of(canvas.trace).length(time.end.abs_diff(time.start) as f64);
            let line = canvas.line(length, medium(12.0), 200.0);
            if let Some(plate) =
                canvas.write(top + vec2(0.0, 6.0), Align2::CENTER_TOP, line, theme.accent.0, true)
            {
                canvas.texts.push(plate.expand(4.0));
            }
            return;
        }
        let mut strokes = vec![Stroke::new(4.0, theme.ground.0), Stroke::new(2.0, theme.accent.0)];
        if !projection.is_flat() {
            canvas.drawing.veil = veil(visible, bounds);
            strokes.splice(
                ..1,
                [16.0, 11.0, 7.0, 4.0].map(|width| Stroke::new(width, theme.accent.0.gamma_multiply(0.09))),
            );
        }
        for stroke in strokes {
            outline(visible, canvas.trace, selection, stroke)
                .into_iter()
                .for_each(|shape| canvas.over_plot(shape));
        }
        let [left, right] =
            [bounds.min.x, bounds.max.x].map(|x| projection.project(dvec3(x, bounds.max.y, bounds.min.z)));
        if let Some((left, right)) =
            left.zip(right).filter(|(left, right)| left.distance(*right) < POINTED_BELOW)
        {
            let tip = left.lerp(right, 0.5) - vec2(0.0, 3.0);
            let pointer = vec![tip, pos2(tip.x - 6.0, tip.y - 9.0), pos2(tip.x + 6.0, tip.y - 9.0)];
            let edge = Stroke::new(1.0, theme.ground.0);
            canvas.over_plot(Shape::convex_polygon(pointer, theme.accent.0, edge));
        }
    }
}
