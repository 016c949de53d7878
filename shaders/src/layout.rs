//! The buffer layouts that Rust and WGSL share. `wgsl/shared/` mirrors this file.

use bytemuck::{Pod, Zeroable};
pub use tracescape_core::paging::PackedSlice;
pub use tracescape_core::tiles::layout::*;

/// A cached tile's boxes and marks.
pub const SLOT_SPANS: usize = 384;
pub const ATLAS_COLUMNS: u32 = 8;

// Further flags beside a colour.
#[cfg(test)]
pub const OUTLIER_MARK: u32 = 1 << 27;
#[cfg(test)]
pub const HIT_MARK: u32 = 1 << 28;
pub const BARS: u32 = 1 << 29;
pub const PLOT: u32 = 1 << 30;
pub const ONLY_MARKS: u32 = 1 << 31;

pub fn pack_colour([red, green, blue]: [u8; 3]) -> u32 {
    u32::from_le_bytes([red, green, blue, 0])
}

pub fn unit_colour([red, green, blue]: [u8; 3]) -> [f32; 4] {
    [red, green, blue, 255].map(|channel| f32::from(channel) / 255.0)
}

/// What a cached tile holds.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Slot {
    pub spans: u32,
    pub first_cell: u32,
    pub end_cell: u32,
}

/// A tile or a box, placed in the scene.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Prism {
    pub x: [f32; 2],
    pub y: [f32; 2],
    pub z: [f32; 2],
    /// The part of the tile that lies at `x`.
    pub cells: [f32; 2],
    pub slot: u32,
    pub style: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct View {
    pub clip_from_scene: [f32; 16],
    pub eye: [f32; 3],
    pub solidity: f32,
    pub ground: [f32; 4],
    pub outlier: [f32; 4],
    pub hit: [f32; 4],
    pub origin: u64,
    pub origin_x: f32,
    pub x_per_nano: f32,
    pub stage: [f32; 2],
    pub pixel: f32,
    pub floor: f32,
    pub haze: [f32; 3],
    pub shadow: f32,
    pub veil: [f32; 4],
    pub veil_depth: [f32; 4],
}
