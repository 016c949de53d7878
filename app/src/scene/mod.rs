//! The scene: time along x, devices along z, the stack along y, and the flat timeline that it
//! folds into. Nothing here knows of a window.
//!
//! [`Viewer`] holds the state. Each frame, its camera and [`layout`] give a [`VisibleSet`] (what is
//! where on the screen), from which come the GPU's frame, the overlay and the picking.

pub mod aggregation;
mod bundling;
pub mod camera;
pub mod colouring;
mod commands;
pub mod diagnosis;
mod document;
pub mod explanation;
pub mod focus;
pub mod job;
pub mod layout;
mod linking;
pub mod logical;
mod navigation;
pub mod order;
mod painter;
pub mod picking;
pub mod places;
pub mod projection;
pub mod range_summary;
mod readout;
pub mod search;
pub mod selection;
pub mod self_trace;
mod stepping;
pub mod styling;
pub mod styling_job;
#[cfg(test)]
mod tests;
mod tiling;
pub mod timing;
mod unit;
mod viewer;
pub mod visible;

pub use commands::ViewAction;
pub use document::{Document, Origin, Overview};
pub use navigation::{Move, Preset};
pub use painter::{Painted, Quality, ScenePainter};
pub use readout::Readout;
pub use stepping::Towards;
pub use unit::Unit;
pub use viewer::Viewer;
pub use visible::VisibleSet;
