//! One skyline or plot of the layout, and its lanes.

use std::ops::Range;
use std::sync::Arc;

use tracescape_core::{Layer, TrackId};
use tracescape_shaders::{Content, Lane, Tracks};

use super::{COUNTER_ROWS, INSTANT_HEIGHT, INSTANT_ROWS, MAX_SLOTS};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holding {
    /// Places in the layout's order.
    Tracks(Range<usize>),
    Counter(usize),
}

/// Those of a strip: neighbours in the layout, if not in the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Devices {
    pub first: usize,
    pub last: usize,
    pub count: usize,
}

impl Devices {
    pub(super) fn one(device: usize) -> Self {
        Self { first: device, last: device, count: 1 }
    }

    pub(super) fn and(self, next: Self) -> Self {
        Self {
            last: next.last,
            count: self.count + next.count - usize::from(self.last == next.first),
            ..self
        }
    }

    /// All of them if the trace has them side by side too, or else the first.
    pub fn range(self) -> Range<usize> {
        self.first..self.first + if self.first + self.count == self.last + 1 { self.count } else { 1 }
    }
}

/// One skyline, or one plot.
#[derive(Clone, Debug)]
pub struct Strip {
    pub holding: Holding,
    pub devices: Devices,
    pub is_pinned: bool,
    /// None if it is the trace's own.
    pub(super) order: Option<Arc<[TrackId]>>,
    /// Where the places so far end, also for a plot. Strips can be searched by it.
    pub places_end: usize,
    pub rows: Range<f64>,
    pub slots: Range<f64>,
    /// The depths that its tracks have, that it has room for in the layout, and that it draws.
    pub depths: u32,
    pub(super) nominal_depths: u32,
    pub drawn_depths: u32,
    /// How many of its outermost depths are drawn taller than the rest, and in how many rows each.
    pub(super) tall: (u32, f64),
    /// In 3D, it is one row of no height, which covers its ground.
    pub is_map: bool,
    /// It merges so many rows that its lanes are thick. They show load by shade, and have no gaps.
    pub is_crowd: bool,
    pub(super) has_instants: bool,
    pub(super) draws_instants: bool,
}

pub struct LanePlace {
    pub content: Content,
    pub rows: Range<f64>,
    /// Above the ground, in rows. Instants lie on the ground, in front of the skyline.
    pub heights: Range<f64>,
}

impl Strip {
    pub fn tracks(&self) -> Tracks {
        Tracks::new(self.order.clone(), self.places())
    }

    pub fn places(&self) -> Range<usize> {
        match &self.holding {
            Holding::Tracks(tracks) => tracks.clone(),
            Holding::Counter(_) => 0..0,
        }
    }

    /// Its middle row and slot.
    pub fn middle(&self) -> (f64, f64) {
        (self.rows.start.midpoint(self.rows.end), self.slots.start.midpoint(self.slots.end))
    }

    /// The slots that its skyline may stand on: the front one, or all those of merged queues.
    pub fn footing(&self) -> Range<f64> {
        let width = self.slots.end - self.slots.start;
        if width > MAX_SLOTS + 1e-6 {
            self.slots.clone()
        } else {
            self.slots.end - width.min(0.9)..self.slots.end
        }
    }

    /// In rows above the ground.
    pub fn height(&self) -> f64 {
        match self.holding {
            Holding::Tracks(_) => f64::from(self.nominal_depths).max(INSTANT_ROWS),
            Holding::Counter(_) => COUNTER_ROWS,
        }
    }

    /// Bottom first.
    pub fn lanes(&self) -> Vec<LanePlace> {
        if let Holding::Counter(index) = self.holding {
            let content = Content::Counter(index);
            return vec![LanePlace { content, rows: self.rows.clone(), heights: 0.0..COUNTER_ROWS }];
        }
        let tracks = self.tracks();
        let content = |layer: Layer, folded: bool| {
            let marks_instants = self.has_instants && !self.draws_instants && layer == Layer::Depth(0);
            Content::Slices(Lane { tracks: tracks.clone(), layer, folded, marks_instants })
        };
        let instants = if self.draws_instants { INSTANT_ROWS } else { 0.0 };
        let (tall, tall_row) = (f64::from(self.tall.0), self.tall.1);
        let row = (self.rows.end - self.rows.start - tall * tall_row)
            / (f64::from(self.drawn_depths) - tall + instants);
        let rows_above = |depth: f64| depth.min(tall) * tall_row + (depth - tall).max(0.0) * row;
        let (top, rise) =
            (self.rows.start + instants * row, f64::from(self.nominal_depths) / f64::from(self.drawn_depths));
        let stack = (0..self.drawn_depths).map(|depth| {
            let (low, high) = (f64::from(depth), f64::from(depth + 1));
            let folded = depth + 1 == self.drawn_depths && self.drawn_depths < self.depths;
            LanePlace {
                content: content(Layer::Depth(depth), folded),
                rows: top + rows_above(low)..top + rows_above(high),
                heights: low * rise..high * rise,
            }
        });
        let instants = self.draws_instants.then(|| LanePlace {
            content: content(Layer::Instants, false),
            rows: self.rows.start..top,
            heights: 0.0..INSTANT_HEIGHT,
        });
        stack.chain(instants).collect()
    }

    pub(super) fn absorb(&mut self, next: &Strip) {
        if let (Holding::Tracks(tracks), Holding::Tracks(more)) = (&mut self.holding, &next.holding) {
            tracks.end = more.end;
        }
        (self.devices, self.places_end) = (self.devices.and(next.devices), next.places_end);
        (self.rows.end, self.slots.end) = (next.rows.end, next.slots.end);
        self.depths = self.depths.max(next.depths);
        self.nominal_depths = self.nominal_depths.max(next.nominal_depths);
        self.has_instants |= next.has_instants;
    }
}

/// `places` are the layout's.
pub fn strip_of<'a>(strips: &'a [Strip], places: &[Option<u32>], track: TrackId) -> Option<&'a Strip> {
    let place = (*places.get(track.index())?)? as usize;
    strips.get(strips.partition_point(|strip| strip.places_end <= place))
}
