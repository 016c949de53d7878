//! The buffer layouts that Rust and WGSL share. `wgsl/shared/` mirrors this file.

use bytemuck::{Pod, Zeroable};
pub use tracescape_core::paging::PackedSlice;

use crate::TILE_CELLS;

pub const FAN_OUT: usize = 8;
/// Room for a box that starts in each cell of a tile, and for one that enters it.
pub const FOUND_SPANS: usize = TILE_CELLS + 1;
/// A cached tile's boxes and marks.
pub const SLOT_SPANS: usize = 384;
pub const ATLAS_COLUMNS: u32 = 8;

// Flags beside a label or a vote's key.
pub const KEY: u32 = PackedSlice::LABEL;
pub const HIT: u32 = 1 << 31;
pub const OUTLIER: u32 = PackedSlice::OUTLIER;
pub const UNFINISHED: u32 = PackedSlice::UNFINISHED;
/// Of a style, that it is not hidden. Of a node, that some slice below it is not.
pub const SHOWN: u32 = 1 << 28;
pub const MARKS: u32 = HIT | OUTLIER;

// Flags beside a colour.
pub const BEGINS: u32 = 1 << 24;
pub const ENDS: u32 = 1 << 25;
pub const OPEN_ENDED: u32 = 1 << 26;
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

/// How one label is drawn.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Style {
    /// The label whose colour it votes for, with [`HIT`] and [`SHOWN`].
    pub key: u32,
    pub colour: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Node {
    pub busy: f32,
    pub longest: f32,
    /// The vote's leader, and the [`MARKS`] of every slice below.
    pub key: u32,
    /// The leader's time that no other key has cancelled.
    pub lead: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Cell {
    /// Of the slices that are not drawn as boxes, but for its marks.
    pub node: Node,
    /// How many rows those lie in. One counts twice where two of its blocks meet.
    pub rows: u32,
    /// The time that boxes cover.
    pub boxed: f32,
}

/// A box or a mark, in cells from its tile's start.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Span {
    pub low: f32,
    pub high: f32,
    pub style: u32,
}

/// What a cached tile holds.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Slot {
    pub spans: u32,
    pub first_cell: u32,
    pub end_cell: u32,
}

/// Colour and presence (or a plot's mean) in 8 bits each, then a load (or a plot's high and low) in 16 bits each.
pub type Texel = [u32; 2];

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
