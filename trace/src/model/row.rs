use std::ops::Range;
use std::sync::Arc;

use super::{ArgsId, LabelId, Nanos};

pub(crate) const BLOCK_LEN: usize = 4096;
const UNFINISHED: u32 = 1 << 31;

const OUTLIER_FACTOR: Nanos = 10;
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

#[derive(Clone, Debug, Default)]
struct Block {
    starts: Vec<Nanos>,
    ends: Vec<Nanos>,
    labels: Vec<u32>,
    /// Stops after the last slice that has arguments.
    args: Vec<ArgsId>,
}

/// One stack depth of one track: slices sorted by start, which never overlap.
#[derive(Clone, Debug)]
pub struct Row {
    /// They keep the producer's clock, so that a growing trace's states can share them.
    full: Vec<Arc<Block>>,
    tail: Block,
    len: usize,
    /// The clock reading that is time 0, and the time at which an unfinished slice ends.
    origin: Nanos,
    limit: Nanos,
}

impl Default for Row {
    fn default() -> Self {
        Self::new()
    }
}

impl Row {
    /// How many slices on either side decide whether one is an outlier.
    #[doc(hidden)]
    pub const OUTLIER_REACH: usize = 32;

    pub(crate) const fn new() -> Self {
        let tail = Block { starts: Vec::new(), ends: Vec::new(), labels: Vec::new(), args: Vec::new() };
        Self { full: Vec::new(), tail, len: 0, origin: 0, limit: Nanos::MAX }
    }

    /// Its full blocks go to the scratch file once the budget is used up.
    pub(crate) fn within(_memory: &Arc<crate::memory::Memory>) -> Self {
        Self::new()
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
        let (block, at) =
            (self.full.get(index / BLOCK_LEN).map_or(&self.tail, Arc::as_ref), index % BLOCK_LEN);
        assert!(index < self.len, "slice {index} of a row of {}", self.len);
        Slice {
            start: block.starts[at] - self.origin,
            end: block.ends[at].saturating_sub(self.origin).min(self.limit),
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
        for other in index.saturating_sub(Self::OUTLIER_REACH)..self.len.min(index + Self::OUTLIER_REACH + 1)
        {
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
            let Slice { start, end, .. } = self.get(middle);
            if before(start, end) { low = middle + 1 } else { high = middle }
        }
        low
    }

    pub(crate) fn last(&self) -> Option<Slice> {
        self.iter().next_back()
    }

    pub(crate) fn push(&mut self, slice: Slice) {
        if self.tail.starts.len() == BLOCK_LEN {
            // Most rows are short: only a row that has filled a block gets room in advance.
            let (starts, ends) = (Vec::with_capacity(BLOCK_LEN), Vec::with_capacity(BLOCK_LEN));
            let next = Block { starts, ends, labels: Vec::with_capacity(BLOCK_LEN), args: Vec::new() };
            self.full.push(Arc::new(std::mem::replace(&mut self.tail, next)));
        }
        let block = &mut self.tail;
        if slice.args != ArgsId::NONE {
            block.args.resize(block.starts.len(), ArgsId::NONE);
            block.args.push(slice.args);
        }
        block.starts.push(slice.start);
        block.ends.push(slice.end);
        block.labels.push(slice.label.0 | if slice.unfinished { UNFINISHED } else { 0 });
        self.len += 1;
    }

    /// Makes times count from `origin`, and ends an unfinished slice at `duration`.
    pub(crate) fn rebase(&mut self, origin: Nanos, duration: Nanos) {
        (self.origin, self.limit) = (origin, duration);
        // A clone has no spare room.
        self.tail = self.tail.clone();
    }
}
