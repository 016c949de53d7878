//! A trace whose slices stay on another machine.
//!
//! That machine sends an outline: all but the contents of blocks and pages. The trace that is made of it
//! pages them in by their numbers, as one from a file does by their offsets. A tile that would take many
//! of them is filled over there.

mod awaited;
mod filling;
mod outline;
mod probes;
mod rows;
mod serve;
mod store;
mod tiles;

use std::sync::Arc;

pub use outline::Outline;
pub use probes::Probes;
pub use rows::TrackOutlines;
pub use serve::{READ, STYLE, Shelves};
pub use store::Restock;
pub use tiles::{Arrival, FarStyles, FarTile, TileOrder};

use crate::Trace;
use crate::line::{LineState, Remote};

/// None for a trace on this machine.
pub fn far_side(trace: &Trace) -> Option<&Arc<Remote>> {
    trace.filed.remote.as_ref()
}

/// Whatever is not here yet will not come soon.
pub fn is_offline(trace: &Trace) -> bool {
    far_side(trace).is_some_and(|remote| remote.line.state() != LineState::Up)
}
