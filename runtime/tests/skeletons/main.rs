//! Every skeleton on every back end, against a plain loop. They need an adapter, and fail without one.

mod errors;
mod patterns;
mod subset;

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

fn composed(values: impl IntoIterator<Item = u32>) -> u32 {
    values.into_iter().fold(UNCHANGED, *compose)
}
