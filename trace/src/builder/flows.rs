//! Joins the points of a flow into links, and binds their ends to slices.

use std::ops::Range;

use super::{PlaceId, Warnings, at_time};
use crate::model::{Flow, FlowEnd, Flows, LabelId, Layer, Nanos, SliceId, Track, TrackId};

/// Which slice of a queue a flow's end belongs to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Binding {
    /// Of those that hold the time, the one that began last.
    Enclosing,
    /// The first to begin at the time or later.
    Next,
    /// The innermost one that ends at the time.
    Ending,
    Labelled(LabelId),
    Layer(Layer),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Anchor {
    pub place: PlaceId,
    pub time: Nanos,
    pub binding: Binding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FlowPhase {
    Start,
    Step,
    End,
    /// An end that leaves the flow open for further ends.
    Branch,
}

#[derive(Clone)]
struct Point {
    chain: usize,
    phase: FlowPhase,
    anchor: Anchor,
    label: LabelId,
}

#[derive(Clone, Default)]
pub(super) struct PendingFlows {
    points: Vec<Point>,
    links: Vec<(Anchor, Anchor, LabelId)>,
}

/// Where a place's events went: its tracks, and the time that became zero.
#[derive(Clone, Default)]
pub(super) struct Destination {
    pub tracks: Range<usize>,
    pub origin: Nanos,
}

impl PendingFlows {
    pub fn link(&mut self, from: Anchor, to: Anchor, label: LabelId) {
        self.links.push((from, to, label));
    }

    pub fn point(&mut self, chain: usize, phase: FlowPhase, anchor: Anchor, label: LabelId) {
        self.points.push(Point { chain, phase, anchor, label });
    }

    pub fn join_points(&mut self, warnings: &mut Warnings) {
        let mut points = std::mem::take(&mut self.points);
        points.sort_by_key(|point| (point.chain, point.anchor.time));
        for chain in points.chunk_by_mut(|a, b| a.chain == b.chain) {
            // A device's clock can put an end before its start. With one start there is no doubt.
            if chain.iter().filter(|point| point.phase == FlowPhase::Start).count() == 1 {
                chain.sort_by_key(|point| point.phase != FlowPhase::Start);
                // One launch of a CUDA graph reaches many kernels.
                chain
                    .iter_mut()
                    .filter(|point| point.phase == FlowPhase::End)
                    .for_each(|point| point.phase = FlowPhase::Branch);
            }
            self.join_chain(chain, warnings);
        }
    }

    fn join_chain(&mut self, chain: &[Point], warnings: &mut Warnings) {
        let mut linked = vec![false; chain.len()];
        let mut source: Option<usize> = None;
        for (index, point) in chain.iter().enumerate() {
            if let Some(from) = source.filter(|_| point.phase != FlowPhase::Start) {
                self.link(chain[from].anchor, point.anchor, chain[from].label);
                (linked[from], linked[index]) = (true, true);
            }
            source = match point.phase {
                FlowPhase::Start | FlowPhase::Step => Some(index),
                FlowPhase::End => None,
                FlowPhase::Branch => source,
            };
        }
        for (point, _) in chain.iter().zip(linked).filter(|(_, linked)| !linked) {
            warnings.count("Flow events with no other end are not drawn", || at_time(point.anchor.time));
        }
    }

    pub fn bind(self, tracks: &[Track], destinations: &[Destination], warnings: &mut Warnings) -> Flows {
        let bind = |anchor: Anchor| {
            let destination = &destinations[anchor.place.0];
            let time = anchor.time.saturating_sub(destination.origin);
            destination
                .tracks
                .clone()
                .find_map(|index| bind_end(&tracks[index], TrackId::new(index), time, anchor.binding))
        };
        let mut flows = Vec::with_capacity(self.links.len());
        for (from, to, label) in self.links {
            match bind(from).zip(bind(to)) {
                Some((from, to)) => flows.push(Flow { from, to, label }),
                None => warnings
                    .count("Flows with an end outside every slice are not drawn", || at_time(from.time)),
            }
        }
        Flows::new(flows)
    }
}

fn bind_end(track: &Track, id: TrackId, time: Nanos, binding: Binding) -> Option<FlowEnd> {
    let depths = (0..track.rows.len() as u32).map(Layer::Depth);
    let holding = |layer: Layer| {
        let row = track.row(layer);
        let index = row.first_from(time.saturating_add(1)).checked_sub(1)?;
        Some((row.get(index), SliceId::new(id, layer, index))).filter(|(slice, _)| slice.end >= time)
    };
    let following = |layer: Layer| {
        let row = track.row(layer);
        let index = row.first_from(time);
        (index < row.len()).then(|| (row.get(index), SliceId::new(id, layer, index)))
    };
    let (slice, id) = match binding {
        Binding::Layer(layer) => holding(layer),
        Binding::Ending => {
            let ending = |layer: Layer| {
                track
                    .row(layer)
                    .touching(time - 1..time)
                    .next_back()
                    .map(|index| (track.row(layer).get(index), SliceId::new(id, layer, index)))
            };
            depths.filter_map(ending).rfind(|(slice, _)| slice.end == time)
        }
        Binding::Next => depths.filter_map(following).min_by_key(|(slice, _)| slice.start),
        Binding::Labelled(label) => {
            let touching = |layer: Layer| {
                track
                    .row(layer)
                    .touching(time..time.saturating_add(1))
                    .map(move |index| SliceId::new(id, layer, index))
            };
            let candidates = track.layers().flat_map(touching);
            candidates
                .map(|id| (track.row(id.layer).get(id.index), id))
                .rfind(|(slice, _)| slice.label == label)
        }
        Binding::Enclosing => depths
            .filter_map(holding)
            .max_by_key(|(slice, _)| (slice.end > time || slice.start == time, slice.start))
            .or_else(|| holding(Layer::Instants)),
    }?;
    Some(FlowEnd { slice: id, time: time.max(slice.start) })
}
