//! The cache of tiles. Missing ones are filled within a budget for each frame, and until then
//! the nearest cached level stands in.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tracescape_trace::{Layer, Nanos};
use wgpu::CommandEncoder;

use crate::cells::{BATCH_TILES, Batch, CellsPass};
use crate::layout::SLOT_SPANS;
use crate::pages::Run;
use crate::shade::{self, Atlas, ShadePass};
use crate::{Content, Gpu, Store, TILE_CELLS, Tile, box_length, plot};

const SLOTS: usize = 16_384;
/// What a frame may ask for. The other slots hold stand-ins.
pub const MAX_VISIBLE_TILES: usize = SLOTS * 3 / 4;
/// Empty tiles take no slot, but are remembered too.
const MAX_ENTRIES: usize = 8 * SLOTS;

/// A tile with no stand-in gets this much coarser an ancestor first, at a fraction of the cost.
const SKETCH_LEVELS: u32 = 3;
const SKETCH_BUDGETS: f32 = 4.0;
const MAX_STAND_IN_LEVELS: u32 = 6;

#[derive(Clone, Copy)]
pub struct Filled {
    pub slot: u32,
    pub most_spans: usize,
}

struct Entry {
    /// None for a tile with nothing in it.
    filled: Option<Filled>,
    last_frame: u64,
    /// The store's, when it was filled.
    growths: u64,
}

/// A cached tile, and the time for which it is to be drawn.
pub struct Piece {
    pub tile: Tile,
    pub time: Range<Nanos>,
    pub filled: Filled,
}

/// What one frame's filling needs.
pub struct Filling<'a> {
    pub gpu: &'a Gpu,
    pub encoder: &'a mut CommandEncoder,
    pub store: &'a Store,
    pub plot_colour: u32,
}

pub struct TileCache {
    pub atlas: Atlas,
    pub cells: CellsPass,
    shade: ShadePass,
    entries: FxHashMap<(Content, Tile), Entry>,
    free: Vec<u32>,
    batch: Batch,
    jobs: Vec<shade::Job>,
    /// The store's edition and the plot colour that the tiles were made with.
    made_with: (u64, u32),
    frame: u64,
}

impl TileCache {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            atlas: Atlas::new(gpu, SLOTS),
            cells: CellsPass::new(gpu),
            shade: ShadePass::new(gpu),
            entries: FxHashMap::default(),
            free: Vec::new(),
            batch: Batch::default(),
            jobs: Vec::new(),
            made_with: (0, 0),
            frame: 0,
        }
    }

    /// Fills what the budget allows, and returns how many wanted tiles are still missing.
    pub fn prepare(&mut self, filling: &mut Filling, wanted: &[(&Content, Tile)], budget: f32) -> usize {
        let made_with = (filling.store.edition, filling.plot_colour);
        if std::mem::replace(&mut self.made_with, made_with) != made_with {
            self.entries.clear();
            self.free = (0..SLOTS as u32).rev().collect();
        }
        self.frame += 1;
        let missing: Vec<_> =
            wanted.iter().copied().filter(|&(content, tile)| self.touch(content, tile).is_none()).collect();
        let uncovered: Vec<_> = missing
            .iter()
            .copied()
            .filter(|&(content, tile)| !self.cover(content, tile, &mut |_| ()))
            .collect();

        let mut spent = 0.0;
        // Sketches are wasted when the budget is likely to reach every tile anyway.
        if missing.len() as f32 * TYPICAL_COST > budget {
            for (content, tile) in uncovered {
                let sketch = tile.ancestor(SKETCH_LEVELS).unwrap_or(tile);
                if spent < budget * SKETCH_BUDGETS && self.touch(content, sketch).is_none() {
                    spent += self.fill(filling, content, sketch).unwrap_or(0.0);
                }
            }
        }
        let growths = filling.store.growths;
        let mut pending = 0;
        for (content, tile) in missing.into_iter().chain(self.outgrown(wanted, growths)) {
            if self.entries.get(&(content.clone(), tile)).is_some_and(|entry| entry.growths == growths) {
                continue;
            }
            match (spent < budget).then(|| self.fill(filling, content, tile)) {
                Some(cost) => spent += cost.unwrap_or(0.0),
                None => pending += 1,
            }
        }
        self.flush(filling);
        pending
    }

    /// The wanted tiles that were filled before the trace last grew, oldest first.
    fn outgrown<'a>(&self, wanted: &[(&'a Content, Tile)], growths: u64) -> Vec<(&'a Content, Tile)> {
        let filled_at = |&(content, tile): &(&Content, Tile)| {
            self.entries.get(&(content.clone(), tile)).map_or(growths, |entry| entry.growths)
        };
        let mut outgrown: Vec<_> =
            wanted.iter().copied().filter(|wanted| growths > 0 && filled_at(wanted) < growths).collect();
        outgrown.sort_by_cached_key(filled_at);
        outgrown
    }

    /// Gives the pieces that draw the tile: itself, or what stands in. False if nothing can.
    pub fn cover(&mut self, content: &Content, tile: Tile, draw: &mut impl FnMut(Piece)) -> bool {
        let mut piece = |tile: Tile, time: Range<Nanos>, filled: Option<Filled>| {
            filled.into_iter().for_each(|filled| draw(Piece { tile, time: time.clone(), filled }))
        };
        for levels in 0..=MAX_STAND_IN_LEVELS {
            if let Some(ancestor) = tile.ancestor(levels)
                && let Some(filled) = self.touch(content, ancestor)
            {
                piece(ancestor, tile.time(), filled);
                return true;
            }
            if levels == 0
                && let Some(children) = tile.children()
                && let [Some(left), Some(right)] = children.map(|child| self.touch(content, child))
            {
                piece(children[0], children[0].time(), left);
                piece(children[1], children[1].time(), right);
                return true;
            }
        }
        false
    }

    /// Looks a tile up, and keeps it from eviction during this frame.
    fn touch(&mut self, content: &Content, tile: Tile) -> Option<Option<Filled>> {
        let entry = self.entries.get_mut(&(content.clone(), tile))?;
        entry.last_frame = self.frame;
        Some(entry.filled)
    }

    /// Returns the cost, or none if this frame uses every slot.
    fn fill(&mut self, filling: &mut Filling, content: &Content, tile: Tile) -> Option<f32> {
        let replaced = self.entries.remove(&(content.clone(), tile));
        self.free.extend(replaced.and_then(|entry| entry.filled).map(|filled| filled.slot));
        if self.free.is_empty() || self.entries.len() >= MAX_ENTRIES {
            self.evict();
        }
        let (filled, cost) = match content {
            Content::Counter(index) => {
                let slot = self.free.pop()?;
                let counter = &filling.store.pages.trace().counters()[*index];
                self.atlas.write(filling.gpu, slot, &plot::texels(counter, tile, filling.plot_colour));
                (Some(Filled { slot, most_spans: 0 }), SHADE_COST)
            }
            Content::Slices(lane) => match filling.store.pages.runs(lane, tile.time()) {
                runs if runs.is_empty() => (None, SEARCH_COST * lane.tracks.len() as f32),
                runs => {
                    let slot = self.free.pop()?;
                    self.batch.add(
                        tile,
                        if lane.is_merged() { u64::MAX } else { box_length(tile.level) },
                        &runs,
                    );
                    self.jobs.push(shade::Job {
                        slot,
                        capacity: lane.tracks.len() as f32 * (1_u64 << tile.level) as f32,
                        least_presence: if lane.layer == Layer::Instants { 1.0 } else { 0.0 },
                    });
                    // A slice makes one box and one mark at most, and may split another's mark.
                    let most_spans =
                        runs.iter().map(|run| 3 * run.slices.len()).sum::<usize>().min(SLOT_SPANS);
                    (Some(Filled { slot, most_spans }), SHADE_COST + runs.iter().map(run_cost).sum::<f32>())
                }
            },
        };
        self.entries.insert(
            (content.clone(), tile),
            Entry { filled, last_frame: self.frame, growths: filling.store.growths },
        );
        if self.batch.tiles == BATCH_TILES {
            self.flush(filling);
        }
        Some(cost)
    }

    fn flush(&mut self, Filling { gpu, encoder, store, .. }: &mut Filling) {
        let (batch, jobs) = (std::mem::take(&mut self.batch), std::mem::take(&mut self.jobs));
        if !jobs.is_empty() {
            self.cells.run(gpu, encoder, store, &batch);
            self.shade.run(gpu, encoder, store, &self.cells, &jobs, &self.atlas);
        }
    }

    /// Drops the quarter of the tiles that was used longest ago.
    fn evict(&mut self) {
        let needs_slots = self.free.is_empty();
        let counts = |entry: &&Entry| entry.filled.is_some() || !needs_slots;
        let mut ages: Vec<u64> = self.entries.values().filter(counts).map(|entry| entry.last_frame).collect();
        let quarter = ages.len() / 4;
        let oldest_kept = (*ages.select_nth_unstable(quarter).1 + 1).min(self.frame);
        let evicted = self.entries.extract_if(|_, entry| entry.last_frame < oldest_kept);
        self.free.extend(evicted.filter_map(|(_, entry)| entry.filled).map(|filled| filled.slot));
    }
}

// Costs are in reads of a slice or node by each cell of a tile.
const SHADE_COST: f32 = 16.0;
const SEARCH_COST: f32 = 0.05;
const TYPICAL_COST: f32 = 64.0;

fn run_cost(run: &Run) -> f32 {
    let slices = run.slices.len() as f32;
    let searches = 2.0 * (1.0 + slices).log2();
    let pyramid = 4.0 * (1.0 + slices / TILE_CELLS as f32).log2();
    6.0 + searches + pyramid
}
