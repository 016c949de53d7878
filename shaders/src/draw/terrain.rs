//! A measure as a lit surface over time and sites. Its lines come from tiles, as lanes do.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::FloatExt;
use tracescape_core::Nanos;

use super::axis::TimeAxis;
use crate::layout::{BEGINS, ENDS, unit_colour};
use crate::tiles::TileCache;
use crate::{Band, Patch};

/// The cells of one instance.
pub(super) const SWATH_CELLS: u32 = 16;
const NO_SLOT: u32 = u32::MAX;
const RIM: u32 = 1;

/// A band, and where it lies. One that has no width is a crest between its neighbours.
#[derive(Clone, Debug)]
pub struct TerrainRow {
    pub band: Band,
    pub z: [f32; 2],
    /// It may be in view over this stretch.
    pub x: Range<f64>,
}

/// From a value to a height and a colour.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct TerrainScale {
    /// From the least over the usual to the greatest.
    pub ramp: [[f32; 4]; 7],
    /// The y of 0 and of each unit more.
    pub zero: f32,
    pub rise: f32,
    /// Anything above 0 stands this high at least.
    pub least: f32,
    pub usual: f32,
    /// How far below and above the usual the ramp ends.
    pub reach: [f32; 2],
    /// Where 0 is usual, anything above it is this far along the ramp at least.
    pub least_shade: f32,
    pub padding: f32,
}

impl TerrainScale {
    pub fn ramp_of(colours: [[u8; 3]; 7]) -> [[f32; 4]; 7] {
        colours.map(unit_colour)
    }

    pub fn y(&self, value: f32) -> f32 {
        self.zero + if value > 0.0 { (value * self.rise).max(self.least) } else { value * self.rise }
    }

    /// From -1 to 1 along the ramp.
    pub fn shade(&self, value: f32) -> f32 {
        let shade = (value - self.usual) / self.reach[usize::from(value > self.usual)];
        if value > 0.0 && self.usual == 0.0 { shade.max(self.least_shade) } else { shade }.clamp(-1.0, 1.0)
    }
}

pub struct Terrain {
    /// By z.
    pub rows: Vec<TerrainRow>,
    /// They are drawn, and filled whatever that costs.
    pub patches: Vec<Patch>,
    /// They are filled as the budget allows, to be drawn in a later frame.
    pub next: Vec<Patch>,
    pub time: Range<Nanos>,
    pub scale: TerrainScale,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Swath {
    x: [f32; 2],
    cells: [f32; 2],
    z: [f32; 2],
    slots: [u32; 2],
    /// The edge of its first vertices, and from those to the next.
    edges: [f32; 2],
    style: u32,
}

impl Terrain {
    /// The nearest first, so that what they hide is not shaded. They have a vertex at every `step`th edge.
    pub(super) fn swaths(&self, axis: &TimeAxis, eye_z: f32, step: i32, cache: &mut TileCache) -> Vec<Swath> {
        let whole = axis.x(self.time.start).max(axis.stage.start)..axis.x(self.time.end).min(axis.stage.end);
        let mut swaths = Vec::new();
        for Patch { tile, .. } in &self.patches {
            let x = [axis.x(tile.time().start).max(whole.start), axis.x(tile.time().end).min(whole.end)];
            let cell_at = |x: f64| {
                ((x - axis.x(tile.time().start)) / (axis.x_per_nano * f64::from(tile.level).exp2())) as f32
            };
            let cells = x.map(cell_at);
            let style =
                if x[0] == whole.start { BEGINS } else { 0 } | if x[1] == whole.end { ENDS } else { 0 };
            let mut lines = Vec::new();
            for row in self.rows.iter().filter(|_| cells[0] < cells[1]) {
                let slot = cache.slot_of(&row.band, *tile).unwrap_or(NO_SLOT);
                lines.extend(
                    row.z[..if row.z[0] < row.z[1] { 2 } else { 1 }].iter().map(|&z| (z, slot, &row.x)),
                );
            }
            let (Some(&back), Some(&front)) = (lines.first(), lines.last()) else { continue };
            // A low band at the edge would be hidden behind its neighbour, which so gets a rim of its colour.
            let mut rims = Vec::new();
            for _ in 0..2 {
                let (edge, at) = (lines[0], lines.iter().take_while(|line| line.1 == lines[0].1).count());
                if let [inner, next, _, _, _, ..] = lines[at..] {
                    let end = (inner.0.midpoint(next.0), inner.1, inner.2);
                    rims.push(([inner, (end.0, edge.1, end.2)], RIM));
                    lines.insert(at + 1, end);
                }
                lines.reverse();
            }
            lines.insert(0, (back.0, NO_SLOT, back.2));
            lines.push((front.0, NO_SLOT, front.2));
            let is_rim = |z: [f32; 2]| rims.iter().any(|([a, b], _)| [a.0.min(b.0), a.0.max(b.0)] == z);
            let plain = lines
                .array_windows()
                .filter(|[a, b]| (a.1, b.1) != (NO_SLOT, NO_SLOT) && !is_rim([a.0, b.0]));
            for ([a, b], rim) in plain.map(|&pair| (pair, 0)).chain(rims.iter().copied()) {
                let shown = [
                    cell_at(a.2.start.min(b.2.start)).max(cells[0]),
                    cell_at(a.2.end.max(b.2.end)).min(cells[1]),
                ];
                let firsts = ((shown[0] as i32 / step - 1) * step..shown[1].ceil() as i32 + step)
                    .step_by(step as usize * SWATH_CELLS as usize);
                let (x, z, slots) = (x.map(|x| x as f32), [a.0.min(b.0), a.0.max(b.0)], [a.1, b.1]);
                swaths.extend(firsts.map(|first| Swath {
                    x,
                    cells,
                    z,
                    slots,
                    edges: [first as f32, step as f32],
                    style: style | rim,
                }));
            }
        }
        let distance = |swath: &Swath| (swath.z[0].lerp(swath.z[1], 0.5) - eye_z).abs();
        swaths.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        swaths
    }
}
