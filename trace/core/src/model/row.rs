use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};

use super::growth::Growth;
use super::{ArgsId, BLOCK_LEN, Block, Clock, LabelId, LoadedPart, Nanos, OPEN, PackedSlice};
use crate::memory::Memory;

#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Slice {
    pub start: Nanos,
    /// The trace's end, for an unfinished slice.
    pub end: Nanos,
    pub label: LabelId,
    pub unfinished: bool,
    #[borsh(skip)]
    pub(crate) args: ArgsId,
    #[borsh(skip)]
    pub(crate) seat: Seat,
}

/// Where a slice was read from, by which a [`SliceSet`](crate::SliceSet) knows it. It fits the slice's padding,
/// and is no part of its value.
#[derive(Clone, Copy, Debug, Default, Eq)]
#[repr(C, packed(2))]
pub(crate) struct Seat {
    /// The low half of the block's id, or 0.
    pub block: u32,
    pub at: u16,
}

impl PartialEq for Seat {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Slice {
    #[inline]
    pub fn duration(&self) -> Nanos {
        self.end - self.start
    }
}

/// One stack depth of one track: slices sorted by start, which never overlap.
#[derive(Clone, Debug)]
pub struct Row {
    pub(crate) blocks: Vec<Arc<Block>>,
    /// The top of the tree of digests over the blocks.
    pub(crate) root: Option<Arc<Block>>,
    pub(crate) clock: Clock,
    len: usize,
    growth: Option<Box<Growth>>,
}

impl Default for Row {
    fn default() -> Self {
        Self::new()
    }
}

impl Row {
    pub(crate) const fn new() -> Self {
        Self { blocks: Vec::new(), root: None, clock: Clock { origin: 0, limit: OPEN }, len: 0, growth: None }
    }

    /// Its blocks go to the scratch file once the budget is used up.
    pub(crate) fn within(memory: &Arc<Memory>) -> Self {
        Self { growth: Some(Box::new(Growth::within(memory))), ..Self::new() }
    }

    pub(crate) fn without_outliers(memory: &Arc<Memory>) -> Self {
        let mut growth = Growth::within(memory);
        growth.tail.has_no_outliers = true;
        Self { growth: Some(Box::new(growth)), ..Self::new() }
    }

    pub(crate) fn of_tree(root: Arc<Block>, blocks: Vec<Arc<Block>>, clock: Clock) -> Self {
        Self { len: root.head.slices, blocks, root: Some(root), clock, growth: None }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// # Panics
    /// If `index` is not below [`len`](Self::len).
    #[inline]
    pub fn get(&self, index: usize) -> Slice {
        assert!(index < self.len, "slice {index} of a row of {}", self.len);
        if let Some(at) = index.checked_sub(self.len - self.tail().len()) {
            return self.tail()[at];
        }
        let block = self.block_of(index);
        match block.held() {
            Some(entries) => self.clock.slice(block, entries, index - block.head.first),
            None => self.load(block).get(index - block.head.first),
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Slice> + ExactSizeIterator + '_ {
        self.range(0..self.len)
    }

    /// Reads each block once, and keeps none.
    pub(crate) fn range(
        &self,
        indices: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = Slice> + ExactSizeIterator + '_ {
        let (Range { start, end }, sealed) = (indices, self.len - self.tail().len());
        let blocks = &self.blocks
            [self.blocks.partition_point(|block| block.head.first + block.head.slices <= start)..];
        let blocks = &blocks[..blocks.partition_point(|block| block.head.first < end)];
        let in_blocks = blocks.iter().flat_map(move |block| {
            let (part, first) =
                (LoadedPart { loaded: block.read_through(), clock: self.clock }, block.head.first);
            (start.saturating_sub(first)..(end - first).min(block.head.slices)).map(move |at| part.get(at))
        });
        let in_tail = &self.tail()[start.saturating_sub(sealed)..end.saturating_sub(sealed)];
        Counted::new(in_blocks.chain(in_tail.iter().copied()), end - start)
    }

    /// The indices of the slices that reach into `time`. One of no length counts where it stands.
    pub fn touching(&self, time: Range<Nanos>) -> Range<usize> {
        let Ok(found) =
            self.touching_by(&time, |block, _| Ok::<_, Infallible>(Edge::Exact(self.load(block))));
        found
    }

    /// Whether one slice holds all of `time`.
    pub(crate) fn encloses(&self, time: &Range<Nanos>) -> bool {
        let outer = self.touching(time.start..time.start + 1).next_back().map(|index| self.get(index));
        outer.is_some_and(|outer| outer.start <= time.start && time.end <= outer.end)
    }

    /// `edge` is asked for each block that `time` begins or ends in.
    pub(crate) fn touching_by<E>(
        &self,
        time: &Range<Nanos>,
        mut edge: impl FnMut(&Arc<Block>, Nanos) -> Result<Edge, E>,
    ) -> Result<Range<usize>, E> {
        let reaching = self.blocks.partition_point(|block| self.clock.time(block).end < time.start);
        let first = match self.blocks.get(reaching) {
            None => self.len,
            Some(block) if self.clock.time(block).start >= time.start => block.head.first,
            Some(block) => {
                block.head.first + edge(block, time.start)?.index(LoadedPart::first_reaching, time.start)
            }
        };
        let begun = self.blocks.partition_point(|block| self.clock.time(block).start < time.end);
        let end = match self.blocks[..begun].last() {
            None => 0,
            Some(block) if self.clock.time(block).end < time.end => block.head.first + block.head.slices,
            Some(block) => block.head.first + edge(block, time.end)?.index(LoadedPart::first_from, time.end),
        };
        Ok(first..end.max(first))
    }

    /// Whether the slice is at least ten times as long as all but one of the 32 on either side.
    pub fn is_outlier(&self, index: usize) -> bool {
        assert!(index < self.len, "slice {index} of a row of {}", self.len);
        let block = self.block_of(index);
        let part = self.load(block);
        part.packed()
            .get(index - block.head.first)
            .is_some_and(|slice| slice.label & PackedSlice::OUTLIER != 0)
    }

    /// The index of the first slice that starts at `time` or later.
    pub(crate) fn first_from(&self, time: Nanos) -> usize {
        self.touching(Nanos::MIN..time).end
    }

    #[inline]
    pub(crate) fn last(&self) -> Option<Slice> {
        self.len.checked_sub(1).map(|index| self.get(index))
    }

    #[inline]
    fn tail(&self) -> &[Slice] {
        self.growth.as_ref().map_or(&[], |growth| &growth.tail.slices)
    }

    #[inline]
    pub(crate) fn block_of(&self, index: usize) -> &Arc<Block> {
        let holds = |block: &&Arc<Block>| index.wrapping_sub(block.head.first) < block.head.slices;
        (self.blocks.get(index / BLOCK_LEN).filter(holds)).unwrap_or_else(|| {
            &self.blocks[self.blocks.partition_point(|block| block.head.first <= index) - 1]
        })
    }

    pub(crate) fn load(&self, block: &Arc<Block>) -> LoadedPart {
        LoadedPart { loaded: block.load(), clock: self.clock }
    }

    /// On the producer's clock. Searches find it only after [`rebase`](Self::rebase).
    #[inline]
    pub(crate) fn push(&mut self, slice: Slice) {
        self.growth.get_or_insert_default().push(slice, &mut self.blocks);
        self.len += 1;
    }

    /// Completes the row. Times count from `origin`, and an unfinished slice ends at `duration`.
    pub(crate) fn rebase(&mut self, origin: Nanos, duration: Nanos) {
        self.root = self.growth.take().and_then(|growth| growth.finish(&mut self.blocks, origin));
        self.clock = Clock { origin, limit: duration };
    }

    /// Of a complete row. Its digests are made again, since their bins count from the trace's start.
    pub(crate) fn shift(&mut self, later: Nanos, duration: Nanos, memory: &Arc<Memory>) {
        self.clock = Clock { origin: self.clock.origin - later, limit: duration };
        if later != 0 && self.blocks.len() > 1 {
            self.root = Growth::within(memory).finish(&mut self.blocks, self.clock.origin);
        }
    }
}

/// How a search gets through a block that its time lies within.
pub(crate) enum Edge {
    Exact(LoadedPart),
    Guessed(usize),
}

impl Edge {
    fn index(self, search: fn(&LoadedPart, Nanos) -> usize, time: Nanos) -> usize {
        match self {
            Self::Exact(part) => search(&part, time),
            Self::Guessed(index) => index,
        }
    }
}

/// An iterator whose length is known beforehand.
pub(super) struct Counted<I> {
    items: I,
    len: usize,
}

impl<I> Counted<I> {
    pub fn new(items: I, len: usize) -> Self {
        Self { items, len }
    }
}

impl<I: Iterator> Iterator for Counted<I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.items.next().inspect(|_| self.len = self.len.saturating_sub(1))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }

    #[inline]
    fn fold<T, F: FnMut(T, I::Item) -> T>(self, init: T, add: F) -> T {
        self.items.fold(init, add)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Counted<I> {
    #[inline]
    fn next_back(&mut self) -> Option<I::Item> {
        self.items.next_back().inspect(|_| self.len -= 1)
    }
}

impl<I: Iterator> ExactSizeIterator for Counted<I> {}
