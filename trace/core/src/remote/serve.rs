//! The far side's part: hands out blocks and pages by their numbers.

use std::sync::{Arc, Mutex};

use borsh::{BorshDeserialize, BorshSerialize};

use crate::memory::locked;
use crate::model::{ArgsReader, Block, BlockArgs, Clock, LoadedPart, PackedSlice};
use crate::table::Table;
use crate::{Error, Trace, paging, wire};

/// The procedure that takes an [`Item`]. It gives nothing for one of a shelf that is gone.
pub const READ: &str = "read";
/// The trace's own blocks are on this shelf.
pub(super) const OWN: u64 = 0;
/// Those of filters and colourings.
const MAX_FURTHER: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, BorshSerialize, BorshDeserialize)]
pub(super) enum Item {
    Block { shelf: u64, number: u64 },
    Args { number: u64 },
    Flows { side: usize, page: u64 },
    Samples { counter: usize, page: u64 },
}

impl Item {
    /// What a pass in order reads so much later.
    pub fn later(mut self, steps: u64) -> Self {
        let (Self::Block { number: at, .. }
        | Self::Args { number: at }
        | Self::Flows { page: at, .. }
        | Self::Samples { page: at, .. }) = &mut self;
        *at += steps;
        self
    }
}

/// Blocks by their numbers.
pub(super) type Shelf = Vec<(Arc<Block>, Clock)>;

/// The blocks whose outlines have been sent, the trace's own first.
#[derive(Default)]
pub struct Shelves(Mutex<Vec<(u64, Arc<Shelf>)>>);

impl Shelves {
    pub(super) fn stock(&self, key: u64, shelf: Shelf) {
        let mut all = locked(&self.0);
        all.retain(|own| own.0 != key);
        if all.len() > MAX_FURTHER {
            all.remove(1);
        }
        all.push((key, shelf.into()));
    }

    fn block(&self, key: u64, number: u64) -> Option<LoadedPart> {
        let shelf = locked(&self.0).iter().find(|own| own.0 == key)?.1.clone();
        shelf.get(number as usize).map(|(block, clock)| clock.read_through(block))
    }

    /// Answers a call of [`READ`].
    pub fn read(&self, trace: &Trace, question: &[u8]) -> Result<Vec<u8>, Error> {
        let contents = match wire::unpack(question)? {
            Item::Block { shelf, number } => self.block(shelf, number).map(|part| slices(part.packed())),
            Item::Args { number } => self.block(OWN, number).map(|part| args(trace, &part)).transpose()?,
            Item::Flows { side, page } => trace.flows.table(side, page as usize).map(|own| own.compressed()),
            Item::Samples { counter, page } => trace
                .counters
                .get(counter)
                .and_then(|own| own.table(page as usize))
                .map(|own| own.compressed()),
        };
        paging::check(trace).map_err(|cause| Error::unusable("the trace", cause.to_string()))?;
        Ok(contents.unwrap_or_default())
    }
}

/// Gaps, lengths, labels and flags.
fn slices(packed: &[PackedSlice]) -> Vec<u8> {
    let ends_before = [0].into_iter().chain(packed.iter().map(|slice| slice.end_offset()));
    let row = |(slice, before): (&PackedSlice, u64)| {
        let (start, end) = (slice.start_offset() as i64, slice.end_offset() as i64);
        let (label, flags) =
            (slice.label & PackedSlice::LABEL, slice.label >> PackedSlice::LABEL.count_ones());
        [start - before as i64, end - start, label.into(), flags.into()]
    };
    Table::of_rows(&Vec::from_iter(packed.iter().zip(ends_before).map(row))).compressed()
}

pub(super) fn unpack_slices(bytes: &[u8]) -> Option<Box<[PackedSlice]>> {
    let (table, mut end) = (Table::<4>::from_compressed(bytes)?, 0_i64);
    let slice = |[gap, length, label, flags]: [i64; 4]| {
        let start = end.wrapping_add(gap);
        end = start.wrapping_add(length);
        PackedSlice::at_offsets(
            start as u64,
            end as u64,
            (label | flags << PackedSlice::LABEL.count_ones()) as u32,
        )
    };
    Some(table.rows(0..table.len()).into_iter().map(slice).collect())
}

fn args(trace: &Trace, part: &LoadedPart) -> Result<Vec<u8>, Error> {
    let (mut reader, mut all) = (ArgsReader::default(), BlockArgs::default());
    (0..part.packed().len()).for_each(|at| all.set(at, &reader.own(trace, &part.get(at))));
    all.ends.resize(part.packed().len(), all.text.len());
    wire::pack(&all)
}
