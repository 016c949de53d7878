//! A sliding window over a file's bytes, after decompression and text decoding.

use std::collections::VecDeque;
use std::io::{self, BufReader, Cursor, Read};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Progress;

const READ_LEN: usize = 1 << 20;

pub(crate) struct Input<'a> {
    stream: Box<dyn Read + 'a>,
    progress: &'a Progress,
    buffer: Vec<u8>,
    /// How much of `buffer` is consumed.
    position: usize,
    bytes_before: u64,
    lines_before: u64,
    /// What is read beyond `buffer`, and the pieces that have joined it since.
    ahead: VecDeque<Arc<Vec<u8>>>,
    spare: VecDeque<Arc<Vec<u8>>>,
    read_len: usize,
    ended: bool,
    fault: Option<io::Error>,
}

struct Metered<'a, R> {
    stream: R,
    progress: &'a Progress,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.stream.read(buffer)?;
        self.progress.advance(len as u64).map_err(io::Error::other)?;
        Ok(len)
    }
}

impl<'a> Input<'a> {
    pub fn new(stream: impl Read + 'a, progress: &'a Progress) -> io::Result<Self> {
        let mut stream = Metered { stream, progress };
        let mut magic = Vec::new();
        stream.by_ref().take(4).read_to_end(&mut magic)?;
        let stream = BufReader::with_capacity(64 << 10, Cursor::new(magic.clone()).chain(stream));
        let plain: Box<dyn Read + 'a> = match magic[..] {
            [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(stream)),
            // A zstd frame, or the skippable one that pzstd begins with.
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
                {
                    let mut decoder = zstd::Decoder::with_buffer(stream)?;
                    // As `zstd --long` writes.
                    decoder.window_log_max(31)?;
                    Box::new(decoder)
                }
            }
            _ => Box::new(stream),
        };
        // Bytes without a byte-order mark pass through untouched.
        let stream =
            Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain));
        Ok(Self {
            stream,
            progress,
            buffer: Vec::new(),
            position: 0,
            bytes_before: 0,
            lines_before: 0,
            ahead: VecDeque::new(),
            spare: VecDeque::new(),
            read_len: READ_LEN,
            ended: false,
            fault: None,
        })
    }

    /// For a stream that begins this far into its file.
    pub fn starting_at(self, offset: u64) -> Self {
        Self { bytes_before: offset, ..self }
    }

    #[cfg(test)]
    pub fn in_pieces_of(self, read_len: usize) -> Self {
        Self { read_len, ..self }
    }

    /// Whether [`bytes`](Self::bytes) reaches the file's end.
    pub fn is_whole(&self) -> bool {
        self.ended && self.ahead.is_empty()
    }

    /// What is read and not yet consumed.
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.position..]
    }

    pub fn consume(&mut self, len: usize) {
        self.position += len;
    }

    /// Reads until [`bytes`](Self::bytes) is `len` long, and tells whether the file had that much.
    pub fn fill(&mut self, len: usize) -> bool {
        if self.bytes().len() < len && !self.is_whole() {
            self.lines_before = self.line() - 1;
            self.bytes_before = self.offset();
            self.buffer.drain(..std::mem::take(&mut self.position));
            while self.buffer.len() < len
                && let Some(piece) = self.ahead.pop_front()
            {
                self.buffer.extend_from_slice(&piece);
                self.spare.push_back(piece);
            }
        }
        if self.bytes().len() < len && !self.ended {
            let wanted = (len - self.buffer.len()).max(self.read_len);
            match self.stream.by_ref().take(wanted as u64).read_to_end(&mut self.buffer) {
                Ok(got) => self.ended = got < wanted || self.progress.is_cancelled(),
                Err(fault) => (self.ended, self.fault) = (true, Some(fault)),
            }
        }
        self.bytes().len() >= len
    }

    /// Reads one more piece for other threads to look at, and gives its offset too.
    /// [`fill`](Self::fill) comes to it in its turn.
    pub fn read_ahead(&mut self) -> Option<(u64, Arc<Vec<u8>>)> {
        if self.ended {
            return None;
        }
        // The newest is likely still being looked at.
        let spare = if self.spare.len() > 1 { self.spare.pop_front() } else { None };
        let (mut piece, mut len) = (spare.and_then(Arc::into_inner).unwrap_or_default(), 0);
        piece.resize(self.read_len, 0);
        while len < piece.len() && !self.ended {
            match self.stream.read(&mut piece[len..]) {
                Ok(got) => (len, self.ended) = (len + got, got == 0 || self.progress.is_cancelled()),
                Err(fault) if fault.kind() == io::ErrorKind::Interrupted => {}
                Err(fault) => (self.ended, self.fault) = (true, Some(fault)),
            }
        }
        piece.truncate(len);
        let before = self.buffer.len() + self.ahead.iter().map(|piece| piece.len()).sum::<usize>();
        let piece = Arc::new(piece);
        self.ahead.push_back(piece.clone());
        Some((self.bytes_before + before as u64, piece))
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

    pub fn offset(&self) -> u64 {
        self.bytes_before + self.position as u64
    }

    /// The current line and byte, for a message.
    pub fn place(&self) -> String {
        format!("line {}, byte {}", self.line(), self.offset())
    }

    /// Why reading stopped before the end: a cut or damaged archive, or a failing disk.
    pub fn fault(&self) -> Option<String> {
        let end = self.bytes_before + self.buffer.len() as u64;
        self.fault.as_ref().filter(|_| self.is_whole()).map(|fault| format!("{fault}, after byte {end}"))
    }

    fn line(&self) -> u64 {
        self.lines_before + 1 + memchr::memchr_iter(b'\n', &self.buffer[..self.position]).count() as u64
    }
}
