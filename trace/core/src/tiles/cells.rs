//! Aggregates a lane's slices into the cells of a tile.
//!
//! Each cell finds its slices in a run by two binary searches, clips the two that may stick out,
//! and takes the rest from the pyramid. Sparse runs of many rows are merged into trees first.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};

use super::layout::{
    BEGINS, Cell, ENDS, FAN_OUT, KEY, MARKS, Node, OPEN_ENDED, Span, Style, UNFINISHED, length_of,
};
use super::merge::{self, join};
use super::pyramid::{self, key_of, leaf, merge};
use super::{Run, TILE_CELLS, Tile};
use crate::model::PackedSlice;

/// How a tile is filled.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub struct Shape {
    pub tile: Tile,
    /// Slices this long or more become spans, and count in their cells only as `boxed`.
    pub box_length: u64,
    pub merges: bool,
}

impl Shape {
    /// Fewer than all only where time itself ends.
    pub fn cells(self) -> usize {
        let time = self.tile.time();
        ((time.end - time.start) as u64).div_ceil(1 << self.tile.level) as usize
    }

    /// The runs that each cell searches, and those of each tree.
    pub fn divide(self, runs: &[Run]) -> (Vec<&Run>, Vec<Vec<&Run>>) {
        let is_searched =
            |run: &&Run| run.slices.len() > merge::MAX_IN_RUN || !(self.merges || run.only_marks);
        let (searched, sparse): (Vec<_>, Vec<_>) = runs.iter().partition(is_searched);
        let (mut trees, mut slices) = (Vec::<Vec<&Run>>::new(), 0);
        for run in sparse {
            match trees.last_mut().filter(|_| slices < merge::TREE_SLICES) {
                Some(tree) => tree.push(run),
                None => {
                    trees.push(vec![run]);
                    slices = 0;
                }
            }
            slices += run.slices.len();
        }
        (searched, trees)
    }
}

/// Adds one step's runs to a tile's cells and spans.
pub fn twin(shape: Shape, runs: &[Run], styles: &[Style], cells: &mut [Cell], found: &mut [Span]) {
    let (searched, trees) = shape.divide(runs);
    for run in searched {
        let nodes = pyramid::twin(run.part.packed(), styles);
        for (bin, cell) in cells.iter_mut().enumerate().take(shape.cells()) {
            let mut sum =
                Query { slices: run.part.packed(), nodes: &nodes, styles, shape, run, bin }.sum(found);
            if run.only_marks {
                sum = Cell { node: Node { key: sum.node.key, ..Node::default() }, ..Cell::default() };
            }
            *cell = Cell { boxed: cell.boxed + sum.boxed, ..join(*cell, sum) };
        }
    }
    for tree in trees.iter().map(|runs| merge::twin(shape.tile, runs, styles)) {
        for (bin, cell) in cells.iter_mut().enumerate() {
            let ancestors = (0..=TILE_CELLS.ilog2()).map(|height| tree[(TILE_CELLS + bin) >> height]);
            *cell = ancestors.fold(*cell, join);
        }
    }
}

struct Query<'a> {
    slices: &'a [PackedSlice],
    nodes: &'a [Node],
    styles: &'a [Style],
    shape: Shape,
    run: &'a Run,
    bin: usize,
}

impl Query<'_> {
    fn edge(&self, bin: usize) -> u64 {
        self.shape.tile.time().start as u64 + ((bin as u64) << self.shape.tile.level)
    }

    fn sum(&self, found: &mut [Span]) -> Cell {
        let (mut cell, run, base) = (Cell::default(), &self.run.slices, self.run.part.time().start as u64);
        let first_from = |time: u64| {
            run.start + self.slices[run.clone()].partition_point(|slice| base + slice.start_offset() < time)
        };
        let (first, end) = (first_from(self.edge(self.bin)), first_from(self.edge(self.bin + 1)));
        if first > run.start {
            self.add_edge(&mut cell, self.slices[first - 1], found);
        }
        if end > first {
            self.add_edge(&mut cell, self.slices[end - 1], found);
        }
        if end > first + 1 {
            cell.node = merge(cell.node, self.summarise(first..end - 1));
            cell.rows = pyramid::is_shown(cell.node.key).into();
        }
        cell
    }

    fn add_edge(&self, cell: &mut Cell, slice: PackedSlice, found: &mut [Span]) {
        let (start, end) = slice.times(self.run.part.time().start, self.run.part.time().end);
        let (start, end) = (start as u64, end as u64);
        let (bin_start, bin_end) = (self.edge(self.bin), self.edge(self.bin + 1));
        let starts_here = start >= bin_start;
        if !starts_here && end <= bin_start || !pyramid::is_shown(key_of(slice, self.styles)) {
            return;
        }
        let (key, inside) = (key_of(slice, self.styles), length_of(end.min(bin_end) - start.max(bin_start)));
        if end - start < self.shape.box_length {
            cell.node =
                merge(cell.node, Node { busy: inside, longest: length_of(end - start), key, lead: inside });
            cell.rows = 1;
            return;
        }
        cell.node.key |= key & MARKS;
        cell.boxed += inside;
        if !self.run.only_marks && (starts_here || self.bin == 0) {
            let tile = self.edge(0)..self.edge(self.shape.cells());
            let in_cells = |time: u64| {
                length_of(time.clamp(tile.start, tile.end) - tile.start)
                    / (1_u64 << self.shape.tile.level) as f32
            };
            let begins = if starts_here { BEGINS } else { 0 };
            let open_ended = if slice.label & UNFINISHED == 0 { 0 } else { OPEN_ENDED };
            let ends = if end <= tile.end { ENDS | open_ended } else { 0 };
            let style = self.styles[(slice.label & KEY) as usize].colour | begins | ends;
            found[if starts_here { self.bin + 1 } else { 0 }] =
                Span { low: in_cells(start), high: in_cells(end), style };
        }
    }

    fn summarise(&self, Range { start: mut low, end: mut high }: Range<usize>) -> Node {
        let mut sum = Node::default();
        // The nodes of the level being read; none for the slices themselves.
        let mut level: Option<Range<usize>> = None;
        while low < high {
            while low < high && (low | high) % FAN_OUT != 0 {
                // The few nodes at a block's top go in order, wherever in the pool they lie.
                let from_low = low % FAN_OUT != 0 || high - low < FAN_OUT;
                let index = if from_low { low } else { high - 1 };
                (low, high) = (low + usize::from(from_low), high - usize::from(!from_low));
                let node = match &level {
                    None => leaf(self.slices[index], self.styles),
                    Some(level) => self.nodes[level.start + index],
                };
                sum = merge(sum, node);
            }
            let (first, below) = level.map_or((0, self.slices.len()), |level| (level.end, level.len()));
            (low, high, level) = (low / FAN_OUT, high / FAN_OUT, Some(first..first + below / FAN_OUT));
        }
        sum
    }
}
