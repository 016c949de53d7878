//! Merges many sparse rows, at a cost set by their slices and not by rows times cells.
//!
//! One invocation scatters some hundred slices into a binary tree over a tile's cells. A slice
//! goes to the two cells that its ends lie in, and to the few nodes that span those between. A
//! cell is then the sum of the nodes on its way to the root.

use super::layout::{Cell, MARKS, Node, Style, length_of};
use super::pyramid::{is_shown, key_of, merge};
use super::{Run, TILE_CELLS, Tile};

/// A run of more slices is cheaper to search from each cell.
pub const MAX_IN_RUN: usize = 256;
/// A tree takes runs until it has this many slices.
pub const TREE_SLICES: usize = 512;
/// Node 1 is the root, and the cells are the second half.
pub const TREE_NODES: usize = 2 * TILE_CELLS;

/// A `more` without time has only marks to add.
#[inline]
pub fn join(cell: Cell, more: Cell) -> Cell {
    let marked = Node { key: cell.node.key | more.node.key & MARKS, ..cell.node };
    let has_work = more.rows > 0 || more.node.busy > 0.0;
    Cell {
        node: if has_work { merge(cell.node, more.node) } else { marked },
        rows: cell.rows + more.rows,
        ..cell
    }
}

pub fn twin(tile: Tile, runs: &[&Run], styles: &[Style]) -> Vec<Cell> {
    let (mut tree, time) = (vec![Cell::default(); TREE_NODES], tile.time());
    let edge = |bin: usize| (bin as i64) << tile.level;
    for run in runs {
        let mut counted = None;
        for &slice in
            run.part.packed()[run.slices.clone()].iter().filter(|&&slice| is_shown(key_of(slice, styles)))
        {
            let (start, end) = slice.times(run.part.time().start, run.part.time().end);
            let (from, to) = (start.max(time.start) - time.start, end.min(time.end) - time.start);
            let (first, last) = ((from >> tile.level) as usize, ((to - 1).max(from) >> tile.level) as usize);
            let mut add = |node: usize, inside: i64, rows: u32| {
                let (busy, key) =
                    (if run.only_marks { 0.0 } else { length_of(inside as u64) }, key_of(slice, styles));
                let work = Node { busy, longest: length_of((end - start) as u64), key, lead: busy };
                tree[node] = join(
                    tree[node],
                    Cell { node: work, rows: if run.only_marks { 0 } else { rows }, boxed: 0.0 },
                );
            };
            let in_first = if first == last { to - from } else { edge(first + 1) - from };
            add(TILE_CELLS + first, in_first, u32::from(counted.replace(last) != Some(first)));
            if last > first {
                add(TILE_CELLS + last, to - edge(last), 1);
            }
            let (mut low, mut high) = (TILE_CELLS + first + 1, TILE_CELLS + last);
            while low < high {
                if low % 2 == 1 {
                    add(low, edge(1), 1);
                }
                if high % 2 == 1 {
                    add(high - 1, edge(1), 1);
                }
                (low, high) = (low.div_ceil(2), high / 2);
            }
        }
    }
    tree
}
