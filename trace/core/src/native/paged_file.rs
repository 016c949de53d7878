//! Reads single blocks of an open `.tscape` file. It is never mapped, so a file that is cut or
//! overwritten meanwhile fails a checksum and does no more harm.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::block::{BlockRecord, Want, arg_columns, has_columns};
use super::frame::{FILE_HEADER_LEN, FRAME_HEADER_LEN, FrameHeader, Kind};
use crate::memory::{Memory, locked};
use crate::model::{
    Address, ArgsId, ArgsStore, BlockArgs, BlockStore, Entries, Head, Nanos, OPEN, PackedSlice, PageStore,
    ValueTest,
};
use crate::{Error, Progress};

#[derive(Debug)]
pub(super) struct PagedFile {
    pub name: String,
    pub file: Mutex<File>,
    /// When it was opened.
    pub len: u64,
    /// How many labels the trace has, and its first and last clock reading. A block must keep within both.
    pub labels: usize,
    pub clock: RangeInclusive<Nanos>,
    pub memory: Arc<Memory>,
}

impl PagedFile {
    /// It has no labels and no time yet.
    pub fn open(path: &Path, memory: &Arc<Memory>) -> Option<Self> {
        let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
        let (name, len) = (path.display().to_string(), file.metadata().ok()?.len());
        Some(Self { name, file: Mutex::new(file), len, labels: 0, clock: 0..=0, memory: memory.clone() })
    }

    pub fn bytes(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        if offset.saturating_add(len as u64) > self.len {
            return Err(io::Error::other(format!("it has no {len} bytes at byte {offset}")));
        }
        let (mut bytes, mut file) = (vec![0; len], locked(&self.file));
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes).map(|()| bytes).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => {
                io::Error::other(format!("it is now cut off before byte {}", offset + len as u64))
            }
            _ => cause,
        })
    }

    /// Gives `parse` the frame's kind and payload. `size` is the whole frame's, if it is known.
    pub fn frame<T>(
        &self,
        offset: u64,
        size: Option<u32>,
        parse: impl FnOnce(Kind, &[u8]) -> Option<T>,
    ) -> io::Result<T> {
        let damaged = || {
            io::Error::other(format!(
                "the frame at byte {offset} is damaged or has changed (--in-core reads around it)"
            ))
        };
        let size = match size {
            Some(size) => size as usize,
            None => {
                FRAME_HEADER_LEN
                    + FrameHeader::parse(&self.bytes(offset, FRAME_HEADER_LEN)?).ok_or_else(damaged)?.len
            }
        };
        let bytes = self.bytes(offset, size)?;
        let payload = bytes.get(FRAME_HEADER_LEN..).unwrap_or_default();
        let header = FrameHeader::parse(&bytes).filter(|header| header.vouches_for(payload));
        header.and_then(|header| parse(header.kind, payload)).ok_or_else(damaged)
    }

    fn unpack(&self, head: &Head, kind: Kind, payload: &[u8]) -> Option<Box<[PackedSlice]>> {
        let block = BlockRecord::decode(kind, payload, Want::Outliers)?;
        let len = usize::from(head.len);
        if (block.head.start, block.gaps.len()) != (head.start, len) {
            return None;
        }
        let mut packed = self.pack_plain(head, &block).or_else(|| self.pack_any(head, &block))?;
        for index in block.head.outliers {
            packed.get_mut(index as usize)?.label |= PackedSlice::OUTLIER;
        }
        Some(packed.into())
    }

    /// Nearly all blocks have only finished slices, of less than hours. Those are checked once, at the end.
    fn pack_plain(&self, head: &Head, block: &BlockRecord) -> Option<Vec<PackedSlice>> {
        let (mut end, mut times, mut labels) = (0_i64, 0, 0_u64);
        let pack = |((&gap, &length), &label): ((&i64, &i64), &i64)| {
            let (start, length) = (end.wrapping_add(gap), length.wrapping_sub(1));
            (end, times, labels) =
                (start.wrapping_add(length), times | gap | length, labels.max(label as u64));
            PackedSlice::at_offsets(start as u64, end as u64, label as u32)
        };
        let packed = block.gaps.iter().zip(&block.lengths).zip(&block.labels).map(pack).collect();
        let is_sound = ((times | end) as u64) < PackedSlice::MAX_OFFSET
            && head.start + end <= head.end.min(*self.clock.end())
            && labels < self.labels as u64;
        is_sound.then_some(packed)
    }

    fn pack_any(&self, head: &Head, block: &BlockRecord) -> Option<Vec<PackedSlice>> {
        let mut packed = Vec::with_capacity(block.gaps.len());
        block.each_slice(|start, end, label| {
            let is_sound = end.unwrap_or(OPEN) <= head.end
                && end.unwrap_or(start) <= *self.clock.end()
                && (end.is_some() || packed.len() + 1 == block.gaps.len())
                && start.abs_diff(head.start) < PackedSlice::MAX_OFFSET
                && (label as usize) < self.labels;
            let flags = if end.is_none() { PackedSlice::UNFINISHED } else { 0 };
            is_sound
                .then(|| packed.push(PackedSlice::new(head.start, start, end.unwrap_or(OPEN), label | flags)))
        })?;
        Some(packed)
    }
}

impl BlockStore for PagedFile {
    fn name(&self) -> &str {
        &self.name
    }

    fn memory(&self) -> &Memory {
        &self.memory
    }

    fn read(&self, head: &Head, Address { offset, size, args }: Address) -> io::Result<Entries> {
        let with_args = if args == ArgsId::NONE { 0 } else { head.len.into() };
        Ok(Entries {
            packed: self.frame(offset, Some(size), |kind, payload| self.unpack(head, kind, payload))?,
            args: (0..with_args).map(|at| ArgsId(args.0 + at)).collect(),
        })
    }
}

impl PageStore<BlockArgs> for PagedFile {
    fn memory(&self) -> (&Memory, &str) {
        (&self.memory, &self.name)
    }

    fn read(&self, offset: u64, size: u32) -> io::Result<BlockArgs> {
        self.frame(offset, Some(size), |kind, payload| {
            Some(BlockRecord::decode(kind, payload, Want::Args)?.args)
        })
    }
}

impl ArgsStore for PagedFile {
    fn passing(&self, block: Address, test: &dyn ValueTest) -> Option<Vec<bool>> {
        let passing = |kind, payload: &[u8]| {
            if has_columns(kind) { arg_columns(payload)?.passing(test).map(Some) } else { Some(None) }
        };
        let read = self.frame(block.offset, Some(block.size), passing);
        read.inspect_err(|cause| self.memory.report_loss(&self.name, cause)).unwrap_or(Some(Vec::new()))
    }

    fn verify(&self, progress: &Progress) -> Result<(), Error> {
        progress.begin("Checking", self.len);
        let mut offset = FILE_HEADER_LEN as u64;
        while offset < self.len {
            let len = self.frame(offset, None, |_, payload| Some((FRAME_HEADER_LEN + payload.len()) as u64));
            let Ok(len) = len.inspect_err(|cause| self.memory.report_loss(&self.name, cause)) else { break };
            offset += len;
            progress.advance(len)?;
        }
        Ok(())
    }
}
