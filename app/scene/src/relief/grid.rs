//! Sites as columns on their board. Where they are too small, a square of them is one column, of its oddest.

use std::sync::Arc;

use glam::{DVec2, UVec2, dvec3, uvec2};
use tracescape_analysis::measures::Board;
use tracescape_shaders::{TerrainScale, extreme};

use super::seen::smooth;
use super::{Relief, Section, Spot, terrain};
use crate::projection::{Bounds, Projection, Ray};

/// Of the plot's width.
const NARROWEST: f64 = 1.0 / 80.0;
/// Of single sites, and of merged ones.
const MAX_COLUMNS: [usize; 2] = [1_100, 560];
/// Of a column's square, on each side.
const MARGIN: f64 = 0.055;

pub struct Column {
    pub bounds: Bounds,
    /// Its neighbours hide it below this y.
    pub foot: f64,
    /// The top of the highest among it and them.
    pub rim: f64,
    /// The site whose value it has, and how many it stands for.
    pub place: usize,
    pub among: usize,
    pub value: f32,
}

pub struct Grid {
    pub board: Arc<Board>,
    pub section: Arc<Section>,
    /// Those in view, the nearest first.
    pub columns: Vec<Column>,
    /// A column's side is 2^this squares.
    merging: u32,
    /// The position of each block's column.
    by_block: Vec<Option<u32>>,
}

#[derive(Clone, Copy)]
struct Block {
    /// The lowest site and the highest.
    places: [u32; 2],
    among: u32,
    corners: [UVec2; 2],
}

/// Of the blocks of 2^`merging` squares, across and down.
fn block_counts(board: &Board, merging: u32) -> UVec2 {
    UVec2::from(board.size.map(|side| side.div_ceil(1 << merging)))
}

fn block_of(board: &Board, merging: u32, place: usize) -> usize {
    let block = UVec2::from(board.squares[place]) >> merging;
    (block.y * block_counts(board, merging).x + block.x) as usize
}

fn blocks(board: &Board, merging: u32, values: &[f32]) -> Vec<Option<Block>> {
    let mut blocks = vec![None; block_counts(board, merging).element_product() as usize];
    for ((&value, &square), place) in values.iter().zip(&board.squares).zip(0..) {
        let square = UVec2::from(square);
        let new = Block { places: [place; 2], among: 0, corners: [square; 2] };
        let Block { places: [low, high], among, corners } =
            blocks[block_of(board, merging, place as usize)].get_or_insert(new);
        *low = if value < values[*low as usize] { place } else { *low };
        *high = if value > values[*high as usize] { place } else { *high };
        (*among, *corners) = (*among + 1, [corners[0].min(square), corners[1].max(square)]);
    }
    blocks
}

/// Of squares, on the floor.
fn footprint(projection: &Projection, board: &Board, [from, to]: [DVec2; 2]) -> Bounds {
    let size = UVec2::from(board.size).as_dvec2();
    let [min, max] = [from, to].map(|corner| projection.on_board((corner - size / 2.0) / size.max_element()));
    Bounds { min, max }
}

impl Grid {
    pub(super) fn new(
        projection: &Projection,
        relief: &Relief,
        board: Arc<Board>,
        section: Arc<Section>,
        scale: &TerrainScale,
    ) -> Self {
        let square = projection.proportions.board / f64::from(board.size[0].max(board.size[1]));
        let merging = (NARROWEST * f64::from(projection.plot.width()) / square).log2().ceil().max(0.0) as u32;
        let mut grid = Self { board, section, columns: Vec::new(), merging, by_block: Vec::new() };
        while grid.blocks_in_view(projection) > MAX_COLUMNS[usize::from(grid.merging > 0)] {
            grid.merging += 1;
        }
        let mut placed = grid.place(projection, relief, scale);
        let eye = projection.eye().with_y(0.0);
        placed.sort_by_cached_key(|(_, column)| eye.distance(column.bounds.min.with_y(0.0)) as u32);
        grid.by_block = vec![None; block_counts(&grid.board, grid.merging).element_product() as usize];
        placed.iter().zip(0..).for_each(|((block, _), nth)| grid.by_block[*block] = Some(nth));
        grid.columns = placed.into_iter().map(|(_, column)| column).collect();
        grid
    }

    /// About how many, by the area of the board that shows.
    fn blocks_in_view(&self, projection: &Projection) -> usize {
        const PROBES: u32 = 16;
        let (size, room) = (UVec2::from(self.board.size).as_dvec2(), projection.plot.expand(40.0));
        let probes = (0..PROBES * PROBES)
            .map(|nth| (uvec2(nth % PROBES, nth / PROBES).as_dvec2() + 0.5) / f64::from(PROBES) * size);
        let shown =
            probes.filter_map(|at| projection.project(footprint(projection, &self.board, [at; 2]).min));
        let blocks = block_counts(&self.board, self.merging).element_product() as usize;
        blocks * shown.filter(|&at| room.contains(at)).count() / (PROBES * PROBES) as usize
    }

    /// The columns in view, each with its block.
    fn place(&self, projection: &Projection, relief: &Relief, scale: &TerrainScale) -> Vec<(usize, Column)> {
        let (values, counts) = (&self.section.values, block_counts(&self.board, self.merging));
        let (blocks, mean) =
            (blocks(&self.board, self.merging, values), values.iter().sum::<f32>() / values.len() as f32);
        let oddest = |Block { places, .. }: &Block| {
            let [low, high] = places.map(|place| values[place as usize]);
            places[usize::from(extreme(low, high, mean) == high)] as usize
        };
        let top_of = |block: UVec2| {
            let own = blocks[block.cmplt(counts).all().then(|| block.y * counts.x + block.x)? as usize];
            Some(f64::from(scale.y(values[oddest(&own?)])))
        };
        let (arrived, side) = (smooth(projection.grid), f64::from(1 << self.merging));
        let x = projection.axis.x(self.section.time.start.midpoint(self.section.time.end));
        let column = |(nth, block): (usize, &Option<Block>)| {
            let (block, at) = (block.as_ref()?, uvec2(nth as u32 % counts.x, nth as u32 / counts.x));
            let [from, to] = [block.corners[0], block.corners[1] + 1].map(|corner| corner.as_dvec2());
            let margin = MARGIN * (to - from).min_element().min(side);
            let (place, own) =
                (oddest(block), footprint(projection, &self.board, [from + margin, to - margin]));
            let top = f64::from(scale.y(values[place]));
            let mut bounds = Bounds { max: own.max.with_y(top), ..own };
            let (middle, reach) = (bounds.centre(), bounds.min.distance(bounds.max));
            let room = projection.plot.expand((reach / projection.distance(middle)) as f32);
            projection.project(middle).filter(|&at| room.contains(at) || arrived < 1.0)?;
            let around = [
                at.with_x(at.x.wrapping_sub(1)),
                at + UVec2::X,
                at.with_y(at.y.wrapping_sub(1)),
                at + UVec2::Y,
            ];
            let lowest = around.into_iter().try_fold(top, |lowest, block| Some(lowest.min(top_of(block)?)));
            let rim = around.into_iter().filter_map(top_of).fold(top, f64::max);
            let mut foot =
                lowest.map_or(own.min.y, |lowest| (lowest - (own.max.x - own.min.x)).max(own.min.y));
            if arrived < 1.0 {
                // It comes from its site's row of the terrain.
                let row = terrain::bounds(projection, relief, &(place..place + 1), top).centre().z;
                let start = dvec3(x, own.min.y, row);
                bounds = Bounds {
                    min: start.lerp(bounds.min, arrived),
                    max: start.with_y(top).lerp(bounds.max, arrived),
                };
                foot = own.min.y;
            }
            Some((
                nth,
                Column { bounds, foot, rim, place, among: block.among as usize, value: values[place] },
            ))
        };
        blocks.iter().enumerate().filter_map(column).collect()
    }

    pub fn footprint(&self, projection: &Projection, corner: [u32; 2], size: [u32; 2]) -> Bounds {
        let corner = UVec2::from(corner);
        footprint(projection, &self.board, [corner, corner + UVec2::from(size)].map(|own| own.as_dvec2()))
    }

    /// None if it is out of view.
    pub fn column_of(&self, place: usize) -> Option<&Column> {
        Some(&self.columns[self.by_block[block_of(&self.board, self.merging, place)]? as usize])
    }

    pub(super) fn spot(&self, ray: Ray) -> Option<Spot> {
        let met = self.columns.iter().filter_map(|column| Some((ray.through(column.bounds)?.start, column)));
        let (distance, &Column { place, among, value, .. }) = met.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(Spot { point: ray.at(distance), place, among, value, time: self.section.time.clone() })
    }
}
