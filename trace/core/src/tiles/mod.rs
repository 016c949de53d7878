//! What a tile is, and the CPU twins of the passes that fill one. The machine that has a remote trace
//! fills tiles by them, so they must add in the same order as the shaders do.

pub mod cells;
pub mod layout;
pub mod merge;
pub mod plot;
pub mod pyramid;
mod run;
mod tile;

pub use run::Run;
pub use tile::{MAX_LEVEL, TILE_CELLS, Tile};
