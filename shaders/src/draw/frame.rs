//! What the renderer is told about one picture: plain data, sized by the pixels.

use std::ops::Range;
use std::sync::Arc;

use glam::{Mat4, Vec3};
use tracescape_core::Nanos;

use super::Mesh;
use crate::{Content, Tile};

/// Maps time to the scene's x. Only differences from `origin` ever become floats.
#[derive(Clone, Debug)]
pub struct TimeAxis {
    pub origin: Nanos,
    pub origin_x: f64,
    pub x_per_nano: f64,
    /// Nothing is drawn outside this stretch of x.
    pub stage: Range<f64>,
}

impl TimeAxis {
    pub fn x(&self, time: Nanos) -> f64 {
        time.saturating_sub(self.origin) as f64 * self.x_per_nano + self.origin_x
    }

    /// The nanosecond that lies at `x`.
    pub fn time(&self, x: f64) -> Nanos {
        self.origin.saturating_add(((x - self.origin_x) / self.x_per_nano).floor() as Nanos)
    }
}

pub struct LaneView {
    pub content: Content,
    pub y: [f32; 2],
    pub z: [f32; 2],
    pub tiles: Arc<[Tile]>,
    /// Load shows as the height of bars, not as opacity.
    pub bars: bool,
    /// Every slice that touches this time is drawn as a box, and the tiles give only their marks.
    pub raw: Option<Range<Nanos>>,
}

/// A box of one colour.
pub struct Solid {
    pub min: Vec3,
    pub max: Vec3,
    pub colour: [u8; 3],
}

/// The scene's unit is one point of the screen, at the camera's focus.
pub struct Frame {
    pub pixels_per_point: f32,
    /// Left, top, width and height of the pixels that lanes may cover.
    pub plot: [u32; 4],
    pub clip_from_scene: Mat4,
    pub eye: Vec3,
    /// 0 in the flat view, 1 in 3D.
    pub solidity: f32,
    pub antialias: bool,
    pub axis: TimeAxis,
    /// Farthest first, because slabs are translucent.
    pub lanes: Vec<LaneView>,
    pub solids: Vec<Solid>,
    pub ground: [u8; 3],
    pub outlier: [u8; 3],
    pub hit: [u8; 3],
    pub plot_colour: [u8; 3],
    pub underlay: Vec<Mesh>,
    pub overlay: Vec<Mesh>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Drawn {
    /// Tiles for which another level stood in, and raw blocks that were left out. Draw again until there are none.
    pub pending_tiles: usize,
    /// Of the tiles, those that are not drawn at all yet.
    pub blank_share: f32,
    pub uploaded_slices: u64,
}
