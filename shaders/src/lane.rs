//! What is aggregated in a tile.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use tracescape_core::tiles::cells::Shape;
use tracescape_core::{Layer, Row, Track, TrackId, paging};

use crate::{Band, Tile};

const BOX_BINS: u64 = 3;
/// A lane of this many tracks marks one that works on alone.
pub const STRAGGLER_TRACKS: usize = 32;

/// Neighbours in the trace's order of tracks, or in another.
#[derive(Clone, Debug, Default)]
pub struct Tracks {
    order: Option<Arc<[TrackId]>>,
    places: Range<usize>,
}

impl Tracks {
    /// A single track is the same in any order, and so keeps its tiles.
    pub fn new(order: Option<Arc<[TrackId]>>, places: Range<usize>) -> Self {
        match order {
            Some(order) if places.len() == 1 => {
                Self { order: None, places: order[places.start].index()..order[places.start].index() + 1 }
            }
            order => Self { order, places },
        }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub fn get(&self, nth: usize) -> TrackId {
        self.order
            .as_ref()
            .map_or(TrackId::new(self.places.start + nth), |order| order[self.places.start + nth])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = TrackId> + '_ {
        (0..self.len()).map(|nth| self.get(nth))
    }

    fn identity(&self) -> (Option<*const TrackId>, &Range<usize>) {
        (self.order.as_ref().map(|order| order.as_ptr()), &self.places)
    }
}

impl PartialEq for Tracks {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Tracks {}

impl Hash for Tracks {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// One row as it is drawn: the same layer of one or more neighbouring tracks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    pub tracks: Tracks,
    pub layer: Layer,
    /// The deeper rows are folded into this one: it carries their marks, and any of their work
    /// that the rows above do not enclose.
    pub folded: bool,
    /// The instants have no lane of their own, so this one carries their marks.
    pub marks_instants: bool,
}

impl Lane {
    pub fn new(tracks: Range<usize>, layer: Layer) -> Self {
        Self { tracks: Tracks::new(None, tracks), layer, folded: false, marks_instants: false }
    }

    pub fn is_merged(&self) -> bool {
        self.tracks.len() > 1
    }

    pub(crate) fn shape(&self, tile: Tile) -> Shape {
        let merges = self.is_merged();
        Shape { tile, box_length: if merges { u64::MAX } else { box_length(tile.level) }, merges }
    }

    /// The rows of one of its tracks whose work it shows, each with the layer that its slices are of.
    pub fn worked_rows<'a>(&self, track: &'a Track) -> impl Iterator<Item = (Layer, &'a Row)> + use<'a> {
        paging::worked_rows(track, self.layer, self.folded)
    }

    /// Those of which it shows only the marks.
    pub(crate) fn marking_rows<'a>(&self, track: &'a Track) -> impl Iterator<Item = &'a Row> + use<'a> {
        let deeper = match self.layer {
            Layer::Depth(depth) if self.folded => track.rows().get(depth as usize + 1..).unwrap_or_default(),
            _ => &[],
        };
        deeper.iter().chain(self.marks_instants.then(|| track.row(Layer::Instants)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    Slices(Lane),
    /// A position in `Trace::counters`.
    Counter(usize),
    Band(Band),
}

/// From this length on, a slice of an unmerged lane is a box of its own at that level.
pub fn box_length(level: u32) -> u64 {
    if level == 0 { 1 } else { BOX_BINS << level }
}
