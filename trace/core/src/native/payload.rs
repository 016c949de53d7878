//! What frames hold, in postcard's encoding. The order of fields is the format: change none.

use std::cell::RefCell;
use std::io::{self, Read};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::frame::MAX_PAYLOAD_LEN;
use crate::Role;
use crate::builder::PlaceKind;
use crate::model::{BLOCK_LEN, Layer, Nanos};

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

pub(super) fn encode_labels(labels: &[LabelRecord]) -> io::Result<Vec<u8>> {
    let roles: Vec<Option<u8>> = labels.iter().map(|label| label.role.map(|role| role as u8)).collect();
    if roles.iter().all(Option::is_none) { encode(&labels) } else { encode(&(labels, roles)) }
}

/// A later release may know more roles. Name and category then tell this one's.
pub(super) fn decode_labels(payload: &[u8]) -> Option<Vec<LabelRecord>> {
    let (mut labels, rest): (Vec<LabelRecord>, _) = postcard::take_from_bytes(payload).ok()?;
    for (label, role) in labels.iter_mut().zip(decode::<Vec<Option<u8>>>(rest).unwrap_or_default()) {
        label.role = role.and_then(|role| Role::ALL.get(usize::from(role)).copied());
    }
    Some(labels)
}

#[derive(Serialize, Deserialize)]
pub(super) struct BusyRecord {
    pub key: u32,
    /// The range of work.
    pub start: Nanos,
    pub end: Nanos,
    /// By track, in display order.
    pub tracks: Vec<Option<[u64; 2]>>,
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

#[derive(Default)]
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
}

#[derive(Serialize, Deserialize)]
pub(super) struct RowRecord {
    pub queue: u32,
    pub depth: Option<u32>,
    pub is_overhang: bool,
    /// Each after its children.
    pub nodes: Vec<NodeRecord>,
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
    outliers: &[u32],
    compressor: &mut zstd::bulk::Compressor,
) -> io::Result<Vec<u8>> {
    let Columns { gaps, lengths, labels, args_lens, args } = columns;
    let room = Vec::with_capacity(8 * gaps.len() + 4 * args_lens.len() + args.len());
    // Bytes are copied whole: serde would take them one by one.
    let mut plain = postcard::to_extend(&(gaps, lengths, labels, args_lens, args.len()), room)
        .map_err(io::Error::other)?;
    plain.extend_from_slice(args);
    let packed = compressor.compress(&plain)?;
    let outliers = if outliers.is_empty() { Vec::new() } else { encode(&outliers)? };
    Ok([encode(&(summary, packed.len()))?, packed, outliers].concat())
}

fn decompress(packed: &[u8], most: usize) -> Option<Vec<u8>> {
    /// Up to here, the length that a block states is taken at its word.
    const MAX_RESERVED: usize = 16 << 20;
    thread_local!(static CONTEXT: RefCell<zstd::zstd_safe::DCtx<'static>> = RefCell::default());
    CONTEXT.with_borrow_mut(|context| {
        context.reset(zstd::zstd_safe::ResetDirective::SessionOnly).ok()?;
        let stated = zstd::zstd_safe::get_frame_content_size(packed).ok()?;
        let stated = stated.filter(|&len| len <= most.min(MAX_RESERVED) as u64);
        let mut plain = Vec::with_capacity(stated.unwrap_or(0) as usize);
        match stated {
            Some(_) => context.decompress(&mut plain, packed).ok()?,
            None => {
                zstd::Decoder::with_context(packed, context).take(most as u64).read_to_end(&mut plain).ok()?
            }
        };
        Some(plain)
    })
}

/// Stops before the arguments, which are most of a block that has any. Gives the outliers too.
pub(super) fn decode_without_args(payload: &[u8]) -> Option<(Summary, Columns, Vec<u32>)> {
    const LONGEST_SLICE: usize = 25;
    let ((summary, packed), rest): ((Summary, &[u8]), _) = postcard::take_from_bytes(payload).ok()?;
    let (gaps, lengths, labels): (Vec<_>, Vec<_>, Vec<_>) =
        decode(&decompress(packed, (BLOCK_LEN + 1) * LONGEST_SLICE)?)?;
    let outliers = if rest.is_empty() { Vec::new() } else { decode(rest)? };
    let is_consistent = [gaps.len(), lengths.len(), labels.len()] == [summary.count as usize; 3];
    is_consistent.then(|| (summary, Columns { gaps, lengths, labels, ..Columns::default() }, outliers))
}

/// Takes one off the start of `bytes`. A number may be packed into no room at all, and takes eight bytes.
fn column<T: DeserializeOwned>(bytes: &mut &[u8]) -> Option<Vec<T>> {
    const MAX_SLICES: usize = 1 << 20;
    decode::<usize>(bytes).filter(|&len| len <= MAX_SLICES)?;
    let (column, rest) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(column)
}

pub(super) fn decode_block(payload: &[u8]) -> Option<(Summary, Columns)> {
    let (summary, packed): (Summary, &[u8]) = decode(payload)?;
    let plain = decompress(packed, MAX_PAYLOAD_LEN)?;
    let rest = &mut &plain[..];
    let (gaps, lengths, labels, args_lens) = (column(rest)?, column(rest)?, column(rest)?, column(rest)?);
    let args: &[u8] = decode(rest)?;
    let columns = Columns { gaps, lengths, labels, args_lens, args: args.to_vec() };
    let count = summary.count as usize;
    let args_len: u64 = columns.args_lens.iter().copied().map(u64::from).sum();
    let consistent = [columns.gaps.len(), columns.lengths.len(), columns.labels.len()] == [count; 3]
        && [0, count].contains(&columns.args_lens.len())
        && args_len == columns.args.len() as u64;
    consistent.then_some((summary, columns))
}
