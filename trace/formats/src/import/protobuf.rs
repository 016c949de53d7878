//! Files that are one large protobuf message. They are walked field by field, since a decoder would hold all of it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use prost::encoding::{WireType, decode_key, decode_varint};
use tracescape_core::Progress;
use tracescape_core::builder::{Builder, Refusal};
use tracescape_core::input::{Input, Source};

use super::seekable::Seekable;

const WINDOW_LEN: usize = 256 << 10;
const LONGEST_HEAD: usize = 15;
/// Of a message that is read at once.
const MAX_LEN: u64 = 64 << 20;

#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    /// A varint, or the bits of a fixed field.
    Number(u64),
    Bytes(&'a [u8]),
}

/// A field's number, and either its value or the length of the bytes that follow.
#[inline]
fn head(bytes: &mut &[u8]) -> Option<(u32, Result<u64, u64>)> {
    let (number, kind) = decode_key(bytes).ok()?;
    let mut fixed = |len: usize| {
        let own = bytes.split_off(..len)?;
        Some(own.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    };
    let value = match kind {
        WireType::SixtyFourBit => Ok(fixed(8)?),
        WireType::ThirtyTwoBit => Ok(fixed(4)?),
        WireType::Varint => Ok(decode_varint(bytes).ok()?),
        WireType::LengthDelimited => Err(decode_varint(bytes).ok()?),
        WireType::StartGroup | WireType::EndGroup => return None,
    };
    Some((number, value))
}

/// Those of a message in memory, up to one that is malformed. One that passes the end is cut there.
#[inline]
pub(super) fn fields(mut message: &[u8]) -> impl Iterator<Item = (u32, Value<'_>)> {
    std::iter::from_fn(move || {
        let (number, value) = (!message.is_empty()).then(|| head(&mut message))??;
        Some(match value {
            Ok(value) => (number, Value::Number(value)),
            Err(len) => (number, Value::Bytes(message.split_off(..len.min(message.len() as u64) as usize)?)),
        })
    })
}

/// The bytes of the first field of that number, and within them those of the next, and so on.
pub(super) fn nested<'a>(message: &'a [u8], path: &[u32]) -> Option<&'a [u8]> {
    path.iter().try_fold(message, |message, &wanted| {
        match fields(message).find(|field| field.0 == wanted)? {
            (_, Value::Bytes(bytes)) => Some(bytes),
            _ => None,
        }
    })
}

pub(super) enum Field {
    Number(u64),
    Part(Part),
}

/// Where a field's bytes lie.
#[derive(Clone)]
pub(super) struct Part {
    pub rest: Range<u64>,
    is_whole: bool,
}

pub(super) struct Messages<'a> {
    file: File,
    seekable: Seekable,
    progress: &'a Progress,
    refusal: Refusal,
    window: Vec<u8>,
    window_start: u64,
    /// How far the progress has come.
    told: u64,
    is_cut: bool,
    damaged_at: Option<u64>,
}

impl<'a> Messages<'a> {
    pub fn open(input: &mut Input<'a>, source: &Source, builder: &Builder) -> Result<Self, String> {
        let magic = input.bytes()[..input.bytes().len().min(4)].to_vec();
        let seekable = Seekable::new(input, source.path, &magic)?;
        let file = File::open(&seekable.path).map_err(|cause| cause.to_string())?;
        builder.refusal().count_read(seekable.len);
        let (progress, refusal, window) = (input.progress(), builder.refusal().clone(), Vec::new());
        Ok(Self {
            file,
            seekable,
            progress,
            refusal,
            window,
            window_start: 0,
            told: 0,
            is_cut: false,
            damaged_at: None,
        })
    }

    pub fn len(&self) -> u64 {
        self.seekable.len
    }

    /// It ends with the file at the latest.
    pub fn part(&mut self, start: u64, len: u64) -> Part {
        let end = start.saturating_add(len);
        self.is_cut |= end > self.len();
        Part { rest: start.min(self.len())..end.min(self.len()), is_whole: end <= self.len() }
    }

    /// At least `len` bytes, if the file has them. Nothing once the import is given up.
    #[inline]
    pub fn bytes(&mut self, at: u64, len: usize) -> &[u8] {
        let end = (at + len as u64).min(self.len());
        if at < self.window_start || end > self.window_start + self.window.len() as u64 {
            self.move_window(at, len.max(WINDOW_LEN));
        }
        &self.window[(at - self.window_start) as usize..]
    }

    #[cold]
    fn move_window(&mut self, at: u64, len: usize) {
        self.window.clear();
        self.window_start = at;
        let read = self.file.seek(SeekFrom::Start(at));
        if !self.refusal.is_set()
            && !self.progress.is_cancelled()
            && read.and_then(|_| (&self.file).take(len as u64).read_to_end(&mut self.window)).is_err()
        {
            self.damaged_at.get_or_insert(at);
        }
    }

    /// Counts the bytes before `at` as read.
    #[inline]
    pub fn reach(&mut self, at: u64) {
        if at > self.told + WINDOW_LEN as u64 {
            let share = (at - std::mem::replace(&mut self.told, at)) as f64 / self.len() as f64;
            // The next read finds out that it is cancelled.
            _ = self.seekable.advance(self.progress, share);
        }
    }

    /// Takes the next field off a message. Damage ends that message, and no other.
    #[inline]
    pub fn next(&mut self, message: &mut Part) -> Option<(u32, Field)> {
        let Range { start, end } =
            Some(message.rest.clone()).filter(|rest| !rest.is_empty() && !self.refusal.is_set())?;
        let bytes = self.bytes(start, LONGEST_HEAD);
        let mut rest = &bytes[..bytes.len().min((end - start).min(LONGEST_HEAD as u64) as usize)];
        let (held, found) = (rest.len(), head(&mut rest));
        let at = start + (held - rest.len()) as u64;
        let may_be_cut = end == self.len();
        match found {
            Some((number, Ok(value))) => {
                message.rest.start = at;
                return Some((number, Field::Number(value)));
            }
            Some((number, Err(len))) if len <= end - at || may_be_cut => {
                let part = self.part(at, len);
                message.rest.start = part.rest.end;
                return Some((number, Field::Part(part)));
            }
            _ if may_be_cut && held < LONGEST_HEAD => self.is_cut = true,
            _ => _ = self.damaged_at.get_or_insert(start),
        }
        None
    }

    /// None unless it is whole.
    #[inline]
    pub fn read(&mut self, Part { rest, is_whole }: &Part) -> Option<&[u8]> {
        let len = Some(rest.end - rest.start).filter(|_| *is_whole)?;
        if len > MAX_LEN {
            self.damaged_at.get_or_insert(rest.start);
            return None;
        }
        self.bytes(rest.start, len as usize).get(..len as usize)
    }

    pub fn text(&mut self, part: &Part) -> String {
        self.read(part).map(super::lines::name).unwrap_or_default()
    }

    pub fn finish(self, builder: &mut Builder) {
        if let Some(at) = self.damaged_at {
            builder.warnings.note(format!(
                "Damaged messages, or ones of over 64 MiB, were skipped. The first is at byte {at}"
            ));
        }
        if self.is_cut {
            builder.warnings.note(format!("The file is cut off at byte {}", self.len()));
        }
    }
}
