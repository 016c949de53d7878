//! The names of a relief's sites: some along its edge, and those that stand out where they do.

use egui::{Align2, Pos2, Shape, Stroke, vec2};
use glam::{DVec3, dvec3};
use tracescape_common::theme::ink_on;
use tracescape_core::{Nanos, text};

use super::canvas::Canvas;
use super::layer::SceneLayer;
use crate::fonts::{medium, regular};
use crate::projection::{Bounds, Projection};
use crate::relief::{Grid, Peak, SeenRelief};

/// Between names along an edge.
const SPACING: f32 = 26.0;
/// A column this wide has its name on it.
const NAMED_FROM: f64 = 60.0;
/// Of the scale's height. A site is pointed at where it differs from the others by more.
const MIN_ODDNESS: f32 = 0.05;
const MIN_PEAK: f32 = 0.2;
const PROBES: Nanos = 48;
/// Where along the view flags go if they can.
const SHARES: [f64; 3] = [0.5, 0.2, 0.8];

#[derive(Default)]
pub(super) struct OddSites;

impl SceneLayer for OddSites {
    fn draw(&mut self, canvas: &mut Canvas) {
        let (Some(seen), projection) = (&canvas.visible.relief, canvas.projection) else { return };
        let odd: Vec<Peak> = match seen.settled_grid().map(|grid| &grid.section) {
            _ if canvas.view.marking.cause.is_some() => return,
            Some(own) => own
                .odd
                .iter()
                .map(|&place| Peak { time: 0, place, value: own.values[place], usual: own.usual })
                .collect(),
            None => on_terrain(canvas, seen),
        };
        let (least, measure) = (MIN_ODDNESS * (seen.limits[1] - seen.limits[0]), seen.relief().measure());
        let mut flagged: Vec<Pos2> = Vec::new();
        for (nth, Peak { time, place, value, usual }) in odd.into_iter().enumerate() {
            // A trench is flagged at its rim, which shows.
            let rim = f64::from(seen.scale.y(usual));
            let top = seen
                .box_of(projection, place, &(time..time))
                .map(|own| own.centre().with_y(own.max.y.max(rim)));
            let at = top.and_then(|top| projection.project(top)).filter(|&at| projection.plot.contains(at));
            let is_apart = |at: &Pos2| flagged.iter().all(|other| other.distance(*at) > 2.0 * SPACING);
            if let Some(at) = at.filter(|at| (value - usual).abs() >= least && is_apart(at)) {
                flagged.push(at);
                let name = text::printable(&seen.relief().site(place).name);
                let usual = (nth == 0 && measure.is_share())
                    .then(|| format!(", against a median of {}", measure.figure(usual)));
                let is_passing = seen.settled_grid().is_none() && !seen.survey.odd.contains(&place);
                let when = is_passing.then(|| format!(" at {}", text::duration(time as f64)));
                let [when, usual] = [when, usual].map(Option::unwrap_or_default);
                flag(canvas, at, format!("{name}: {}{when}{usual}", measure.reading(value)));
            }
        }
    }
}

/// The sites that stand out all along, each where it does so most, and then those that do so for a while.
fn on_terrain(canvas: &Canvas, seen: &SeenRelief) -> Vec<Peak> {
    let (shown, work, survey) = (canvas.visible.time(), seen.relief().work(), &seen.survey);
    let (start, end) = (shown.start.max(work.start), shown.end.min(work.end));
    let away =
        |peak: &Peak, wanted: f64| ((peak.time - start) as f64 / (end - start) as f64 - wanted).abs() as f32;
    let best = |peaks: &mut dyn Iterator<Item = Peak>, wanted: f64| {
        let worth = |peak: &Peak| (peak.value - peak.usual).abs() * (1.0 - 0.6 * away(peak, wanted));
        peaks.max_by(|a, b| worth(a).total_cmp(&worth(b)))
    };
    let times = (1..PROBES)
        .map(|probe| start + (i128::from(end - start) * i128::from(probe) / i128::from(PROBES)) as Nanos);
    let moments: Vec<(Nanos, f32)> = times.map(|time| (time, survey.usual(time))).collect();
    let oddest = |(&place, wanted): (&usize, f64)| {
        best(
            &mut moments.iter().map(|&(time, usual)| Peak {
                time,
                place,
                value: survey.value(place, time),
                usual,
            }),
            wanted,
        )
    };
    let mut flags: Vec<Peak> = survey.odd.iter().zip(SHARES).filter_map(oddest).collect();
    // Beside a lasting one, only what is as striking gets a flag.
    let least = flags
        .iter()
        .map(|own| (own.value - own.usual).abs())
        .fold(MIN_PEAK * (seen.limits[1] - seen.limits[0]), f32::max);
    let reach = if flags.is_empty() { 0.15 } else { 1.0 };
    for wanted in SHARES.into_iter().skip(flags.len()) {
        let is_new = |peak: &Peak| flags.iter().all(|own| own.place != peak.place);
        let stands_out = |peak: &Peak| {
            peak.value - peak.usual >= least
                && (start..end).contains(&peak.time)
                && away(peak, wanted) < reach
        };
        flags.extend(best(&mut survey.peaks().copied().filter(stands_out).filter(is_new), wanted));
    }
    flags
}

/// Words on a pole, which is made longer until they find room.
fn flag(canvas: &mut Canvas, at: Pos2, words: String) {
    let (ink, line) =
        (canvas.theme.text.0.gamma_multiply(canvas.presence()), canvas.line(words, medium(13.0), 420.0));
    let room = canvas.projection.plot.shrink2(line.size() / 2.0 + vec2(6.0, 2.0));
    for length in [34.0, 56.0, 78.0, -34.0, -56.0] {
        let middle = (at - vec2(0.0, length)).min(room.max).max(room.min);
        if let Some(plate) = canvas.write(middle, Align2::CENTER_CENTER, line.clone(), ink, true) {
            let end = Pos2::new(at.x, plate.y_range().clamp(at.y));
            canvas.over_plot(Shape::line_segment([at, end], Stroke::new(1.0, ink)));
            return canvas.over_plot(Shape::circle_filled(at, 2.5, ink));
        }
    }
}

#[derive(Default)]
pub(super) struct SiteNames;

impl SceneLayer for SiteNames {
    fn draw(&mut self, canvas: &mut Canvas) {
        let Some(seen) = &canvas.visible.relief else { return };
        match seen.settled_grid() {
            Some(grid) => on_grid(canvas, seen, grid),
            None => beside_terrain(canvas, seen),
        }
    }
}

/// Writes names to the left of their points, leaving out those too near the last.
fn along_edge(canvas: &mut Canvas, names: impl Iterator<Item = (Pos2, String)>) {
    let (ink, mut last) = (canvas.theme.faint_text.0.gamma_multiply(canvas.presence()), None::<Pos2>);
    for (end, name) in names {
        if last.is_none_or(|last| last.distance(end) >= 0.6 * SPACING) {
            let line = canvas.line(text::printable(&name), regular(11.5), 170.0);
            let right = (end.x - 10.0).max(canvas.projection.plot.left() + line.size().x + 8.0);
            last = canvas
                .write(Pos2::new(right, end.y), Align2::RIGHT_CENTER, line, ink, right > end.x)
                .map(|_| end)
                .or(last);
        }
    }
}

/// Every so many, by a power of two, so that they stay as the camera moves.
fn stride(canvas: &Canvas, length: f64, at: DVec3) -> usize {
    ((f64::from(SPACING) / (length * canvas.projection.scale(at, DVec3::Z))).ceil().min(1e9) as usize)
        .next_power_of_two()
}

/// The wall at its left end shows, so names go by its foot and not by its top.
fn sees_side(projection: &Projection, Bounds { min, max }: Bounds) -> bool {
    if projection.camera.yaw.cos() < 0.0 { projection.eye().x > max.x } else { projection.eye().x < min.x }
}

fn beside_terrain(canvas: &mut Canvas, seen: &SeenRelief) {
    let (projection, relief) = (canvas.projection, seen.relief());
    let (Some(first), Some(last), whole) = (seen.rows.first(), seen.rows.last(), seen.footprint(projection))
    else {
        return;
    };
    let (pitch, room) =
        ((whole.max.z - whole.min.z) / relief.shown.len() as f64, projection.plot.shrink(10.0));
    let y =
        if sees_side(projection, whole) { whole.min.y } else { f64::from(seen.scale.y(seen.spread.usual)) };
    let stride = stride(canvas, pitch, DVec3::ZERO);
    let places = (first.band.sites.start.next_multiple_of(stride)..last.band.sites.end).step_by(stride);
    let name = |place: usize| {
        let ends =
            [whole.min.x, whole.max.x].map(|x| dvec3(x, y, whole.min.z + (place as f64 + 0.5) * pitch));
        let [a, b] = projection.clip_line(ends, room)?;
        Some((if a.x < b.x { a } else { b }, relief.site(place).name.clone()))
    };
    along_edge(canvas, places.filter_map(name));
}

fn on_grid(canvas: &mut Canvas, seen: &SeenRelief, grid: &Grid) {
    let (projection, relief, board) = (canvas.projection, seen.relief(), &grid.board);
    let square = grid.footprint(projection, [0, 0], [1, 1]);
    let side = square.max.x - square.min.x;
    for column in grid.columns.iter().filter(|own| own.among == 1 && side >= NAMED_FROM) {
        let top = column.bounds.centre().with_y(column.bounds.max.y);
        let width = side / projection.distance(top);
        let at = projection
            .project(top)
            .filter(|&at| width >= 0.8 * NAMED_FROM && projection.plot.shrink(12.0).contains(at));
        if let Some(at) =
            at.filter(|&at| seen.spot(projection, at).is_some_and(|spot| spot.place == column.place))
        {
            let line = canvas.line(
                text::printable(&relief.site(column.place).name),
                regular(11.0),
                0.9 * width as f32,
            );
            let ink =
                ink_on(seen.colour(column.value, canvas.theme)).gamma_multiply(0.85 * canvas.presence());
            canvas.write(at, Align2::CENTER_CENTER, line, ink, false);
        }
    }
    let y = f64::from(seen.scale.y(seen.spread.usual));
    for panel in board.panels.iter().filter(|panel| !panel.title.is_empty()) {
        let own = grid.footprint(projection, panel.corner, panel.size);
        let at = projection
            .project(own.centre().with_z(own.max.z))
            .filter(|&at| projection.plot.shrink(12.0).contains(at));
        let line = canvas.line(text::printable(&panel.title), regular(11.0), 150.0);
        let ink = canvas.theme.faint_text.0.gamma_multiply(canvas.presence());
        at.map(|at| canvas.write(at, Align2::CENTER_CENTER, line, ink, true));
    }
    if board.panels.len() > 1 || side >= NAMED_FROM && !board.has_host_rows {
        return;
    }
    // Each row is named by its host or its first site, at whichever end is on the left.
    let (stride, is_turned) = (stride(canvas, side, DVec3::ZERO) as u32, projection.camera.yaw.cos() < 0.0);
    let sees_side = sees_side(projection, seen.footprint(projection));
    let starts =
        board.squares.iter().enumerate().filter(|(_, [column, row])| *column == 0 && row % stride == 0);
    let name = |(place, &[_, row]): (usize, &[u32; 2])| {
        let own = grid.footprint(projection, [0, row], [board.size[0], 1]);
        let top = dvec3(if is_turned { own.max.x } else { own.min.x }, y, own.centre().z);
        let (top, foot) = projection.project(top).zip(projection.project(top.with_y(own.min.y)))?;
        let end = if sees_side { foot } else { top };
        let site = relief.site(place);
        let name = if board.has_host_rows {
            relief.field.trace.hosts()[site.worker.host].name()
        } else {
            &site.name
        };
        projection.plot.contains(end).then(|| (end, name.to_owned()))
    };
    along_edge(canvas, starts.filter_map(name));
}
