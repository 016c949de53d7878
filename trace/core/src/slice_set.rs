//! Any slices of a trace, as a bit for each.

use rustc_hash::FxHashMap;

use crate::model::{BLOCK_LEN, Part};
use crate::{Slice, SliceId, Trace};

#[derive(Debug, Default)]
pub struct SliceSet {
    /// By the low half of a block's id.
    blocks: FxHashMap<u32, Box<[u64; BLOCK_LEN / 64]>>,
}

impl SliceSet {
    /// It reads no block.
    ///
    /// # Panics
    /// If the id is not one of this trace.
    pub fn insert(&mut self, trace: &Trace, id: SliceId) {
        let block = trace.track(id.track).row(id.layer).block_of(id.index);
        let (bits, at) = (self.blocks.entry(block.id as u32), id.index - block.head.first);
        bits.or_insert_with(|| Box::new([0; _]))[at / 64] |= 1 << (at % 64);
    }

    #[inline]
    pub fn contains(&self, slice: &Slice) -> bool {
        let (block, at) = (slice.seat.block, usize::from(slice.seat.at));
        self.blocks.get(&block).is_some_and(|bits| bits[at / 64] >> (at % 64) & 1 == 1)
    }

    pub fn touches(&self, part: &Part) -> bool {
        self.blocks.contains_key(&(part.id() as u32))
    }
}
