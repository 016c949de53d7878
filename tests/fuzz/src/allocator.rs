//! libFuzzer's `-malloc_limit_mb` needs a sanitiser's hooks, which stable Rust does not have.

use std::alloc::{GlobalAlloc, Layout, System};

/// No input of some kilobytes has a use for more at once.
const LARGEST: usize = 256 << 20;

struct Watchful;

#[global_allocator]
static ALLOCATOR: Watchful = Watchful;

fn check(size: usize) {
    if size > LARGEST {
        eprintln!("an allocation of {size} bytes\n{}", std::backtrace::Backtrace::force_capture());
        std::process::abort();
    }
}

// SAFETY: every call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Watchful {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        check(layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        check(layout.size());
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, address: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        check(size);
        unsafe { System.realloc(address, layout, size) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        unsafe { System.dealloc(address, layout) }
    }
}
