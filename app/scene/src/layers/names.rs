//! The names of devices and queues, and the ground that groups them.

use std::sync::Arc;

use egui::{Align2, Color32, Galley, Mesh, Pos2, Rect, Shape, Stroke, pos2, vec2};
use glam::{DVec3, dvec3};
use tracescape_core::model::Busy;
use tracescape_core::model::internals;
use tracescape_core::{Trace, TrackId, text};

use super::canvas::Canvas;
use super::layer::{Pick, SceneLayer};
use crate::fonts::{medium, regular};
use crate::layout::titles::{MARGIN, column_widths, devices_name, own_name, strip_title};
use crate::layout::{Holding, Strip};
use crate::unit::Unit;
use crate::view::{ViewAction, ViewRef};
use crate::visible::{SeenStrip, VisibleSet};

const MOSTLY_IDLE: f64 = 0.25;

const LINE_HEIGHT: f32 = 14.0;
/// Strips lower than this are too thin to have a name each.
const THIN_HEIGHT: f32 = LINE_HEIGHT / 2.0;

/// Runs of strips on the same devices, each strip with its position among the visible ones.
fn groups(strips: &[SeenStrip]) -> impl Iterator<Item = (usize, &[SeenStrip])> {
    let groups =
        strips.chunk_by(|a, b| (a.strip.devices, a.strip.is_pinned) == (b.strip.devices, b.strip.is_pinned));
    groups.scan(0, |next: &mut usize, group| Some((std::mem::replace(next, *next + group.len()), group)))
}

fn is_thin(strips: &[SeenStrip]) -> bool {
    ((strips[strips.len() - 1].bounds.max.z - strips[0].bounds.min.z) as f32) < THIN_HEIGHT
}

/// Where names crowd each other out, those of idle devices stay, and then those with rows to show.
fn idlest_first<'a>(canvas: &Canvas<'a>, busy: Option<&Busy>) -> Vec<(usize, &'a [SeenStrip])> {
    let mut groups: Vec<_> = groups(&canvas.visible.strips).collect();
    groups.sort_by_cached_key(|(_, group)| {
        let is_busy = busiest(canvas.trace, &group[0].strip, busy).is_none_or(|share| share >= MOSTLY_IDLE);
        (is_busy, !canvas.is_3d() && is_thin(group))
    });
    groups
}

/// A plate under each device in 3D, and a line above it when flat.
#[derive(Default)]
pub(super) struct Ground;

impl SceneLayer for Ground {
    fn draw(&mut self, canvas: &mut Canvas) {
        let (projection, theme, presence) = (canvas.projection, canvas.theme, canvas.presence());
        let (plot, stage) = (projection.plot, &projection.axis.stage);
        if let Some(last) =
            canvas.visible.strips.iter().rfind(|seen| seen.strip.is_pinned).filter(|_| projection.is_flat())
        {
            let bottom = plot.center().y
                + projection.z(canvas.view.layout().pinned_rows, 0.0).max(last.bounds.max.z) as f32;
            let band = Rect::from_x_y_ranges(projection.screen.rect().x_range(), plot.top()..=bottom);
            canvas.under(band, Shape::rect_filled(band, 0.0, theme.floor.0));
            canvas.over(Shape::hline(band.x_range(), bottom, Stroke::new(1.0, theme.faint_text.0)));
        }
        for (_, group) in groups(&canvas.visible.strips) {
            let (back, front) = (group[0].bounds.min.z, group[group.len() - 1].bounds.max.z);
            if canvas.is_3d() {
                let corners =
                    [(stage.start, back), (stage.end, back), (stage.end, front), (stage.start, front)];
                let corners =
                    projection.clip_polygon(&corners.map(|(x, z)| dvec3(x, projection.y(0.0), z)), plot);
                let mut plate = Mesh::default();
                corners
                    .iter()
                    .for_each(|&corner| plate.colored_vertex(corner, theme.floor.0.gamma_multiply(presence)));
                (2..corners.len() as u32).for_each(|corner| plate.add_triangle(0, corner - 1, corner));
                canvas.under(plot, plate.into());
            } else if front - back >= 8.0 {
                let y = plot.center().y + back as f32 - (0.45 * projection.camera.row_points as f32).max(1.0);
                let across = Rect::from_x_y_ranges(projection.screen.rect().x_range(), plot.y_range());
                // Beside thin rows, the line would cut through their names.
                let left = if projection.camera.row_points >= 6.0 { MARGIN } else { plot.left() };
                let stroke = Stroke::new(1.0, theme.line.0.gamma_multiply(presence));
                canvas.under(across, Shape::hline(left..=plot.right(), y, stroke));
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Names {
    /// Each with its strip's position among the visible ones.
    written: Vec<(Rect, usize)>,
}

impl SceneLayer for Names {
    fn draw(&mut self, canvas: &mut Canvas) {
        let draw = if canvas.is_3d() { draw_on_ground } else { draw_in_gutter };
        self.written.clear();
        draw(canvas, canvas.stage.document.overview.busy.as_deref(), &mut self.written);
        canvas.names.extend(self.written.iter().map(|(rect, _)| *rect));
    }

    fn pick(&self, at: Pos2, view: ViewRef, visible: &VisibleSet) -> Option<Pick> {
        let strip = &visible.strips[self.written.iter().find(|(rect, _)| rect.contains(at))?.1].strip;
        let devices = view.layout().arrangement.isolated.is_none().then(|| strip.devices.range());
        let hint = if devices.is_some() { "isolate the device" } else { "show all devices" };
        let tip = format!(
            "{}\nIts share is how busy its busiest thread is, or the GPU as a whole.\n\
            Click to {hint} (I), right-click to pin or hide.",
            strip_title(view.trace(), strip)
        );
        Some(Pick::Control { tip, action: ViewAction::Isolate(devices), tracks: Some(strip.tracks()) })
    }
}

/// Of its threads, and of its GPUs with all their streams. None if it has neither, or that is not known yet.
fn busiest(trace: &Trace, strip: &Strip, busy: Option<&Busy>) -> Option<f64> {
    let share = |track: TrackId| busy?.of_worker(track);
    match strip.devices.count {
        1 if !strip.is_pinned => {
            trace.devices()[strip.devices.first].tracks().map(TrackId::new).filter_map(share).reduce(f64::max)
        }
        _ => strip.tracks().iter().filter_map(share).reduce(f64::max),
    }
}

/// It is a figure for the whole run, so only an overview has it.
fn load(canvas: &Canvas, strip: &Strip, busy: Option<&Busy>) -> Option<(Arc<Galley>, Color32)> {
    let (trace, time) = (canvas.trace, canvas.projection.time());
    let share = busiest(trace, strip, busy)?;
    let is_overview = time.end.abs_diff(time.start) as f64 >= 0.9 * trace.run_length() as f64;
    let percent = if share < 0.005 { "<1".to_owned() } else { format!("{:.0}", 100.0 * share) };
    let colour = if share < MOSTLY_IDLE { canvas.theme.warning.0 } else { canvas.theme.faint_text.0 };
    (is_overview && share > 0.0)
        .then(|| (canvas.line(format!("{percent}% busy"), regular(10.5), 100.0), colour))
}

fn draw_in_gutter(canvas: &mut Canvas, busy: Option<&Busy>, places: &mut Vec<(Rect, usize)>) {
    let (plot, theme, trace, presence) =
        (canvas.projection.plot, canvas.theme, canvas.trace, canvas.presence());
    let [ink, faint] = [theme.text.0, theme.faint_text.0].map(|colour| colour.gamma_multiply(presence));
    let widths = column_widths(trace, canvas.view.layout());
    let room = canvas.projection.screen.gutter() - 2.5 * MARGIN;
    let [device_width, queue_width] = widths.map(|width| width * room / (widths[0] + widths[1]));
    let row = canvas.projection.camera.row_points as f32;
    // A name sits on its first row, and stays in view while any of its rows is.
    let extent = |strips: &[SeenStrip]| {
        let [top, bottom] = [strips[0].bounds.min.z, strips[strips.len() - 1].bounds.max.z]
            .map(|z| plot.y_range().clamp(plot.center().y + z as f32));
        (top, bottom - top)
    };
    let name_y = |strips: &[SeenStrip]| {
        let (top, height) = extent(strips);
        Some(plot.y_range().shrink(5.0).clamp(top + height.min(row.max(LINE_HEIGHT)) / 2.0))
            .filter(|_| height + 0.01 >= row.min(8.0))
    };
    let mut named = Vec::new();
    for (first, group) in idlest_first(canvas, busy) {
        let (Some(y), (_, height)) = (name_y(group), extent(group)) else { continue };
        // Where most go unnamed anyway, the names are a scale, and need air.
        let is_scale = height < THIN_HEIGHT;
        if is_scale && named.iter().any(|other: &f32| (other - y).abs() < 2.0 * LINE_HEIGHT) {
            continue;
        }
        named.push(y);
        let font = medium(height.clamp(10.0, 12.0).floor());
        let line = canvas.line(devices_name(trace, &group[0].strip.devices), font, device_width + 6.0);
        let Some(name) = canvas.write(pos2(MARGIN, y), Align2::LEFT_CENTER, line, ink, false) else {
            continue;
        };
        places.push((name, first));
        // Below the name if there is room, or else in place of queue names that hardly fit.
        let at = if height >= 2.3 * LINE_HEIGHT {
            Some(pos2(MARGIN, y + LINE_HEIGHT + 1.0))
        } else {
            (height < LINE_HEIGHT * group.len() as f32).then_some(pos2(name.right() + 8.0, y))
        };
        if let Some((at, (line, colour))) = at.zip(load(canvas, &group[0].strip, busy)) {
            canvas.write(at, Align2::LEFT_CENTER, line, colour.gamma_multiply(presence), false);
        }
    }
    let mut last_y = f32::MIN;
    for (first, group) in groups(&canvas.visible.strips) {
        for (index, seen) in (first..).zip(group) {
            // Without its device's name, that of a queue says nothing.
            let is_named =
                || seen.strip.devices.count == 1 && name_y(group).is_some_and(|y| named.contains(&y));
            let is_nameable = extent(group).1 >= THIN_HEIGHT || is_named();
            let Some(y) = name_y(std::slice::from_ref(seen)).filter(|_| is_nameable) else { continue };
            if is_thin(std::slice::from_ref(seen)) && y - last_y < 1.5 * LINE_HEIGHT {
                continue;
            }
            last_y = y;
            let line = canvas.line(own_name(trace, &seen.strip), regular(11.5), queue_width);
            let at = pos2(canvas.projection.screen.gutter() - 8.0, y);
            let written = canvas.write(at, Align2::RIGHT_CENTER, line, faint, false);
            places.extend(written.map(|rect| (rect, index)));
            if let Holding::Counter(counter) = seen.strip.holding
                && seen.bounds.max.z - seen.bounds.min.z >= 2.2 * f64::from(LINE_HEIGHT)
                && let Some((low, high)) = internals::extremes(&trace.counters()[counter])
            {
                let range = format!("{} to {}", text::number(low.min(0.0)), text::number(high.max(0.0)));
                let line = canvas.line(range, regular(10.5), queue_width);
                let fainter = theme.faint_text.0.gamma_multiply(0.75 * presence);
                canvas.write(at + vec2(0.0, LINE_HEIGHT), Align2::RIGHT_CENTER, line, fainter, false);
            }
        }
    }
}

/// At the left end of each strip, or where that leaves the picture. Every queue is named if
/// there is room; otherwise each device is, once.
fn draw_on_ground(canvas: &mut Canvas, busy: Option<&Busy>, places: &mut Vec<(Rect, usize)>) {
    let (projection, theme, trace, presence) =
        (canvas.projection, canvas.theme, canvas.trace, canvas.presence());
    let room = projection.plot.shrink2(vec2(MARGIN, 10.0));
    let left_end = |z: f64| {
        let ends =
            [projection.axis.stage.start, projection.axis.stage.end].map(|x| dvec3(x, projection.y(0.0), z));
        projection.clip_line(ends, room).map(|[a, b]| if a.x < b.x { a } else { b })
    };
    let across = projection.rotation * DVec3::Z * projection.proportions.slot;
    let has_room = 0.7 * across.y.abs() as f32 >= LINE_HEIGHT;
    // In logical time the queues are the ranks, and their one device says nothing.
    let is_logical = Unit::of(trace) == Unit::Steps;
    let names_queues = has_room || is_logical;
    let mut named: Vec<Pos2> = Vec::new();
    for (first, group) in idlest_first(canvas, busy) {
        let mut is_device_named = is_logical;
        for (index, seen) in (first..).zip(group).skip(if names_queues { 0 } else { (group.len() - 1) / 2 }) {
            let footing = seen.lanes.first().map_or(seen.bounds, |lane| lane.bounds).centre().z;
            let Some(end) = left_end(footing).filter(|_| names_queues || !is_device_named) else { continue };
            if (seen.strip.is_map || is_logical && !has_room)
                && named.iter().any(|other| other.distance(end) < 2.0 * LINE_HEIGHT)
            {
                continue;
            }
            named.push(end);
            let mut words = Vec::new();
            if !is_device_named {
                let name = canvas.line(devices_name(trace, &seen.strip.devices), medium(12.0), 150.0);
                words.push((name, theme.text.0));
                words.extend(load(canvas, &seen.strip, busy));
            }
            if names_queues {
                let name = canvas.line(own_name(trace, &seen.strip), regular(11.5), 190.0);
                words.push((name, theme.faint_text.0));
            }
            let width: f32 = words.iter().map(|(line, _)| line.size().x + 8.0).sum();
            let mut x = (end.x - 4.0 - width).max(room.left());
            let is_pinned = x + width > end.x || !room.shrink(1.0).contains(end);
            // A name that finds no room beside the stage lies on the ground before its skyline.
            let y = if is_pinned { (end.y + LINE_HEIGHT).min(room.bottom()) } else { end.y };
            for (line, colour) in words {
                let (at, colour) = (pos2(x, y), colour.gamma_multiply(presence));
                let Some(rect) = canvas.write(at, Align2::LEFT_CENTER, line, colour, true) else { break };
                places.push((rect, index));
                (x, is_device_named) = (rect.right() + 8.0, true);
            }
        }
    }
}
