//! Where skeletons run.

pub(crate) mod auto;
pub(crate) mod cpu;
pub(crate) mod cpu_scan;
pub(crate) mod gpu;
pub(crate) mod grouping;
pub(crate) mod work;

/// Waits until the GPU has run every call so far. Only timing needs it: reading a container waits.
#[track_caller]
pub fn synchronize() {
    if let Some(gpu) = gpu::Gpu::started() {
        gpu.wait(std::panic::Location::caller());
    }
}
