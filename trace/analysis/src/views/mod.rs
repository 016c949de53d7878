//! Views: questions to a trace, written in RON and answered as plain data. `docs/views.md` has the format.

mod axes;
mod catalogue;
mod data;
mod enclosing;
mod format;
mod holders;
mod keys;
mod matrix;
mod needs;
mod reading;
mod sheet;
mod sums;
mod tally;

pub use catalogue::{Catalogue, Offer, Provider, Source, ViewName, read_text};
pub(crate) use data::EVALUATE;
pub use data::{Axis, Cell, Column, Tick, Unit, ViewData};
pub use format::{Mark, View, ViewFile};
pub use matrix::TRAFFIC_MEASURES;
pub(crate) use needs::HAS_SLICE;
pub use needs::Inspector;
pub use reading::{LARGEST_FILE, ViewError};
pub use sheet::tidied;
