//! From a file's bytes to its plain ones: decompressed, and in UTF-8 if they are UTF-16.

use std::io::{self, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use tracescape_core::input::{Input, Meter};

/// How many bytes tell UTF-16 that has no byte-order mark.
const SAMPLE_LEN: usize = 16;

/// It ends early once the meter's trace is refused.
pub(super) fn input_of<'a>(stream: impl Read + 'a, meter: Meter<'a>) -> io::Result<Input<'a>> {
    Ok(Input::new(unpacked(stream, &meter)?, meter))
}

pub(super) fn unpacked<'a>(stream: impl Read + 'a, meter: &Meter<'a>) -> io::Result<Box<dyn Read + 'a>> {
    let (stream, is_compressed) = decompressed(meter.packed(stream))?;
    let (mut stream, mut sample) = (meter.plain(stream, is_compressed), Vec::new());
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

/// With whether it was compressed.
fn decompressed<'a>(mut stream: impl Read + 'a) -> io::Result<(Box<dyn Read + 'a>, bool)> {
    let mut magic = Vec::new();
    stream.by_ref().take(4).read_to_end(&mut magic)?;
    let stream = BufReader::with_capacity(64 << 10, Cursor::new(magic.clone()).chain(stream));
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => (Box::new(flate2::bufread::MultiGzDecoder::new(stream)), true),
        // A zstd frame, or the skippable one that pzstd begins with.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            let mut decoder = zstd::Decoder::with_buffer(stream)?;
            // As `zstd --long` writes.
            decoder.window_log_max(31)?;
            (Box::new(decoder), true)
        }
        _ => (Box::new(stream), false),
    })
}

/// `iconv -t UTF-16LE` writes no byte-order mark, without which neither `encoding_rs_io` nor `chardetng`
/// knows UTF-16. Every text format begins in ASCII, which tells it.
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
