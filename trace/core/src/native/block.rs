//! A frame of slices: one block of a row, or a digest.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::frame::{self, Kind, MAX_PAYLOAD_LEN};
use crate::compression::{Bytes, decode, decompress, encode};
use crate::model::{ArgColumns, BLOCK_LEN, BlockArgs, CLOCK_RANGE, Nanos};
use crate::table::Table;

/// The order of fields is the format: change none.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct BlockHead {
    pub queue: u32,
    /// None for instants.
    pub depth: Option<u32>,
    pub start: Nanos,
    /// Their positions.
    pub outliers: Vec<u32>,
}

#[derive(Default)]
pub(super) struct BlockRecord {
    pub head: BlockHead,
    /// From the previous slice's end, or from the head's `start`.
    pub gaps: Vec<i64>,
    /// One more than the duration; 0 for an unfinished slice.
    pub lengths: Vec<i64>,
    pub labels: Vec<i64>,
    pub args: BlockArgs,
}

/// What is read of a block beside its times and labels.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Want {
    /// They are most of a block that has any.
    Args,
    Outliers,
}

#[inline]
pub(super) fn on_clock(time: Nanos) -> Option<Nanos> {
    CLOCK_RANGE.contains(&time).then_some(time)
}

/// Its head, its table of slices, and its arguments.
fn parts(payload: &[u8]) -> Option<(BlockHead, &[u8], &[u8])> {
    let ((head, table), args) = postcard::take_from_bytes(payload).ok()?;
    Some((head, table, args))
}

pub(super) fn has_columns(kind: Kind) -> bool {
    kind == frame::BLOCK || kind == frame::DIGEST
}

pub(super) fn arg_columns(payload: &[u8]) -> Option<ArgColumns<'_>> {
    ArgColumns::decode(parts(payload)?.2)
}

impl BlockRecord {
    pub fn encode(&self) -> Vec<u8> {
        let table = Table::of_columns([&self.gaps, &self.lengths, &self.labels]);
        let mut payload = encode(&(&self.head, Bytes(&table.compressed())));
        if !self.args.text.is_empty() {
            payload.extend(ArgColumns::encode(&self.args, &self.labels));
        }
        payload
    }

    pub fn decode(kind: Kind, payload: &[u8], want: Want) -> Option<Self> {
        if !has_columns(kind) {
            return Self::decode_version_1(payload, want);
        }
        let (head, table, args) = parts(payload)?;
        let table = Table::<3>::from_compressed(table)?;
        let [gaps, lengths, labels] = [0, 1, 2].map(|column| table.column(column));
        let args = match want {
            Want::Args if !args.is_empty() => ArgColumns::decode(args)?.to_text()?,
            _ => BlockArgs::default(),
        };
        [0, gaps.len()].contains(&args.ends.len()).then_some(Self { head, gaps, lengths, labels, args })
    }

    fn decode_version_1(payload: &[u8], want: Want) -> Option<Self> {
        const LONGEST_SLICE: usize = 25;
        type Unused = (Nanos, u64, u64, u32, bool);
        type Summary = (u32, Option<u32>, usize, Nanos, Unused);
        let (((queue, depth, count, start, _), packed), after): ((Summary, &[u8]), _) =
            postcard::take_from_bytes(payload).ok()?;
        let most = if want == Want::Args { MAX_PAYLOAD_LEN } else { (BLOCK_LEN + 1) * LONGEST_SLICE };
        let plain = decompress(packed, most)?;
        let rest = &mut &plain[..];
        let mut numbers = || Some(bytemuck::cast_vec(column::<u64>(rest).filter(|own| own.len() == count)?));
        let (gaps, lengths, labels) = (numbers()?, numbers()?, numbers()?);
        let (lens, text, outliers): (Vec<u32>, &[u8], _) = match want {
            Want::Args => (column(rest)?, decode(rest)?, Vec::new()),
            Want::Outliers => (Vec::new(), &[], if after.is_empty() { Vec::new() } else { decode(after)? }),
        };
        let ends = lens.iter().scan(0, |end, &len| {
            *end += len as usize;
            Some(*end)
        });
        let args = BlockArgs { ends: ends.collect(), text: text.to_vec() };
        let is_sound = [0, count].contains(&lens.len()) && args.ends.last().unwrap_or(&0) == &text.len();
        is_sound.then_some(Self {
            head: BlockHead { queue, depth, start, outliers },
            gaps,
            lengths,
            labels,
            args,
        })
    }

    /// Visits each slice's start, its end if it is finished, and its label. None if a time is off
    /// the clock, or once `visit` says so.
    #[inline]
    pub fn each_slice(&self, mut visit: impl FnMut(Nanos, Option<Nanos>, u32) -> Option<()>) -> Option<()> {
        let mut end = self.head.start;
        for ((&gap, &length), &label) in self.gaps.iter().zip(&self.lengths).zip(&self.labels) {
            let start = on_clock(end.checked_add_unsigned(gap as u64)?)?;
            end = on_clock(start.checked_add_unsigned((length as u64).saturating_sub(1))?)?;
            visit(start, (length != 0).then_some(end), label.try_into().ok()?)?;
        }
        Some(())
    }
}

/// Takes one off the start of `bytes`. A number may be packed into no room at all, and takes eight bytes.
fn column<T: DeserializeOwned>(bytes: &mut &[u8]) -> Option<Vec<T>> {
    const MAX_SLICES: usize = 1 << 20;
    decode::<usize>(bytes).filter(|&len| len <= MAX_SLICES)?;
    let (column, rest) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(column)
}
