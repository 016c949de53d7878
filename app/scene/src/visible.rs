//! What one camera sees: the strips and lanes in view, where they are, and their tiles.

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;
use std::sync::Arc;

use egui::Color32;
use glam::{FloatExt, dvec3};
use tracescape_core::paging::Fetcher;
use tracescape_core::{Layer, Nanos, Slice, TrackId};
use tracescape_shaders::{Content, Lane, Tile};

use crate::aggregation::TimeLevel;
use crate::layout::{LanePlace, Layout, Strip, strip_of};
use crate::projection::{Bounds, Projection};
use crate::relief::SeenRelief;
use crate::styling::{Standing, Styling};
use crate::tiling;

/// A frame with too many lanes leaves each this many.
const MIN_TILES_A_LANE: usize = 3;
/// A skyline's share of its slots, and the most rises that it is thick.
const THICKNESS: f64 = 0.6;
const THICKEST: f64 = 1.0;
const MAP_PITCH: f64 = 1.2;
/// Flat lanes this tall get a pixel's gap below them.
const GAP_FROM: f64 = 5.0;

pub struct SeenLane {
    pub content: Content,
    pub bounds: Bounds,
}

impl SeenLane {
    pub fn slices(&self) -> Option<&Lane> {
        match &self.content {
            Content::Slices(lane) => Some(lane),
            _ => None,
        }
    }
}

pub struct SeenStrip {
    pub strip: Strip,
    /// Along x, only the part that may be in view.
    pub bounds: Bounds,
    pub lanes: Vec<SeenLane>,
    pub tiles: Arc<[Tile]>,
}

impl SeenStrip {
    pub fn x(&self) -> Range<f64> {
        self.bounds.min.x..self.bounds.max.x
    }

    pub fn level_at(&self, time: Nanos) -> u32 {
        self.tiles
            .iter()
            .find(|tile| time < tile.time().end)
            .or(self.tiles.last())
            .map_or(0, |tile| tile.level)
    }
}

pub struct VisibleSet {
    pub projection: Projection,
    /// In display order.
    pub strips: Vec<SeenStrip>,
    /// It stands in place of the strips.
    pub relief: Option<SeenRelief>,
    /// The level at the focus.
    pub level: u32,
    /// Strips in view that are left out, the farthest, because there are too many lanes.
    pub omitted: usize,
    /// For whoever looks at the slices in view.
    pub fetcher: Fetcher,
    pub styling: Option<Arc<Styling>>,
    all_strips: Arc<[Strip]>,
    layout: Arc<Layout>,
}

impl VisibleSet {
    pub fn new(
        projection: Projection,
        (all_strips, layout): (Arc<[Strip]>, &Arc<Layout>),
        time: TimeLevel,
        most_tiles: usize,
    ) -> Self {
        let mut strips: Vec<SeenStrip> = Vec::new();
        see_all(&projection, &all_strips, layout.height, &mut strips);
        let in_view = strips.len();
        let mut room = most_tiles / MIN_TILES_A_LANE;
        strips.sort_by(|a, b| distance(&projection, a).total_cmp(&distance(&projection, b)));
        strips.retain_mut(|seen| {
            if room > 0 {
                seen.lanes = lanes(&projection, &seen.strip)
                    .filter(|lane| {
                        !is_covered(&projection, lane.bounds) && projection.visible_x(lane.bounds).is_some()
                    })
                    .take(room)
                    .collect();
                room -= seen.lanes.len();
            }
            room > 0 || !seen.lanes.is_empty()
        });
        strips.sort_by(|a, b| a.strip.rows.start.total_cmp(&b.strip.rows.start));

        let auto = tiling::auto_level(&projection);
        let mut finest =
            if let TimeLevel::Fixed(level) = time { tiling::showable_level(&projection, level) } else { 0 };
        while tile(&projection, &mut strips, finest) > most_tiles {
            let tiles = strips.iter().flat_map(|seen| seen.tiles.iter());
            finest = tiles.map(|tile| tile.level).min().unwrap_or(finest) + 1;
        }
        Self {
            omitted: in_view - strips.len(),
            level: auto.max(finest),
            projection,
            strips,
            relief: None,
            fetcher: Fetcher::default(),
            styling: None,
            all_strips,
            layout: layout.clone(),
        }
    }

    /// From the least track in view to the greatest, as the ends of strips tell. None if there is none.
    pub fn tracks(&self) -> Option<Range<usize>> {
        if let Some(relief) = &self.relief {
            return relief.tracks().map(|[first, last]| first.index()..last.index() + 1);
        }
        let tracks = self.strips.iter().map(|seen| seen.strip.tracks()).filter(|tracks| !tracks.is_empty());
        let ends = tracks.flat_map(|tracks| [0, tracks.len() - 1].map(|nth| tracks.get(nth).index()));
        ends.map(|end| end..end + 1).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    }

    /// How a slice is drawn at that level. None while that is being read.
    pub fn look_of(&self, at: (TrackId, Layer, u32), slice: &Slice) -> Option<(Color32, Standing)> {
        self.styling.as_ref()?.look_of(&self.fetcher, at, slice)
    }

    /// The time that any strip shows.
    pub fn time(&self) -> Range<Nanos> {
        let x = self.strips.iter().map(SeenStrip::x).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        self.projection.time_of(&x.unwrap_or(self.projection.axis.stage.clone()))
    }

    /// Farthest first.
    pub fn back_to_front(&self) -> Vec<&SeenStrip> {
        let mut strips: Vec<&SeenStrip> = self.strips.iter().collect();
        strips.sort_by(|a, b| distance(&self.projection, b).total_cmp(&distance(&self.projection, a)));
        strips
    }

    pub fn is_grid(&self) -> bool {
        self.relief.as_ref().is_some_and(|relief| relief.settled_grid().is_some())
    }

    /// The floor that the scene stands on. None if it has nothing to show.
    pub fn footprint(&self) -> Option<Bounds> {
        let of_tracks =
            || place(&self.projection, &(0.0..self.layout.rows), &(0.0..self.layout.slots), &(0.0..0.0));
        let of_relief = self.relief.as_ref().map(|relief| relief.footprint(&self.projection));
        of_relief.or((!self.layout.units().is_empty()).then(of_tracks))
    }

    /// Where a time is marked across the scene: on the floor of the strips in view, or at the terrain's usual height.
    pub fn level_ground(&self) -> Option<Bounds> {
        let Some(relief) = &self.relief else {
            let (first, last) = (self.strips.first()?.bounds, self.strips.last()?.bounds);
            return Some(Bounds { min: first.min, max: last.max.with_y(first.min.y) });
        };
        let (Bounds { min, max }, y) =
            (relief.footprint(&self.projection), relief.scale.y(relief.spread.usual).into());
        (!self.is_grid()).then(|| Bounds { min: min.with_y(y), max: max.with_y(y) })
    }

    /// What shows that row during that time: a stretch of its lane or of the terrain, which may
    /// reach past the stage, or its column.
    pub fn box_of(&self, track: TrackId, layer: Layer, time: &Range<Nanos>) -> Option<Bounds> {
        let axis = &self.projection.axis;
        match &self.relief {
            Some(seen) => seen.box_of(&self.projection, seen.relief().place_of(track)?, time),
            None => Some(self.lane_of(track, layer)?.with_x(axis.x(time.start)..axis.x(time.end))),
        }
    }

    /// The lane that shows a row, merged or folded as it may be, whether in view or not.
    pub fn lane_of(&self, track: TrackId, layer: Layer) -> Option<Bounds> {
        let strip = strip_of(&self.all_strips, &self.layout.places, track)?;
        let holds = |lane: &Lane| {
            lane.layer == layer || (lane.folded && layer > lane.layer && layer != Layer::Instants)
        };
        let mut lanes: Vec<SeenLane> = lanes(&self.projection, strip).collect();
        let index = lanes.iter().position(|lane| lane.slices().is_some_and(holds)).unwrap_or(0);
        (!lanes.is_empty()).then(|| lanes.swap_remove(index).bounds)
    }
}

fn distance(projection: &Projection, seen: &SeenStrip) -> f64 {
    (seen.bounds.centre().z - projection.eye().z).abs()
}

/// Halves the strips until they are few, and skips the halves that are out of view.
fn see_all(projection: &Projection, strips: &[Strip], tallest: f64, seen: &mut Vec<SeenStrip>) {
    match strips {
        [first, .., last] if strips.len() > 16 => {
            let (rows, slots) = (first.rows.start..last.rows.end, first.slots.start..last.slots.end);
            let bounds = place(projection, &rows, &slots, &(0.0..tallest));
            if !is_covered(projection, bounds) && projection.visible_x(bounds).is_some() {
                strips
                    .chunks(strips.len().div_ceil(2))
                    .for_each(|half| see_all(projection, half, tallest, seen));
            }
        }
        _ => seen.extend(strips.iter().filter_map(|strip| see(projection, strip))),
    }
}

/// It has scrolled under the pinned tracks.
fn is_covered(projection: &Projection, bounds: Bounds) -> bool {
    projection.is_flat() && bounds.min.z >= bounds.max.z
}

fn see(projection: &Projection, strip: &Strip) -> Option<SeenStrip> {
    let bounds = place(projection, &strip.rows, &strip.slots, &(0.0..strip.height()));
    let x = projection.visible_x(bounds).filter(|_| !is_covered(projection, bounds))?;
    Some(SeenStrip { strip: strip.clone(), bounds: bounds.with_x(x), lanes: Vec::new(), tiles: Arc::new([]) })
}

fn place(projection: &Projection, rows: &Range<f64>, slots: &Range<f64>, heights: &Range<f64>) -> Bounds {
    Bounds {
        min: dvec3(
            projection.axis.stage.start,
            projection.y(heights.start),
            projection.z(rows.start, slots.start),
        ),
        max: dvec3(projection.axis.stage.end, projection.y(heights.end), projection.z(rows.end, slots.end)),
    }
}

fn lanes<'a>(projection: &'a Projection, strip: &Strip) -> impl Iterator<Item = SeenLane> + use<'a> {
    // Seen from the top, towers hide nothing: they widen to fill their ground, and make a map.
    let from_top = ((projection.camera.pitch - MAP_PITCH) / (FRAC_PI_2 - MAP_PITCH)).clamp(0.0, 1.0);
    let footing = strip.footing().start.lerp(strip.slots.start, from_top)..strip.slots.end;
    let (width, middle) = (footing.end - footing.start, footing.start.midpoint(footing.end));
    let half = (width * THICKNESS)
        .min(THICKEST * projection.proportions.rise / projection.proportions.slot)
        .lerp(0.8 * width, from_top)
        / 2.0;
    let (half, rise) = if strip.is_map { (width / 2.0, 0.0) } else { (half, 1.0) };
    let has_gaps = !strip.is_crowd;
    strip.lanes().into_iter().map(move |LanePlace { content, rows, heights }| {
        let slots = match &content {
            Content::Slices(lane) if lane.layer == Layer::Instants => {
                middle + half * 1.05..middle + half * 1.6.lerp(1.25, from_top)
            }
            Content::Slices(_) => middle - half..middle + half,
            _ => middle..middle,
        };
        let mut bounds = place(projection, &rows, &slots, &(heights.start * rise..heights.end * rise));
        if projection.is_flat() && !is_covered(projection, bounds) {
            // On whole pixels, lanes are crisp and their gaps all alike.
            let (scale, centre) =
                (f64::from(projection.screen.pixels_per_point), f64::from(projection.plot.center().y));
            let snap = |z: f64| ((z + centre) * scale).round() / scale - centre;
            let gap = if has_gaps && bounds.max.z - bounds.min.z >= GAP_FROM { scale.recip() } else { 0.0 };
            bounds.min.z = snap(bounds.min.z);
            bounds.max.z = (snap(bounds.max.z) - gap).max(bounds.min.z + scale.recip());
        }
        SeenLane { content, bounds }
    })
}

/// Returns how many tiles the lanes need in all.
fn tile(projection: &Projection, strips: &mut [SeenStrip], finest: u32) -> usize {
    let mut shared: Option<Arc<[Tile]>> = None;
    for seen in &mut *strips {
        let tiles = shared.take().filter(|_| projection.is_flat());
        seen.tiles = tiles
            .unwrap_or_else(|| tiling::tiles(projection, seen.bounds.centre(), &seen.x(), finest).into());
        shared = Some(seen.tiles.clone());
    }
    strips.iter().map(|seen| seen.lanes.len() * seen.tiles.len()).sum()
}
