//! Finds the slices that the ends of flows belong to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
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
    /// As `Enclosing`, but of one that ends at the time and one that begins then, the first.
    Before,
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
        let mut sweep = Sweep { rows: vec![Latest::default(); track.rows.len() + 2], at: None, before: None };
        for ((anchor, _), end) in anchors.iter().zip(&mut ends).filter(|(_, end)| end.is_none()) {
            let time = anchor.time.saturating_sub(destination.origin);
            *end = bind_end(track, id, time, anchor.binding, &mut sweep);
        }
    }
    ends
}

/// How far binding has come in a track.
struct Sweep {
    /// In its instants, in each of its rows, and in the empty row below.
    rows: Vec<Latest>,
    /// At the time, and a nanosecond before it.
    at: Option<Front>,
    before: Option<Front>,
}

impl Sweep {
    fn holding(&mut self, track: &Track, layer: Layer, time: Nanos) -> Option<(Layer, usize)> {
        let latest = match layer {
            Layer::Instants => &mut self.rows[0],
            Layer::Depth(depth) => &mut self.rows[1 + track.rows.len().min(depth as usize)],
        };
        latest
            .advance(track.row(layer), time)
            .filter(|(slice, _)| slice.end >= time)
            .map(|(_, index)| (layer, index))
    }
}

/// A slice's start, depth, index and end.
type Begun = (Nanos, u32, usize, Nanos);

/// All rows at one time. Only those in which a slice has begun since are looked at, so depth costs nothing.
struct Front {
    rows: Vec<Latest>,
    /// The next start in each row, with its depth.
    coming: BinaryHeap<Reverse<(Nanos, u32)>>,
    /// Some of them have ended.
    begun: BinaryHeap<Begun>,
    /// Of those that ended at the time, the one that began last.
    ended: Option<Begun>,
}

impl Front {
    /// `time` must not go back.
    fn advance<'a>(front: &'a mut Option<Self>, track: &Track, time: Nanos) -> &'a Self {
        let front = front.get_or_insert_with(|| Self {
            rows: vec![Latest::default(); track.rows.len()],
            coming: (0..track.rows.len() as u32).map(|depth| Reverse((Nanos::MIN, depth))).collect(),
            begun: BinaryHeap::new(),
            ended: None,
        });
        while let Some(mut next) = front.coming.peek_mut().filter(|next| next.0.0 <= time) {
            let (depth, latest) = (next.0.1, &mut front.rows[next.0.1 as usize]);
            let found =
                latest.advance(&track.rows[depth as usize], time).filter(|(slice, _)| slice.end >= time);
            front.begun.extend(found.map(|(slice, index)| (slice.start, depth, index, slice.end)));
            match latest.next_start.filter(|&start| start < Nanos::MAX) {
                Some(start) => next.0.0 = start,
                None => _ = PeekMut::pop(next),
            }
        }
        front.ended.take_if(|own| own.3 < time);
        while let Some(top) = front.begun.peek_mut().filter(|top| top.3 <= time && top.0 < time) {
            front.ended = front.ended.max(Some(PeekMut::pop(top)).filter(|own| own.3 == time));
        }
        front
    }

    /// Of the slices that hold the time, the one that began last. One that ends then comes after any other.
    fn innermost(&self) -> Option<(Layer, usize)> {
        self.begun.peek().or(self.ended.as_ref()).map(|&(_, depth, index, _)| (Layer::Depth(depth), index))
    }

    fn next(&self) -> Option<(Layer, usize)> {
        self.coming.peek().map(|&Reverse((_, depth))| (Layer::Depth(depth), self.rows[depth as usize].begun))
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
    let slice_at = |&(layer, index): &(Layer, usize)| track.row(layer).get(index);
    let touching = |layer: Layer, during: Range<Nanos>| {
        track.row(layer).touching(during).map(move |index| (layer, index))
    };
    let (before, now) = (time.saturating_sub(1), time..time.saturating_add(1));
    // Where calls nest, the innermost is nearly always the one, and the rows need no search.
    let found = match binding {
        Binding::Layer(layer) => latest.holding(track, layer, time),
        Binding::Ending => {
            let ends = |found: &(Layer, usize)| slice_at(found).end == time;
            let innermost = Front::advance(&mut latest.before, track, before).innermost();
            let search = || depths.filter_map(|layer| touching(layer, before..time).next_back()).rfind(ends);
            innermost.filter(|found| track.nests && ends(found)).or_else(search)
        }
        Binding::Before => Front::advance(&mut latest.before, track, before).innermost(),
        Binding::Next => Front::advance(&mut latest.before, track, before).next(),
        Binding::Labelled(label) => {
            let is_it = |found: &(Layer, usize)| slice_at(found).label == label;
            let innermost = Front::advance(&mut latest.at, track, time).innermost();
            let starts_now =
                |found: &(Layer, usize)| track.nests && is_it(found) && slice_at(found).start == time;
            (touching(Layer::Instants, now.clone()).rfind(is_it))
                .or_else(|| innermost.filter(starts_now))
                .or_else(|| depths.flat_map(|layer| touching(layer, now.clone())).rfind(is_it))
        }
        Binding::Nth(layer, _) if let Some(found) = latest.holding(track, layer, time) => Some(found),
        Binding::Enclosing | Binding::Nth(..) => (Front::advance(&mut latest.at, track, time).innermost())
            .or_else(|| latest.holding(track, Layer::Instants, time)),
    }?;
    let time = if matches!(binding, Binding::Next) { slice_at(&found).start } else { time };
    Some(FlowEnd { slice: SliceId::new(id, found.0, found.1), time })
}
