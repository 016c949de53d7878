//! Level of detail and drawing on the GPU, in plain wgpu: pool → pyramid → merge → cells →
//! shade → gather → slabs and boxes, and bands → terrain. Each compute pass is a WGSL file and a module of the same name,
//! which holds its CPU twin.
//!
//! This crate is a part of the `tracescape` program, and offers no interface to any other.

mod bands;
mod budget;
mod cells;
mod draw;
mod feed;
mod filler;
mod gather;
mod gpu;
mod lane;
mod layout;
mod merge;
mod plot;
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
pub use lane::{Content, Lane, MAX_LEVEL, STRAGGLER_TRACKS, TILE_CELLS, Tile, Tracks, box_length};
pub use plot::plot_scale;
pub use readback::{Bin, BinReader};
pub use stopwatch::{PASSES, PassTimes};
pub use store::{Paint, Source, Store};
