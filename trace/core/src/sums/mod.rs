//! Sums over time in a binary tree, which are to questions what digests are to pictures.
//!
//! A node has the sums of all tracks over 2^level ns. Those of any range are a few nodes, and a scan of its two
//! edges. A node is made when it is first needed, and then kept.

mod node;
mod shelf;

use std::ops::Range;

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use crate::keeper::Keeper;
use crate::model::{LoadedPart, internals};
use crate::sweep::blocks_touching;
use crate::{Error, Nanos, Progress, Row, Trace};
pub use node::Node;
use shelf::{Shelf, Shelves};

/// The blocks of so many slices are held while their nodes are made, or each would read those at its edges again.
const HELD_SLICES: Range<u64> = 1 << 19..1 << 22;
const BYTES_A_SLICE: u64 = 64;

/// One kind of sums.
pub trait Summing: Sync {
    /// It changes with what they mean or how they are laid out, since they are kept from one run to the next.
    const NAME: &str;
    type Sums: Serialize + DeserializeOwned + Send;

    /// Of a time within the node. If it `is_first`, it also counts what began earlier.
    fn scan(
        &self,
        node: Node,
        time: Range<Nanos>,
        is_first: bool,
        progress: &Progress,
    ) -> Result<Self::Sums, Error>;
    fn join(&self, node: Node, children: [Self::Sums; 2]) -> Self::Sums;
}

/// In slices.
#[derive(Clone, Copy, Debug)]
pub struct Grain {
    /// A range of fewer is scanned whole.
    pub least: u64,
    /// A node of more is split. One with very many rows may have so many for each.
    pub leaf: u64,
    pub of_row: u64,
}

impl Default for Grain {
    fn default() -> Self {
        Self { least: 4_000_000, leaf: 3 << 17, of_row: 512 }
    }
}

/// About how many slices begin before each time.
struct Density {
    points: Vec<(Nanos, u64)>,
    rows: u64,
}

fn rows(trace: &Trace) -> impl Iterator<Item = &Row> {
    trace.tracks().iter().flat_map(|track| track.rows())
}

impl Density {
    fn of(trace: &Trace) -> Self {
        const POINTS: Nanos = 2;
        let mut points = Vec::new();
        for (row, block) in rows(trace).flat_map(|row| row.blocks.iter().map(move |block| (row, block))) {
            let (time, slices) = (row.clock.time(block), block.head.slices.div_ceil(POINTS as usize) as u64);
            points
                .extend((0..POINTS).map(|nth| (time.start + (time.end - time.start) / POINTS * nth, slices)));
        }
        points.sort_unstable();
        (1..points.len()).for_each(|at| points[at].1 += points[at - 1].1);
        Self { points, rows: rows(trace).count() as u64 }
    }

    fn within(&self, time: &Range<Nanos>) -> u64 {
        let before = |time: Nanos| {
            self.points[..self.points.partition_point(|own| own.0 < time)].last().map_or(0, |own| own.1)
        };
        before(time.end).saturating_sub(before(time.start))
    }
}

/// A question to the tree.
pub struct Asked<'a> {
    pub trace: &'a Trace,
    /// What the tree is over. It is always the same for one kind of sums.
    pub whole: Range<Nanos>,
    /// Within that.
    pub time: Range<Nanos>,
    /// No node of a higher level is given.
    pub coarsest: u32,
    pub grain: Grain,
}

impl Asked<'_> {
    /// The sums of the time's parts, in order. None if a scan is as quick.
    pub fn gather<S: Summing>(self, summing: &S, progress: &Progress) -> Result<Option<Vec<S::Sums>>, Error> {
        if self.trace.slice_count() < self.grain.least || self.time.is_empty() {
            return Ok(None);
        }
        let density = internals::derived(self.trace, || Ok::<_, Error>(Density::of(self.trace)))?;
        let (slices, leaf) =
            (density.within(&self.time), self.grain.leaf.max(density.rows * self.grain.of_row));
        if slices < self.grain.least.max(4 * leaf) {
            return Ok(None);
        }
        progress.begin("Counting", slices);
        let root = Node {
            start: self.whole.start,
            level: self.whole.end.abs_diff(self.whole.start).next_power_of_two().ilog2(),
        };
        let held = (self.trace.memory.quarter() / BYTES_A_SLICE).clamp(HELD_SLICES.start, HELD_SLICES.end);
        let shelf =
            internals::derived(self.trace, || Ok::<_, Error>(Shelves::default()))?.of(self.trace, S::NAME);
        let tree = Tree { asked: &self, summing, density: &density, shelf: &shelf, leaf, held, progress };
        let parts = tree.parts(root, false)?;
        if self.time == self.whole {
            shelf.keep();
        }
        Ok(Some(parts))
    }
}

struct Tree<'a, S> {
    asked: &'a Asked<'a>,
    summing: &'a S,
    density: &'a Density,
    shelf: &'a Shelf,
    leaf: u64,
    held: u64,
    progress: &'a Progress,
}

impl<S: Summing> Tree<'_, S> {
    /// Only so many blocks `are_held` at once, so the children of a larger node are made in turn.
    fn parts(&self, node: Node, are_held: bool) -> Result<Vec<S::Sums>, Error> {
        let (Asked { whole, time: asked, coarsest, .. }, progress) = (self.asked, self.progress);
        let own = node.start..node.end().min(whole.end);
        let time = own.start.max(asked.start)..own.end.min(asked.end);
        if time.is_empty() {
            return Ok(Vec::new());
        }
        let (is_first, slices) = (time.start == asked.start, self.density.within(&time));
        let is_whole = time == own && (!is_first || time.start == whole.start) && node.level <= *coarsest;
        if let Some(sums) = is_whole.then(|| self.shelf.get(node)).flatten() {
            return progress.advance(slices).map(|()| vec![sums]);
        }
        let mut parts = if node.level == 0
            || self.density.within(&own) <= self.leaf && node.level <= *coarsest
        {
            progress.advance(slices)?;
            vec![self.summing.scan(node, time, is_first, progress)?]
        } else {
            let [first, second] = node.children();
            // Below a node that was made, only the range's edges are left to scan.
            let is_made = self.shelf.has(node) || node.children().iter().all(|&child| self.shelf.has(child));
            let holds = !are_held && !is_made && slices <= self.held;
            let (_held, are_held) = (holds.then(|| self.blocks(&time)), are_held || holds);
            let parts = match are_held || is_made {
                true => rayon::join(|| self.parts(first, are_held), || self.parts(second, are_held)),
                false => (Ok(self.parts(first, false)?), self.parts(second, false)),
            };
            parts.0?.into_iter().chain(parts.1?).collect()
        };
        if is_whole {
            if let Ok(children) = <[_; 2]>::try_from(std::mem::take(&mut parts)).map_err(|only| parts = only)
            {
                parts.push(self.summing.join(node, children));
            }
            self.shelf.put(node, &parts[0]);
        }
        Ok(parts)
    }

    fn blocks(&self, time: &Range<Nanos>) -> Vec<LoadedPart> {
        let blocks = rows(self.asked.trace)
            .flat_map(|row| blocks_touching(row, time).iter().map(|block| (row.clock, block)));
        Vec::from_iter(blocks).into_par_iter().map(|(clock, block)| clock.read_through(block)).collect()
    }
}
