//! What frames hold, in postcard's encoding. The order of fields is the format: change none.

use std::io::{self, Read};

use serde::{Deserialize, Serialize};

use super::frame::{Kind, MAX_PAYLOAD_LEN};
use crate::builder::PlaceKind;
use crate::model::{Layer, Nanos};

/// A place's kind is stored as its position here.
pub(super) const PLACE_KINDS: [PlaceKind; 5] =
    [PlaceKind::Host, PlaceKind::Device, PlaceKind::Queue, PlaceKind::AsyncQueue, PlaceKind::Counter];

#[derive(Serialize, Deserialize)]
pub(super) struct LabelRecord {
    pub id: u32,
    pub name: String,
    pub category: String,
    pub args: Vec<u8>,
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

/// A block of one row, without its slices.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Summary {
    pub queue: u32,
    /// None for instants.
    pub depth: Option<u32>,
    pub count: u32,
    pub start: Nanos,
    pub end: Nanos,
    pub busy: u64,
    pub longest: u64,
    pub leading_label: u32,
    pub ends_unfinished: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Columns {
    /// From the previous slice's end; from the summary's `start` for the first.
    pub gaps: Vec<u64>,
    /// One more than the duration; 0 for an unfinished slice.
    pub lengths: Vec<u64>,
    pub labels: Vec<u32>,
    /// Empty when no slice of the block has arguments.
    pub args_lens: Vec<u32>,
    pub args: Vec<u8>,
}

impl Columns {
    pub fn clear(&mut self) {
        self.gaps.clear();
        self.lengths.clear();
        self.labels.clear();
        self.args_lens.clear();
        self.args.clear();
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Samples {
    pub counter: u32,
    pub samples: Vec<(Nanos, f64)>,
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

#[derive(Serialize, Deserialize)]
pub(super) struct IndexEntry {
    pub kind: Kind,
    pub offset: u64,
    pub summary: Option<Summary>,
}

#[inline]
pub(super) fn depth_of(layer: Layer) -> Option<u32> {
    match layer {
        Layer::Depth(depth) => Some(depth),
        Layer::Instants => None,
    }
}

pub(super) fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(io::Error::other)
}

/// Bytes after the value are ignored, which leaves room for later fields.
pub(super) fn decode<'a, T: Deserialize<'a>>(payload: &'a [u8]) -> Option<T> {
    postcard::from_bytes(payload).ok()
}

pub(super) fn encode_block(
    summary: &Summary,
    columns: &Columns,
    compressor: &mut zstd::bulk::Compressor,
) -> io::Result<Vec<u8>> {
    let packed = compressor.compress(&encode(columns)?)?;
    Ok([encode(&(summary, packed.len()))?, packed].concat())
}

pub(super) fn decode_block(payload: &[u8]) -> Option<(Summary, Columns)> {
    let (summary, packed): (Summary, &[u8]) = decode(payload)?;
    let mut plain = Vec::new();
    zstd::Decoder::with_buffer(packed).ok()?.take(MAX_PAYLOAD_LEN as u64).read_to_end(&mut plain).ok()?;
    let columns: Columns = decode(&plain)?;
    let count = summary.count as usize;
    let args_len: u64 = columns.args_lens.iter().copied().map(u64::from).sum();
    let consistent = [columns.gaps.len(), columns.lengths.len(), columns.labels.len()] == [count; 3]
        && [0, count].contains(&columns.args_lens.len())
        && args_len == columns.args.len() as u64;
    consistent.then_some((summary, columns))
}
