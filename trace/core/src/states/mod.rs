//! Turns roles into each worker's state over time. Every figure of how busy something is comes from
//! [`Roster::stints`]: utilisation, the findings, the critical path, the sorting and the labels.

mod busy;
mod depths;
mod extent;
mod roster;
mod stints;
mod sweep;

pub use busy::busy_shares;
pub use roster::{Filter, Roster, Worker};
pub use stints::busy_ns;
pub use sweep::{Call, Stack};

pub use crate::model::meaning::State;
pub use crate::model::{Busy, Extent};
pub(crate) use busy::BUSY;
