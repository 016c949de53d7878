//! The budget for one trace's data, and the scratch file that takes what is over it.
//!
//! A quarter each goes to data that is kept for good, to blocks that page in and out, and to
//! events that wait to be sorted. The last quarter is left for the copy on the GPU.

use std::collections::VecDeque;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use crate::private;

/// What a block costs beside its slices: in memory, and as a read.
const BLOCK_OVERHEAD: u64 = 128;
const READ_OVERHEAD: u64 = 2 << 10;
/// Few enough that a moving camera leaves no long queue of reads behind.
const MAX_READING: u64 = 16 << 20;
/// Whatever the budget. Past it, rows are cut into shorter blocks.
const MIN_TAILS: u64 = 64 << 20;
/// Whatever the budget. A picture needs some blocks at once.
const MIN_RESIDENT: u64 = 4 << 20;

#[derive(Debug)]
pub struct Memory {
    budget: u64,
    kept: AtomicU64,
    /// The bytes of the rows' open ends.
    tails: AtomicU64,
    /// Tried before the system's temporary folder, which often lies in main memory itself.
    folder: Option<PathBuf>,
    scratch: Mutex<Scratch>,
    residents: Mutex<Residents>,
    /// The bytes that other threads have been asked to read.
    reading: AtomicU64,
    /// A cached file that is to go if it proves damaged.
    cached: OnceLock<PathBuf>,
    pub(crate) faults: Arc<Faults>,
}

#[derive(Debug, Default)]
pub(crate) struct Faults {
    /// How many parts of the trace could not be read.
    losses: AtomicU64,
    lines: Mutex<Vec<String>>,
}

impl Faults {
    pub fn check(&self) -> io::Result<()> {
        match self.losses.load(Relaxed) {
            0 => Ok(()),
            _ => Err(io::Error::other(locked(&self.lines).join("; "))),
        }
    }
}

/// What is paged in, and can be asked to make room.
pub(crate) trait Resident: Send + Sync + RefUnwindSafe {
    /// Gives up its data, unless that was used since it was last asked.
    fn pages_out(&self) -> bool;
}

/// Holds something for as long as it is paged in.
#[derive(Debug, Default)]
pub(crate) struct Slot<T> {
    /// And what somebody has read for one pass, while they hold it.
    resident: Mutex<(Option<Arc<T>>, Weak<T>)>,
    was_used: AtomicBool,
}

impl<T> Slot<T> {
    #[inline]
    pub fn get(&self) -> Option<Arc<T>> {
        self.was_used.store(true, Relaxed);
        locked(&self.resident).0.clone()
    }

    /// What another reader holds, or else what `read` gives.
    pub fn share(&self, read: impl FnOnce() -> T) -> Arc<T> {
        let shared = locked(&self.resident).1.upgrade();
        shared.unwrap_or_else(|| {
            let contents = Arc::new(read());
            locked(&self.resident).1 = Arc::downgrade(&contents);
            contents
        })
    }

    /// Tells whether it was empty.
    pub fn fill(&self, contents: &Arc<T>) -> bool {
        locked(&self.resident).0.replace(contents.clone()).is_none()
    }
}

impl<T: Send + Sync> Resident for Slot<T> {
    fn pages_out(&self) -> bool {
        let is_idle = !self.was_used.swap(false, Relaxed);
        locked(&self.resident).0.take_if(|_| is_idle);
        is_idle
    }
}

/// The blocks that are paged in, each with its size, in the order of the clock algorithm.
#[derive(Debug, Default)]
struct Residents {
    blocks: VecDeque<(Weak<dyn Resident>, u64)>,
    bytes: u64,
}

#[derive(Debug, Default)]
struct Scratch {
    file: Option<File>,
    len: u64,
    is_refused: bool,
}

impl Default for Memory {
    fn default() -> Self {
        Self::new(u64::MAX, None)
    }
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Memory {
    pub fn new(budget: u64, folder: Option<PathBuf>) -> Self {
        let (kept, tails, scratch, residents, reading, cached, faults) = Default::default();
        Self { budget, kept, tails, folder, scratch, residents, reading, cached, faults }
    }

    /// For what is made from the trace and goes before it does, scratch file and all.
    pub fn for_passing_data(&self) -> Self {
        Self::new(self.budget / 2, self.folder.clone())
    }

    /// For flows and counter samples, which each state of a growing trace makes anew. They take the place of the
    /// events that waited to be sorted.
    pub(crate) fn for_pages(&self) -> Arc<Self> {
        Arc::new(Self { faults: self.faults.clone(), ..self.for_passing_data() })
    }

    /// Where scratch files go, if not to the system's temporary folder.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// In bytes.
    pub fn quarter(&self) -> u64 {
        self.budget / 4
    }

    /// Counts the bytes, and tells whether there is room to keep them for good.
    pub fn keeps(&self, bytes: usize) -> bool {
        self.kept.fetch_add(bytes as u64, Relaxed) + bytes as u64 <= self.quarter()
    }

    pub(crate) fn has_room_for_tails(&self) -> bool {
        self.tails.load(Relaxed) <= self.quarter().max(MIN_TAILS)
    }

    pub(crate) fn resize_tail(&self, old_bytes: usize, new_bytes: usize) {
        self.tails.fetch_add((new_bytes as u64).wrapping_sub(old_bytes as u64), Relaxed);
    }

    /// Counts a block that has paged in, and pages out others to make room for it.
    pub(crate) fn admit(&self, block: Weak<dyn Resident>, bytes: usize) {
        let (mut residents, bytes) = (locked(&self.residents), bytes as u64 + BLOCK_OVERHEAD);
        residents.bytes += bytes;
        while residents.bytes > self.resident_room()
            && let Some((old, bytes)) = residents.blocks.pop_front()
        {
            if old.upgrade().is_none_or(|old| old.pages_out()) {
                residents.bytes -= bytes;
            } else {
                residents.blocks.push_back((old, bytes));
            }
        }
        residents.blocks.push_back((block, bytes));
    }

    pub(crate) fn resident_bytes(&self) -> u64 {
        locked(&self.residents).bytes
    }

    fn resident_room(&self) -> u64 {
        self.quarter().max(MIN_RESIDENT)
    }

    /// False if one asker has `asked` for so much that more would push it out before it is used.
    pub(crate) fn begins_read(&self, bytes: usize, asked: &AtomicU64) -> bool {
        let has_room =
            self.reading.load(Relaxed) <= MAX_READING && asked.load(Relaxed) <= self.resident_room() / 4;
        if has_room {
            self.reading.fetch_add(bytes as u64 + READ_OVERHEAD, Relaxed);
            asked.fetch_add(bytes as u64 + BLOCK_OVERHEAD, Relaxed);
        }
        has_room
    }

    pub(crate) fn end_read(&self, bytes: usize) {
        self.reading.fetch_sub(bytes as u64 + READ_OVERHEAD, Relaxed);
    }

    /// Gives the bytes' offset in the scratch file, or none when no disk takes them.
    pub(crate) fn spill(&self, bytes: &[u8]) -> Option<u64> {
        let mut scratch = locked(&self.scratch);
        if scratch.is_refused {
            return None;
        }
        let written = scratch.append(bytes, self.folder.as_deref());
        if let Err(cause) = &written {
            scratch.is_refused = true;
            self.report(over_budget(cause));
        }
        written.ok()
    }

    pub fn has_spilled(&self) -> bool {
        locked(&self.scratch).len > 0
    }

    pub(crate) fn read_spilled(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let mut scratch = locked(&self.scratch);
        let file = scratch.file.as_mut().ok_or(io::ErrorKind::NotFound)?;
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(bytes)
    }

    /// Notes a fault that has no caller to go to. Repeats count once.
    pub fn report(&self, fault: String) {
        const MAX_FAULTS: usize = 16;
        let mut faults = locked(&self.faults.lines);
        if faults.len() < MAX_FAULTS && !faults.contains(&fault) {
            faults.push(fault);
        }
    }

    /// Notes that a part of the trace could not be read. Only the first cause is kept.
    pub(crate) fn report_loss(&self, file: &str, cause: &io::Error) {
        if self.faults.losses.fetch_add(1, Relaxed) == 0 {
            self.report(format!("{file}: parts of it can no longer be read, and are left out: {cause}"));
            if self.cached.get().is_some_and(|path| std::fs::remove_file(path).is_ok()) {
                self.report("That was a cached copy, and is now removed: open the trace again".to_owned());
            }
        }
    }

    pub fn remove_if_damaged(&self, cached: PathBuf) {
        self.cached.get_or_init(|| cached);
    }

    /// Fails if any part of the trace could not be read.
    pub fn check(&self) -> io::Result<()> {
        self.faults.check()
    }

    pub fn faults(&self) -> Vec<String> {
        crate::swap::fault().into_iter().for_each(|cause| self.report(over_budget(cause)));
        locked(&self.faults.lines).clone()
    }
}

fn over_budget(cause: impl Display) -> String {
    format!("The trace takes more memory than allowed, for want of a scratch file: {cause}")
}

impl Scratch {
    fn append(&mut self, bytes: &[u8], folder: Option<&Path>) -> io::Result<u64> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(private::scratch_file(folder)?),
        };
        file.seek(SeekFrom::Start(self.len))?;
        file.write_all(bytes)?;
        self.len += bytes.len() as u64;
        Ok(self.len - bytes.len() as u64)
    }
}
