//! The container: a file header, then checksummed frames.

use std::io::{self, Write};

pub(super) const MAGIC: &[u8; 8] = b"\x89TSCAPE\n";
pub(super) const VERSION: u32 = 2;
pub(super) const FILE_HEADER_LEN: usize = 12;

/// Begins every frame, so that a reader finds the next one after damage.
pub(super) const MARKER: &[u8; 4] = b"\xf7TSF";
pub(super) const FRAME_HEADER_LEN: usize = 16;
/// Of a payload, and of the columns unpacked from it.
pub(super) const MAX_PAYLOAD_LEN: usize = 512 << 20;

pub(super) type Kind = [u8; 4];

pub(super) const LABELS: Kind = *b"LABL";
pub(super) const PLACES: Kind = *b"PLAC";
pub(super) const BLOCK: Kind = *b"BLOK";
pub(super) const DIGEST: Kind = *b"DGST";
pub(super) const SAMPLE_PAGE: Kind = *b"SMPP";
pub(super) const SAMPLE_INDEX: Kind = *b"SMPI";
/// By source, and by target.
pub(super) const FLOW_PAGES: [Kind; 2] = [*b"FLWP", *b"FLWR"];
pub(super) const FLOW_INDEX: Kind = *b"FLWI";
pub(super) const SAMPLES: Kind = *b"SAMP";
pub(super) const FLOWS: Kind = *b"FLOW";
pub(super) const OPEN: Kind = *b"OPEN";
pub(super) const SOURCE: Kind = *b"SRCE";
pub(super) const VIEWS: Kind = *b"VIEW";
pub(super) const RANKS: Kind = *b"RNKS";
pub(super) const NOTES: Kind = *b"NOTE";
pub(super) const LEFT_OUT: Kind = *b"LEFT";
pub(super) const ROWS: Kind = *b"ROWS";
pub(super) const TOTALS: Kind = *b"TOTL";
pub(super) const BUSY: Kind = *b"BUSY";
pub(super) const DIRECTORY: Kind = *b"PAGE";
pub(super) const TAIL: Kind = *b"TAIL";

// Only version 1 has these.
pub(super) const SLICES: Kind = *b"SLIC";
pub(super) const FLOW_SLICES: Kind = *b"FLIX";

/// The whole frame's.
pub(super) const TAIL_LEN: usize = FRAME_HEADER_LEN + 8;

pub(super) fn version(file_header: &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(*file_header.strip_prefix(MAGIC)?.first_chunk()?))
}

pub(super) fn is_known_version(file_header: &[u8]) -> bool {
    version(file_header).is_some_and(|version| (1..=VERSION).contains(&version))
}

pub(super) struct FrameHeader {
    pub kind: Kind,
    pub len: usize,
    checksum: u32,
}

impl FrameHeader {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let [marker, kind, len, checksum, ..] = *bytes.as_chunks::<4>().0 else { return None };
        let len = u32::from_le_bytes(len) as usize;
        (marker == *MARKER && len <= MAX_PAYLOAD_LEN).then_some(Self {
            kind,
            len,
            checksum: u32::from_le_bytes(checksum),
        })
    }

    pub fn vouches_for(&self, payload: &[u8]) -> bool {
        self.checksum == checksum(self.kind, payload)
    }
}

fn checksum(kind: Kind, payload: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&kind);
    hasher.update(&(payload.len() as u32).to_le_bytes());
    hasher.update(payload);
    hasher.finalize()
}

/// Returns the frame's whole length.
pub(super) fn write_frame(out: &mut impl Write, kind: Kind, payload: &[u8]) -> io::Result<u64> {
    if payload.len() > MAX_PAYLOAD_LEN {
        return Err(io::Error::other("a frame would pass the format's limit of 512 MiB"));
    }
    out.write_all(
        [*MARKER, kind, (payload.len() as u32).to_le_bytes(), checksum(kind, payload).to_le_bytes()]
            .as_flattened(),
    )?;
    out.write_all(payload)?;
    Ok((FRAME_HEADER_LEN + payload.len()) as u64)
}
