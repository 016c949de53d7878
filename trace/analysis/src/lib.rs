//! Functions from a trace to plain data, which a panel draws or a command prints.
//!
//! Programs should use `tracescape-trace`, whose interface is stable. What that crate does not
//! re-export serves Tracescape's own crates, and may change in any release.

pub mod activity;
pub mod analyses;
pub mod analysis;
pub mod bundles;
mod cache;
pub mod calls;
pub mod causes;
pub mod clocks;
pub mod command;
pub mod communication;
pub mod corrections;
pub mod dataflow;
pub mod efficiency;
pub mod filter;
pub mod findings;
pub mod gpu;
pub mod listing;
pub mod logical;
pub mod marking;
pub mod measures;
pub mod path;
pub mod procedure;
pub mod procedures;
pub mod range_summary;
pub mod report;
mod room;
pub mod sheet;
pub mod short_names;
mod statistics;
pub mod steps;
pub mod summary;
mod tally;
pub mod utilisation;
pub mod views;

/// Changes with this crate's source. Both ends of a line need the same.
pub const WIRE_HASH: &str = env!("WIRE_HASH");
