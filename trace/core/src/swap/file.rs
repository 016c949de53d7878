//! A heap in a mapped file. The file has no name, so nobody can cut it. Nothing that the allocator calls here allocates.

use std::alloc::Layout;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;
use std::{io, ptr};

use dlmalloc::Dlmalloc;

pub const IS_SUPPORTED: bool = true;

/// The file grows and shrinks by this much, which is whole pages on any machine.
const STEP: usize = 32 << 20;
/// Of the disk. Where files are copied on write, even space that is reserved needs some.
const LEFT_FREE: usize = 512 << 20;
const MAX_CAPACITY: usize = 1 << 42;
/// So much freed memory is worth keeping from being written out.
const MIN_DISCARDED: usize = 4 << 20;
/// How often the resident set is looked at: while it grows, and while it does not.
const PAUSES: [Duration; 2] = [Duration::from_millis(1), Duration::from_millis(8)];

/// Addresses for all that the disk can take. Only the first `len` have the file behind them.
struct Mapping {
    file: File,
    base: usize,
    capacity: usize,
    len: AtomicUsize,
    page: usize,
    refusal: OnceLock<io::Error>,
}

impl Mapping {
    #[inline]
    fn at(&self, offset: usize) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.base + offset)
    }

    fn fallocate(&self, mode: libc::c_int, offset: usize, len: usize) -> io::Result<()> {
        // SAFETY: it takes no pointer.
        match unsafe { libc::fallocate(self.file.as_raw_fd(), mode, offset as i64, len as i64) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// The disk's blocks are reserved now, since a write to memory has no way to fail.
    fn grow(&self, more: usize) -> io::Result<*mut u8> {
        let len = self.len.load(Relaxed);
        if more > free_bytes(&self.file)?.min(self.capacity - len) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.fallocate(0, len, more)?;
        self.len.store(len + more, Relaxed);
        Ok(self.at(len))
    }
}

fn free_bytes(file: &File) -> io::Result<usize> {
    // SAFETY: all zeros are a valid `statvfs`, which the call only fills.
    let mut disk: libc::statvfs = unsafe { std::mem::zeroed() };
    match unsafe { libc::fstatvfs(file.as_raw_fd(), &mut disk) } {
        0 => Ok((disk.f_bavail.saturating_mul(disk.f_frsize) as usize).saturating_sub(LEFT_FREE)),
        _ => Err(io::Error::last_os_error()),
    }
}

/// One segment, which grows and shrinks at its end.
struct Segment(Arc<Mapping>);

// SAFETY: it hands out each part of the mapping once, with the file behind it.
unsafe impl dlmalloc::Allocator for Segment {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        let grown = self.0.grow(size).map_err(|cause| self.0.refusal.set(cause));
        (grown.unwrap_or(ptr::null_mut()), size, 0)
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        ptr::null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, len: usize) -> bool {
        self.0.file.set_len(len as u64).inspect(|()| self.0.len.store(len, Relaxed)).is_ok()
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        true
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        self.0.page
    }
}

pub struct SwapFile {
    mapping: Arc<Mapping>,
    heap: Mutex<Dlmalloc<Segment>>,
    /// The process's sizes, in pages.
    statm: File,
}

impl SwapFile {
    pub fn new(file: File) -> io::Result<Self> {
        let (capacity, statm) =
            (free_bytes(&file)?.clamp(STEP, MAX_CAPACITY), File::open("/proc/self/statm")?);
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the system chooses addresses that nothing else has. They stay mapped for good.
        let (base, page) = unsafe {
            let base = libc::mmap(ptr::null_mut(), capacity, access, libc::MAP_SHARED, file.as_raw_fd(), 0);
            (base, libc::sysconf(libc::_SC_PAGESIZE) as usize)
        };
        if base == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let (len, refusal) = Default::default();
        let mapping =
            Arc::new(Mapping { file, base: base.expose_provenance(), capacity, len, page, refusal });
        let mut heap = Dlmalloc::new_with_allocator(Segment(mapping.clone()));
        heap.set_granularity(STEP);
        Ok(Self { mapping, heap: heap.into(), statm })
    }

    fn heap(&self) -> MutexGuard<'_, Dlmalloc<Segment>> {
        self.heap.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn capacity(&self) -> usize {
        self.mapping.capacity
    }

    /// Why it could not grow, if it could not. It then takes nothing more.
    pub fn refusal(&self) -> Option<&io::Error> {
        self.mapping.refusal.get()
    }

    #[inline]
    pub fn holds(&self, address: *mut u8) -> bool {
        address.addr().wrapping_sub(self.mapping.base) < self.mapping.capacity
    }

    pub fn allocate(&self, layout: Layout) -> Option<*mut u8> {
        self.refusal().is_none().then_some(())?;
        // SAFETY: a layout is what it asks for.
        Some(unsafe { self.heap().malloc(layout.size(), layout.align()) }).filter(|own| !own.is_null())
    }

    /// # Safety
    /// It was allocated here, with that layout.
    pub unsafe fn free(&self, address: *mut u8, layout: Layout) {
        if layout.size() >= MIN_DISCARDED {
            let (start, page) = (address.addr() - self.mapping.base, self.mapping.page);
            let (first, end) = (start.next_multiple_of(page), (start + layout.size()) / page * page);
            // It keeps the blocks reserved. A file system without it only writes more.
            let _ = self.mapping.fallocate(libc::FALLOC_FL_ZERO_RANGE, first, end - first);
        }
        unsafe { self.heap().free(address, layout.size(), layout.align()) }
    }

    /// Of all mapped files, the program's own too.
    fn resident_bytes(&self) -> Option<u64> {
        let mut text = [0; 128];
        let len = self.statm.read_at(&mut text, 0).ok()?;
        let pages: u64 = str::from_utf8(&text[..len]).ok()?.split(' ').nth(2)?.parse().ok()?;
        Some(pages * self.mapping.page as u64)
    }

    /// Hands the file's pages back to the system whenever `most` bytes of them are in memory. It never returns.
    pub fn keep_within(&self, most: u64) {
        let (mut others, mut last) = (self.resident_bytes().unwrap_or(0), 0);
        while let Some(now) = self.resident_bytes() {
            if now > others + most {
                // SAFETY: the mapping is shared, so the pages keep their contents and come back when they are used.
                unsafe {
                    libc::madvise(
                        self.mapping.at(0).cast(),
                        self.mapping.len.load(Relaxed),
                        libc::MADV_DONTNEED,
                    )
                };
                // If that freed nothing, other files have been mapped since, such as a driver.
                others = if self.resident_bytes() == Some(now) { now } else { others };
                // glibc keeps what is freed, in an arena for each thread.
                #[cfg(target_env = "gnu")]
                // SAFETY: it takes no pointer.
                unsafe {
                    libc::malloc_trim(0)
                };
            }
            std::thread::sleep(PAUSES[usize::from(std::mem::replace(&mut last, now) == now)]);
        }
    }
}
