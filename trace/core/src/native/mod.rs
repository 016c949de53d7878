//! The `.tscape` format, specified in `docs/tscape-format.md`.

mod block;
mod follow;
mod frame;
mod links;
mod notebook;
mod packer;
mod paged;
mod paged_file;
mod payload;
mod read;
mod sink;
mod tree;
mod write;

pub use follow::{Correction, Follower, Growth, follow};
pub(crate) use notebook::Notebook;
pub use paged::{Purpose, open_paged};
pub use read::{import, recognises};
pub use sink::sink;
pub use write::Writer;
