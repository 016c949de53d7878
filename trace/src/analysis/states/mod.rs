//! Turns roles into each device's state over time. Every figure of how busy something is comes from
//! [`Roster::stints`]: utilisation, the findings, the critical path, the sorting and the labels.

mod busy;
mod extent;
mod roster;
mod stints;
mod sweep;

pub(crate) use busy::FiledBusy;
pub use busy::{Busy, busy_shares};
pub(crate) use extent::Extent;
pub(crate) use roster::{Filter, Roster, Worker};
pub(crate) use stints::busy_ns;
pub(crate) use sweep::{Call, Stack};

pub(crate) use crate::meaning::State;
