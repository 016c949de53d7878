//! Sorts any number of records within a share of the budget.
//!
//! Records gather in a buffer. A full buffer is sorted and packed into a run, which stays in memory
//! while there is room and is spilled after that. Reading merges the runs.

mod run;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use crate::background::Background;
use crate::memory::Memory;
use crate::stored::Stored;
pub(crate) use run::Record;
use run::{Cursor, PAGE_LEN, Pages};

/// How many fill at once: a builder has those of slices, of begins and ends, of flows and of samples.
const SORTERS: u64 = 4;
/// The buffer that fills, the one being sorted, the sort's own, and the run that comes of it.
const BUFFERS: usize = 4;
/// Short enough to be sorted in the processor's cache.
const MAX_RUN_LEN: usize = 1 << 15;

#[derive(Clone, Default)]
pub(crate) struct Sorter<const N: usize> {
    buffer: Vec<Record<N>>,
    packing: Option<Background<(Pages, Arc<[u8]>)>>,
    runs: Vec<(Pages, Stored)>,
    kept_bytes: usize,
}

/// Buffers get this many bytes, and so do the runs that are kept.
fn half_share(memory: &Memory) -> usize {
    usize::try_from(memory.quarter() / SORTERS / 2).unwrap_or(usize::MAX)
}

impl<const N: usize> Sorter<N> {
    pub fn push(&mut self, record: Record<N>, memory: &Memory) {
        self.buffer.push(record);
        let len = self.buffer.len();
        if len.is_multiple_of(PAGE_LEN)
            && (len >= MAX_RUN_LEN
                || (len + PAGE_LEN) * size_of::<Record<N>>() * BUFFERS > half_share(memory))
        {
            self.store_packed(memory);
            let records = std::mem::replace(&mut self.buffer, Vec::with_capacity(len));
            self.packing = Some(Background::start(|| Pages::pack(records)));
        }
    }

    pub fn finish(mut self, memory: &Memory) -> Sorted<'_, N> {
        let last = (!self.buffer.is_empty()).then(|| Pages::pack(std::mem::take(&mut self.buffer)));
        self.store_packed(memory);
        self.runs.extend(last.map(|(pages, bytes)| (pages, Stored::Kept(bytes))));
        Sorted { runs: self.runs, memory }
    }

    fn store_packed(&mut self, memory: &Memory) {
        let Some(packing) = self.packing.take() else { return };
        let (pages, bytes) = packing.wait();
        let is_full = self.kept_bytes + bytes.len() > half_share(memory);
        let offset = is_full.then(|| memory.spill(bytes)).flatten();
        self.kept_bytes += if offset.is_none() { bytes.len() } else { 0 };
        self.runs.push((pages.clone(), Stored::new(bytes, offset)));
    }
}

pub(crate) struct Sorted<'a, const N: usize> {
    runs: Vec<(Pages, Stored)>,
    memory: &'a Memory,
}

impl<const N: usize> Sorted<'_, N> {
    pub fn all(&self) -> io::Result<Merge<'_, N>> {
        self.within(i64::MIN..i64::MAX)
    }

    /// The records whose first word lies in `keys`.
    pub fn within(&self, keys: Range<i64>) -> io::Result<Merge<'_, N>> {
        let mut merge = Merge { cursors: Vec::new(), heads: BinaryHeap::new() };
        for (pages, bytes) in &self.runs {
            let mut cursor = Cursor::new(pages, bytes, keys.clone(), self.memory);
            if let Some(head) = cursor.next()? {
                merge.heads.push(Reverse((head, merge.cursors.len())));
                merge.cursors.push(cursor);
            }
        }
        Ok(merge)
    }
}

pub(crate) struct Merge<'a, const N: usize> {
    cursors: Vec<Cursor<'a, N>>,
    /// Each cursor's least record.
    heads: BinaryHeap<Reverse<(Record<N>, usize)>>,
}

impl<const N: usize> Merge<'_, N> {
    pub fn next(&mut self) -> io::Result<Option<Record<N>>> {
        let Some(mut least) = self.heads.peek_mut() else { return Ok(None) };
        let Reverse((record, cursor)) = *least;
        match self.cursors[cursor].next()? {
            Some(following) => least.0.0 = following,
            None => _ = PeekMut::pop(least),
        }
        Ok(Some(record))
    }

    /// Puts the next `most` in the place of `records`, and tells whether there were any.
    pub fn take(&mut self, most: usize, records: &mut Vec<Record<N>>) -> io::Result<bool> {
        records.clear();
        while records.len() < most
            && let Some(record) = self.next()?
        {
            records.push(record);
        }
        Ok(!records.is_empty())
    }

    /// The next record, if its first word is `key`.
    pub fn next_of(&mut self, key: i64) -> io::Result<Option<Record<N>>> {
        if self.heads.peek().is_some_and(|Reverse((least, _))| least[0] == key) {
            self.next()
        } else {
            Ok(None)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_range_comes_back_sorted_under_any_budget() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut records: Vec<_> =
            (0..80_000).map(|_| [rng.i64(-50..50), rng.i64(..) >> rng.u32(..64), rng.i64(..)]).collect();
        records.extend([[0, i64::MIN, i64::MAX], [0, i64::MAX, i64::MIN]]);
        for budget in [0, 4 << 20, u64::MAX] {
            let (memory, mut sorter) = (Memory::new(budget, None), Sorter::default());
            records.iter().for_each(|&record| sorter.push(record, &memory));
            assert!(sorter.kept_bytes as u64 <= memory.quarter());
            assert_eq!(memory.has_spilled(), budget != u64::MAX);
            let sorted = sorter.finish(&memory);
            for keys in [-50..50, 0..1, 7..30, 49..60, 60..70] {
                let mut expected: Vec<_> = records.iter().copied().filter(|r| keys.contains(&r[0])).collect();
                expected.sort_unstable();
                let mut merge = sorted.within(keys).unwrap();
                assert!(std::iter::from_fn(|| merge.next().unwrap()).eq(expected));
            }
        }
    }
}
