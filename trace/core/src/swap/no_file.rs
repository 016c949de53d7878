//! On other systems the heap is left to their own swap.

use std::alloc::Layout;
use std::fs::File;
use std::io;

pub const IS_SUPPORTED: bool = false;

pub enum SwapFile {}

impl SwapFile {
    pub fn new(_: File) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn capacity(&self) -> usize {
        match *self {}
    }

    pub fn refusal(&self) -> Option<&io::Error> {
        match *self {}
    }

    pub fn holds(&self, _: *mut u8) -> bool {
        match *self {}
    }

    pub fn allocate(&self, _: Layout) -> Option<*mut u8> {
        match *self {}
    }

    pub unsafe fn free(&self, _: *mut u8, _: Layout) {
        match *self {}
    }

    pub fn keep_within(&self, _: u64) {
        match *self {}
    }
}
