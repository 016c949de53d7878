//! The budget for one trace's data, and the scratch file that takes what is over it.
//!
//! A quarter each goes to data that is kept for good, to blocks that page in and out, and to
//! events that wait to be sorted. The last quarter is left for the copy on the GPU.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Debug)]
pub(crate) struct Memory {
    budget: u64,
    kept: AtomicU64,
    /// Tried before the system's temporary folder, which often lies in main memory itself.
    folder: Option<PathBuf>,
    scratch: Mutex<Scratch>,
    faults: Mutex<Vec<String>>,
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

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Memory {
    pub fn new(budget: u64, folder: Option<PathBuf>) -> Self {
        Self { budget, kept: AtomicU64::new(0), folder, scratch: Mutex::default(), faults: Mutex::default() }
    }

    /// In bytes.
    pub fn quarter(&self) -> u64 {
        self.budget / 4
    }

    /// Gives the bytes' offset in the scratch file, or none if the caller is to keep them: while
    /// there is room for that, or when no disk takes them.
    pub fn spill_if_full(&self, bytes: &[u8]) -> Option<u64> {
        let kept = self.kept.fetch_add(bytes.len() as u64, Relaxed) + bytes.len() as u64;
        (kept > self.quarter()).then(|| self.spill(bytes)).flatten()
    }

    /// Gives the bytes' offset in the scratch file, or none when no disk takes them.
    pub fn spill(&self, bytes: &[u8]) -> Option<u64> {
        let mut scratch = locked(&self.scratch);
        if scratch.is_refused {
            return None;
        }
        let written = scratch.append(bytes, self.folder.as_ref());
        if let Err(cause) = &written {
            scratch.is_refused = true;
            self.report(format!(
                "The trace takes more memory than allowed, for want of a scratch file: {cause}"
            ));
        }
        written.ok()
    }

    pub fn read_spilled(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let mut scratch = locked(&self.scratch);
        let file = scratch.file.as_mut().ok_or(io::ErrorKind::NotFound)?;
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(bytes)
    }

    /// Notes a fault that has no caller to go to. Repeats count once.
    pub fn report(&self, fault: String) {
        const MOST_FAULTS: usize = 16;
        let mut faults = locked(&self.faults);
        if faults.len() < MOST_FAULTS && !faults.contains(&fault) {
            faults.push(fault);
        }
    }

    pub fn faults(&self) -> Vec<String> {
        locked(&self.faults).clone()
    }
}

impl Scratch {
    fn append(&mut self, bytes: &[u8], folder: Option<&PathBuf>) -> io::Result<u64> {
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                let own = folder.and_then(|folder| {
                    std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).ok()
                });
                none.insert(own.map_or_else(tempfile::tempfile, Ok)?)
            }
        };
        file.seek(SeekFrom::Start(self.len))?;
        file.write_all(bytes)?;
        self.len += bytes.len() as u64;
        Ok(self.len - bytes.len() as u64)
    }
}
