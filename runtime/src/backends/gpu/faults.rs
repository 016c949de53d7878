//! A kernel cannot panic, and its call has long returned. So each result has a slot in one buffer,
//! where the kernel notes a fault and its call. Later results inherit it, and a download reports it.

use std::panic::Location;

use rustc_hash::FxHashMap;
use tracescape_core::memory::locked;

use super::Gpu;
use crate::ErrorKind;
use crate::record::Site;

/// So many results can be on the GPU at once.
pub(super) const SLOTS: u32 = 1 << 20;
/// A fault is its call's number, and then its kind in so many bits. The top bit only ranks it.
const KIND_BITS: u32 = 3;

type Caller = (&'static str, &'static str, &'static Location<'static>);

#[derive(Default)]
pub(super) struct Faults {
    slots_made: u32,
    free_slots: Vec<u32>,
    callers: FxHashMap<Caller, u32>,
}

/// Like a pooled buffer, it may be given back while work that uses it is still queued.
pub(super) struct Slot {
    gpu: &'static Gpu,
    pub index: u32,
}

impl Gpu {
    pub(super) fn slot(&'static self) -> Result<Slot, ErrorKind> {
        let faults = &mut *locked(&self.faults);
        let index = match faults.free_slots.pop() {
            Some(index) => index,
            None if faults.slots_made < SLOTS => {
                faults.slots_made += 1;
                faults.slots_made - 1
            }
            None => return Err(ErrorKind::Device(format!("it holds {SLOTS} results already"))),
        };
        Ok(Slot { gpu: self, index })
    }

    /// What a kernel adds to the kind of its fault.
    pub(super) fn caller_word(&self, site: &Site) -> u32 {
        let callers = &mut locked(&self.faults).callers;
        let next = callers.len() as u32;
        *callers.entry((site.pattern, site.label, site.at)).or_insert(next) << KIND_BITS
    }

    pub(super) fn describe_fault(&self, fault: u32) -> String {
        // As in `faults.wgsl`.
        let problem = match fault % (1 << KIND_BITS) {
            2 => "an integer overflowed",
            3 => "an integer was divided by zero",
            4 => "an index was out of bounds",
            5 => "`clamp` had a minimum above its maximum, or a NaN for one",
            _ => "the driver ended a loop early",
        };
        let callers = &locked(&self.faults).callers;
        let ((pattern, label, at), _) = (callers.iter())
            .find(|&(_, &number)| number == fault << 1 >> (KIND_BITS + 1))
            .expect("a call is numbered before it runs");
        format!("{pattern} `{label}` at {}:{}: {problem} on the GPU", at.file(), at.line())
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        locked(&self.gpu.faults).free_slots.push(self.index);
    }
}
