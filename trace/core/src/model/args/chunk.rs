//! The arguments of some hundred events, compressed together.

use std::sync::Arc;

use super::ArgsId;

/// Longer chunks hardly compress better, and one event's arguments cost a whole chunk to read.
pub(super) const FULL_LEN: usize = 32 << 10;
/// Each entry begins with the length of its text, or with this.
const JOINED: u32 = u32::MAX;
const JOINED_LEN: usize = 2 * size_of::<i64>();

#[derive(Clone, Copy)]
pub(super) enum Entry<'a> {
    Json(&'a [u8]),
    Joined(ArgsId, ArgsId),
}

pub(super) struct Packed {
    pub entries: usize,
    pub bytes: Arc<[u8]>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Plain {
    bytes: Vec<u8>,
    starts: Vec<u32>,
}

impl Plain {
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.starts[..])
    }

    pub fn is_full(&self) -> bool {
        self.bytes.len() >= FULL_LEN
    }

    pub fn push(&mut self, entry: Entry) {
        self.starts.push(self.bytes.len() as u32);
        match entry {
            Entry::Json(json) => {
                self.bytes.extend((json.len() as u32).to_le_bytes());
                self.bytes.extend_from_slice(json);
            }
            Entry::Joined(first, second) => {
                self.bytes.extend(JOINED.to_le_bytes());
                self.bytes.extend([first, second].map(|id| id.to_bits().to_le_bytes()).as_flattened());
            }
        }
    }

    pub fn get(&self, index: usize) -> Option<Entry<'_>> {
        split_entry(&self.bytes[*self.starts.get(index)? as usize..]).map(|(entry, _)| entry)
    }

    /// Leaves it empty.
    pub fn pack(&mut self) -> Packed {
        let bytes = lz4_flex::block::compress_prepend_size(&self.bytes).into();
        let packed = Packed { entries: self.len(), bytes };
        self.bytes.clear();
        self.bytes.shrink_to(2 * FULL_LEN);
        self.starts.clear();
        packed
    }

    pub fn unpack(packed: &[u8]) -> Option<Self> {
        let bytes = lz4_flex::block::decompress_size_prepended(packed).ok()?;
        let (mut starts, mut rest) = (Vec::new(), &bytes[..]);
        while !rest.is_empty() {
            starts.push((bytes.len() - rest.len()) as u32);
            rest = split_entry(rest)?.1;
        }
        Some(Self { bytes, starts })
    }
}

fn split_entry(bytes: &[u8]) -> Option<(Entry<'_>, &[u8])> {
    let (head, rest) = bytes.split_first_chunk()?;
    match u32::from_le_bytes(*head) {
        JOINED => {
            let (ids, rest) = rest.split_at_checked(JOINED_LEN)?;
            let id = |bits: &[u8; 8]| ArgsId::from_bits(i64::from_le_bytes(*bits));
            Some((Entry::Joined(id(ids.first_chunk()?), id(ids.last_chunk()?)), rest))
        }
        len => rest.split_at_checked(len as usize).map(|(json, rest)| (Entry::Json(json), rest)),
    }
}
