//! The aggregation as numbers: from the GPU's passes, or from their CPU twins.

use std::ops::Range;

use tracescape_core::paging::{self, Fetcher};
use tracescape_core::tiles::Run;
use tracescape_core::tiles::cells::{self, Shape};
use tracescape_core::{LabelId, Nanos};

use crate::budget::Allowance;
use crate::feed::Feed;
use crate::filler::Filler;
use crate::layout::{Cell, FOUND_SPANS, KEY, Span, Style};
use crate::pool::MIN_POOL_LEN;
use crate::{Gpu, GpuError, Lane, Paint, Source, Store, TILE_CELLS, Tile, store};

const BATCH_TILES: usize = 1024;

#[derive(Clone, Copy, Debug, Default)]
pub struct Bin {
    /// From 0 to 1; of a merged lane, the mean over its tracks.
    pub busy: f32,
    /// The name that holds over half of the busy time if one does, or else one of those present.
    pub name: Option<LabelId>,
    /// The whole length of the longest slice that touches the bin.
    pub longest: Nanos,
}

enum Engine<'a> {
    Gpu { gpu: &'a Gpu, store: &'a Store, filler: Box<Filler> },
    Twin { styles: Vec<Style>, cells: Vec<Cell> },
}

pub struct BinReader<'a> {
    source: &'a Source,
    engine: Engine<'a>,
    /// Digests are exact but for `longest`, so they serve the picture and not this.
    pub(crate) uses_digests: bool,
}

impl<'a> BinReader<'a> {
    pub fn on_gpu(gpu: &'a Gpu, store: &'a Store) -> Self {
        let filler = Box::new(Filler::new(gpu, BATCH_TILES, MIN_POOL_LEN));
        Self { source: &store.source, engine: Engine::Gpu { gpu, store, filler }, uses_digests: false }
    }

    pub fn on_cpu(source: &'a Source) -> Self {
        let styles = store::styles(&Paint::by_name(&source.trace));
        Self { source, engine: Engine::Twin { styles, cells: Vec::new() }, uses_digests: false }
    }

    /// Bin `k` is `k·2^level..(k+1)·2^level` ns after the trace's start.
    pub fn read(&mut self, lane: &Lane, level: u32, bins: Range<u64>) -> Result<Vec<Bin>, GpuError> {
        let (tile_cells, fetcher) = (TILE_CELLS as u64, Fetcher::new(true));
        let tiles: Vec<Tile> = (bins.start / tile_cells..bins.end.div_ceil(tile_cells))
            .map(|index| Tile { level, index })
            .collect();
        let [from, to] =
            [bins.start, bins.end].map(|bin| (u128::from(bin) << level).min(Nanos::MAX as u128) as Nanos);
        let mut cells = Vec::new();
        for tiles in tiles.chunks(BATCH_TILES) {
            for (bench, &tile) in (0..).zip(tiles) {
                let (shape, time) =
                    (Shape { tile, box_length: u64::MAX, merges: lane.is_merged() }, tile.time());
                let digests = if self.uses_digests { level } else { 0 };
                let mut feed = Feed::new(self.source, lane, digests, time.start.max(from)..time.end.min(to));
                let mut is_first = true;
                while is_first || !feed.is_done() {
                    let runs = feed.step(&fetcher, &mut { Allowance::UNLIMITED }).unwrap_or_default();
                    self.engine.add(shape, (bench, std::mem::take(&mut is_first)), &runs)?;
                }
            }
            cells.extend(self.engine.take(tiles.len())?);
        }
        let (trace, capacity) = (&self.source.trace, lane.tracks.len() as f32 * (1_u64 << level) as f32);
        let bin = |cell: Cell| Bin {
            busy: (cell.node.busy / capacity).min(1.0),
            name: paging::label(trace, (cell.node.key & KEY) as usize).filter(|_| cell.rows > 0),
            longest: cell.node.longest as Nanos,
        };
        Ok(cells.into_iter().skip((bins.start % tile_cells) as usize).take(bins.count()).map(bin).collect())
    }
}

impl Engine<'_> {
    fn add(&mut self, shape: Shape, (bench, is_first): (u32, bool), runs: &[Run]) -> Result<(), GpuError> {
        match self {
            Self::Gpu { gpu, store, filler } => {
                if !filler.has_room_for_step() {
                    gpu.submit(|encoder| filler.run(gpu, encoder, store));
                    gpu.wait()?;
                }
                filler.add(store, shape, (bench, is_first), runs, &mut { Allowance::UNLIMITED });
            }
            Self::Twin { styles, cells } => {
                let first = bench as usize * TILE_CELLS;
                cells.resize(first + TILE_CELLS, Cell::default());
                cells::twin(shape, runs, styles, &mut cells[first..], &mut [Span::default(); FOUND_SPANS]);
            }
        }
        Ok(())
    }

    fn take(&mut self, tiles: usize) -> Result<Vec<Cell>, GpuError> {
        match self {
            Self::Gpu { gpu, store, filler } => {
                gpu.submit(|encoder| filler.run(gpu, encoder, store));
                gpu.read(&filler.cells.cells, tiles * TILE_CELLS)
            }
            Self::Twin { cells, .. } => Ok(std::mem::take(cells)),
        }
    }
}
