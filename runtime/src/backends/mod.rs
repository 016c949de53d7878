//! Where skeletons run.

pub(crate) mod cpu;
pub(crate) mod gpu;
pub(crate) mod grouping;

/// Waits until the GPU has run every call so far. Only timing needs it: reading a container waits.
#[track_caller]
pub fn synchronize() {
    if let Some(gpu) = gpu::Gpu::started() {
        gpu.wait(std::panic::Location::caller());
    }
}
