//! What frames hold, in postcard's encoding. The order of fields is the format: change none.

use std::cell::RefCell;
use std::io::{self, Read};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::frame::{self, Kind, MAX_PAYLOAD_LEN};
use crate::Role;
use crate::builder::PlaceKind;
use crate::model::{BLOCK_LEN, CLOCK_RANGE, FiledBusy, LabelTotal, Layer, Nanos};

/// Each way of opening a file skips the frames that only the other needs.
#[derive(Clone, Copy)]
pub(super) enum Way {
    Streamed,
    Paged,
}

pub(super) enum Frame<'a> {
    Labels(Vec<LabelRecord>),
    Places(Vec<PlaceRecord>),
    /// Up to the first that is unsound, and whether that is all of them.
    Samples(Samples, bool),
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
                let Samples { counter, mut samples } = decode(payload)?;
                let unsound =
                    samples.iter().position(|&(time, value)| on_clock(time).is_none() || !value.is_finite());
                samples.truncate(unsound.unwrap_or(usize::MAX));
                Self::Samples(Samples { counter, samples }, unsound.is_none())
            }
            (frame::FLOWS, _) => Self::Flows(decode(payload)?),
            (frame::FLOW_SLICES, _) => Self::FlowSlices(decode(payload)?),
            (frame::SOURCE, _) => Self::Source(decode(payload)?),
            (frame::VIEWS, _) => Self::Views(decode(payload)?),
            (frame::RANKS, _) => Self::Ranks(decode(payload)?),
            (frame::NOTES, _) => Self::Notes(decode(payload)?),
            (frame::LEFT_OUT, _) => Self::LeftOut(decode(payload)?),
            (frame::SLICES, Way::Streamed) => Self::Slices(BlockRecord::decode(payload, Want::Args)?),
            (frame::OPEN, Way::Streamed) => Self::Open(decode(payload)?),
            (frame::ROWS, Way::Paged) => Self::Rows(decode(payload)?),
            (frame::TOTALS, Way::Paged) => Self::Totals(decode(payload)?),
            (frame::BUSY, Way::Paged) => Self::Busy(decode(payload)),
            _ => Self::Skipped,
        })
    }
}

#[inline]
pub(super) fn on_clock(time: Nanos) -> Option<Nanos> {
    CLOCK_RANGE.contains(&time).then_some(time)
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

pub(super) fn encode_labels(labels: &[LabelRecord]) -> io::Result<Vec<u8>> {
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

pub(super) fn layer_at(depth: Option<u32>) -> Layer {
    depth.map_or(Layer::Instants, Layer::Depth)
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

/// Takes one off the start of `bytes`. A number may be packed into no room at all, and takes eight bytes.
fn column<T: DeserializeOwned>(bytes: &mut &[u8]) -> Option<Vec<T>> {
    const MAX_SLICES: usize = 1 << 20;
    decode::<usize>(bytes).filter(|&len| len <= MAX_SLICES)?;
    let (column, rest) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(column)
}

/// What is read of a block beside its times and labels.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Want {
    /// They are most of a block that has any.
    Args,
    Outliers,
}

#[derive(Default)]
pub(super) struct BlockRecord {
    pub summary: Summary,
    pub columns: Columns,
    pub outliers: Vec<u32>,
}

impl BlockRecord {
    pub fn decode(payload: &[u8], want: Want) -> Option<Self> {
        const LONGEST_SLICE: usize = 25;
        let ((summary, packed), after): ((Summary, &[u8]), _) = postcard::take_from_bytes(payload).ok()?;
        let most = if want == Want::Args { MAX_PAYLOAD_LEN } else { (BLOCK_LEN + 1) * LONGEST_SLICE };
        let plain = decompress(packed, most)?;
        let rest = &mut &plain[..];
        let (gaps, lengths, labels) = (column(rest)?, column(rest)?, column(rest)?);
        let (args_lens, args, outliers): (_, &[u8], _) = match want {
            Want::Args => (column(rest)?, decode(rest)?, Vec::new()),
            Want::Outliers => (Vec::new(), &[], if after.is_empty() { Vec::new() } else { decode(after)? }),
        };
        let count = summary.count as usize;
        let is_consistent = [gaps.len(), lengths.len(), labels.len()] == [count; 3]
            && [0, count].contains(&args_lens.len())
            && args_lens.iter().copied().map(u64::from).sum::<u64>() == args.len() as u64;
        let columns =
            is_consistent.then(|| Columns { gaps, lengths, labels, args_lens, args: args.to_vec() })?;
        Some(Self { summary, columns, outliers })
    }

    /// Visits each slice's start, its end if it is finished, and its label. None if a time is off
    /// the clock, or once `visit` says so.
    #[inline]
    pub fn each_slice(&self, mut visit: impl FnMut(Nanos, Option<Nanos>, u32) -> Option<()>) -> Option<()> {
        let (Columns { gaps, lengths, labels, .. }, mut end) = (&self.columns, self.summary.start);
        for ((&gap, &length), &label) in gaps.iter().zip(lengths).zip(labels) {
            let start = on_clock(end.checked_add_unsigned(gap)?)?;
            end = on_clock(start.checked_add_unsigned(length.saturating_sub(1))?)?;
            visit(start, (length > 0).then_some(end), label)?;
        }
        Some(())
    }
}
