//! Encodes blocks on the thread pool, and writes them in the order in which they came.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::ops::Range;

use super::Writer;
use super::block::BlockRecord;
use super::frame::Kind;
use crate::background::Background;

/// In bytes.
const MAX_WAITING: usize = 8 << 20;
/// A smaller block is not worth another thread.
const MIN_HANDED_ON: usize = 8 << 10;

enum Payload {
    Ready(Vec<u8>),
    Coming(Background<Vec<u8>>),
}

pub(super) struct Packer<W> {
    pub writer: Writer<W>,
    waiting: VecDeque<(Kind, Payload, usize)>,
    waiting_bytes: usize,
    written: Vec<Range<u64>>,
}

impl<W: Write> Packer<W> {
    pub fn new(writer: Writer<W>) -> Self {
        Self { writer, waiting: VecDeque::new(), waiting_bytes: 0, written: Vec::new() }
    }

    /// Gives the block's position among those that the next [`drain`](Self::drain) tells of.
    pub fn push(&mut self, kind: Kind, block: BlockRecord) -> io::Result<usize> {
        let bytes = size_of::<BlockRecord>() + 3 * size_of_val(&block.gaps[..]) + block.args.text.len();
        let payload = match bytes < MIN_HANDED_ON {
            true => Payload::Ready(block.encode()),
            false => Payload::Coming(Background::start(move || block.encode())),
        };
        self.waiting.push_back((kind, payload, bytes));
        self.waiting_bytes += bytes;
        self.write_down_to(MAX_WAITING)?;
        Ok(self.written.len() + self.waiting.len() - 1)
    }

    /// Where each block's frame lies.
    pub fn drain(&mut self) -> io::Result<Vec<Range<u64>>> {
        self.write_down_to(0).map(|()| std::mem::take(&mut self.written))
    }

    fn write_down_to(&mut self, most: usize) -> io::Result<()> {
        while self.waiting_bytes > most
            && let Some((kind, payload, bytes)) = self.waiting.pop_front()
        {
            self.waiting_bytes -= bytes;
            self.written.push(self.writer.frame(
                kind,
                match &payload {
                    Payload::Ready(payload) => payload,
                    Payload::Coming(payload) => payload.wait(),
                },
            )?);
        }
        Ok(())
    }
}
