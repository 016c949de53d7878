//! Keeps the program's heap within the budget, by allocating what is past it in a scratch file.
//!
//! Blocks and pages can be read again, so they are dropped. Names, and the tables that analyses make, cannot be, and are
//! borrowed as plain slices. Those are paged by the system instead: a cluster's nodes have no swap, so this is our own.

#[cfg_attr(not(all(target_os = "linux", target_pointer_width = "64")), path = "no_file.rs")]
mod file;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use file::SwapFile;

/// What the program needs whatever the trace, and the least of the file that may be in memory.
const OWN_HEAP: u64 = 64 << 20;
const MIN_RESIDENT: u64 = 32 << 20;
/// Larger allocations leave a third of the heap to smaller ones, which come and go all the time.
const LARGE: usize = 1 << 20;
/// What `malloc` adds to each.
const OVERHEAD: usize = 16;
/// A thread adds to the total only after so many bytes, so that threads seldom meet there.
const MAX_UNCOUNTED: isize = 4 << 10;

/// In bytes: what the heap may hold, what it holds, and how much of that is large.
static ALLOWED: AtomicIsize = AtomicIsize::new(isize::MAX);
static HELD: AtomicIsize = AtomicIsize::new(0);
static HELD_LARGE: AtomicIsize = AtomicIsize::new(0);
static FOLDER: OnceLock<Option<PathBuf>> = OnceLock::new();
static FILE: OnceLock<io::Result<SwapFile>> = OnceLock::new();

thread_local! {
    static UNCOUNTED: Cell<isize> = const { Cell::new(0) };
    /// Opening the file allocates too.
    static IS_OPENING: Cell<bool> = const { Cell::new(false) };
}

/// For a program whose global allocator is [`Allocator`]. The heap gets three quarters of the `budget`, and the file's
/// pages the rest. Only the first call counts.
pub fn start(budget: u64, folder: Option<PathBuf>) {
    if !file::IS_SUPPORTED || FOLDER.set(folder).is_err() {
        return;
    }
    let keep = move || FILE.wait().iter().for_each(|file| file.keep_within((budget / 4).max(MIN_RESIDENT)));
    if std::thread::Builder::new().name("swap".to_owned()).spawn(keep).is_ok() {
        ALLOWED.store((budget / 4 * 3 + OWN_HEAP).try_into().unwrap_or(isize::MAX), Relaxed);
    }
}

/// How many bytes the file can take in all.
pub fn room() -> u64 {
    file().map_or(0, |file| file.capacity() as u64)
}

/// Why the heap has gone past the budget, if it has.
pub(crate) fn fault() -> Option<String> {
    match FILE.get()? {
        Ok(file) => file.refusal().map(|cause| cause.to_string()),
        Err(cause) => (HELD.load(Relaxed) > ALLOWED.load(Relaxed) / 2).then(|| cause.to_string()),
    }
}

fn file() -> Option<&'static SwapFile> {
    let folder = FOLDER.get().filter(|_| !IS_OPENING.get())?;
    let open = || {
        IS_OPENING.set(true);
        let file = crate::private::scratch_file(folder.as_deref()).and_then(SwapFile::new);
        IS_OPENING.set(false);
        file
    };
    FILE.get_or_init(open).as_ref().ok()
}

#[inline]
fn file_of(address: *mut u8) -> Option<&'static SwapFile> {
    FILE.get()?.as_ref().ok().filter(|file| file.holds(address))
}

/// Whether the heap has room for an allocation of `size`, in place of one that is `freed`.
#[inline]
fn fits(size: usize, freed: usize) -> bool {
    let (more, allowed) = (size as isize - freed as isize, ALLOWED.load(Relaxed));
    more <= allowed - HELD.load(Relaxed).max(0)
        && (size < LARGE || more <= allowed / 3 * 2 - HELD_LARGE.load(Relaxed))
}

/// `sign` is 1 for what is allocated, and -1 for what is freed.
#[inline]
fn count(size: usize, sign: isize) {
    if size >= LARGE {
        HELD_LARGE.fetch_add(sign * size as isize, Relaxed);
    }
    UNCOUNTED.set(UNCOUNTED.get() + sign * (size + OVERHEAD) as isize);
    if UNCOUNTED.get().abs() > MAX_UNCOUNTED {
        HELD.fetch_add(UNCOUNTED.replace(0), Relaxed);
    }
}

#[inline]
fn counted(address: *mut u8, size: usize) -> *mut u8 {
    if !address.is_null() {
        count(size, 1);
    }
    address
}

/// None if the heap is to take it: because it fits, or because no disk does.
#[inline]
fn in_file(layout: Layout) -> Option<*mut u8> {
    if fits(layout.size(), 0) { None } else { file()?.allocate(layout) }
}

/// The system's, until [`start`] gives it a budget.
pub struct Allocator;

// SAFETY: each allocation is the system's or the file's, and its address tells which.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        in_file(layout).unwrap_or_else(|| counted(unsafe { System.alloc(layout) }, layout.size()))
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let zeroed = in_file(layout).inspect(|address| unsafe { address.write_bytes(0, layout.size()) });
        zeroed.unwrap_or_else(|| counted(unsafe { System.alloc_zeroed(layout) }, layout.size()))
    }

    #[inline]
    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        match file_of(address) {
            Some(file) => unsafe { file.free(address, layout) },
            None => {
                count(layout.size(), -1);
                unsafe { System.dealloc(address, layout) }
            }
        }
    }

    unsafe fn realloc(&self, address: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the size.
        let wanted = unsafe { Layout::from_size_align_unchecked(size, layout.align()) };
        let moved = match file_of(address) {
            Some(_) => unsafe { self.alloc(wanted) },
            None => {
                match (size > layout.size() && !fits(size, layout.size())).then(|| in_file(wanted)).flatten()
                {
                    Some(moved) => moved,
                    None => {
                        let resized = counted(unsafe { System.realloc(address, layout, size) }, size);
                        if !resized.is_null() {
                            count(layout.size(), -1);
                        }
                        return resized;
                    }
                }
            }
        };
        if !moved.is_null() {
            // SAFETY: both are live allocations of at least that size.
            unsafe {
                moved.copy_from_nonoverlapping(address, size.min(layout.size()));
                self.dealloc(address, layout);
            }
        }
        moved
    }
}
