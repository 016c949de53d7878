//! Joins the points of a flow into links, once all files are read.

use std::io;
use std::sync::Arc;

use super::binding::{Anchor, Binding, Destination, bind_all};
use super::{Builder, Place, PlaceId, Warnings, at_time};
use crate::memory::Memory;
use crate::model::{Flow, FlowSorter, Flows, LabelId, Layer, LeftOut, Track, TrackId};
use crate::sorter::Record;
use crate::sorter::Sorter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowPhase {
    Start,
    Step,
    End,
    /// An end that leaves the flow open for further ends.
    Branch,
    /// A start that need not have an end, such as a call that may have launched something.
    Offer,
}

impl FlowPhase {
    fn starts(self) -> bool {
        matches!(self, Self::Start | Self::Offer)
    }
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
const PHASES: [FlowPhase; 5] =
    [FlowPhase::Start, FlowPhase::Step, FlowPhase::End, FlowPhase::Branch, FlowPhase::Offer];

impl Point {
    fn from_record([_, time, turn, place, label, manner]: Record<WORDS>) -> Self {
        let anchor = Anchor { place: PlaceId(place as u32), time, binding: binding_from_bits(manner >> 3) };
        Self {
            phase: PHASES[manner as usize & 7],
            anchor,
            label: LabelId(label as u32),
            turn,
            is_linked: false,
        }
    }
}

/// What a link takes while it is bound, and how many are at least and at most.
const BINDING_BYTES: u64 = 512;
const LINKS_AT_ONCE: (u64, u64) = (1 << 13, 1 << 16);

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
        Binding::Before => 6,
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
        6 => Binding::Before,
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
    /// Place, time and binding of each end, and then the label with whether the link was given whole.
    links: Sorter<7>,
    /// Those whose slices are known, but with places for tracks and on the producer's clock.
    pub bound: Vec<Flow>,
}

impl Builder {
    pub fn flow(&mut self, from: Anchor, to: Anchor, label: LabelId) {
        self.flows.link([from, to], label, true, &self.memory);
    }

    /// One point of the flow that the importer numbers `chain`. The numbers hold across files.
    pub fn flow_point(&mut self, chain: u64, phase: FlowPhase, anchor: Anchor, label: LabelId) {
        let (turn, manner) = (self.next_turn(), binding_to_bits(anchor.binding) << 3 | phase as i64);
        let record = [chain as i64, anchor.time, turn, anchor.place.0.into(), label.0.into(), manner];
        self.flows.points.push(record, &self.memory);
    }
}

impl PendingFlows {
    fn link(&mut self, ends: [Anchor; 2], label: LabelId, is_given: bool, memory: &Memory) {
        let [[a, b, c], [d, e, f]] =
            ends.map(|end| [end.place.0.into(), end.time, binding_to_bits(end.binding)]);
        self.links.push([a, b, c, d, e, f, i64::from(label.0) << 1 | i64::from(is_given)], memory);
    }

    pub fn join_points(
        &mut self,
        places: &[Place],
        left_out: &mut LeftOut,
        memory: &Memory,
    ) -> io::Result<()> {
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
                    chain
                        .chunk_by_mut(|a, b| file(a) == file(b))
                        .for_each(|own| self.join_chain(own, memory));
                    chain.retain(|point| !point.is_linked);
                    chain.sort_by_key(moment);
                }
            }
            self.join_chain(&mut chain, memory);
            single += chain.iter().filter(|point| !point.is_linked && point.phase != FlowPhase::Offer).count()
                as u64;
        }
        left_out.add("flow events whose other end is outside the recording", single);
        Ok(())
    }

    fn join_chain(&mut self, chain: &mut [Point], memory: &Memory) {
        // A GPU's clock can put an end before its start, and one launch of a CUDA graph reaches
        // many kernels. With one start there is no doubt.
        let has_one_start = starts(chain) == 1;
        if has_one_start {
            chain.sort_by_key(|point| !point.phase.starts());
        }
        let mut source: Option<usize> = None;
        for index in 0..chain.len() {
            let Point { phase, anchor, .. } = chain[index];
            if let Some(from) = source.filter(|_| !phase.starts()) {
                self.link([chain[from].anchor, anchor], chain[from].label, false, memory);
                (chain[from].is_linked, chain[index].is_linked) = (true, true);
            }
            source = match phase {
                FlowPhase::Start | FlowPhase::Offer | FlowPhase::Step => Some(index),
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
        memory: &Memory,
        for_pages: &Arc<Memory>,
    ) -> io::Result<Flows> {
        let mut flows = FlowSorter::default();
        for mut flow in self.bound {
            for end in [&mut flow.from, &mut flow.to] {
                let destination = &destinations[end.slice.track.index()];
                end.slice.track = TrackId::new(destination.tracks.start);
                end.time -= destination.origin;
            }
            flows.push(flow, memory);
        }
        let at_once = (memory.quarter() / BINDING_BYTES).clamp(LINKS_AT_ONCE.0, LINKS_AT_ONCE.1) as usize;
        let (sorted, mut links) = (self.links.finish(memory), Vec::new());
        let mut sorted = sorted.all()?;
        while sorted.take(at_once, &mut links)? {
            let anchor = |index: usize| {
                let [place, time, binding] = links[index / 2].as_chunks().0[index % 2];
                Anchor { place: PlaceId(place as u32), time, binding: binding_from_bits(binding) }
            };
            let ends = bind_all(2 * links.len(), anchor, tracks, destinations);
            for (&[_, time, .., label], ends) in links.iter().zip(ends.as_chunks::<2>().0) {
                match ends[0].zip(ends[1]) {
                    Some((from, to)) => {
                        flows.push(Flow { from, to, label: LabelId((label >> 1) as u32) }, memory)
                    }
                    // A point's slice may be of a category that was not recorded.
                    None if label & 1 == 0 => left_out.add("flows with an end outside every slice", 1),
                    None => warnings
                        .count("Flows with an end outside every slice are not drawn", || at_time(time)),
                }
            }
        }
        flows.finish(tracks.len(), memory, for_pages)
    }
}

fn starts(chain: &[Point]) -> usize {
    chain.iter().filter(|point| point.phase.starts()).count()
}

/// Whether it has one start, or else each start is ended before the next.
fn is_plain(chain: &[Point]) -> bool {
    let follow = |is_open: bool, point: &Point| {
        (is_open != point.phase.starts()).then_some(point.phase.starts() || point.phase == FlowPhase::Step)
    };
    starts(chain) == 1 || chain.iter().try_fold(false, follow) == Some(false)
}
