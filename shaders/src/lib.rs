//! Level of detail and drawing on the GPU, in plain wgpu: pool → pyramid → merge → cells →
//! shade → gather → slabs and boxes, and bands → terrain. Each compute pass is a WGSL file and a module of the same name.
//! Its CPU twin is there too, or up to `cells` in [`tracescape_core::tiles`].
//!
//! This crate is a part of the `tracescape` program, and offers no interface to any other.

mod bands;
mod budget;
mod cells;
mod draw;
mod far;
mod feed;
mod filler;
mod gather;
mod gpu;
mod lane;
mod layout;
mod merge;
mod pool;
mod pyramid;
mod readback;
mod shade;
mod stopwatch;
mod store;
#[cfg(test)]
mod tests;
mod tiles;

pub use bands::{Band, Patch, WIDEST_BAND, extreme};
pub use budget::Budget;
pub use draw::{
    Drawn, Frame, LaneView, MAX_VISIBLE_TILES, Mesh, MeshVertex, Renderer, Ribbon, Solid, Terrain,
    TerrainRow, TerrainScale, TimeAxis, Veil,
};
pub use gpu::{Gpu, GpuError};
pub use lane::{Content, Lane, STRAGGLER_TRACKS, Tracks, box_length};
pub use readback::{Bin, BinReader};
pub use stopwatch::{PASSES, PassTimes};
pub use store::{Paint, Source, Store};
pub use tracescape_core::tiles::plot::plot_scale;
pub use tracescape_core::tiles::{MAX_LEVEL, TILE_CELLS, Tile};
