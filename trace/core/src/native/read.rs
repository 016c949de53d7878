use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::block::{BlockRecord, on_clock};
use super::frame::{
    self, FILE_HEADER_LEN, FRAME_HEADER_LEN, FrameHeader, Kind, MAGIC, MARKER, MAX_PAYLOAD_LEN, VERSION,
};
use super::payload::{FlowPoint, Frame, OpenRecord, PLACE_KINDS, Way, depth_of, layer_at};
use crate::builder::{Anchor, Binding, Builder, Event, PlaceId, PlaceKind};
use crate::input::{Input, Source};
use crate::model::{DAMAGED, FlowEnd, LabelId, Nanos, flow_of};

/// False frames may lie within one another, and each costs a checksum of its whole length.
const MAX_CHECKED_IN_VAIN: u64 = 2 * MAX_PAYLOAD_LEN as u64;

pub fn recognises(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

pub fn import(input: &mut Input, source: &Source, builder: &mut Builder) -> Result<Nanos, String> {
    match frame::version(input.bytes()) {
        Some(1..=VERSION) => input.consume(FILE_HEADER_LEN),
        Some(other) => {
            return Err(format!(
                "byte 8 gives .tscape version {other}, and this Tracescape reads versions up to {VERSION}"
            ));
        }
        None => return Err(format!("it is cut off at byte {}, within its header", input.bytes().len())),
    }
    let mut reader = Reader { builder, source, known: &mut Known::after_header() };
    reader.frames(input);
    reader.conclude();
    Ok(0)
}

/// What the frames so far have told, beyond what the builder holds.
#[derive(Clone, Default)]
pub(super) struct Known {
    labels: FxHashMap<u32, LabelId>,
    /// By id and tier, so that an id of the wrong kind cannot bend the tree.
    places: FxHashMap<(u32, Tier), PlaceId>,
    open: Vec<OpenRecord>,
    /// The positions of the slices of the flows that are yet to come.
    flow_slices: VecDeque<[u64; 2]>,
    pub whole_up_to: u64,
    pub is_ended: bool,
    /// Where a damaged frame follows the last whole one.
    damaged_end: Option<u64>,
}

impl Known {
    pub fn after_header() -> Self {
        Self { whole_up_to: FILE_HEADER_LEN as u64, ..Self::default() }
    }
}

pub(super) struct Reader<'a> {
    pub builder: &'a mut Builder,
    pub source: &'a Source<'a>,
    pub known: &'a mut Known,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Tier {
    Host,
    Device,
    Leaf,
}

impl Reader<'_> {
    pub fn frames(&mut self, input: &mut Input) {
        self.known.damaged_end = None;
        let mut checked_in_vain = 0;
        while input.fill(FRAME_HEADER_LEN) {
            let offset = input.offset();
            let header = FrameHeader::parse(input.bytes());
            let is_cut = header.as_ref().is_some_and(|header| !input.fill(FRAME_HEADER_LEN + header.len));
            let checked = header.as_ref().filter(|_| !is_cut).map_or(0, |header| header.len as u64);
            let payload = |header: &FrameHeader| &input.bytes()[FRAME_HEADER_LEN..][..header.len];
            let Some(header) = header.filter(|header| !is_cut && header.vouches_for(payload(header))) else {
                // It counts as damage once a whole frame follows. Till then it may be the cut end.
                self.known.damaged_end = self.known.damaged_end.or((!is_cut).then_some(offset));
                checked_in_vain += checked;
                if checked_in_vain > offset + MAX_CHECKED_IN_VAIN {
                    break;
                }
                input.consume(1);
                let find = |bytes: &[u8]| memchr::memmem::find(bytes, MARKER);
                if input.seek(find, MARKER.len(), offset + MAX_PAYLOAD_LEN as u64) { continue } else { break }
            };
            let (understood, skipped_from) =
                (self.frame(header.kind, payload(&header)).is_some(), self.known.whole_up_to);
            if skipped_from < offset {
                self.builder.warnings.count(DAMAGED, || format!("byte {skipped_from}, up to byte {offset}"));
            }
            if !understood {
                self.builder.warnings.count(DAMAGED, || format!("byte {offset}"));
            }
            input.consume(FRAME_HEADER_LEN + header.len);
            (self.known.whole_up_to, self.known.is_ended, self.known.damaged_end) =
                (input.offset(), header.kind == frame::TAIL, None);
            self.source.offer_preview(self.builder, "tscape", |_| 0);
        }
    }

    /// Adds the slices that are still open, and says how the file ends.
    pub fn conclude(&mut self) {
        for open in std::mem::take(&mut self.known.open).iter().filter(|open| on_clock(open.start).is_some())
        {
            let (place, label) = (self.place(open.queue, PlaceKind::Queue), self.label(open.label));
            self.builder
                .still_open(Event { place, time: open.start, label, args: &open.args }, open.depth as usize);
        }
        if let Some(at) = self.known.damaged_end {
            self.builder.warnings.count(DAMAGED, || format!("byte {at}"));
        }
        if !self.known.is_ended {
            self.builder.warnings.note(format!(
                "The file is cut off or still being written, after byte {}",
                self.known.whole_up_to
            ));
        }
    }

    fn frame(&mut self, kind: Kind, payload: &[u8]) -> Option<()> {
        match Frame::decode(kind, payload, Way::Streamed)? {
            Frame::Labels(labels) => {
                for label in labels {
                    let own = self.builder.label_as(&label.name, &label.category, &label.args, label.role);
                    self.known.labels.insert(label.id, own);
                }
            }
            Frame::Places(places) => {
                for place in places {
                    // A later kind of place is skipped, as a later kind of frame is.
                    if let Some(&kind) = PLACE_KINDS.get(usize::from(place.kind)) {
                        self.define(place.id, kind, place.parent, &place.name);
                    }
                }
            }
            Frame::Slices(block) => self.block(&block)?,
            Frame::Samples(counter, samples, is_whole) => {
                let counter = self.place(counter, PlaceKind::Counter);
                samples.into_iter().for_each(|(time, value)| self.builder.sample(counter, time, value));
                is_whole.then_some(())?;
            }
            Frame::Flows(flows) => {
                for flow in flows {
                    let [from, to] =
                        self.known.flow_slices.pop_front().map_or([None; 2], |own| own.map(Some));
                    let (from, to, label) =
                        (self.anchor(&flow.from, from), self.anchor(&flow.to, to), self.label(flow.label));
                    self.builder.flow(from, to, label);
                }
            }
            Frame::FlowPage(table) => {
                for flow in table.rows(0..table.len()).into_iter().map(|record| flow_of(record, false)) {
                    let [from, to] = [flow.from, flow.to].map(|FlowEnd { slice, time }| {
                        let point = FlowPoint {
                            queue: slice.track.index() as u32,
                            depth: depth_of(slice.layer),
                            time,
                        };
                        self.anchor(&point, Some(slice.index as u64))
                    });
                    let label = self.label(flow.label.0);
                    self.builder.flow(from, to, label);
                }
            }
            Frame::FlowSlices(slices) => self.known.flow_slices.extend(slices),
            Frame::Open(open) => self.known.open = open,
            Frame::Source((path, text)) => self.builder.source(path, text),
            Frame::Views(text) => self.builder.views(text),
            Frame::Ranks(facts) => self.builder.rank_facts(facts),
            Frame::Notes(notes) => notes.into_iter().for_each(|note| self.builder.warnings.note(note)),
            Frame::LeftOut(counts) => {
                counts.into_iter().for_each(|(kind, count)| self.builder.leave_out(kind, count))
            }
            _ => {}
        }
        Some(())
    }

    fn block(&mut self, block: &BlockRecord) -> Option<()> {
        let place = self.place(block.head.queue, PlaceKind::Queue);
        let mut positions = 0..;
        block.each_slice(|time, end, label| {
            let args = block.args.get(positions.next()?);
            let event = Event { place, time, label: self.label(label), args };
            match block.head.depth {
                Some(depth) => self.builder.slice_at_depth(event, end, depth as usize),
                None => self.builder.instant(event),
            }
            Some(())
        })
    }

    /// The position in its row tells which slice it is, where several hold the time.
    fn anchor(&mut self, point: &FlowPoint, position: Option<u64>) -> Anchor {
        let (layer, position) =
            (layer_at(point.depth), position.and_then(|position| position.try_into().ok()));
        let binding = position.map_or(Binding::Layer(layer), |position| Binding::Nth(layer, position));
        Anchor { place: self.place(point.queue, PlaceKind::Queue), time: point.time, binding }
    }

    // What a damaged frame defined gets a stand-in, so that the events which use it still show.
    fn label(&mut self, id: u32) -> LabelId {
        *self.known.labels.entry(id).or_insert_with(|| self.builder.label(&format!("(lost name {id})"), ""))
    }

    fn place(&mut self, id: u32, kind: PlaceKind) -> PlaceId {
        match self.known.places.get(&(id, tier(kind))) {
            Some(&place) => place,
            None => self.define(id, kind, None, "(lost)"),
        }
    }

    fn define(&mut self, id: u32, kind: PlaceKind, parent: Option<u32>, name: &str) -> PlaceId {
        let parent_id = parent.unwrap_or(u32::MAX);
        let (parent, name, qualifier) = match tier(kind) {
            Tier::Host if name.is_empty() => (None, self.source.fallback_host, String::new()),
            Tier::Host => (None, name, self.source.fallback_host.to_owned()),
            Tier::Device => (Some(self.place(parent_id, PlaceKind::Host)), name, id.to_string()),
            Tier::Leaf => (Some(self.place(parent_id, PlaceKind::Device)), name, id.to_string()),
        };
        let add = || self.builder.add_place(kind, parent, String::new());
        let place = *self.known.places.entry((id, tier(kind))).or_insert_with(add);
        self.builder.rename(place, name.to_owned());
        let entry = self.builder.place(place);
        (entry.qualifier, entry.parent) = (qualifier, parent);
        entry.order = (self.source.index as i64, id.into());
        place
    }
}

fn tier(kind: PlaceKind) -> Tier {
    match kind {
        PlaceKind::Host => Tier::Host,
        PlaceKind::Device => Tier::Device,
        PlaceKind::Queue | PlaceKind::AsyncQueue | PlaceKind::AsyncStack | PlaceKind::Counter => Tier::Leaf,
    }
}
