//! What lies under the pointer: a ray to a lane, then a binary search in its rows.

use std::ops::Range;

use bevy_egui::egui::Pos2;
use glam::{DVec3, FloatExt};
use tracescape_shaders::{Content, Lane, box_length, plot_scale};
use tracescape_trace::{Layer, Nanos, SliceId, Trace, TrackId};

use super::projection::{Bounds, Ray};
use super::selection::{Cell, Selection};
use super::sight::{SeenLane, SeenStrip, Sight};

/// A slice narrower than a pixel can be hit from this many points away.
const REACH: f64 = 3.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Selectable(Selection),
    Counter { index: usize, time: Range<Nanos> },
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub target: Target,
    pub point: DVec3,
}

/// `raw`: slices are drawn one by one, so one is hit where there would be a cell.
pub fn pick(sight: &Sight, trace: &Trace, at: Pos2, raw: bool) -> Option<Hit> {
    nearest(sight, trace, at, raw, 0.0).or_else(|| nearest(sight, trace, at, raw, REACH))
}

pub fn nearest(sight: &Sight, trace: &Trace, at: Pos2, raw: bool, reach: f64) -> Option<Hit> {
    if !sight.projection.plot.contains(at) {
        return None;
    }
    let ray = sight.projection.ray(at);
    // Flat lanes and plots have no thickness.
    let slack = DVec3::new(reach, 1e-3, 1e-3);
    let through = |bounds: Bounds| ray.through(Bounds { min: bounds.min - slack, max: bounds.max + slack });
    let crossed = sight.strips.iter().filter(|seen| through(seen.bounds).is_some());
    let lanes = crossed.flat_map(|seen| seen.lanes.iter().map(move |lane| (seen, lane)));
    let hits = lanes.filter_map(|(seen, lane)| {
        Crossing { sight, trace, seen, ray, within: through(lane.bounds)?, reach, raw }.hit(lane)
    });
    hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(distance, target)| Hit { target, point: ray.at(distance) })
}

/// The slices of a lane that touch `time`, row by row. A folded lane looks deeper where its own
/// row and those above are idle.
pub fn slices_in<'a>(
    trace: &'a Trace,
    lane: &'a Lane,
    time: &'a Range<Nanos>,
) -> impl Iterator<Item = (TrackId, Layer, Range<usize>)> + 'a {
    lane.tracks.clone().map(TrackId::new).filter_map(move |id| {
        let track = trace.track(id);
        let found = |layer: Layer| {
            Some((id, layer, track.row(layer).touching(time.clone()))).filter(|found| !found.2.is_empty())
        };
        let shallowest = || {
            (0..track.rows().len() as u32)
                .map(Layer::Depth)
                .find_map(found)
                .filter(|found| found.1 > lane.layer)
        };
        found(lane.layer).or_else(|| lane.folded.then(shallowest).flatten())
    })
}

struct Crossing<'a> {
    sight: &'a Sight,
    trace: &'a Trace,
    seen: &'a SeenStrip,
    ray: Ray,
    within: Range<f64>,
    reach: f64,
    raw: bool,
}

impl Crossing<'_> {
    fn hit(&self, lane: &SeenLane) -> Option<(f64, Target)> {
        let (projection, axis) = (&self.sight.projection, &self.sight.projection.axis);
        let (entry, exit) = (self.ray.at(self.within.start), self.ray.at(self.within.end));
        let reach = self.reach / projection.scale(entry, DVec3::X);
        let time = projection.time_of(&(entry.x.min(exit.x) - reach..entry.x.max(exit.x) + reach));
        let entered = axis.time(entry.x).max(0);
        let level = self.seen.level_at(entered);
        let bin_time =
            |time: Nanos| time >> level << level..(time >> level << level).saturating_add(1 << level);
        let lane = match &lane.content {
            Content::Slices(lane) => lane,
            &Content::Counter(index) => {
                // In 3D the ray goes on through the air above a plot.
                let (counter, time) = (&self.trace.counters()[index], bin_time(entered));
                let top = counter.range(time.clone()).map_or(0.0, |(_, high)| plot_scale(counter)(high));
                let is_met = entry.y <= lane.bounds.min.y.lerp(lane.bounds.max.y, top) + 1.0;
                return is_met.then_some((self.within.start, Target::Counter { index, time }));
            }
        };

        // Of the slices that the ray meets in the lane, the one nearest to where it entered.
        let nearest = |time: &Range<Nanos>| {
            let sides = [time.start..entered.saturating_add(1), entered..time.end];
            let before = slices_in(self.trace, lane, &sides[0])
                .map(|(track, layer, found)| SliceId::new(track, layer, found.end - 1));
            let after = slices_in(self.trace, lane, &sides[1])
                .map(|(track, layer, found)| SliceId::new(track, layer, found.start));
            let met = before.chain(after).map(|id| (id, self.trace.slice(id)));
            met.map(|(id, slice)| (id, slice, entered.clamp(slice.start, (slice.end - 1).max(slice.start))))
                .min_by_key(|met| met.2.abs_diff(entered))
        };
        let is_box =
            |duration: Nanos| self.raw || (!lane.is_merged() && duration as u64 >= box_length(level));
        // A cell is drawn over its whole bin, wherever in it the work lies.
        let in_bin = || nearest(&bin_time(entered)).filter(|(_, slice, _)| !is_box(slice.duration()));
        let (id, slice, met_at) = nearest(&time).or_else(in_bin)?;

        let along = ((axis.x(met_at) - entry.x) / (exit.x - entry.x)).clamp(0.0, 1.0);
        let distance = self.within.start
            + if along.is_nan() || met_at == entered {
                0.0
            } else {
                along * (self.within.end - self.within.start)
            };
        let is_alone =
            || slices_in(self.trace, lane, &bin_time(met_at)).map(|found| found.2.len()).sum::<usize>() == 1;
        let selection = match is_box(slice.duration()) || is_alone() {
            true => Selection::Slice(id),
            false => Selection::Cell(Cell { lane: lane.clone(), level, bin: (met_at >> level) as u64 }),
        };
        Some((distance, Target::Selectable(selection)))
    }
}
