//! The framing that all files of an archive share: chunks, records and their fields.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tracescape_core::Progress;

pub const CHUNK_HEADER: u8 = 3;
pub const TIMESTAMP: u8 = 5;
const END_OF_CHUNK: u8 = 0;
const END_OF_FILE: u8 = 2;
const LITTLE_ENDIAN: u8 = 0x42;
const BIG_ENDIAN: u8 = 0x23;
/// In place of a length: a number with all bits set, or a record whose length takes eight bytes.
const ESCAPE: u8 = 0xff;

/// Why a file was not read to its end.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Unreadable(#[from] io::Error),
    #[error("byte {0}")]
    Broken(u64),
}

#[derive(Clone, Copy)]
pub struct Fields<'a> {
    bytes: &'a [u8],
    is_big_endian: bool,
}

impl<'a> Fields<'a> {
    /// What follows the two bytes that begin a chunk or an anchor file.
    pub fn of_chunk(chunk: &'a [u8]) -> Option<Self> {
        let [CHUNK_HEADER, order @ (LITTLE_ENDIAN | BIG_ENDIAN), bytes @ ..] = chunk else { return None };
        Some(Self { bytes, is_big_endian: *order == BIG_ENDIAN })
    }

    #[inline]
    pub fn take(&mut self, len: usize) -> Option<Self> {
        Some(Self { bytes: self.bytes.split_off(..len)?, ..*self })
    }

    #[inline]
    pub fn byte(&mut self) -> Option<u8> {
        self.bytes.split_off_first().copied()
    }

    /// A number that always takes eight bytes.
    #[inline]
    pub fn full(&mut self) -> Option<u64> {
        let bytes = *self.take(8)?.bytes.first_chunk()?;
        Some(if self.is_big_endian { u64::from_be_bytes(bytes) } else { u64::from_le_bytes(bytes) })
    }

    /// A number without its leading zeros, after its length.
    #[inline]
    pub fn number(&mut self) -> Option<u64> {
        let digits = match self.byte()? {
            1 => return self.byte().map(u64::from),
            len @ 0..=8 => self.take(len.into())?.bytes.iter(),
            len => return (len == ESCAPE).then_some(u64::MAX),
        };
        let append = |number: u64, &digit: &u8| number << 8 | u64::from(digit);
        Some(if self.is_big_endian { digits.fold(0, append) } else { digits.rfold(0, append) })
    }

    #[inline]
    pub fn id(&mut self) -> Option<u32> {
        self.number().map(|number| number as u32)
    }

    pub fn text(&mut self) -> Option<String> {
        let text = self.take(memchr::memchr(0, self.bytes)?)?.bytes;
        self.byte().map(|_| String::from_utf8_lossy(text).into_owned())
    }

    #[inline]
    fn record(&mut self, kind: u8, holds_events: bool) -> Option<Self> {
        let len = match kind {
            TIMESTAMP if holds_events => 8,
            // The first version's events of one number have no length but that number's.
            12 | 13 | 16 | 17 | 20 | 21 | 24 | 28..=30 if holds_events => match *self.bytes.first()? {
                ESCAPE => 1,
                len => 1 + usize::from(len),
            },
            _ => match self.byte()? {
                ESCAPE => usize::try_from(self.full()?).ok()?,
                len => len.into(),
            },
        };
        self.take(len)
    }
}

/// How one kind of file is written.
#[derive(Clone, Copy)]
pub struct Framing {
    pub chunk_len: u64,
    pub holds_events: bool,
}

impl Framing {
    /// Gives each record's kind and fields to `visit`, which answers none if they make no sense.
    /// Fields that it leaves unread, as those of a later version, are skipped.
    pub fn read(
        self,
        path: &Path,
        chunk: &mut Vec<u8>,
        progress: &Progress,
        mut visit: impl FnMut(u8, Fields) -> Option<()>,
    ) -> Result<(), Fault> {
        // Opening a pipe would wait for ever.
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file").into());
        }
        let (mut file, mut end) = (File::open(path)?, 0);
        loop {
            chunk.clear();
            chunk.reserve(metadata.len().min(self.chunk_len) as usize);
            let start = end;
            end += file.by_ref().take(self.chunk_len).read_to_end(chunk)? as u64;
            progress.advance(end - start).map_err(io::Error::other)?;
            let mut rest = Fields::of_chunk(chunk).ok_or(Fault::Broken(start))?;
            // The numbers of its first and last event.
            rest.take(16).ok_or(Fault::Broken(start))?;
            loop {
                let at = end - rest.bytes.len() as u64;
                let outcome = match rest.byte() {
                    Some(END_OF_CHUNK) => break,
                    Some(END_OF_FILE) => return Ok(()),
                    Some(kind) => rest.record(kind, self.holds_events).and_then(|fields| visit(kind, fields)),
                    None => None,
                };
                if outcome.is_none() {
                    return Err(Fault::Broken(at));
                }
            }
        }
    }
}
