//! Level of detail and drawing on the GPU, in plain wgpu: pages → pyramid → cells → shade →
//! gather → slabs and boxes. Each compute pass is a WGSL file and a module of the same name,
//! which holds its CPU twin.
//!
//! This crate is a part of the `tracescape` program, and offers no interface to any other.
#![doc(hidden)]

mod cells;
mod draw;
mod gather;
mod gpu;
mod lane;
mod layout;
mod pages;
mod plot;
mod pyramid;
mod readback;
mod shade;
mod store;
#[cfg(test)]
mod tests;
mod tiles;

pub use draw::{Budget, Drawn, Frame, LaneView, Mesh, MeshVertex, Renderer, TimeAxis};
pub use gpu::{Gpu, GpuError};
pub use lane::{Content, Lane, MAX_LEVEL, TILE_CELLS, Tile, box_length};
pub use pages::Pages;
pub use plot::plot_scale;
pub use readback::{Bin, BinReader};
pub use store::{Paint, Store};
pub use tiles::MAX_VISIBLE_TILES;
