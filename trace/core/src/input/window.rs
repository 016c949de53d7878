//! A sliding window over a file's bytes, after decompression and text decoding.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::Arc;

use super::{Meter, Piece, newlines};
use crate::Progress;

const READ_LEN: usize = 1 << 20;
/// A piece is this many times as long as its lead, which is enough for nearly any event.
const LEAD_DIVISOR: usize = 32;

pub struct Input<'a> {
    stream: Box<dyn Read + 'a>,
    meter: Meter<'a>,
    /// The window is the piece if there is one, and otherwise the buffer.
    piece: Option<Arc<Piece>>,
    buffer: Vec<u8>,
    /// How much of the window is consumed.
    position: usize,
    bytes_before: u64,
    lines_before: u64,
    /// What is read beyond the window, and pieces whose memory can be used again.
    ahead: VecDeque<Arc<Piece>>,
    spare: Vec<Arc<Piece>>,
    read_len: usize,
    ended: bool,
    fault: Option<io::Error>,
}

impl<'a> Input<'a> {
    /// `stream` gives the plain bytes, and has them counted by `meter`.
    pub fn new(stream: Box<dyn Read + 'a>, meter: Meter<'a>) -> Self {
        Self {
            stream,
            meter,
            piece: None,
            buffer: Vec::new(),
            position: 0,
            bytes_before: 0,
            lines_before: 0,
            ahead: VecDeque::new(),
            spare: Vec::new(),
            read_len: READ_LEN,
            ended: false,
            fault: None,
        }
    }

    /// For a stream that begins this far into its file.
    pub(crate) fn starting_at(self, offset: u64) -> Self {
        Self { bytes_before: offset, ..self }
    }

    /// Reads so many bytes at a time, which changes no result.
    pub fn in_pieces_of(self, read_len: usize) -> Self {
        Self { read_len, ..self }
    }

    #[inline]
    pub fn progress(&self) -> &'a Progress {
        self.meter.progress
    }

    pub fn meter(&self) -> &Meter<'a> {
        &self.meter
    }

    /// Whether [`bytes`](Self::bytes) reaches the file's end.
    #[inline]
    pub fn is_whole(&self) -> bool {
        self.ended && self.ahead.is_empty()
    }

    /// What is read and not yet consumed.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.window()[self.position..]
    }

    #[inline]
    pub fn consume(&mut self, len: usize) {
        self.position += len;
    }

    /// Reads until [`bytes`](Self::bytes) is `len` long, and tells whether the file had that much.
    pub fn fill(&mut self, len: usize) -> bool {
        while self.bytes().len() < len
            && let Some(piece) = self.ahead.pop_front()
        {
            if self.bytes().len() <= piece.lead().len() {
                self.move_onto(piece);
            } else {
                self.move_to_buffer();
                self.buffer.extend_from_slice(piece.text());
            }
        }
        if self.bytes().len() < len && !self.ended {
            self.move_to_buffer();
            let wanted = (len - self.buffer.len()).max(self.read_len);
            match self.stream.by_ref().take(wanted as u64).read_to_end(&mut self.buffer) {
                Ok(got) => self.ended = got < wanted || self.meter.progress.is_cancelled(),
                Err(fault) => (self.ended, self.fault) = (true, Some(fault)),
            }
        }
        self.bytes().len() >= len
    }

    /// Reads one more piece for other threads to look at.
    /// [`fill`](Self::fill) comes to it in its turn.
    pub fn read_ahead(&mut self) -> Option<Arc<Piece>> {
        if self.ended {
            return None;
        }
        let (offset, before) = match self.ahead.back() {
            Some(last) => (last.span().end, last.text()),
            None => (self.bytes_before + self.window().len() as u64, self.window()),
        };
        let lead = before[before.len().saturating_sub(self.read_len / LEAD_DIVISOR)..].to_vec();
        let spare = self.spare.pop().and_then(Arc::into_inner).unwrap_or_default();
        let piece = spare.refill(offset, &lead, self.read_len, |room| self.read_into(room));
        self.ahead.push_back(Arc::new(piece));
        self.ahead.back().cloned()
    }

    fn read_into(&mut self, room: &mut [u8]) -> usize {
        let mut len = 0;
        while len < room.len() && !self.ended {
            match self.stream.read(&mut room[len..]) {
                Ok(got) => (len, self.ended) = (len + got, got == 0 || self.meter.progress.is_cancelled()),
                Err(fault) if fault.kind() == io::ErrorKind::Interrupted => {}
                Err(fault) => (self.ended, self.fault) = (true, Some(fault)),
            }
        }
        len
    }

    /// Consumes up to the next `needle`. Gives up at the file's end or at byte `limit`.
    pub fn seek(&mut self, find: impl Fn(&[u8]) -> Option<usize>, needle_len: usize, limit: u64) -> bool {
        while self.offset() < limit {
            if let Some(at) = find(self.bytes()) {
                self.consume(at);
                return true;
            }
            self.consume(self.bytes().len().saturating_sub(needle_len - 1));
            if !self.fill(needle_len) {
                self.consume(self.bytes().len());
                break;
            }
        }
        false
    }

    #[inline]
    pub fn offset(&self) -> u64 {
        self.bytes_before + self.position as u64
    }

    /// The current line and byte, for a message.
    pub fn place(&self) -> String {
        format!("line {}, byte {}", self.line(), self.offset())
    }

    /// Why reading stopped before the end: a cut or damaged archive, or a failing disk.
    pub fn fault(&self) -> Option<String> {
        let end = self.bytes_before + self.window().len() as u64;
        self.fault.as_ref().filter(|_| self.is_whole()).map(|fault| format!("{fault}, after byte {end}"))
    }

    pub fn line(&self) -> u64 {
        self.lines_before + 1 + newlines(&self.window()[..self.position])
    }

    #[inline]
    fn window(&self) -> &[u8] {
        self.piece.as_ref().map_or(&self.buffer, |piece| piece.lead_and_text())
    }

    /// The piece's lead must hold what is not yet consumed.
    fn move_onto(&mut self, piece: Arc<Piece>) {
        let in_window = self.piece.as_ref().map_or_else(|| newlines(&self.buffer), |piece| piece.newlines());
        self.lines_before = self.lines_before + in_window - newlines(piece.lead());
        self.position = piece.lead().len() - self.bytes().len();
        self.bytes_before = piece.span().start - piece.lead().len() as u64;
        self.spare.extend(self.piece.replace(piece));
    }

    /// Makes the window a buffer that holds only what is not yet consumed.
    fn move_to_buffer(&mut self) {
        (self.lines_before, self.bytes_before) = (self.line() - 1, self.offset());
        let consumed = std::mem::take(&mut self.position);
        match self.piece.take() {
            Some(piece) => piece.lead_and_text()[consumed..].clone_into(&mut self.buffer),
            None => drop(self.buffer.drain(..consumed)),
        }
    }
}
