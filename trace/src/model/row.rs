use std::ops::Range;

use super::{ArgsId, LabelId, Nanos};

pub(crate) const BLOCK_LEN: usize = 4096;
const UNFINISHED: u32 = 1 << 31;

const OUTLIER_FACTOR: Nanos = 10;
const OUTLIER_REACH: usize = 32;
const OUTLIER_LEAST_NEIGHBOURS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    pub start: Nanos,
    /// The trace's end, for an unfinished slice.
    pub end: Nanos,
    pub label: LabelId,
    pub unfinished: bool,
    pub(crate) args: ArgsId,
}

impl Slice {
    pub fn duration(&self) -> Nanos {
        self.end - self.start
    }
}

#[derive(Debug, Default)]
struct Block {
    starts: Vec<Nanos>,
    ends: Vec<Nanos>,
    labels: Vec<u32>,
    /// Stops after the last slice that has arguments.
    args: Vec<ArgsId>,
}

/// One stack depth of one track: slices sorted by start, which never overlap.
#[derive(Debug, Default)]
pub struct Row {
    /// All but the last are full.
    blocks: Vec<Block>,
    len: usize,
}

impl Row {
    pub(crate) const fn new() -> Self {
        Self { blocks: Vec::new(), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// # Panics
    /// If `index` is not below [`len`](Self::len).
    #[inline]
    pub fn get(&self, index: usize) -> Slice {
        let (block, at) = (&self.blocks[index / BLOCK_LEN], index % BLOCK_LEN);
        Slice {
            start: block.starts[at],
            end: block.ends[at],
            label: LabelId(block.labels[at] & !UNFINISHED),
            unfinished: block.labels[at] & UNFINISHED != 0,
            args: block.args.get(at).copied().unwrap_or_default(),
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Slice> + ExactSizeIterator + '_ {
        (0..self.len).map(|index| self.get(index))
    }

    /// The indices of the slices that reach into `time`. One of no length counts where it stands.
    pub fn touching(&self, time: Range<Nanos>) -> Range<usize> {
        let first = self.partition_point(|start, end| end <= time.start && start < time.start);
        first..self.first_from(time.end).max(first)
    }

    /// Whether the slice is at least ten times as long as all but one of the 32 on either side.
    pub fn is_outlier(&self, index: usize) -> bool {
        let slice = self.get(index);
        if slice.unfinished || self.len <= OUTLIER_LEAST_NEIGHBOURS {
            return false;
        }
        let limit = slice.duration() / OUTLIER_FACTOR;
        let (mut rivals, mut measurable) = (0, false);
        for other in index.saturating_sub(OUTLIER_REACH)..self.len.min(index + OUTLIER_REACH + 1) {
            let length = self.get(other).duration();
            rivals += usize::from(other != index && length > limit);
            measurable |= other != index && length > 0 && length <= limit;
            if rivals > 1 {
                return false;
            }
        }
        measurable
    }

    /// The index of the first slice that starts at `time` or later.
    pub(crate) fn first_from(&self, time: Nanos) -> usize {
        self.partition_point(|start, _| start < time)
    }

    fn partition_point(&self, before: impl Fn(Nanos, Nanos) -> bool) -> usize {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = low.midpoint(high);
            let (block, at) = (&self.blocks[middle / BLOCK_LEN], middle % BLOCK_LEN);
            if before(block.starts[at], block.ends[at]) { low = middle + 1 } else { high = middle }
        }
        low
    }

    pub(crate) fn last(&self) -> Option<Slice> {
        self.iter().next_back()
    }

    pub(crate) fn push(&mut self, slice: Slice) {
        let at = self.len % BLOCK_LEN;
        if at == 0 {
            // Most rows are short: only a row that has filled a block gets room in advance.
            let room = self.len.min(BLOCK_LEN);
            self.blocks.push(Block {
                starts: Vec::with_capacity(room),
                ends: Vec::with_capacity(room),
                labels: Vec::with_capacity(room),
                args: Vec::new(),
            });
        }
        let block = &mut self.blocks[self.len / BLOCK_LEN];
        block.starts.push(slice.start);
        block.ends.push(slice.end);
        block.labels.push(slice.label.0 | if slice.unfinished { UNFINISHED } else { 0 });
        if slice.args != ArgsId::NONE {
            block.args.resize(at, ArgsId::NONE);
            block.args.push(slice.args);
        }
        self.len += 1;
    }

    /// Makes times count from `origin`, and ends an unfinished slice at `duration`.
    pub(crate) fn rebase(&mut self, origin: Nanos, duration: Nanos) {
        for block in &mut self.blocks {
            block.starts.iter_mut().for_each(|start| *start -= origin);
            for (end, label) in block.ends.iter_mut().zip(&block.labels) {
                *end = if label & UNFINISHED == 0 { *end - origin } else { duration };
            }
            block.starts.shrink_to_fit();
            block.ends.shrink_to_fit();
            block.labels.shrink_to_fit();
            block.args.shrink_to_fit();
        }
    }
}
