//! The `.tscape` format, specified in `docs/tscape-format.md`.

mod follow;
mod frame;
mod payload;
mod read;
mod sink;
mod write;

pub use follow::{Follower, Growth};
pub(crate) use read::{import, recognises};
pub(crate) use sink::NativeSink;
pub use write::Writer;
