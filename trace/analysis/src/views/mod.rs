//! Views: questions to a trace, written in RON and answered as plain data. `docs/views.md` has the format.

mod axes;
mod data;
mod enclosing;
mod format;
mod keys;
mod matrix;
mod needs;
mod reading;
mod sums;
mod tally;

use tracescape_core::Trace;
use tracescape_core::model::internals;

pub use data::{Axis, Cell, Column, Tick, Unit, ViewData};
pub use format::{Mark, View, ViewFile};
pub use matrix::TRAFFIC_MEASURES;
pub use needs::Inspector;
pub use reading::{LARGEST_FILE, ViewError};

/// The text of each view file that the trace carries.
pub fn embedded(trace: &Trace) -> impl ExactSizeIterator<Item = &str> {
    internals::views(trace)
}
