//! Functions from a trace to plain data, which a panel draws or a command prints.
//!
//! Programs should use `tracescape-trace`, whose interface is stable. What that crate does not
//! re-export serves Tracescape's own crates, and may change in any release.

pub mod activity;
pub mod analyses;
pub mod analysis;
pub mod bundles;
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
pub mod measures;
pub mod path;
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
