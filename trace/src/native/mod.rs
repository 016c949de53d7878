//! The `.tscape` format, specified in `docs/tscape-format.md`.

mod follow;
mod frame;
mod paged;
mod payload;
mod read;
mod shelf;
mod sink;
mod tree;
mod write;

pub use follow::{Follower, Growth};
pub(crate) use paged::{Purpose, open_paged};
pub(crate) use read::DAMAGED;
pub(crate) use read::{import, recognises};
pub(crate) use shelf::{BlockArgs, FiledArgs};
pub(crate) use sink::NativeSink;
pub use write::Writer;
