//! The blocks that are on the GPU, with their pyramids: a ring in which new ones push out the oldest.
//!
//! A batch's uploads all happen before its passes. So a block that those uploads may overwrite
//! counts as gone already, and is uploaded anew if it is wanted: blocks in use never leave.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tracescape_core::paging::{BLOCK_LEN, LoadedPart};
use tracescape_core::tiles::pyramid;
use wgpu::{Buffer, BufferUsages, CommandEncoder};

use crate::budget::Allowance;
use crate::feed::STEP_SLICES;
use crate::layout::{FAN_OUT, Node, PackedSlice};
use crate::pyramid::PyramidPass;
use crate::{Gpu, Store};

/// The most room that one step's blocks take, with their alignment and a wrap.
const STEP_ROOM: u64 = 2 * (STEP_SLICES + 2 * BLOCK_LEN) as u64;
const SMALL_SHARE: usize = 8;
pub const MIN_POOL_LEN: usize = 512 << 10;

struct Placed {
    /// Positions count on, and wrap only when they become indices.
    position: u64,
    /// The store's, when its pyramid was built.
    edition: u64,
}

pub struct Pool {
    pub slices: Buffer,
    pub nodes: Buffer,
    pyramid: PyramidPass,
    len: u64,
    placed: FxHashMap<u64, Placed>,
    /// Where this batch's uploads begin, and what they are.
    start: u64,
    uploads: Vec<PackedSlice>,
    restyled: Vec<Range<usize>>,
}

impl Pool {
    pub fn new(gpu: &Gpu, len: usize) -> Self {
        let len = len.clamp(MIN_POOL_LEN, gpu.max_binding_len::<PackedSlice>()) / BLOCK_LEN * BLOCK_LEN;
        Self {
            slices: gpu.storage::<PackedSlice>("pool", len, BufferUsages::empty()),
            nodes: gpu.storage::<Node>("pyramid", pyramid::node_count(len), BufferUsages::empty()),
            pyramid: PyramidPass::new(gpu),
            len: len as u64,
            placed: FxHashMap::default(),
            start: 0,
            uploads: Vec::new(),
            restyled: Vec::new(),
        }
    }

    fn batch_room(&self) -> u64 {
        self.len / 4
    }

    pub fn has_room_for_step(&self) -> bool {
        self.uploads.len() as u64 + STEP_ROOM <= self.batch_room()
    }

    fn oldest_kept(&self) -> u64 {
        (self.start + self.batch_room()).saturating_sub(self.len)
    }

    /// The index that the part's first slice has once the batch runs.
    pub fn place(&mut self, part: &LoadedPart, edition: u64, allowance: &mut Allowance) -> usize {
        let (slices, oldest_kept) = (part.packed(), self.oldest_kept());
        if let Some(placed) = self.placed.get_mut(&part.id()).filter(|placed| placed.position >= oldest_kept)
        {
            let first = (placed.position % self.len) as usize;
            if std::mem::replace(&mut placed.edition, edition) != edition {
                allowance.spend_on_upload(slices.len());
                self.restyled.push(first..first + slices.len());
            }
            return first;
        }
        allowance.spend_on_upload(slices.len());
        // Aligned, a block has the same nodes wherever it lies, and so the same votes.
        let alignment = FAN_OUT.pow(slices.len().min(BLOCK_LEN - 1).ilog(FAN_OUT));
        let position = self.append(slices, alignment);
        self.placed.insert(part.id(), Placed { position, edition });
        (position % self.len) as usize
    }

    /// The index of the first of `wanted`. If that is a small share of a part that is not here, only
    /// it is uploaded, for this batch and with no use for a pyramid. Or else a close view of
    /// thousands of merged rows would upload a whole block of each.
    pub fn place_sparse(
        &mut self,
        part: &LoadedPart,
        wanted: Range<usize>,
        edition: u64,
        allowance: &mut Allowance,
    ) -> usize {
        let is_here = self.placed.get(&part.id()).is_some_and(|placed| placed.position >= self.oldest_kept());
        if is_here || wanted.len() * SMALL_SHARE > part.packed().len() {
            return self.place(part, edition, allowance) + wanted.start;
        }
        allowance.spend_on_upload(wanted.len());
        (self.append(&part.packed()[wanted], 1) % self.len) as usize
    }

    fn append(&mut self, slices: &[PackedSlice], alignment: usize) -> u64 {
        let mut position = (self.start + self.uploads.len() as u64).next_multiple_of(alignment as u64);
        if position % self.len + slices.len() as u64 > self.len {
            position = position.next_multiple_of(self.len);
        }
        self.uploads.resize((position - self.start) as usize, PackedSlice::default());
        self.uploads.extend_from_slice(slices);
        position
    }

    /// Uploads the batch's blocks, and builds their pyramids.
    pub fn run(&mut self, gpu: &Gpu, encoder: &mut CommandEncoder, store: &Store) {
        let (first, mut changed) = ((self.start % self.len) as usize, std::mem::take(&mut self.restyled));
        let (before_wrap, after_wrap) =
            self.uploads.split_at(self.uploads.len().min(self.len as usize - first));
        for (first, slices) in
            [(first, before_wrap), (0, after_wrap)].into_iter().filter(|(_, slices)| !slices.is_empty())
        {
            gpu.write(&self.slices, first, slices);
            changed.push(first..first + slices.len());
        }
        self.pyramid.run(gpu, encoder, [&self.slices, &store.styles, &self.nodes], changed);
        let quarters = [self.start, self.start + self.uploads.len() as u64].map(|at| at / self.batch_room());
        self.start += self.uploads.len() as u64;
        self.uploads.clear();
        if quarters[0] != quarters[1] {
            let oldest_kept = self.oldest_kept();
            self.placed.retain(|_, placed| placed.position >= oldest_kept);
        }
    }

    /// How many slices have been uploaded so far, with the gaps between blocks.
    pub fn uploaded(&self) -> u64 {
        self.start
    }
}
