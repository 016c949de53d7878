//! The formats that Tracescape reads and writes, its cache of imports, and its generator of traces.
//!
//! Programs should use `tracescape-trace`, whose interface is stable. What that crate does not
//! re-export serves Tracescape's own crates, and may change in any release.

mod annex;
mod cache;
mod export;
mod generate;
mod import;
mod opener;

pub use cache::CacheEntry;
pub use export::{lost_in_skepu, output_extensions, save, save_skepu, skepu_files};
pub use generate::{Generator, Halo, Like, Training};
pub use import::{TimeUnit, are_ranks, open, read};
pub use opener::{Opened, Opener};
