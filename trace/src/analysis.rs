//! Functions from a [`Trace`](crate::Trace) to plain data, which a panel draws or a command prints.
//!
//! A [`Walk`] goes through the slices for an analysis of your own:
//!
//! ```
//! use tracescape_trace::{Generator, Progress, analysis::Walk};
//!
//! let progress = Progress::default();
//! let trace = Generator::new(10_000).trace(&progress)?;
//! let longest = Walk::new(&trace).fold(
//!     &progress,
//!     || 0,
//!     |longest, stretch| *longest = stretch.slices().fold(*longest, |most, slice| slice.duration().max(most)),
//!     i64::max,
//! )?;
//! assert!(longest > 0);
//! # Ok::<(), tracescape_trace::Error>(())
//! ```

pub use tracescape_analysis::activity::activity;
pub use tracescape_analysis::summary::{NameTotal, Summary, TrackSummary, summarise, top_functions};
pub use tracescape_core::states::{Busy, busy_shares};
pub use tracescape_core::totals::label_counts;
pub use tracescape_core::{Arguments, Stretch, Walk};
