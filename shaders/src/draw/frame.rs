//! What the renderer is told about one picture: plain data, sized by the pixels.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3};
use tracescape_core::Nanos;

use super::{Mesh, Terrain, TimeAxis};
use crate::{Content, Tile};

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
    /// It is read from above, so its top has that colour, and not its front.
    pub is_column: bool,
}

/// A flow, or a stretch of a trail. Its sizes are in points of the screen, however far it is.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Ribbon {
    pub ends: [[f32; 3]; 2],
    /// The part of its way that is drawn, from 0 to 1.
    pub part: [f32; 2],
    /// 0 is straight, and 1 the usual arc.
    pub arch: f32,
    pub width: f32,
    /// The arrowhead's length.
    pub head: f32,
    /// How far its light reaches.
    pub glow: f32,
    /// Premultiplied.
    pub colour: [u8; 4],
}

/// What is drawn within these pixels, and nearer than a plane, fades.
#[derive(Clone, Copy, Debug)]
pub struct Veil {
    /// Left, top, right and bottom.
    pub pixels: [f32; 4],
    /// Three points of the plane.
    pub plane: [Vec3; 3],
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
    /// 3D has smooth edges and shadows.
    pub is_rich: bool,
    /// The y of the floor.
    pub floor: f32,
    pub axis: TimeAxis,
    /// Farthest first, because slabs are translucent.
    pub lanes: Vec<LaneView>,
    pub solids: Vec<Solid>,
    pub terrain: Option<Terrain>,
    pub ribbons: Vec<Ribbon>,
    pub veil: Option<Veil>,
    pub ground: [u8; 3],
    pub haze: [u8; 3],
    /// How dark shadows are, from 0 to 1.
    pub shadow: f32,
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
