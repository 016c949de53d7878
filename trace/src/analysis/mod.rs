//! Functions from a [`Trace`](crate::Trace) to plain data, which a panel draws or a command prints.

mod activity;
mod arguments;
mod bundles;
#[doc(hidden)]
pub mod dataflow;
pub(crate) mod states;
mod summary;
mod totals;
mod walk;

pub use activity::activity;
#[doc(hidden)]
pub use activity::skyline;
pub use arguments::Arguments;
#[doc(hidden)]
pub use bundles::{Bundle, BundleEnd, Bundler};
pub use states::{Busy, busy_shares};
pub use summary::{NameTotal, Summary, TrackSummary, summarise, top_functions};
pub use totals::label_counts;
#[cfg(feature = "workbench")]
pub(crate) use totals::label_totals;
pub use walk::{Stretch, Walk};
