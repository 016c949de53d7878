//! What no real trace comes near, and what would otherwise let a small file take all memory.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::{Builder, PlaceKind};
use crate::Error;

/// In bytes. The names of C++ kernels reach some ten thousand.
pub const LONGEST_NAME: usize = 64 << 10;
/// Distinct pairs of name and category. The GPU keeps flags in the bits above.
const MAX_LABELS: usize = 1 << 24;
const MAX_NAME_BYTES: usize = 512 << 20;
/// Of each kind.
pub(super) const MAX_PLACES: usize = 1 << 20;
/// Each track may have so many rows. Further ones are deep, and all tracks share a number of those.
const SHALLOW_ROWS: usize = 16;
const ALWAYS_ALLOWED_DEEP_ROWS: usize = 1 << 22;
const ALWAYS_ALLOWED_FRAMES: usize = 1 << 22;
const FRAMES_A_BYTE: usize = 128;

/// Why the whole trace is refused, once it is. Clones share it, so that the input can stop reading.
#[derive(Clone, Debug, Default)]
pub struct Refusal {
    cause: Arc<OnceLock<String>>,
    bytes_read: Arc<AtomicU64>,
}

impl Refusal {
    /// Only the first cause is kept.
    pub fn set(&self, cause: impl FnOnce() -> String) {
        self.cause.get_or_init(cause);
    }

    #[inline]
    pub fn is_set(&self) -> bool {
        self.cause.get().is_some()
    }

    pub fn check(&self, file: &str) -> Result<(), Error> {
        self.cause.get().map_or(Ok(()), |cause| Err(Error::unusable(file, cause)))
    }

    pub fn count_read(&self, bytes: u64) {
        self.bytes_read.fetch_add(bytes, Relaxed);
    }

    /// Tells whether the trace may have so many.
    #[inline]
    pub(crate) fn allows_deep_rows(&self, count: usize) -> bool {
        let most = most_deep_rows(self.bytes_read.load(Relaxed));
        self.allows(count, most, "rows for slices that nest or overlap deeply")
    }

    /// A sample of two bytes can name a stack of thousands of frames.
    #[inline]
    pub(crate) fn allows_frames(&self, count: usize) -> bool {
        let most = ALWAYS_ALLOWED_FRAMES + FRAMES_A_BYTE * self.bytes_read.load(Relaxed) as usize;
        self.allows(count, most, "frames in the stacks of its samples")
    }

    /// Tells whether the trace may have `count` of `what`.
    pub fn allows(&self, count: usize, most: usize, what: &str) -> bool {
        if count > most {
            self.set(|| format!("it has more than the limit of {most} {what}"));
        }
        !self.is_set()
    }
}

/// A large file may have a row for each of its slices, as when they all share one timestamp.
pub(crate) fn most_deep_rows(file_bytes: u64) -> usize {
    ALWAYS_ALLOWED_DEEP_ROWS.max(file_bytes as usize)
}

/// How many of a track's rows are deep.
#[inline]
pub(crate) fn deep_rows(rows: usize) -> usize {
    rows.saturating_sub(SHALLOW_ROWS)
}

/// What has been counted towards the limits.
#[derive(Clone, Default)]
pub(super) struct Usage {
    places: [usize; 4],
    place_name_bytes: usize,
    pub deep_rows: usize,
}

impl Builder {
    /// An importer that does not read through its `Input` stops by itself once this is set.
    #[inline]
    pub fn refusal(&self) -> &Refusal {
        &self.refusal
    }

    pub(super) fn shortened<T: AsRef<str> + From<String>>(&mut self, whole: T) -> T {
        let name = whole.as_ref();
        if name.len() <= LONGEST_NAME {
            return whole;
        }
        let start = |len: usize| format!("{}…", &name[..name.floor_char_boundary(len - '…'.len_utf8())]);
        self.warnings.count("Names over the limit of 64 KiB were cut", || format!("{:?}", start(40)));
        start(LONGEST_NAME).into()
    }

    pub(super) fn place_name(&mut self, name: String) -> String {
        let name = self.shortened(name);
        self.usage.place_name_bytes += name.len();
        if self.allows_names() { name } else { String::new() }
    }

    pub(super) fn allows_names(&self) -> bool {
        let bytes = self.labels.text_len() + self.usage.place_name_bytes;
        self.refusal.allows(self.labels.len(), MAX_LABELS, "distinct names")
            && self.refusal.allows(bytes, MAX_NAME_BYTES, "bytes of names")
    }

    pub(super) fn allows_another(&mut self, kind: PlaceKind) -> bool {
        let (index, what) = match kind {
            PlaceKind::Host => (0, "hosts"),
            PlaceKind::Device => (1, "devices"),
            PlaceKind::Queue | PlaceKind::AsyncQueue | PlaceKind::AsyncStack => (2, "tracks"),
            PlaceKind::Counter => (3, "counters"),
        };
        self.usage.places[index] += 1;
        self.refusal.allows(self.usage.places[index], MAX_PLACES, what)
    }
}
