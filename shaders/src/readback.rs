//! The aggregation as numbers: from the GPU's passes, or from their CPU twins.

use std::collections::BTreeMap;
use std::ops::Range;

use tracescape_trace::{LabelId, Nanos};

use crate::cells::{self, BATCH_TILES, Batch, CellsPass, TwinPage};
use crate::layout::{Cell, KEY, Style};
use crate::{Gpu, GpuError, Lane, Pages, Paint, Store, TILE_CELLS, Tile, pyramid, store};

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
    Gpu { gpu: &'a Gpu, store: &'a Store, pass: CellsPass },
    Twin { styles: Vec<Style>, packed: BTreeMap<usize, TwinPage> },
}

pub struct BinReader<'a> {
    pages: &'a Pages,
    engine: Engine<'a>,
}

impl<'a> BinReader<'a> {
    pub fn on_gpu(gpu: &'a Gpu, store: &'a Store) -> Self {
        Self::with_pass(gpu, store, CellsPass::new(gpu))
    }

    pub(crate) fn with_pass(gpu: &'a Gpu, store: &'a Store, pass: CellsPass) -> Self {
        Self { pages: &store.pages, engine: Engine::Gpu { gpu, store, pass } }
    }

    pub fn on_cpu(pages: &'a Pages) -> Self {
        Self {
            pages,
            engine: Engine::Twin {
                styles: store::styles(pages.trace(), |_| Paint::default()),
                packed: BTreeMap::new(),
            },
        }
    }

    /// Bin `k` is `k·2^level..(k+1)·2^level` ns after the trace's start.
    pub fn read(&mut self, lane: &Lane, level: u32, bins: Range<u64>) -> Result<Vec<Bin>, GpuError> {
        let tile_cells = TILE_CELLS as u64;
        let tiles: Vec<Tile> = (bins.start / tile_cells..bins.end.div_ceil(tile_cells))
            .map(|index| Tile { level, index })
            .collect();
        let mut cells = Vec::new();
        for tiles in tiles.chunks(BATCH_TILES) {
            let mut batch = Batch::default();
            tiles.iter().for_each(|&tile| batch.add(tile, u64::MAX, &self.pages.runs(lane, tile.time())));
            cells.extend(self.fill(&batch)?);
        }
        let capacity = lane.tracks.len() as f32 * (1_u64 << level) as f32;
        let bin = |cell: Cell| Bin {
            busy: (cell.node.busy / capacity).min(1.0),
            name: self.pages.trace().labels().nth((cell.node.key & KEY) as usize).filter(|_| cell.count > 0),
            longest: cell.node.longest as Nanos,
        };
        Ok(cells.into_iter().skip((bins.start % tile_cells) as usize).take(bins.count()).map(bin).collect())
    }

    fn fill(&mut self, batch: &Batch) -> Result<Vec<Cell>, GpuError> {
        match &mut self.engine {
            Engine::Gpu { gpu, store, pass } => {
                gpu.submit(|encoder| pass.run(gpu, encoder, store, batch));
                gpu.read(&pass.cells, batch.tiles * TILE_CELLS)
            }
            Engine::Twin { styles, packed } => {
                for page in batch.pages() {
                    packed.entry(page).or_insert_with(|| {
                        let slices = self.pages.pack(page);
                        TwinPage { nodes: pyramid::twin(&slices, styles), slices }
                    });
                }
                Ok(cells::twin(batch, packed, styles).0)
            }
        }
    }
}
