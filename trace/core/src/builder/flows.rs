//! Joins the points of a flow into links, once all files are read.

use std::io;

use rayon::prelude::*;

use super::binding::{Anchor, Binding, Destination, bind_all};
use super::run::Record;
use super::sorter::Sorter;
use super::{Builder, Place, PlaceId, Warnings, at_time};
use crate::memory::Memory;
use crate::model::{Flow, Flows, LabelId, Layer, LeftOut, Track, TrackId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowPhase {
    Start,
    Step,
    End,
    /// An end that leaves the flow open for further ends.
    Branch,
}

struct Point {
    phase: FlowPhase,
    anchor: Anchor,
    label: LabelId,
    turn: i64,
    is_linked: bool,
}

/// Chain, time, turn, place, label, and the binding with the phase in its lowest bits.
const WORDS: usize = 6;
const PHASES: [FlowPhase; 4] = [FlowPhase::Start, FlowPhase::Step, FlowPhase::End, FlowPhase::Branch];

impl Point {
    fn from_record([_, time, turn, place, label, manner]: Record<WORDS>) -> Self {
        let anchor = Anchor { place: PlaceId(place as u32), time, binding: binding_from_bits(manner >> 2) };
        Self {
            phase: PHASES[manner as usize & 3],
            anchor,
            label: LabelId(label as u32),
            turn,
            is_linked: false,
        }
    }
}

const LAYER_BITS: u32 = 20;
const LAYER_MASK: i64 = (1 << LAYER_BITS) - 1;

fn binding_to_bits(binding: Binding) -> i64 {
    let layer_bits = |layer: Layer| match layer {
        Layer::Instants => 0,
        Layer::Depth(depth) => (i64::from(depth) + 1).min(LAYER_MASK),
    };
    match binding {
        Binding::Enclosing => 0,
        Binding::Next => 1,
        Binding::Ending => 2,
        Binding::Labelled(label) => 3 | i64::from(label.0) << 3,
        Binding::Layer(layer) => 4 | layer_bits(layer) << 3,
        Binding::Nth(layer, nth) => 5 | layer_bits(layer) << 3 | i64::from(nth) << (3 + LAYER_BITS),
    }
}

fn binding_from_bits(bits: i64) -> Binding {
    let layer = ((bits >> 3 & LAYER_MASK) as u32).checked_sub(1).map_or(Layer::Instants, Layer::Depth);
    match bits & 7 {
        0 => Binding::Enclosing,
        1 => Binding::Next,
        2 => Binding::Ending,
        3 => Binding::Labelled(LabelId((bits >> 3) as u32)),
        4 => Binding::Layer(layer),
        _ => Binding::Nth(layer, (bits >> (3 + LAYER_BITS)) as u32),
    }
}

#[derive(Clone, Default)]
pub(super) struct PendingFlows {
    points: Sorter<WORDS>,
    /// The last turn of each file.
    pub file_ends: Vec<i64>,
    links: Vec<([Anchor; 2], LabelId)>,
    /// How many links were given whole. Those of points come after them.
    given: usize,
    /// Those whose slices are known, but with places for tracks and on the producer's clock.
    pub bound: Vec<Flow>,
}

impl Builder {
    /// Gives the flow's number.
    pub fn flow(&mut self, from: Anchor, to: Anchor, label: LabelId) -> usize {
        self.flows.links.push(([from, to], label));
        self.flows.links.len() - 1
    }

    /// Says where in their rows a flow's slices are, since several may hold the same time.
    pub(crate) fn pin_flow(&mut self, number: usize, positions: [u64; 2]) {
        for (anchor, position) in self.flows.links[number].0.iter_mut().zip(positions) {
            if let (Binding::Layer(layer), Ok(position)) = (anchor.binding, position.try_into()) {
                anchor.binding = Binding::Nth(layer, position);
            }
        }
    }

    /// One point of the flow that the importer numbers `chain`. The numbers hold across files.
    pub fn flow_point(&mut self, chain: u64, phase: FlowPhase, anchor: Anchor, label: LabelId) {
        let (turn, manner) = (self.next_turn(), binding_to_bits(anchor.binding) << 2 | phase as i64);
        let record = [chain as i64, anchor.time, turn, anchor.place.0.into(), label.0.into(), manner];
        self.flows.points.push(record, &self.memory);
    }
}

impl PendingFlows {
    pub fn join_points(
        &mut self,
        places: &[Place],
        left_out: &mut LeftOut,
        memory: &Memory,
    ) -> io::Result<()> {
        self.given = self.links.len();
        let (points, file_ends) = (std::mem::take(&mut self.points), std::mem::take(&mut self.file_ends));
        let file = |point: &Point| file_ends.partition_point(|&last| last < point.turn);
        let moment = |point: &Point| {
            (point.anchor.time.saturating_add(places[point.anchor.place.index()].clock_offset), point.turn)
        };
        let (points, mut single) = (points.finish(memory), 0);
        let (mut points, mut chain) = (points.all()?, Vec::new());
        while let Some(first) = points.next()? {
            chain.clear();
            chain.push(Point::from_record(first));
            while let Some(further) = points.next_of(first[0])? {
                chain.push(Point::from_record(further));
            }
            if file_ends.len() > 1 {
                chain.sort_by_key(moment);
                if !is_plain(&chain) {
                    // The files use the number each for their own flows.
                    chain.sort_by_key(file);
                    chain.chunk_by_mut(|a, b| file(a) == file(b)).for_each(|own| self.join_chain(own));
                    chain.retain(|point| !point.is_linked);
                    chain.sort_by_key(moment);
                }
            }
            self.join_chain(&mut chain);
            single += chain.iter().filter(|point| !point.is_linked).count() as u64;
        }
        left_out.add("flow events whose other end is outside the recording", single);
        Ok(())
    }

    fn join_chain(&mut self, chain: &mut [Point]) {
        // A GPU's clock can put an end before its start, and one launch of a CUDA graph reaches
        // many kernels. With one start there is no doubt.
        let has_one_start = starts(chain) == 1;
        if has_one_start {
            chain.sort_by_key(|point| point.phase != FlowPhase::Start);
        }
        let mut source: Option<usize> = None;
        for index in 0..chain.len() {
            let Point { phase, anchor, .. } = chain[index];
            if let Some(from) = source.filter(|_| phase != FlowPhase::Start) {
                self.links.push(([chain[from].anchor, anchor], chain[from].label));
                (chain[from].is_linked, chain[index].is_linked) = (true, true);
            }
            source = match phase {
                FlowPhase::Start | FlowPhase::Step => Some(index),
                FlowPhase::End if !has_one_start => None,
                FlowPhase::End | FlowPhase::Branch => source,
            };
        }
    }

    pub fn bind(
        self,
        tracks: &[Track],
        destinations: &[Destination],
        warnings: &mut Warnings,
        left_out: &mut LeftOut,
    ) -> Flows {
        let anchor = |index: usize| self.links[index / 2].0[index % 2];
        let ends = bind_all(2 * self.links.len(), anchor, tracks, destinations);
        let mut flows = self.bound;
        flows.par_iter_mut().flat_map_iter(|flow| [&mut flow.from, &mut flow.to]).for_each(|end| {
            let destination = &destinations[end.slice.track.index()];
            end.slice.track = TrackId::new(destination.tracks.start);
            end.time -= destination.origin;
        });
        flows.reserve_exact(self.links.len());
        let links = self.links.into_iter().zip(ends.as_chunks::<2>().0);
        for (index, (([from, _], label), ends)) in links.enumerate() {
            match ends[0].zip(ends[1]) {
                Some((from, to)) => flows.push(Flow { from, to, label }),
                // A point's slice may be of a category that was not recorded.
                None if index >= self.given => left_out.add("flows with an end outside every slice", 1),
                None => warnings
                    .count("Flows with an end outside every slice are not drawn", || at_time(from.time)),
            }
        }
        drop(ends);
        Flows::new(flows)
    }
}

fn starts(chain: &[Point]) -> usize {
    chain.iter().filter(|point| point.phase == FlowPhase::Start).count()
}

/// Whether it has one start, or else each start is ended before the next.
fn is_plain(chain: &[Point]) -> bool {
    let follow = |is_open: bool, point: &Point| {
        (is_open != (point.phase == FlowPhase::Start))
            .then_some(matches!(point.phase, FlowPhase::Start | FlowPhase::Step))
    };
    starts(chain) == 1 || chain.iter().try_fold(false, follow) == Some(false)
}
