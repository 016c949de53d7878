//! Sorted records, packed: each word is a varint of its difference from the record before.

use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use crate::memory::Memory;
use crate::stored::Stored;

/// Records are ordered by their words, the first word first.
pub(super) type Record<const N: usize> = [i64; N];

/// Records in a page, which can be read without the pages before it.
pub(super) const PAGE_LEN: usize = 256;
const MAX_VARINT_LEN: usize = 10;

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
        records.sort();
        let (mut bytes, mut page) = (Vec::new(), vec![0; records.len().min(PAGE_LEN) * N * MAX_VARINT_LEN]);
        let pack_page = |records: &[Record<N>]| {
            let (mut before, mut len) = (&[0; N], 0);
            for record in records {
                for (word, before) in record.iter().zip(before) {
                    len = write_varint(word.wrapping_sub(*before), &mut page, len);
                }
                before = record;
            }
            bytes.extend_from_slice(&page[..len]);
            Page { keys: [records[0][0], before[0]], bytes: (bytes.len() - len) as u32..bytes.len() as u32 }
        };
        (Self(records.chunks(PAGE_LEN).map(pack_page).collect()), bytes.into())
    }
}

/// Gives the position after it.
#[inline]
fn write_varint(value: i64, bytes: &mut [u8], mut at: usize) -> usize {
    let mut zigzag = ((value << 1) ^ (value >> 63)) as u64;
    while zigzag >= 0x80 {
        bytes[at] = zigzag as u8 | 0x80;
        (zigzag, at) = (zigzag >> 7, at + 1);
    }
    bytes[at] = zigzag as u8;
    at + 1
}

#[inline]
fn read_varint(bytes: &mut &[u8]) -> Option<i64> {
    let (mut zigzag, mut shift) = (0, 0_u32);
    loop {
        let byte = *bytes.split_off_first()?;
        zigzag |= u64::from(byte & 0x7f).wrapping_shl(shift);
        if byte < 0x80 {
            return Some((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64));
        }
        shift += 7;
    }
}

/// Reads those records of a run whose first word lies in `keys`.
pub(super) struct Cursor<'a, const N: usize> {
    keys: Range<i64>,
    pages: &'a [Page],
    run: &'a Stored,
    memory: &'a Memory,
    page: Cow<'a, [u8]>,
    position: usize,
    record: Record<N>,
}

impl<'a, const N: usize> Cursor<'a, N> {
    pub fn new(pages: &'a Pages, run: &'a Stored, keys: Range<i64>, memory: &'a Memory) -> Self {
        let pages = &pages.0[pages.0.partition_point(|page| page.keys[1] < keys.start)..];
        let pages = &pages[..pages.partition_point(|page| page.keys[0] < keys.end)];
        Self { keys, pages, run, memory, page: Cow::default(), position: 0, record: [0; N] }
    }

    #[inline]
    pub fn next(&mut self) -> io::Result<Option<Record<N>>> {
        loop {
            if self.position == self.page.len() {
                let Some(Page { bytes, .. }) = self.pages.split_off_first() else { return Ok(None) };
                self.page = self.run.read(bytes.start as usize..bytes.end as usize, self.memory)?;
                (self.position, self.record) = (0, [0; N]);
            }
            let mut rest = &self.page[self.position..];
            for word in &mut self.record {
                *word = word.wrapping_add(read_varint(&mut rest).ok_or(io::ErrorKind::InvalidData)?);
            }
            self.position = self.page.len() - rest.len();
            if self.keys.contains(&self.record[0]) {
                return Ok(Some(self.record));
            }
        }
    }
}
