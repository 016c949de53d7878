//! Finds the slices that the ends of flows belong to.

use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

use super::PlaceId;
use crate::memory::locked;
use crate::model::{FlowEnd, LabelId, Layer, Nanos, Row, Slice, SliceId, Track, TrackId};

/// Which slice of a queue a flow's end belongs to.
#[derive(Clone, Copy, Debug)]
pub enum Binding {
    /// Of those that hold the time, the one that began last.
    Enclosing,
    /// The first to begin at the time or later.
    Next,
    /// The innermost one that ends at the time.
    Ending,
    Labelled(LabelId),
    Layer(Layer),
    /// The slice at this position in a row, if it holds the time. Otherwise as `Layer`, or `Enclosing`.
    Nth(Layer, u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Anchor {
    pub place: PlaceId,
    pub time: Nanos,
    pub binding: Binding,
}

/// Where a place's events went: its tracks, and the time that became zero.
#[derive(Clone, Default)]
pub(super) struct Destination {
    pub tracks: Range<usize>,
    pub origin: Nanos,
}

/// How many anchors one thread binds at a time.
const BATCH_LEN: usize = 1 << 13;

/// Binds `count` anchors. It visits each queue in time order, so that it seldom goes back to a block.
pub(super) fn bind_all(
    count: usize,
    anchor: impl Fn(usize) -> Anchor,
    tracks: &[Track],
    destinations: &[Destination],
) -> Vec<Option<FlowEnd>> {
    let mut anchors: Vec<(Anchor, usize)> = (0..count).map(|index| (anchor(index), index)).collect();
    anchors.par_sort_by_key(|(anchor, _)| (anchor.place.0, anchor.time));
    let ends = Mutex::new(vec![None; count]);
    anchors.par_chunks(BATCH_LEN).for_each(|batch| {
        for anchors in batch.chunk_by(|a, b| a.0.place == b.0.place) {
            let bound = bind_in_queue(anchors, tracks, &destinations[anchors[0].0.place.index()]);
            let mut ends = locked(&ends);
            anchors.iter().zip(bound).for_each(|(&(_, index), end)| ends[index] = end);
        }
    });
    std::mem::take(&mut locked(&ends))
}

fn bind_in_queue(
    anchors: &[(Anchor, usize)],
    tracks: &[Track],
    destination: &Destination,
) -> Vec<Option<FlowEnd>> {
    let mut ends = vec![None; anchors.len()];
    for index in destination.tracks.clone() {
        if !ends.contains(&None) {
            break;
        }
        let (track, id) = (&tracks[index], TrackId::new(index));
        let mut sweep = Sweep(vec![Latest::default(); track.rows.len() + 2]);
        for ((anchor, _), end) in anchors.iter().zip(&mut ends).filter(|(_, end)| end.is_none()) {
            let time = anchor.time.saturating_sub(destination.origin);
            *end = bind_end(track, id, time, anchor.binding, &mut sweep);
        }
    }
    ends
}

/// How far binding has come in a track's instants, in each of its rows, and in the empty row below.
struct Sweep(Vec<Latest>);

impl Sweep {
    fn of(&mut self, track: &Track, layer: Layer) -> &mut Latest {
        match layer {
            Layer::Instants => &mut self.0[0],
            Layer::Depth(depth) => &mut self.0[1 + track.rows.len().min(depth as usize)],
        }
    }
}

/// The last slice of a row that has begun.
#[derive(Clone, Default)]
struct Latest {
    begun: usize,
    slice: Option<Slice>,
    /// None until the row is first looked at.
    next_start: Option<Nanos>,
}

impl Latest {
    /// Gives the slice and its index. `time` must not go back.
    fn advance(&mut self, row: &Row, time: Nanos) -> Option<(Slice, usize)> {
        if self.next_start.is_none_or(|start| start <= time) {
            let has_begun = |index: usize| index < row.len() && row.get(index).start <= time;
            // Steps that double and then halve stay near the last position.
            let mut step = 1;
            while has_begun(self.begun + step - 1) {
                (self.begun, step) = (self.begun + step, 2 * step);
            }
            while step > 1 {
                step /= 2;
                self.begun += if has_begun(self.begun + step - 1) { step } else { 0 };
            }
            self.slice = self.begun.checked_sub(1).map(|index| row.get(index));
            self.next_start =
                Some(if self.begun < row.len() { row.get(self.begun).start } else { Nanos::MAX });
        }
        self.slice.map(|slice| (slice, self.begun - 1))
    }
}

fn bind_end(
    track: &Track,
    id: TrackId,
    time: Nanos,
    binding: Binding,
    latest: &mut Sweep,
) -> Option<FlowEnd> {
    if let Binding::Nth(layer, index) = binding {
        let (row, index) = (track.row(layer), index as usize);
        let holds = |slice: Slice| (slice.start..=slice.end).contains(&time);
        if index < row.len() && holds(row.get(index)) {
            return Some(FlowEnd { slice: SliceId::new(id, layer, index), time });
        }
    }
    let depths = (0..track.rows.len() as u32).map(Layer::Depth);
    let mut holding = |layer: Layer| {
        let (slice, index) = latest.of(track, layer).advance(track.row(layer), time)?;
        (slice.end >= time).then(|| (slice, SliceId::new(id, layer, index)))
    };
    let slice_at = |layer: Layer, index: usize| (track.row(layer).get(index), SliceId::new(id, layer, index));
    let following = |layer: Layer| {
        let index = track.row(layer).first_from(time);
        (index < track.row(layer).len()).then(|| slice_at(layer, index))
    };
    let touching = |layer: Layer, during: Range<Nanos>| {
        track.row(layer).touching(during).map(move |index| (layer, index))
    };
    let (slice, id) = match binding {
        Binding::Layer(layer) => holding(layer),
        Binding::Ending => {
            let candidates = depths.filter_map(|layer| touching(layer, time - 1..time).next_back());
            candidates.map(|(layer, index)| slice_at(layer, index)).rfind(|(slice, _)| slice.end == time)
        }
        Binding::Next => depths.filter_map(following).min_by_key(|(slice, _)| slice.start),
        Binding::Labelled(label) => {
            let candidates = track.layers().flat_map(|layer| touching(layer, time..time.saturating_add(1)));
            candidates.map(|(layer, index)| slice_at(layer, index)).rfind(|(slice, _)| slice.label == label)
        }
        Binding::Nth(layer, _) if holding(layer).is_some() => holding(layer),
        Binding::Enclosing | Binding::Nth(..) => depths
            .filter_map(&mut holding)
            .max_by_key(|(slice, _)| (slice.end > time || slice.start == time, slice.start))
            .or_else(|| holding(Layer::Instants)),
    }?;
    Some(FlowEnd { slice: id, time: time.max(slice.start) })
}
