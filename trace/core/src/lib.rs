//! The trace model of Tracescape: its roles, its builder, its paging and the `.tscape` format.
//!
//! Programs should use `tracescape-trace`, whose interface is stable. What that crate does not
//! re-export serves Tracescape's own crates, and may change in any release.

pub mod added;
mod arguments;
pub mod background;
pub mod builder;
mod compression;
mod error;
pub mod input;
mod keeper;
pub mod line;
pub mod memory;
pub mod model;
pub mod native;
pub mod numbering;
pub mod paging;
pub mod private;
mod progress;
pub mod recast;
pub mod remote;
pub mod running_sums;
pub mod sampled;
pub mod shift;
pub mod sink;
mod slice_set;
pub mod snapshot;
mod sorter;
mod stamp;
pub mod states;
mod stored;
pub mod sums;
pub mod swap;
pub mod sweep;
mod table;
pub mod text;
pub mod text_file;
pub mod tiles;
pub mod totals;
pub mod vocabulary;
mod walk;
pub mod whole;
pub mod wire;

pub use arguments::Arguments;
pub use error::Error;
pub use model::meaning::Role;
pub use model::{
    Counter, Device, Flow, FlowEnd, Host, LabelId, Layer, Nanos, Row, Slice, SliceId, Trace, Track, TrackId,
};
pub use native::{Follower, Growth};
pub use progress::Progress;
pub use slice_set::SliceSet;
pub use stamp::Stamp;
pub use walk::{Stretch, Walk, skipping};
pub use whole::write_whole;

/// Changes with this crate's source, for whoever keeps what it has built.
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");
/// The same whichever way the source was packaged. Both ends of a line need the same.
pub const WIRE_HASH: &str = env!("WIRE_HASH");
