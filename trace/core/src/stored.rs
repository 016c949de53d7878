use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use crate::memory::Memory;

/// Bytes that lie in memory or in the scratch file. A clone shares them.
#[derive(Clone, Debug)]
pub(crate) enum Stored {
    Kept(Arc<[u8]>),
    Spilled { offset: u64 },
}

impl Stored {
    /// `offset` is what the attempt to spill the bytes gave.
    pub fn new(bytes: &Arc<[u8]>, offset: Option<u64>) -> Self {
        offset.map_or_else(|| Self::Kept(bytes.clone()), |offset| Self::Spilled { offset })
    }

    pub fn read(&self, range: Range<usize>, memory: &Memory) -> io::Result<Cow<'_, [u8]>> {
        match self {
            Self::Kept(bytes) => Ok(bytes[range].into()),
            Self::Spilled { offset } => {
                let mut bytes = vec![0; range.len()];
                memory.read_spilled(offset + range.start as u64, &mut bytes)?;
                Ok(bytes.into())
            }
        }
    }
}
