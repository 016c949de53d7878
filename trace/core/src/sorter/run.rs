//! Sorted records, packed: each word as its difference from the record before.
//!
//! A page begins with its first record whole and with the bytes that each word's differences take.
//! Widths that hold for a page, unlike varints, are read without a branch.

use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use crate::memory::Memory;
use crate::stored::Stored;

/// Records are ordered by their words, the first word first.
pub(crate) type Record<const N: usize> = [i64; N];

/// Records in a page, which can be read without the pages before it.
pub(super) const PAGE_LEN: usize = 256;
/// Any difference is written and read as a whole word, so a page ends with room for one.
const WORD_LEN: usize = size_of::<i64>();

struct Page {
    /// The first words of its first and last record.
    keys: [i64; 2],
    bytes: Range<u32>,
}

/// The index of a run.
#[derive(Clone)]
pub(super) struct Pages(Arc<[Page]>);

impl Pages {
    pub fn pack<const N: usize>(mut records: Vec<Record<N>>) -> (Self, Arc<[u8]>) {
        // Threads' events come interleaved, but each thread's mostly in order, which a sort can use.
        records.sort_by_key(|record| record[0]);
        records.chunk_by_mut(|a, b| a[0] == b[0]).for_each(<[_]>::sort);
        let mut bytes = Vec::new();
        let pages = records.chunks(PAGE_LEN).map(|records| {
            let start = bytes.len() as u32;
            pack_page(records, &mut bytes);
            Page { keys: [records[0][0], records[records.len() - 1][0]], bytes: start..bytes.len() as u32 }
        });
        (Self(pages.collect()), bytes.into())
    }
}

fn pack_page<const N: usize>(records: &[Record<N>], bytes: &mut Vec<u8>) {
    let differences = records.iter().zip(records[..1].iter().chain(records)).map(|(record, before)| {
        std::array::from_fn::<_, N, _>(|word| zigzag(record[word].wrapping_sub(before[word])))
    });
    // Every record takes at least a byte, so that the page's length tells their number.
    let mut bits: [u64; N] = std::array::from_fn(|word| (word == 0).into());
    differences.clone().for_each(|record| bits.iter_mut().zip(record).for_each(|(all, one)| *all |= one));
    let widths = bits.map(|bits| (u64::BITS - bits.leading_zeros()).div_ceil(8) as usize);
    bytes.extend(records[0].map(i64::to_le_bytes).as_flattened());
    bytes.extend(widths.map(|width| width as u8));
    let mut at = bytes.len();
    bytes.resize(at + records.len() * widths.iter().sum::<usize>() + WORD_LEN, 0);
    for record in differences {
        for (difference, width) in record.into_iter().zip(widths) {
            bytes[at..at + WORD_LEN].copy_from_slice(&difference.to_le_bytes());
            at += width;
        }
    }
}

fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

#[inline]
fn word_at(bytes: &[u8], at: usize) -> io::Result<u64> {
    let word = bytes.get(at..at + WORD_LEN).and_then(<[u8]>::first_chunk);
    Ok(u64::from_le_bytes(*word.ok_or(io::ErrorKind::InvalidData)?))
}

/// Reads those records of a run whose first word lies in `keys`.
pub(super) struct Cursor<'a, const N: usize> {
    keys: Range<i64>,
    pages: &'a [Page],
    run: &'a Stored,
    memory: &'a Memory,
    page: Cow<'a, [u8]>,
    position: usize,
    widths: [u8; N],
    record: Record<N>,
}

impl<'a, const N: usize> Cursor<'a, N> {
    pub fn new(pages: &'a Pages, run: &'a Stored, keys: Range<i64>, memory: &'a Memory) -> Self {
        let pages = &pages.0[pages.0.partition_point(|page| page.keys[1] < keys.start)..];
        let pages = &pages[..pages.partition_point(|page| page.keys[0] < keys.end)];
        Self { keys, pages, run, memory, page: Cow::default(), position: 0, widths: [0; N], record: [0; N] }
    }

    #[inline(always)]
    pub fn next(&mut self) -> io::Result<Option<Record<N>>> {
        loop {
            if self.position + WORD_LEN >= self.page.len() && !self.turn_page()? {
                return Ok(None);
            }
            let (mut record, mut at) = (self.record, self.position);
            for (word, width) in record.iter_mut().zip(self.widths) {
                let mask = u64::MAX.unbounded_shl(8 * u32::from(width));
                *word = word.wrapping_add(unzigzag(word_at(&self.page, at)? & !mask));
                at += usize::from(width);
            }
            (self.record, self.position) = (record, at);
            if self.keys.contains(&record[0]) {
                return Ok(Some(record));
            }
        }
    }

    fn turn_page(&mut self) -> io::Result<bool> {
        let Some(Page { bytes, .. }) = self.pages.split_off_first() else { return Ok(false) };
        self.page = self.run.read(bytes.start as usize..bytes.end as usize, self.memory)?;
        for word in 0..N {
            self.record[word] = word_at(&self.page, word * WORD_LEN)? as i64;
            self.widths[word] = self.page[N * WORD_LEN + word];
        }
        self.position = N * WORD_LEN + N;
        Ok(true)
    }
}
