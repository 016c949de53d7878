//! Goes through a track's slices in the order of their starts, the outer one first.
//!
//! The rows are merged by walking down and up the stack, so a slice costs the same at any depth.

use std::ops::Range;
use std::sync::Arc;

use crate::model::{Block, LoadedPart, PackedSlice, Part};
use crate::{Error, Nanos, Row, Trace};

/// The slices of a row that touch a time, and are yet to come.
#[derive(Default)]
pub struct Cursor<'a> {
    /// The start of the next, or `Nanos::MAX`.
    pub next: Nanos,
    /// The positions of those in the next one's block.
    pub within: Range<usize>,
    pub part_time: Range<Nanos>,
    /// A slice of that block which ends by then is finished, and within the time.
    pub latest_plain_end: Nanos,
    part: Option<LoadedPart>,
    row: Option<&'a Row>,
    blocks: &'a [Arc<Block>],
    time: Range<Nanos>,
    skips: Option<&'a dyn Fn(&Part) -> bool>,
    is_lost: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(row: &'a Row, time: &Range<Nanos>, skips: Option<&'a dyn Fn(&Part) -> bool>) -> Self {
        let blocks = blocks_touching(row, time);
        let mut cursor = Self { row: Some(row), blocks, time: time.clone(), skips, ..Self::default() };
        cursor.next_block();
        cursor
    }

    /// The block of the next slice.
    #[inline]
    pub fn part(&self) -> &LoadedPart {
        self.part.as_ref().expect("a cursor with a next slice has its block")
    }

    #[inline]
    pub fn step(&mut self) {
        let at = self.within.start + 1;
        let offset = self.part().packed().get(at).map_or(0, |next| next.start_offset());
        self.skip_to(at, self.part_time.start + offset as Nanos);
    }

    /// Goes to that position in the block, whose slice has that start, or else to the next block.
    #[inline]
    pub fn skip_to(&mut self, at: usize, start: Nanos) {
        (self.within.start, self.next) = (at, start);
        if self.within.is_empty() {
            self.next_block();
        }
    }

    #[cold]
    fn next_block(&mut self) {
        self.next = Nanos::MAX;
        while let Some((block, row)) = self.blocks.split_off_first().zip(self.row) {
            let (own, time) = (row.clock.time(block), &self.time);
            if self.skips.is_some_and(|skips| skips(&Part { block: block.clone(), clock: row.clock })) {
                continue;
            }
            let part = row.clock.read_through(block);
            self.is_lost |= part.packed().is_empty();
            // An unfinished slice has the greatest offset that there is.
            self.latest_plain_end = time.end.min(own.start + PackedSlice::MAX_OFFSET as Nanos - 1);
            let is_inside = time.start <= own.start && own.end < time.end;
            self.within = if is_inside { 0..part.packed().len() } else { part.touching(time) };
            if !self.within.is_empty() {
                (self.next, self.part_time, self.part) = (part.get(self.within.start).start, own, Some(part));
                return;
            }
        }
    }
}

pub fn blocks_touching<'a>(row: &'a Row, time: &Range<Nanos>) -> &'a [Arc<Block>] {
    let blocks = &row.blocks[row.blocks.partition_point(|block| row.clock.time(block).end < time.start)..];
    &blocks[..blocks.partition_point(|block| row.clock.time(block).start < time.end)]
}

/// A row, and what a sweep keeps of the slice that it last took from it.
pub struct Level<'a, T> {
    pub cursor: Cursor<'a>,
    pub own: T,
    /// That slice's end, which a sweep that asks for [`lasting`] sets.
    pub end: Nanos,
    /// The soonest start in the rows above, and in those below.
    pub above: Nanos,
    pub below: Nanos,
    /// The deepest level above whose slice ends no sooner.
    wider: usize,
}

/// The deepest of the `outer` levels whose slice lasts until `end`.
#[inline]
pub fn lasting<T>(outer: &[Level<T>], end: Nanos) -> usize {
    let mut at = outer.len() - 1;
    while outer[at].end < end {
        at = outer[at].wider;
    }
    at
}

/// Calls `take` with the level whose slice is next, after those above it. The first of these is
/// `root`, which lasts for ever. `take` moves the cursor past that slice, and past as many more as
/// it likes of those that start before `above` and no later than `below`.
///
/// It fails, at the end, if a part of the trace could not be read.
#[inline]
pub fn sweep<'a, T>(
    trace: &Trace,
    root: T,
    rows: impl Iterator<Item = (Cursor<'a>, T)>,
    mut take: impl FnMut(&mut [Level<'a, T>], &mut Level<'a, T>),
) -> Result<(), Error> {
    let level = |(cursor, own)| Level { cursor, own, end: -1, above: Nanos::MAX, below: 0, wider: 0 };
    let mut levels: Vec<_> = [(Cursor::default(), root)].into_iter().chain(rows).map(level).collect();
    levels[0].end = Nanos::MAX;
    levels.iter_mut().rev().fold(Nanos::MAX, |soonest, level| {
        level.below = soonest;
        soonest.min(level.cursor.next)
    });
    let mut at = usize::from(levels.len() > 1);
    while at > 0 {
        let (outer, inner) = levels.split_at_mut(at);
        let level = &mut inner[0];
        while level.cursor.next < level.above && level.cursor.next <= level.below {
            take(outer, level);
        }
        let (bound, soonest) = (level.above.min(level.cursor.next), level.below.min(level.cursor.next));
        if level.below < bound {
            level.wider = lasting(outer, level.end);
            inner[1].above = bound;
            at += 1;
        } else {
            at -= 1;
            outer[at].below = soonest;
        }
    }
    if levels.iter().any(|level| level.cursor.is_lost) {
        Err(Error::unusable("the trace", trace.memory.faults().join("; ")))
    } else {
        Ok(())
    }
}
