//! Which tiles draw a strip: bins one to two pixels wide, so farther means coarser.

use std::ops::Range;

use glam::DVec3;
use tracescape_shaders::{MAX_LEVEL, TILE_CELLS, Tile};

use crate::projection::Projection;

/// A bin set by hand may be this many levels wider than a pixel, which is wider than a screen.
const MAX_LEVELS_ABOVE_AUTO: u32 = 12;

/// The finest level whose bins are a pixel wide or more at the focus.
pub fn auto_level(projection: &Projection) -> u32 {
    let nanos_per_pixel =
        (projection.axis.x_per_nano * f64::from(projection.screen.pixels_per_point)).recip();
    (nanos_per_pixel.log2().ceil() as u32).min(MAX_LEVEL)
}

/// The nearest level to the wanted one that the screen can show.
pub fn showable_level(projection: &Projection, wanted: u32) -> u32 {
    let auto = auto_level(projection);
    wanted.clamp(auto, auto + MAX_LEVELS_ABOVE_AUTO).min(MAX_LEVEL)
}

/// The tiles, in time order and none finer than `finest`, for the line along `x` through `through`.
pub fn tiles(projection: &Projection, through: DVec3, x: &Range<f64>, finest: u32) -> Vec<Tile> {
    let (axis, time) = (&projection.axis, projection.time_of(x));
    let covering = (time.end.abs_diff(time.start) / TILE_CELLS as u64).max(1).ilog2() + 1;
    let level = covering.max(finest).min(MAX_LEVEL);
    let indices = Tile::at(time.start, level).index..=Tile::at(time.end, level).index;
    let mut open: Vec<Tile> = indices.rev().map(|index| Tile { level, index }).collect();
    let mut tiles = Vec::new();
    while let Some(tile) = open.pop() {
        let ends = [axis.x(tile.time().start).max(x.start), axis.x(tile.time().end).min(x.end)];
        if ends[0] >= ends[1] {
            continue;
        }
        let bin =
            axis.x_per_nano * f64::from(tile.level).exp2() * f64::from(projection.screen.pixels_per_point);
        let [a, b] = ends.map(|x| bin * projection.scale(through.with_x(x), DVec3::X));
        match tile.children().filter(|_| tile.level > finest && (a.min(b) >= 2.0 || a.max(b) >= 4.0)) {
            Some([first, second]) => open.extend([second, first]),
            None => tiles.push(tile),
        }
    }
    tiles
}
