use std::ops::Range;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Block, LabelId, Loaded, Nanos, PackedSlice, Slice};

/// What ties a row's blocks to one state of its trace.
#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
pub struct Clock {
    /// The clock reading that is time 0.
    pub origin: Nanos,
    /// Where an unfinished slice ends.
    pub limit: Nanos,
}

impl Clock {
    #[inline]
    pub fn time(self, block: &Block) -> Range<Nanos> {
        let end = match block.head.end {
            super::OPEN => self.limit,
            end => end - self.origin,
        };
        block.head.start - self.origin..end
    }

    /// Waits for the block, and pushes nothing else out of memory.
    pub fn read_through(self, block: &Arc<Block>) -> LoadedPart {
        LoadedPart { loaded: block.read_through(), clock: self }
    }

    /// A slice that could not be read has no length, and stands at its block's start.
    #[inline]
    pub(crate) fn slice(self, block: &Block, entries: &super::Entries, at: usize) -> Slice {
        let (packed, time) = (entries.packed.get(at).copied().unwrap_or_default(), self.time(block));
        let (start, end) = packed.times(time.start, time.end);
        Slice {
            start,
            end,
            label: LabelId(packed.label & PackedSlice::LABEL),
            unfinished: packed.label & PackedSlice::UNFINISHED != 0,
            args: entries.args.get(at).copied().unwrap_or_default(),
            seat: super::Seat { block: block.id as u32, at: at as u16 },
        }
    }
}

/// A block of a row's slices, or a digest of many. It may have to be read before use.
#[derive(Clone)]
pub struct Part {
    pub(crate) block: Arc<Block>,
    pub(crate) clock: Clock,
}

impl Part {
    /// The same in every state of a growing trace that has the block.
    #[inline]
    pub fn id(&self) -> u64 {
        self.block.id
    }

    #[inline]
    pub fn entries(&self) -> usize {
        self.block.head.len.into()
    }

    /// The durations of the slices that it holds or stands for lie within these.
    #[inline]
    pub fn durations(&self) -> std::ops::RangeInclusive<Nanos> {
        self.block.head.lengths[0]..=self.block.head.lengths[1]
    }

    /// `loaded` has this part's id, but may be of an earlier state of the trace.
    pub fn with_slices_of(&self, loaded: &LoadedPart) -> LoadedPart {
        LoadedPart { loaded: loaded.loaded.clone(), clock: self.clock }
    }

    /// It is about to be waited for.
    pub fn announce(&self) {
        self.block.announce();
    }

    /// Waits for it, and keeps it in memory.
    pub fn load(&self) -> LoadedPart {
        LoadedPart { loaded: self.block.load(), clock: self.clock }
    }

    /// Waits for it, and pushes nothing else out of memory.
    pub fn read_through(&self) -> LoadedPart {
        LoadedPart { loaded: self.block.read_through(), clock: self.clock }
    }
}

#[derive(Clone)]
pub struct LoadedPart {
    pub(crate) loaded: Loaded,
    pub(crate) clock: Clock,
}

impl LoadedPart {
    #[inline]
    pub fn id(&self) -> u64 {
        self.loaded.block.id
    }

    /// The index of its first slice in their row.
    #[inline]
    pub fn first_index(&self) -> usize {
        self.loaded.block.head.first
    }

    /// Its start is the base of the slices' offsets.
    #[inline]
    pub fn time(&self) -> Range<Nanos> {
        self.clock.time(&self.loaded.block)
    }

    /// Empty if it could not be read.
    #[inline]
    pub fn packed(&self) -> &[PackedSlice] {
        &self.loaded.entries().packed
    }

    #[inline]
    pub fn get(&self, at: usize) -> Slice {
        self.clock.slice(&self.loaded.block, self.loaded.entries(), at)
    }

    /// As [`Row::touching`](super::Row::touching), within the part.
    pub fn touching(&self, time: &Range<Nanos>) -> Range<usize> {
        let first = self.first_reaching(time.start);
        first..self.first_from(time.end).max(first)
    }

    pub(crate) fn first_reaching(&self, time: Nanos) -> usize {
        let own = self.time();
        self.packed().partition_point(|slice| {
            let (start, end) = slice.times(own.start, own.end);
            end <= time && start < time
        })
    }

    pub(crate) fn first_from(&self, time: Nanos) -> usize {
        let offset = time.saturating_sub(self.time().start);
        self.packed().partition_point(|slice| (slice.start_offset() as Nanos) < offset)
    }
}
