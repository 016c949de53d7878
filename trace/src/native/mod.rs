//! The `.tscape` format, specified in `docs/tscape-format.md`.

mod frame;
mod payload;
mod read;
mod write;

pub(crate) use read::{import, recognises};
pub(crate) use write::NativeSink;
