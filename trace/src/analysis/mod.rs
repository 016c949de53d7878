//! Functions from a [`Trace`](crate::Trace) to plain data, which a panel draws or a command prints.

mod activity;
mod bundles;
#[doc(hidden)]
pub mod dataflow;
mod summary;
mod totals;
mod walk;

pub use activity::activity;
#[doc(hidden)]
pub use activity::skyline;
#[doc(hidden)]
pub use bundles::{Bundle, BundleEnd, Bundler};
pub use summary::{NameTotal, Summary, TrackSummary, summarise};
pub(crate) use totals::busy_times;
#[cfg(feature = "workbench")]
pub(crate) use totals::label_totals;
pub use totals::{busy_shares, label_counts};
pub use walk::{Stretch, Walk};
