//! Functions from a [`Trace`](crate::Trace) to plain data, which a panel draws or a command prints.

mod activity;
mod summary;

pub use activity::{activity, busy_shares, label_counts};
pub use summary::{NameTotal, Summary, TrackSummary, summarise};
