//! The one selection that every view shares.

use std::ops::Range;
use std::sync::Arc;

use tracescape_analysis::filter::Matcher;
use tracescape_analysis::range_summary::{RangeSummary, Rows};
use tracescape_core::{Error, Flow, Layer, Nanos, Progress, SliceId, Trace, TrackId};
use tracescape_shaders::Lane;

/// How many flows a selection shows, and how many slices inside it are asked for theirs.
pub(super) const MAX_FLOWS: usize = 300;

const MAX_INNER_FLOWS: usize = 40;
const MAX_INNER_SLICES: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    pub lane: Lane,
    pub level: u32,
    pub bin: u64,
}

impl Cell {
    pub fn time(&self) -> Range<Nanos> {
        (self.bin << self.level) as Nanos..((self.bin + 1) << self.level).min(Nanos::MAX as u64) as Nanos
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    Slice(SliceId),
    Cell(Cell),
    Range(Range<Nanos>),
}

impl Selection {
    pub fn time(&self, trace: &Trace) -> Range<Nanos> {
        match self {
            Self::Slice(id) => trace.slice(*id).start..trace.slice(*id).end,
            Self::Cell(cell) => cell.time(),
            Self::Range(time) => time.clone(),
        }
    }

    /// What it holds. A range counts every depth of `tracks`.
    pub fn summary(
        &self,
        trace: &Arc<Trace>,
        (tracks, kept): (&[TrackId], &Arc<Matcher>),
        progress: &Progress,
    ) -> Result<RangeSummary, Error> {
        let rows = match self {
            Self::Cell(Cell { lane, .. }) => {
                Rows::Lane { tracks: lane.tracks.iter().collect(), layer: lane.layer, is_folded: lane.folded }
            }
            _ => Rows::Tracks(tracks.to_vec()),
        };
        RangeSummary::of(trace, self.time(trace), rows, kept, progress)
    }

    pub fn row(&self) -> Option<(TrackId, Layer)> {
        match self {
            Self::Slice(id) => Some((id.track, id.layer)),
            Self::Cell(cell) => Some((cell.lane.tracks.get(0), cell.lane.layer)),
            Self::Range(_) => None,
        }
    }

    /// A slice's own flows, then those of the slices inside it: an operator leads to its kernels.
    /// Too many of those would make a curtain: they are left out, and the flag says so.
    pub fn flows(&self, trace: &Trace) -> (Vec<Flow>, bool) {
        let (&Self::Slice(id), 1..) = (self, trace.flows().len()) else { return (Vec::new(), false) };
        let (track, time) = (trace.track(id.track), self.time(trace));
        let deeper = (0..track.rows().len() as u32).map(Layer::Depth).filter(|&layer| layer > id.layer);
        let inner = deeper.flat_map(|layer| {
            track.row(layer).touching(time.clone()).map(move |index| SliceId::new(id.track, layer, index))
        });
        let is_inside =
            |&inner: &SliceId| trace.slice(inner).start >= time.start && trace.slice(inner).end <= time.end;
        let mut flows: Vec<Flow> = trace.flows_of(id).take(MAX_FLOWS).collect();
        let inner = inner.take(MAX_INNER_SLICES).filter(is_inside).flat_map(|id| trace.flows_of(id));
        let inner: Vec<Flow> = inner.take(MAX_INNER_FLOWS + 1).collect();
        let has_more = inner.len() > MAX_INNER_FLOWS;
        for flow in inner.into_iter().filter(|_| !has_more) {
            if !flows.contains(&flow) {
                flows.push(flow);
            }
        }
        (flows, has_more)
    }
}

/// The slices that enclose it, innermost first.
pub fn around(trace: &Trace, id: SliceId) -> Vec<SliceId> {
    let (track, inner) = (trace.track(id.track), trace.slice(id));
    let enclosing = |layer: Layer| {
        let index = track.row(layer).touching(inner.start..inner.start + 1).next_back()?;
        (track.row(layer).get(index).end >= inner.end).then(|| SliceId::new(id.track, layer, index))
    };
    let above = if let Layer::Depth(depth) = id.layer { depth } else { track.rows().len() as u32 };
    (0..above).rev().map(Layer::Depth).filter_map(enclosing).collect()
}
