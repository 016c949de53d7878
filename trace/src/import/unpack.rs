//! From a file's bytes to its plain ones: decompressed, and in UTF-8 if they are UTF-16.

use std::cell::Cell;
use std::io::{self, BufReader, Cursor, Read};
use std::rc::Rc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Progress;
use crate::builder::Refusal;

/// Real traces of any size unpack to some hundred times their length at most.
const GREATEST_RATIO: u64 = 1_000;
/// So many bytes may come of however few.
const ALWAYS_ALLOWED: u64 = 256 << 20;
/// How many bytes tell UTF-16 that has no byte-order mark.
const SAMPLE_LEN: usize = 16;

/// Refuses the trace if so few bytes stand for so many that they were made to exhaust their reader.
pub(super) fn refuse_bomb(refusal: &Refusal, packed: u64, plain: u64, advice: &str) {
    if plain > ALWAYS_ALLOWED.max(packed.saturating_mul(GREATEST_RATIO)) {
        refusal.set(|| {
            format!(
                "its first {packed} bytes unpack to more than the limit of {GREATEST_RATIO} times as many{advice}")
        });
    }
}

struct Metered<'a, R> {
    stream: R,
    progress: &'a Progress,
    len: Rc<Cell<u64>>,
    refusal: Refusal,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.stream.read(buffer)?;
        self.len.set(self.len.get() + len as u64);
        self.refusal.count_read(len as u64);
        self.progress.advance(len as u64).map_err(io::Error::other)?;
        Ok(len)
    }
}

/// Ends once the trace is refused, for its ratio or for any other cause.
struct Limited<'a> {
    stream: Box<dyn Read + 'a>,
    packed_len: Rc<Cell<u64>>,
    len: u64,
    refusal: Refusal,
}

impl Read for Limited<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        refuse_bomb(&self.refusal, self.packed_len.get(), self.len, ". If it is a trace, unpack it first");
        let len = if self.refusal.is_set() { 0 } else { self.stream.read(buffer)? };
        self.len += len as u64;
        Ok(len)
    }
}

pub(super) fn unpacked<'a>(
    stream: impl Read + 'a,
    progress: &'a Progress,
    refusal: Refusal,
) -> io::Result<Box<dyn Read + 'a>> {
    let packed_len = Rc::new(Cell::new(0));
    let stream =
        decompressed(Metered { stream, progress, len: packed_len.clone(), refusal: refusal.clone() })?;
    let (mut stream, mut sample) = (Limited { stream, packed_len, len: 0, refusal }, Vec::new());
    if let Err(cause) = stream.by_ref().take(SAMPLE_LEN as u64).read_to_end(&mut sample) {
        // zstd sets its whole window aside before it gives a byte.
        let is_window = cause.kind() == io::ErrorKind::OutOfMemory;
        let hint = if is_window { " for its zstd window. Unpack it first" } else { "" };
        return Err(io::Error::new(cause.kind(), format!("at byte {}: {cause}{hint}", sample.len())));
    }
    let marked = Cursor::new([missing_mark(&sample), &sample].concat()).chain(stream);
    // Bytes without a byte-order mark pass through untouched.
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(marked)))
}

fn decompressed<'a>(mut stream: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    stream.by_ref().take(4).read_to_end(&mut magic)?;
    let stream = BufReader::with_capacity(64 << 10, Cursor::new(magic.clone()).chain(stream));
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(stream)),
        // A zstd frame, or the skippable one that pzstd begins with.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            let mut decoder = zstd::Decoder::with_buffer(stream)?;
            // As `zstd --long` writes.
            decoder.window_log_max(31)?;
            Box::new(decoder)
        }
        _ => Box::new(stream),
    })
}

/// `iconv -t UTF-16LE` writes no byte-order mark. Every text format begins in ASCII, which tells it.
fn missing_mark(sample: &[u8]) -> &'static [u8] {
    let is_ascii_at = |low: usize| {
        let is_letter = |pair: &[u8; 2]| matches!(pair[low], b'\t'..=b'~') && pair[1 - low] == 0;
        sample.len() == SAMPLE_LEN && sample.as_chunks().0.iter().all(is_letter)
    };
    match (is_ascii_at(0), is_ascii_at(1)) {
        (true, _) => b"\xff\xfe",
        (_, true) => b"\xfe\xff",
        _ => b"",
    }
}
