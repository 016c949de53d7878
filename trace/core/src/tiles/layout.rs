//! The buffer layouts that the twins share with WGSL.

use bytemuck::{Pod, Zeroable};

use super::TILE_CELLS;
use crate::model::PackedSlice;

pub const FAN_OUT: usize = 8;
/// Room for a box that starts in each cell of a tile, and for one that enters it.
pub const FOUND_SPANS: usize = TILE_CELLS + 1;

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

/// Colour and presence (or a plot's mean) in 8 bits each, then a load (or a plot's high and low) in 16 bits each.
pub type Texel = [u32; 2];

/// Rounds as the shaders do, which have no 64-bit integers.
#[inline]
pub fn length_of(duration: u64) -> f32 {
    ((duration >> 32) as u32 as f32) * 4_294_967_296.0 + duration as u32 as f32
}
