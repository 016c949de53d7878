//! What frames hold, in postcard's encoding. The order of fields is the format: change none.

use serde::{Deserialize, Serialize};

use super::block::{BlockRecord, Want, on_clock};
use super::frame::{self, Kind};
use crate::Role;
use crate::builder::PlaceKind;
use crate::compression::{decode, encode};
use crate::model::{FiledBusy, FlowHead, FlowTable, LabelTotal, Layer, Nanos, SampleHead, Samples};
use crate::table::Table;

/// Each way of opening a file skips the frames that only the other needs.
#[derive(Clone, Copy)]
pub(super) enum Way {
    Streamed,
    Paged,
}

pub(super) enum Frame<'a> {
    Labels(Vec<LabelRecord>),
    Places(Vec<PlaceRecord>),
    /// Of a counter, up to the first that is unsound, and whether that is all of them.
    Samples(u32, Vec<(Nanos, f64)>, bool),
    SampleIndex(Vec<PageRecord<SampleHead>>),
    FlowPage(FlowTable),
    FlowIndex(Vec<PageRecord<FlowHead>>),
    Flows(Vec<FlowRecord>),
    FlowSlices(Vec<[u64; 2]>),
    Source((&'a str, &'a str)),
    Views(&'a str),
    Ranks(crate::model::RankFacts),
    Notes(Vec<&'a str>),
    LeftOut(Vec<(&'a str, u64)>),
    Slices(BlockRecord),
    Open(Vec<OpenRecord>),
    Rows(Vec<RowRecord>),
    Totals(Vec<LabelTotal>),
    /// None if it cannot be read, since it can be worked out again.
    Busy(Option<FiledBusy>),
    Skipped,
}

impl<'a> Frame<'a> {
    /// None if it is damaged.
    pub fn decode(kind: Kind, payload: &'a [u8], way: Way) -> Option<Self> {
        Some(match (kind, way) {
            (frame::LABELS, _) => Self::Labels(decode_labels(payload)?),
            (frame::PLACES, _) => Self::Places(decode(payload)?),
            (frame::SAMPLES, _) => {
                decode(payload).map(|(counter, samples)| Self::samples(counter, samples))?
            }
            (frame::SAMPLE_PAGE, Way::Streamed) => {
                let (counter, own) = sample_page(payload)?;
                Self::samples(counter, own.times.into_iter().zip(own.values).collect())
            }
            (frame::SAMPLE_INDEX, Way::Paged) => Self::SampleIndex(decode(payload)?),
            (frame::FLOWS, Way::Streamed) => Self::Flows(decode(payload)?),
            (frame::FLOW_SLICES, Way::Streamed) => Self::FlowSlices(decode(payload)?),
            (_, Way::Streamed) if kind == frame::FLOW_PAGES[0] => {
                Self::FlowPage(FlowTable::from_compressed(payload)?)
            }
            (frame::FLOW_INDEX, Way::Paged) => Self::FlowIndex(decode(payload)?),
            (frame::SOURCE, _) => Self::Source(decode(payload)?),
            (frame::VIEWS, _) => Self::Views(decode(payload)?),
            (frame::RANKS, _) => Self::Ranks(decode(payload)?),
            (frame::NOTES, _) => Self::Notes(decode(payload)?),
            (frame::LEFT_OUT, _) => Self::LeftOut(decode(payload)?),
            (frame::BLOCK | frame::SLICES, Way::Streamed) => {
                Self::Slices(BlockRecord::decode(kind, payload, Want::Args)?)
            }
            (frame::OPEN, Way::Streamed) => Self::Open(decode(payload)?),
            (frame::ROWS, Way::Paged) => Self::Rows(decode_rows(payload)?),
            (frame::TOTALS, Way::Paged) => Self::Totals(decode(payload)?),
            (frame::BUSY, Way::Paged) => Self::Busy(decode(payload)),
            _ => Self::Skipped,
        })
    }

    fn samples(counter: u32, mut samples: Vec<(Nanos, f64)>) -> Self {
        let unsound =
            samples.iter().position(|&(time, value)| on_clock(time).is_none() || !value.is_finite());
        samples.truncate(unsound.unwrap_or(usize::MAX));
        Self::Samples(counter, samples, unsound.is_none())
    }
}

/// A place's kind is stored as its position here.
pub(super) const PLACE_KINDS: [PlaceKind; 6] = [
    PlaceKind::Host,
    PlaceKind::Device,
    PlaceKind::Queue,
    PlaceKind::AsyncQueue,
    PlaceKind::Counter,
    PlaceKind::AsyncStack,
];

#[derive(Serialize, Deserialize)]
pub(super) struct LabelRecord {
    pub id: u32,
    pub name: String,
    pub category: String,
    pub args: Vec<u8>,
    /// The roles of a frame's labels follow them all.
    #[serde(skip)]
    pub role: Option<Role>,
}

pub(super) fn encode_labels(labels: &[LabelRecord]) -> Vec<u8> {
    let roles: Vec<Option<u8>> = labels.iter().map(|label| label.role.map(|role| role as u8)).collect();
    if roles.iter().all(Option::is_none) { encode(&labels) } else { encode(&(labels, roles)) }
}

/// A later release may know more roles. Name and category then tell this one's.
fn decode_labels(payload: &[u8]) -> Option<Vec<LabelRecord>> {
    let (mut labels, rest): (Vec<LabelRecord>, _) = postcard::take_from_bytes(payload).ok()?;
    for (label, role) in labels.iter_mut().zip(decode::<Vec<Option<u8>>>(rest).unwrap_or_default()) {
        label.role = role.and_then(|role| Role::ALL.get(usize::from(role)).copied());
    }
    Some(labels)
}

#[derive(Serialize, Deserialize)]
pub(super) struct PlaceRecord {
    pub id: u32,
    pub kind: u8,
    pub parent: Option<u32>,
    pub name: String,
}

/// A slice that had begun and not ended when its frame was written.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct OpenRecord {
    pub queue: u32,
    pub depth: u32,
    pub start: Nanos,
    pub label: u32,
    pub args: Vec<u8>,
}

/// With its counter.
pub(super) fn sample_page(payload: &[u8]) -> Option<(u32, Samples)> {
    let (counter, table) = postcard::take_from_bytes(payload).ok()?;
    Some((counter, Samples::of_table(&Table::from_compressed(table)?)))
}

/// Where a page of flows or samples lies, and what is known of it without reading it.
#[derive(Serialize, Deserialize)]
pub(super) struct PageRecord<H> {
    /// The counter. For flows, 0 by source and 1 by target.
    pub of: u32,
    pub offset: u64,
    pub size: u32,
    pub head: H,
}

#[derive(Serialize, Deserialize)]
pub(super) struct FlowPoint {
    pub queue: u32,
    pub depth: Option<u32>,
    pub time: Nanos,
}

#[derive(Serialize, Deserialize)]
pub(super) struct FlowRecord {
    pub from: FlowPoint,
    pub to: FlowPoint,
    pub label: u32,
}

/// A block or a digest, without its slices.
#[derive(Serialize, Deserialize)]
pub(super) struct NodeRecord {
    /// Of its whole frame.
    pub offset: u64,
    pub size: u32,
    pub start: Nanos,
    /// None if it ends unfinished.
    pub length: Option<u64>,
    pub count: u32,
    pub level: u8,
    pub children: u8,
    pub has_outlier: bool,
    pub has_args: bool,
    /// The shortest and longest slice. Those of a frame's nodes follow its rows.
    #[serde(skip)]
    pub lengths: Option<[Nanos; 2]>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RowRecord {
    pub queue: u32,
    pub depth: Option<u32>,
    pub is_overhang: bool,
    /// Each after its children.
    pub nodes: Vec<NodeRecord>,
}

pub(super) fn encode_rows(rows: &[RowRecord]) -> Vec<u8> {
    let lengths = rows.iter().flat_map(|row| &row.nodes).map(|node| node.lengths.unwrap_or([0, Nanos::MAX]));
    encode(&(rows, Vec::from_iter(lengths)))
}

fn decode_rows(payload: &[u8]) -> Option<Vec<RowRecord>> {
    let (mut rows, rest): (Vec<RowRecord>, _) = postcard::take_from_bytes(payload).ok()?;
    let nodes = rows.iter_mut().flat_map(|row| &mut row.nodes);
    nodes
        .zip(decode::<Vec<[Nanos; 2]>>(rest).unwrap_or_default())
        .for_each(|(node, own)| node.lengths = Some(own));
    Some(rows)
}

#[derive(Serialize, Deserialize)]
pub(super) struct Directory {
    pub start: Nanos,
    pub end: Nanos,
    /// The format that a cached trace came in.
    pub imported_from: String,
    /// Written empty and not read: it was by a rule that roles have replaced.
    pub unused: Vec<(u32, u64)>,
    /// Where each frame lies that is no block.
    pub frames: Vec<u64>,
}

#[inline]
pub(super) fn depth_of(layer: Layer) -> Option<u32> {
    match layer {
        Layer::Depth(depth) => Some(depth),
        Layer::Instants => None,
    }
}

pub(super) fn layer_at(depth: Option<u32>) -> Layer {
    depth.map_or(Layer::Instants, Layer::Depth)
}
