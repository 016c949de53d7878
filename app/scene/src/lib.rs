//! The scene: time along x, devices along z, the stack along y, and the flat timeline that it
//! folds into. Nothing here knows of a window.
//!
//! A [`view`] holds the state. Each frame, its camera and [`layout`] give a [`visible`] set (what is
//! where on the screen), which the [`layers`] draw and the [`painter`] hands to the GPU.
//!
//! This crate is a part of the `tracescape` program, and offers no interface to any other.

pub mod aggregation;
pub mod arrangement;
pub mod camera;
pub mod colouring;
pub mod document;
pub mod film;
pub mod fonts;
pub mod layers;
pub mod layout;
pub mod logical;
pub mod marks;
pub mod overview;
pub mod painter;
pub mod picking;
pub mod projection;
pub mod readout;
pub mod relief;
pub mod search;
pub mod selection;
pub mod self_trace;
pub mod styled;
pub mod styling;
#[cfg(test)]
mod tests;
mod tiling;
pub mod timing;
pub mod unit;
pub mod view;
pub mod visible;
