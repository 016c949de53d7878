//! Makes a row's blocks as its slices come, and in the end its tree of digests.

use std::convert::Infallible;
use std::sync::Arc;

use super::{BLOCK_LEN, Block, FAN_OUT, Nanos, OPEN, OUTLIER_REACH, Slice, Tail, Tiers, digest};
use crate::memory::{Memory, locked};

/// When the open ends of all rows take too much memory, one this long becomes a block.
const SHORTEST_CUT: usize = 128;

#[derive(Debug, Default)]
pub(super) struct Growth {
    pub tail: Tail,
    memory: Option<Arc<Memory>>,
    /// What `memory` has counted for the tail.
    counted: usize,
    /// It belongs to a passing state of its trace, whose own blocks are not worth spilling.
    is_copy: bool,
}

impl Clone for Growth {
    fn clone(&self) -> Self {
        Self { tail: self.tail.clone(), memory: self.memory.clone(), counted: 0, is_copy: true }
    }
}

impl Drop for Growth {
    fn drop(&mut self) {
        self.memory.iter().for_each(|memory| memory.resize_tail(self.counted, 0));
    }
}

impl Growth {
    pub fn within(memory: &Arc<Memory>) -> Self {
        Self { tail: Tail::default(), memory: Some(memory.clone()), counted: 0, is_copy: false }
    }

    #[inline]
    pub fn push(&mut self, slice: Slice, blocks: &mut Vec<Arc<Block>>) {
        if self.tail.slices.len() == self.tail.slices.capacity() {
            self.make_room(blocks);
        }
        self.tail.slices.push(Slice { end: if slice.unfinished { OPEN } else { slice.end }, ..slice });
        if self.tail.is_full() {
            self.seal(BLOCK_LEN, blocks);
        }
    }

    fn make_room(&mut self, blocks: &mut Vec<Arc<Block>>) {
        let len = self.tail.slices.len();
        if len >= SHORTEST_CUT && self.memory.as_ref().is_some_and(|memory| !memory.has_room_for_tails()) {
            return self.seal(len - OUTLIER_REACH, blocks);
        }
        self.tail.slices.reserve_exact(len.min(BLOCK_LEN + OUTLIER_REACH - len).max(1));
        // Short ones would never be cut, and all threads would meet at the counter.
        if let Some(memory) = self.memory.as_ref().filter(|_| 2 * len >= SHORTEST_CUT) {
            let bytes = self.tail.slices.capacity() * size_of::<Slice>();
            memory.resize_tail(std::mem::replace(&mut self.counted, bytes), bytes);
        }
    }

    fn seal(&mut self, most: usize, blocks: &mut Vec<Arc<Block>>) {
        let (head, entries) = self.tail.seal(most);
        blocks.push(Block::new(head, entries, Vec::new(), self.memory.as_ref().filter(|_| !self.is_copy)));
    }

    /// Gives the tree's root.
    pub fn finish(mut self, blocks: &mut Vec<Arc<Block>>, origin: Nanos) -> Option<Arc<Block>> {
        let shared = blocks.last().map_or(0, |last| last.head.first + last.head.slices);
        blocks.reserve_exact(self.tail.slices.len().div_ceil(BLOCK_LEN));
        while !self.tail.slices.is_empty() {
            self.seal(BLOCK_LEN, blocks);
        }
        if blocks.len() < 2 {
            return blocks.first().cloned();
        }
        let join = &mut |children: Vec<Arc<Block>>| {
            let lasts = children.len() == FAN_OUT
                && children.iter().all(|child| child.head.first + child.head.slices <= shared);
            Ok::<_, Infallible>(parent_of(
                children,
                origin,
                self.memory.as_ref().filter(|_| lasts || !self.is_copy),
            ))
        };
        let mut tiers = Tiers::default();
        let Ok(root) = blocks
            .iter()
            .try_for_each(|block| tiers.push(block.clone(), join))
            .and_then(|()| tiers.root(join));
        root
    }
}

fn parent_of(children: Vec<Arc<Block>>, origin: Nanos, memory: Option<&Arc<Memory>>) -> Arc<Block> {
    let last = children[children.len() - 1].clone();
    let mut known = locked(&last.parent);
    let ids = |blocks: &[Arc<Block>]| blocks.iter().map(|block| block.id).collect::<Vec<_>>();
    let same =
        known.1.upgrade().filter(|parent| known.0 == origin && ids(&parent.children) == ids(&children));
    same.unwrap_or_else(|| {
        let loaded: Vec<_> = children.iter().map(Block::read_through).collect();
        let slices: Vec<_> =
            loaded.iter().map(|child| (child.block.head, &*child.entries().packed)).collect();
        let (head, entries) = digest(&slices, origin);
        let parent = Block::new(head, entries, children, memory);
        *known = (origin, Arc::downgrade(&parent));
        parent
    })
}
