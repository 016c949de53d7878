//! Names on the slices that are wide enough. Rows are probed at fixed steps of the screen, so the
//! cost does not depend on how many slices they hold.

use egui::emath::Rot2;
use egui::epaint::TextShape;
use egui::{Color32, Pos2, Rect, Shape, Stroke, Vec2, vec2};
use glam::{DVec3, dvec3};
use tracescape_common::theme::ink_on;
use tracescape_core::Role;
use tracescape_core::paging::RowView;
use tracescape_core::{Layer, Nanos, Slice, TrackId, text};
use tracescape_shaders::{Lane, box_length};

use super::canvas::Canvas;
use super::layer::SceneLayer;
use crate::aggregation::TimeLevel;
use crate::fonts::regular;
use crate::picking::{self, Met};
use crate::projection::Bounds;
use crate::styling::Standing;
use crate::unit::Unit;
use crate::visible::SeenStrip;

const MIN_WIDTH: f64 = 30.0;
const MIN_HEIGHT: f64 = 9.5;
const PADDING: f32 = 4.0;
/// In 3D, a face seen more aslant than this (in radians) is not written on.
const STEEPEST: f32 = 0.8;
const MAX_LABELS: usize = 1_500;
const DIAMOND_SPACING: f64 = 9.0;
/// In a lane of more tracks, instants are only its ticks.
const MAX_DIAMOND_TRACKS: usize = 64;

/// Tells a slice from all others: its track, layer and start.
type Identity = (TrackId, Layer, Nanos);

#[derive(Default)]
pub(super) struct Labels;

impl SceneLayer for Labels {
    fn draw(&mut self, canvas: &mut Canvas) {
        let projection = canvas.projection;
        if canvas.presence() < 0.5 {
            return;
        }
        for seen in canvas.visible.back_to_front().into_iter().rev() {
            for (lane, bounds) in
                seen.lanes.iter().filter_map(|lane| Some((lane.slices()?, lane.bounds.with_x(seen.x()))))
            {
                let ends = [bounds.min.x, bounds.max.x].map(|x| bounds.centre().with_x(x));
                let most = |direction: DVec3| {
                    projection.scale(ends[0], direction).max(projection.scale(ends[1], direction))
                };
                let size = bounds.max - bounds.min;
                let height = if canvas.is_3d() { size.y * most(DVec3::Y) } else { size.z };
                if lane.layer == Layer::Instants
                    && projection.is_flat()
                    && height >= 5.0
                    && lane.tracks.len() <= MAX_DIAMOND_TRACKS
                {
                    diamonds(canvas, (lane, seen.level_at(0)), bounds);
                } else if height >= MIN_HEIGHT && !lane.is_merged() && canvas.texts.len() < MAX_LABELS {
                    label_lane(canvas, seen, lane, bounds, MIN_WIDTH / most(DVec3::X).min(4.0));
                }
            }
        }
    }
}

fn label_lane(canvas: &mut Canvas, seen: &SeenStrip, lane: &Lane, bounds: Bounds, step: f64) {
    let axis = &canvas.projection.axis;
    let track = lane.tracks.get(0);
    let row = canvas.trace.track(track).row(lane.layer);
    let (mut x, mut last) = (bounds.min.x + step / 2.0, None);
    while x < bounds.max.x {
        let time = axis.time(x);
        let level = seen.level_at(time);
        let boxes = RowView { least_length: box_length(level), ..RowView::new(row, level) };
        let found = canvas.visible.fetcher.outermost(boxes, &(time..time + 1), false);
        if let Some(slice) = found.filter(|slice| last.replace(slice.start) != Some(slice.start)) {
            let shown = axis.x(slice.start).max(bounds.min.x)..axis.x(slice.end).min(bounds.max.x);
            x = x.max(shown.end - step / 2.0);
            if shown.end - shown.start >= step
                && slice.duration() as u64 >= box_length(level)
                && let Some((fill, standing)) = canvas.visible.look_of((track, lane.layer, level), &slice)
                && standing != Standing::Hidden
            {
                let ink = ink_on(fill).gamma_multiply(if standing == Standing::Dimmed { 0.5 } else { 1.0 });
                label(canvas, (track, lane.layer, slice.start), slice, ink, bounds.with_x(shown));
            }
        }
        x += step;
    }
}

/// The middle line of the face that is written on, from left to right, and the face's height.
fn baseline(canvas: &Canvas, bounds: Bounds) -> Option<([Pos2; 2], f32)> {
    let (projection, centre) = (canvas.projection, bounds.centre());
    let (z, up) = match canvas.is_3d() {
        true => (
            if projection.eye().z > centre.z { bounds.max.z } else { bounds.min.z },
            DVec3::Y * (bounds.max.y - bounds.min.y),
        ),
        false => (centre.z, DVec3::Z * (bounds.max.z - bounds.min.z)),
    };
    let ends = [bounds.min.x, bounds.max.x].map(|x| dvec3(x, centre.y, z));
    let [a, b] = projection.clip_line(ends, projection.plot)?;
    let across = (b - a).normalized().rot90();
    let height_at = |end: DVec3| {
        Some((projection.project(end + up / 2.0)? - projection.project(end - up / 2.0)?).dot(across).abs())
    };
    Some((if a.x <= b.x { [a, b] } else { [b, a] }, height_at(ends[0])?.min(height_at(ends[1])?)))
}

fn label(canvas: &mut Canvas, id: Identity, slice: Slice, ink: Color32, bounds: Bounds) {
    let Some(([left, right], height)) = baseline(canvas, bounds) else { return };
    let (along, mut room) = ((right - left).normalized(), left.distance(right) - 1.5 * PADDING);
    if f64::from(height) < MIN_HEIGHT || along.angle().abs() > STEEPEST {
        return;
    }
    let font = regular((height * 0.88).floor().clamp(9.0, 12.0));
    let name = canvas.trace.name(slice.label);
    let mut start = left + along * PADDING;
    if canvas.is_3d() {
        let wanted = canvas.name(name, font.clone(), room).size().x;
        let Some((skipped, clear)) = clear_stretch(canvas, id, start, along, room, wanted + 76.0) else {
            return;
        };
        (start, room) = (start + along * skipped, clear);
    }
    let line = canvas.name(name, font.clone(), room);
    if line.elided && line.rows[0].glyphs.len() < 4 {
        return;
    }
    let length = match text::duration(slice.duration() as f64) {
        _ if slice.unfinished => "unfinished".to_owned(),
        length if canvas.trace.role(slice.label) == Role::Sample => format!("≈ {length}"),
        length => length,
    };
    let length = Some(canvas.line(length, font, 200.0)).filter(|length| {
        Unit::of(canvas.trace) == Unit::Seconds && line.size().x + length.size().x + 10.0 <= room
    });

    let rotation = Rot2::from_angle(along.angle());
    for (line, colour) in
        [(line, ink)].into_iter().chain(length.map(|length| (length, ink.gamma_multiply(0.6))))
    {
        let end = start + along * line.size().x;
        // Faces in 3D never overlap where they show, and their slanted labels' bounds would.
        let claimed = if canvas.is_3d() {
            Rect::from_center_size(start.lerp(end, 0.5), vec2(line.size().x * 0.9, 1.0))
        } else {
            Rect::from_two_pos(start, end).expand2(vec2(0.0, 4.0))
        };
        if !canvas.claim(claimed) {
            return;
        }
        let corner = start - rotation * vec2(0.0, line.size().y / 2.0);
        let shape = TextShape::new(corner, line, colour.gamma_multiply(canvas.presence()));
        canvas.over_plot(shape.with_angle(if canvas.is_3d() { along.angle() } else { 0.0 }).into());
        start = end + along * 7.0;
    }
}

/// A stretch of a face that no tower or name hides, `enough` long or else the longest: how far
/// along it begins, and its length.
fn clear_stretch(
    canvas: &Canvas,
    id: Identity,
    start: Pos2,
    along: Vec2,
    room: f32,
    enough: f32,
) -> Option<(f32, f32)> {
    const STEP: f32 = 12.0;
    const SEARCHED: f32 = 900.0;
    let is_raw = canvas.view.style.time_level == TimeLevel::Raw;
    let is_own = |met: Met| matches!(met, Met::Work { slice: Some((track, layer, slice)), .. } if (track, layer, slice.start) == id);
    let is_clear = |distance: f32| {
        let at = start + along * distance;
        // Towers rise from below, so the text's foot is what they hide first.
        picking::nearest(canvas.visible, canvas.trace, at + vec2(0.0, 3.5), is_raw, 0.0)
            .is_some_and(|hit| is_own(hit.met))
            && !canvas.names.iter().any(|name| name.expand(7.0).contains(at))
    };
    let mut longest: Option<(f32, f32)> = None;
    let (mut distance, mut clear_since) = (0.0, None);
    while distance < room.min(SEARCHED) && longest.is_none_or(|(_, length)| length < enough) {
        clear_since = is_clear(distance).then(|| clear_since.unwrap_or(distance));
        let reached = if distance + STEP >= room { room } else { distance };
        let stretch = clear_since.map(|since| (since, reached - since));
        longest = longest.into_iter().chain(stretch).max_by(|a, b| a.1.total_cmp(&b.1));
        distance += if clear_since.is_some() { STEP } else { 2.0 * STEP };
    }
    longest
}

fn diamonds(canvas: &mut Canvas, drawn: (&Lane, u32), bounds: Bounds) {
    let (axis, plot) = (&canvas.projection.axis, canvas.projection.plot);
    let radius = ((bounds.max.z - bounds.min.z) as f32 / 2.0).min(5.0);
    let mut from = axis.time(bounds.min.x);
    loop {
        let rest = from..axis.time(bounds.max.x).saturating_add(1);
        let firsts = picking::outermost(canvas.visible, canvas.trace, drawn, rest, true);
        let Some((track, layer, instant)) = firsts.min_by_key(|(.., instant)| instant.start) else { return };
        let look = canvas
            .visible
            .look_of((track, layer, drawn.1), &instant)
            .filter(|look| look.1 != Standing::Hidden);
        let centre = plot.center() + vec2(axis.x(instant.start) as f32 + 0.5, bounds.centre().z as f32);
        let corners =
            [Vec2::UP, Vec2::RIGHT, Vec2::DOWN, Vec2::LEFT].map(|direction| centre + direction * radius);
        if let Some((fill, _)) = look {
            canvas.over_plot(Shape::convex_polygon(corners.to_vec(), fill, Stroke::NONE));
        }
        from = axis.time(axis.x(instant.start) + DIAMOND_SPACING).max(instant.start + 1);
    }
}
