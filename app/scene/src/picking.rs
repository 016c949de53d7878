//! What lies under the pointer: a ray to a lane, then a binary search in its rows.
//!
//! The ray is tested against the digests that the picture is drawn from, so it reads no other
//! block. Only naming the slice that it met may take one.

use std::ops::Range;

use egui::Pos2;
use glam::{DVec3, FloatExt};
use tracescape_core::paging::RowView;
use tracescape_core::{Layer, Nanos, Slice, SliceId, Trace, TrackId};
use tracescape_shaders::{Content, Lane, box_length, plot_scale};

use crate::projection::{Bounds, Ray};
use crate::selection::{Cell, Selection};
use crate::styling::Standing;
use crate::visible::{SeenLane, SeenStrip, VisibleSet};

/// A slice narrower than a pixel can be hit from this many points away.
const REACH: f64 = 3.0;
/// A lane of more tracks is hit anywhere, without a look at them.
const MAX_SEARCHED: usize = 2048;

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Selectable(Selection),
    Counter { index: usize, time: Range<Nanos> },
}

/// What a ray has met.
pub enum Met {
    /// The slice may be several that a digest has joined.
    Work {
        cell: Cell,
        at: Nanos,
        slice: Option<(TrackId, Layer, Slice)>,
    },
    Counter {
        index: usize,
        time: Range<Nanos>,
    },
}

pub struct Hit {
    pub met: Met,
    pub point: DVec3,
}

/// `raw`: slices are drawn one by one, so one is hit where there would be a cell.
pub fn pick(visible: &VisibleSet, trace: &Trace, at: Pos2, raw: bool) -> Option<Target> {
    let hit = nearest(visible, trace, at, raw, 0.0).or_else(|| nearest(visible, trace, at, raw, REACH))?;
    let (cell, at, slice) = match hit.met {
        Met::Counter { index, time } => return Some(Target::Counter { index, time }),
        Met::Work { cell, at, slice } => (cell, at, slice),
    };
    let own = slice.and_then(|(track, layer, slice)| {
        let time = if is_box(&cell.lane, cell.level, &slice, raw) { at..at + 1 } else { cell.time() };
        let found = visible.fetcher.touching(trace.track(track).row(layer), &time)?;
        let is_single =
            is_box(&cell.lane, cell.level, &slice, raw) || is_alone(visible, trace, &cell.lane, &time);
        found.last().filter(|_| is_single).map(|index| SliceId::new(track, layer, index))
    });
    Some(Target::Selectable(own.map_or(Selection::Cell(cell), Selection::Slice)))
}

fn is_box(lane: &Lane, level: u32, slice: &Slice, raw: bool) -> bool {
    raw || (!lane.is_merged() && slice.duration() as u64 >= box_length(level))
}

fn is_alone(visible: &VisibleSet, trace: &Trace, lane: &Lane, time: &Range<Nanos>) -> bool {
    let mut rows = lane.tracks.iter().flat_map(|track| lane.worked_rows(trace.track(track)));
    rows.try_fold(0, |count, (_, row)| {
        Some(count + visible.fetcher.touching(row, time)?.len()).filter(|&count| count <= 1)
    }) == Some(1)
}

pub fn nearest(visible: &VisibleSet, trace: &Trace, at: Pos2, raw: bool, reach: f64) -> Option<Hit> {
    if !visible.projection.plot.contains(at) {
        return None;
    }
    let ray = visible.projection.ray(at);
    // Flat lanes and plots have no thickness.
    let slack = DVec3::new(reach, 1e-3, 1e-3);
    let through = |bounds: Bounds| ray.through(Bounds { min: bounds.min - slack, max: bounds.max + slack });
    let crossed = visible.strips.iter().filter(|seen| through(seen.bounds).is_some());
    let lanes = crossed.flat_map(|seen| seen.lanes.iter().map(move |lane| (seen, lane)));
    let hits = lanes.filter_map(|(seen, lane)| {
        Crossing { visible, trace, seen, ray, within: through(lane.bounds)?, reach, raw }.hit(lane)
    });
    hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(distance, met)| Hit { met, point: ray.at(distance) })
}

/// The first slice that touches `time` in each of the lane's rows, or the last, as they are at `level`.
pub fn outermost<'a>(
    visible: &'a VisibleSet,
    trace: &'a Trace,
    (lane, level): (&'a Lane, u32),
    time: Range<Nanos>,
    first: bool,
) -> impl Iterator<Item = (TrackId, Layer, Slice)> + 'a {
    let rows_of = |id: TrackId| lane.worked_rows(trace.track(id)).map(move |(layer, row)| (id, layer, row));
    let rows = lane.tracks.iter().flat_map(rows_of);
    rows.filter_map(move |(id, layer, row)| {
        Some((id, layer, visible.fetcher.outermost(RowView::new(row, level), &time, first)?))
    })
}

struct Crossing<'a> {
    visible: &'a VisibleSet,
    trace: &'a Trace,
    seen: &'a SeenStrip,
    ray: Ray,
    within: Range<f64>,
    reach: f64,
    raw: bool,
}

impl Crossing<'_> {
    fn hit(&self, lane: &SeenLane) -> Option<(f64, Met)> {
        let (projection, axis) = (&self.visible.projection, &self.visible.projection.axis);
        let (entry, exit) = (self.ray.at(self.within.start), self.ray.at(self.within.end));
        let reach = self.reach / projection.scale(entry, DVec3::X);
        let time = projection.time_of(&(entry.x.min(exit.x) - reach..entry.x.max(exit.x) + reach));
        let entered = axis.time(entry.x).max(0);
        let level = self.seen.level_at(entered);
        let bin_time = entered >> level << level..(entered >> level << level).saturating_add(1 << level);
        let lane = match &lane.content {
            Content::Slices(lane) => lane,
            Content::Band(_) => return None,
            &Content::Counter(index) => {
                // In 3D the ray goes on through the air above a plot.
                let counter = &self.trace.counters()[index];
                let top = counter.range(bin_time.clone()).map_or(0.0, |(_, high)| plot_scale(counter)(high));
                let is_met = entry.y <= lane.bounds.min.y.lerp(lane.bounds.max.y, top) + 1.0;
                return is_met.then_some((self.within.start, Met::Counter { index, time: bin_time }));
            }
        };
        let work = |at: Nanos, slice| Met::Work {
            cell: Cell { lane: lane.clone(), level, bin: (at >> level) as u64 },
            at,
            slice,
        };
        if lane.tracks.len() > MAX_SEARCHED {
            return Some((self.within.start, work(entered, None)));
        }

        // Of the slices that the ray meets in the lane, the one nearest to where it entered.
        let nearest = |time: &Range<Nanos>| {
            let drawn = (lane, if self.raw { 0 } else { level });
            let before =
                outermost(self.visible, self.trace, drawn, time.start..entered.saturating_add(1), false);
            let met = before.chain(outermost(self.visible, self.trace, drawn, entered..time.end, true));
            met.map(|met| (met, entered.clamp(met.2.start, (met.2.end - 1).max(met.2.start))))
                .min_by_key(|(_, at)| at.abs_diff(entered))
        };
        // A cell is drawn over its whole bin, wherever in it the work lies.
        let in_bin = || nearest(&bin_time).filter(|((.., slice), _)| !is_box(lane, level, slice, self.raw));
        let (slice, met_at) = nearest(&time).or_else(in_bin)?;
        let look = self.visible.look_of((slice.0, slice.1, if self.raw { 0 } else { level }), &slice.2);
        let is_hidden = look.is_some_and(|(_, standing)| standing == Standing::Hidden);
        if is_hidden && is_box(lane, level, &slice.2, self.raw) {
            return None;
        }

        let along = ((axis.x(met_at) - entry.x) / (exit.x - entry.x)).clamp(0.0, 1.0);
        let along = if along.is_nan() || met_at == entered { 0.0 } else { along };
        Some((
            self.within.start.lerp(self.within.end, along),
            work(met_at, Some(slice).filter(|_| !is_hidden)),
        ))
    }
}
