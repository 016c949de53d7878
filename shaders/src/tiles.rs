//! The cache of tiles. Missing ones are filled within a budget for each frame, as their blocks
//! arrive, and until then the nearest cached level stands in.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tracescape_core::remote::Arrival;
use tracescape_core::tiles::plot;
use tracescape_core::{Layer, Nanos};
use wgpu::CommandEncoder;

use crate::bands::BandsPass;
use crate::budget::Allowance;
use crate::far::FarTiles;
use crate::feed::Feed;
use crate::filler::{Filler, Filling};
use crate::layout::{Cell, FOUND_SPANS, SLOT_SPANS, Span, Texel};
use crate::shade::{self, Atlas, ShadePass};
use crate::{Band, Content, Gpu, Lane, Patch, STRAGGLER_TRACKS, TILE_CELLS, Terrain, Tile};

/// Empty tiles take no slot, but are remembered too.
const ENTRIES_A_SLOT: usize = 8;
const SLOTS_A_BENCH: usize = 8;

/// A tile with no stand-in gets this much coarser an ancestor first, at a fraction of the cost.
const SKETCH_LEVELS: u32 = 3;
/// Sketches may overdraw a frame's share by this many. The credit comes back slowly, so a jump
/// costs one long frame, and a flight that never catches up stays smooth.
const SKETCH_CREDIT: f32 = 3.0;
const CREDIT_A_FRAME: f32 = 0.25;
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

/// A tile that is being filled. One of many blocks takes several frames.
struct Begun {
    feed: Feed,
    /// None until it has had a slice.
    bench: Option<u32>,
    slices: usize,
    last_frame: u64,
    growths: u64,
}

/// A cached tile, and the time for which it is to be drawn.
pub struct Piece {
    pub tile: Tile,
    pub time: Range<Nanos>,
    pub filled: Filled,
}

pub struct TileCache {
    pub atlas: Atlas,
    pub filler: Filler,
    shade: ShadePass,
    bands: BandsPass,
    slots: usize,
    entries: FxHashMap<(Content, Tile), Entry>,
    begun: FxHashMap<(Content, Tile), Begun>,
    far: FarTiles,
    free_slots: Vec<u32>,
    free_benches: Vec<u32>,
    /// Benches that the batch still needs, and that are free after it.
    leaving_benches: Vec<u32>,
    jobs: Vec<shade::Job>,
    /// The store's edition and the plot colour that the tiles were made with.
    made_with: (u64, u32),
    frame: u64,
    sketch_credit: f32,
}

impl TileCache {
    pub fn new(gpu: &Gpu, slots: usize, pool_len: usize) -> Self {
        Self {
            atlas: Atlas::new(gpu, slots),
            filler: Filler::new(gpu, slots / SLOTS_A_BENCH, pool_len),
            shade: ShadePass::new(gpu),
            bands: BandsPass::new(),
            slots,
            entries: FxHashMap::default(),
            begun: FxHashMap::default(),
            far: FarTiles::default(),
            free_slots: Vec::new(),
            free_benches: Vec::new(),
            leaving_benches: Vec::new(),
            jobs: Vec::new(),
            made_with: (0, 0),
            frame: 0,
            sketch_credit: SKETCH_CREDIT,
        }
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.sketch_credit = SKETCH_CREDIT;
        self.begun.clear();
        self.far = FarTiles::default();
        self.free_slots = (0..self.slots as u32).rev().collect();
        self.free_benches = (0..(self.slots / SLOTS_A_BENCH) as u32).rev().collect();
    }

    /// Fills what the allowance and the blocks at hand permit, and returns how many wanted tiles
    /// are still missing. [`finish`](Self::finish) must follow.
    pub fn prepare(
        &mut self,
        filling: Filling,
        wanted: &[(&Content, Tile)],
        mut allowance: Allowance,
    ) -> usize {
        let made_with = (filling.store.edition, filling.plot_colour);
        if std::mem::replace(&mut self.made_with, made_with) != made_with {
            self.clear();
        }
        self.frame += 1;
        let missing: Vec<_> =
            wanted.iter().copied().filter(|&(content, tile)| self.touch(content, tile).is_none()).collect();
        let uncovered: Vec<_> = missing
            .iter()
            .copied()
            .filter(|&(content, tile)| !self.cover(content, tile, &mut |_| ()))
            .collect();

        self.far.begin_frame(filling, &missing, &mut allowance);

        // Sketches are wasted when the budget is likely to reach every tile anyway.
        let is_heavy =
            |(content, _): &(&Content, Tile)| matches!(content, Content::Slices(lane) if lane.is_merged());
        let sketches_first = !filling.fetcher.waits()
            && (!allowance.likely_covers(missing.len()) || uncovered.iter().any(is_heavy));
        self.sketch_credit = (self.sketch_credit + CREDIT_A_FRAME).min(SKETCH_CREDIT);
        if sketches_first {
            let overdrawn = allowance
                .stretched(1.0 + self.sketch_credit, |allowance| self.sketch(filling, &uncovered, allowance));
            self.sketch_credit = (self.sketch_credit - overdrawn).max(0.0);
        }
        let growths = filling.store.growths;
        let mut pending = 0;
        for (content, tile) in missing.into_iter().chain(self.outgrown(wanted, growths)) {
            let is_current = |cache: &Self| {
                cache.entries.get(&(content.clone(), tile)).is_some_and(|entry| entry.growths == growths)
            };
            if !allowance.is_spent() && !is_current(self) {
                self.fill(filling, content, tile, &mut allowance);
            }
            pending += usize::from(!is_current(self) && !self.is_crowded_out());
        }
        // Where blocks are on their way, a coarser digest may be here already.
        if !sketches_first {
            self.sketch(filling, &uncovered, &mut allowance);
        }
        pending
    }

    /// After [`prepare`](Self::prepare). Returns how many of the next patches' tiles are still missing.
    pub fn prepare_terrain(
        &mut self,
        Filling { gpu, store, .. }: Filling,
        terrain: Option<&Terrain>,
        mut allowance: Allowance,
    ) -> usize {
        let patches: Vec<&Patch> =
            terrain.iter().flat_map(|own| own.patches.iter().chain(&own.next)).collect();
        self.bands.keep(&patches);
        let Some(terrain) = terrain else { return 0 };
        let mut pending = 0;
        for (nth, patch) in patches.into_iter().enumerate() {
            for band in terrain.rows.iter().map(|row| &row.band) {
                if self.slot_of(band, patch.tile).is_some() {
                    continue;
                }
                if nth >= terrain.patches.len() && allowance.is_spent() {
                    pending += 1;
                } else if let Some(slot) =
                    self.insert((Content::Band(band.clone()), patch.tile), Some(0), store.growths)
                {
                    allowance.spend_on_band(self.bands.add(gpu, patch, band, slot));
                }
            }
        }
        pending
    }

    pub fn slot_of(&mut self, band: &Band, tile: Tile) -> Option<u32> {
        Some(self.touch(&Content::Band(band.clone()), tile)??.slot)
    }

    fn sketch(&mut self, filling: Filling, tiles: &[(&Content, Tile)], allowance: &mut Allowance) {
        let mut last = None;
        for &(content, tile) in tiles {
            let sketch = tile.ancestor(SKETCH_LEVELS).unwrap_or(tile);
            if !allowance.is_spent()
                && self.touch(content, tile).is_none()
                && last.replace((content, sketch)) != Some((content, sketch))
                && self.touch(content, sketch).is_none()
            {
                self.fill(filling, content, sketch, allowance);
            }
        }
    }

    /// This frame uses every slot, so drawing it again would add nothing.
    fn is_crowded_out(&self) -> bool {
        self.free_slots.is_empty()
            && self.entries.values().all(|entry| entry.filled.is_none() || entry.last_frame == self.frame)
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

    fn fill(&mut self, filling: Filling, content: &Content, tile: Tile, allowance: &mut Allowance) {
        let key = (content.clone(), tile);
        let arrival =
            if self.begun.contains_key(&key) { None } else { self.far.take(filling, &key, allowance) };
        match (arrival, content) {
            (Some(Arrival::NotYet | Arrival::AskAgain), _) => {}
            (Some(Arrival::Plot(texels)), _) => self.keep_plot(filling, key, &texels),
            (Some(Arrival::Cells(cells, found)), Content::Slices(lane)) => {
                allowance.spend_on_upload(TILE_CELLS);
                let bench = self.bench_with(filling, &cells, &found);
                self.complete((lane, tile), Some((bench, SLOT_SPANS)), filling.store.growths, allowance);
            }
            (Some(_), _) => _ = self.insert(key, None, filling.store.growths),
            (None, Content::Counter(index)) => {
                allowance.spend_on_plot();
                let counter = &filling.store.source.trace.counters()[*index];
                self.keep_plot(filling, key, &plot::texels(counter, tile, filling.plot_colour));
            }
            // A terrain brings its own patches.
            (None, Content::Band(_)) => {}
            (None, Content::Slices(lane)) => {
                let mut begun = self.begun.remove(&key).unwrap_or_else(|| Begun {
                    feed: Feed::new(&filling.store.source, lane, tile.level, tile.time()),
                    bench: None,
                    slices: 0,
                    last_frame: 0,
                    growths: filling.store.growths,
                });
                let has_moved = self.advance(filling, lane, tile, &mut begun, allowance);
                if begun.feed.is_done() {
                    // A slice makes one box and one mark at most, and may split another's mark.
                    let bench = begun.bench.map(|bench| (bench, (3 * begun.slices).min(SLOT_SPANS)));
                    self.complete((lane, tile), bench, begun.growths, allowance);
                } else if has_moved || begun.last_frame > 0 {
                    self.set_aside(key, begun);
                }
            }
        }
    }

    fn keep_plot(&mut self, filling: Filling, key: (Content, Tile), texels: &[Texel]) {
        if let Some(slot) = self.insert(key, Some(0), filling.store.growths) {
            self.atlas.write(filling.gpu, slot, texels);
        }
    }

    fn bench_with(&mut self, filling: Filling, cells: &[Cell], found: &[Span]) -> u32 {
        if self.free_benches.is_empty() {
            filling.gpu.submit(|encoder| self.finish(filling, encoder));
        }
        let bench = self.free_bench();
        filling.gpu.write(&self.filler.cells.cells, bench as usize * TILE_CELLS, cells);
        filling.gpu.write(&self.filler.cells.found, bench as usize * FOUND_SPANS, found);
        bench
    }

    fn free_bench(&mut self) -> u32 {
        self.free_benches.pop().expect("begun tiles hold half the benches at most")
    }

    /// Tells whether it got any further.
    fn advance(
        &mut self,
        filling: Filling,
        lane: &Lane,
        tile: Tile,
        begun: &mut Begun,
        allowance: &mut Allowance,
    ) -> bool {
        let (shape, mut has_moved) = (lane.shape(tile), false);
        while !(begun.feed.is_done() || has_moved && allowance.is_spent())
            && let Some(runs) = begun.feed.step(filling.fetcher, allowance)
        {
            has_moved = true;
            if runs.is_empty() {
                continue;
            }
            if !self.filler.has_room_for_step() || self.free_benches.is_empty() {
                filling.gpu.submit(|encoder| self.finish(filling, encoder));
                // Or else the uploads of a whole unhurried picture would pile up.
                if filling.fetcher.waits() {
                    let _ = filling.gpu.wait();
                }
            }
            let is_first = begun.bench.is_none();
            let bench = *begun.bench.get_or_insert_with(|| self.free_bench());
            self.filler.add(filling.store, shape, (bench, is_first), &runs, allowance);
            begun.slices += runs.iter().map(|run| run.slices.len()).sum::<usize>();
        }
        has_moved
    }

    fn set_aside(&mut self, key: (Content, Tile), begun: Begun) {
        if self.begun.len() >= self.slots / SLOTS_A_BENCH / 2 {
            let abandoned = self.begun.extract_if(|_, other| other.last_frame + 1 < self.frame);
            self.leaving_benches.extend(abandoned.filter_map(|(_, other)| other.bench));
        }
        if self.begun.len() < self.slots / SLOTS_A_BENCH / 2 {
            self.begun.insert(key, Begun { last_frame: self.frame, ..begun });
        } else {
            self.leaving_benches.extend(begun.bench);
        }
    }

    /// Its bench comes with the most spans that it may make.
    fn complete(
        &mut self,
        (lane, tile): (&Lane, Tile),
        bench: Option<(u32, usize)>,
        growths: u64,
        allowance: &mut Allowance,
    ) {
        let (bench, most_spans) = bench.unzip();
        let slot = self.insert((Content::Slices(lane.clone()), tile), most_spans, growths);
        self.leaving_benches.extend(bench);
        if let Some((slot, bench)) = slot.zip(bench) {
            allowance.spend_on_shade();
            let (bin, is_instants) = ((1_u64 << tile.level) as f32, lane.layer == Layer::Instants);
            let marks_stragglers = lane.tracks.len() >= STRAGGLER_TRACKS && lane.layer == Layer::Depth(0);
            self.jobs.push(shade::Job {
                slot,
                bench,
                capacity: lane.tracks.len() as f32 * bin,
                least_presence: if is_instants { 1.0 } else { 0.0 },
                straggling: if marks_stragglers { bin / 4.0 } else { f32::MAX },
            });
        }
    }

    /// Gives the tile's slot, unless it is empty or this frame uses every slot.
    fn insert(&mut self, key: (Content, Tile), most_spans: Option<usize>, growths: u64) -> Option<u32> {
        let replaced = self.entries.remove(&key);
        self.free_slots.extend(replaced.and_then(|entry| entry.filled).map(|filled| filled.slot));
        if self.free_slots.is_empty() || self.entries.len() >= ENTRIES_A_SLOT * self.slots {
            self.evict();
        }
        let filled = match most_spans {
            Some(most_spans) => Some(Filled { slot: self.free_slots.pop()?, most_spans }),
            None => None,
        };
        self.entries.insert(key, Entry { filled, last_frame: self.frame, growths });
        filled.map(|filled| filled.slot)
    }

    /// Records the batch's passes.
    pub fn finish(&mut self, Filling { gpu, store, .. }: Filling, encoder: &mut CommandEncoder) {
        if !self.filler.is_empty() {
            self.filler.run(gpu, encoder, store);
        }
        self.shade.run(gpu, encoder, store, &self.filler.cells, &self.jobs, &self.atlas);
        self.jobs.clear();
        self.bands.run(gpu, encoder, &self.atlas);
        self.free_benches.append(&mut self.leaving_benches);
    }

    /// Drops the quarter of the tiles that was used longest ago.
    fn evict(&mut self) {
        let needs_slots = self.free_slots.is_empty();
        let counts = |entry: &&Entry| entry.filled.is_some() || !needs_slots;
        let mut ages: Vec<u64> = self.entries.values().filter(counts).map(|entry| entry.last_frame).collect();
        let quarter = ages.len() / 4;
        let oldest_kept = (*ages.select_nth_unstable(quarter).1 + 1).min(self.frame);
        let evicted = self.entries.extract_if(|_, entry| entry.last_frame < oldest_kept);
        self.free_slots.extend(evicted.filter_map(|(_, entry)| entry.filled).map(|filled| filled.slot));
    }
}
