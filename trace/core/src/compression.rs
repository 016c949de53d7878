//! Values to bytes and back: postcard, and zstd with a context for each thread.

use std::cell::RefCell;
use std::io::Read;

use zstd::zstd_safe::{self, CCtx, DCtx, ResetDirective};

/// Comes before bytes that are left as they are. No zstd frame begins with it.
const PLAIN: u8 = 0;
const SHORTEST_COMPRESSED: usize = 48;
/// Up to here, the length that a frame states is taken at its word.
const MAX_RESERVED: usize = 16 << 20;

pub(crate) fn compress(plain: &[u8]) -> Vec<u8> {
    thread_local!(static CONTEXT: RefCell<CCtx<'static>> = RefCell::default());
    if plain.len() >= SHORTEST_COMPRESSED {
        let mut packed = Vec::with_capacity(zstd_safe::compress_bound(plain.len()));
        let len = CONTEXT.with_borrow_mut(|context| context.compress(&mut packed, plain, 1));
        if len.is_ok_and(|len| len < plain.len()) {
            return packed;
        }
    }
    [&[PLAIN], plain].concat()
}

/// No more than the first `most` bytes.
pub(crate) fn decompress(packed: &[u8], most: usize) -> Option<Vec<u8>> {
    thread_local!(static CONTEXT: RefCell<DCtx<'static>> = RefCell::default());
    if let [PLAIN, plain @ ..] = packed {
        return Some(plain[..plain.len().min(most)].to_vec());
    }
    CONTEXT.with_borrow_mut(|context| {
        context.reset(ResetDirective::SessionOnly).ok()?;
        let stated = zstd_safe::get_frame_content_size(packed).ok()?;
        let stated = stated.filter(|&len| len <= most.min(MAX_RESERVED) as u64);
        let mut plain = Vec::with_capacity(stated.unwrap_or(0) as usize);
        match stated {
            Some(_) => context.decompress(&mut plain, packed).ok()?,
            None => {
                zstd::Decoder::with_context(packed, context).take(most as u64).read_to_end(&mut plain).ok()?
            }
        };
        Some(plain)
    })
}

/// serde would write them one by one.
#[derive(Clone, Copy, serde::Deserialize)]
pub(crate) struct Bytes<'a>(pub &'a [u8]);

impl serde::Serialize for Bytes<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

pub(crate) fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("postcard refuses only sequences of unknown length")
}

/// Bytes after the value are ignored, which leaves room for later fields.
pub(crate) fn decode<'a, T: serde::Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}
