//! Every skeleton on every back end, against a plain loop. They need an adapter, and fail without one.

mod composites;
mod differential;
mod errors;
mod faults;
mod fusing;
mod patterns;
mod random;
mod software;
mod stencils;
mod subset;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use tracescape_runtime::{Backend, Container, function};

const BACKENDS: [Backend; 3] = [Backend::Sequential, Backend::Rayon, Backend::Wgpu];

/// `x → a·x + b` on 16 bits, with `a` in the high half. Composing these is associative and does
/// not commute, so any reordering shows.
#[function]
fn compose(first: u32, second: u32) -> u32 {
    let a = (first >> 16) * (second >> 16);
    let b = (first & 0xffff) * (second >> 16) + (second & 0xffff);
    a << 16 | b & 0xffff
}

const UNCHANGED: u32 = 1 << 16;

/// Odd multipliers, which forget nothing.
fn random<const RANK: usize>(rng: &mut fastrand::Rng, shape: [usize; RANK]) -> Container<u32, RANK> {
    Container::from_fn(shape, |_| rng.u32(..) | UNCHANGED)
}

/// Prints nothing for a panic on this thread: thousands of backtraces would take minutes.
fn caught<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    thread_local!(static IS_EXPECTED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_EXPECTED.get() {
                print(info)
            }
        }));
    });
    IS_EXPECTED.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_EXPECTED.set(false);
    result.map_err(|payload| payload.downcast::<String>().map_or_else(|_| String::new(), |message| *message))
}

fn panic_message<T>(work: impl FnOnce() -> T) -> Option<String> {
    caught(work).err()
}

fn composed(values: impl IntoIterator<Item = u32>) -> u32 {
    values.into_iter().fold(UNCHANGED, *compose)
}
