//! The `.tscape` format, specified in `docs/tscape-format.md`.

mod follow;
mod frame;
mod paged;
mod paged_file;
mod payload;
mod read;
mod sink;
mod tree;
mod write;

pub use follow::{Follower, Growth};
pub(crate) use paged::{Purpose, open_paged};
pub(crate) use paged_file::{BlockArgs, FiledArgs};
pub(crate) use read::DAMAGED;
pub(crate) use read::{import, recognises};
pub(crate) use sink::NativeSink;
pub use write::Writer;
