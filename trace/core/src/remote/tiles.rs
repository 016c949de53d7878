//! The near side's part in tiles that are filled over there. A dense one takes a kilobyte, and its digests fifty.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxBuildHasher;

use super::awaited::{Awaited, report};
use super::filling::{Answer, unpack_cells, unpack_plot};
use super::serve::{Place, Question, STYLE};
use crate::paging::{Fetcher, Part};
use crate::tiles::cells::Shape;
use crate::tiles::layout::{Cell, Span, Style, Texel};
use crate::tiles::{TILE_CELLS, Tile};
use crate::{Trace, wire};

/// Up to so many entries cross the line for one tile. They also serve other levels, searches and the pointer.
const MAX_FETCHED: f64 = 4.0 * TILE_CELLS as f64;
/// A block that reaches past the tile serves so many more, at most.
const TILES_A_BLOCK: f64 = 8.0;

/// How labels vote and are marked. The far side keeps that, and never learns their colours.
pub struct FarStyles {
    id: u64,
    keys: Vec<u32>,
    colours: Vec<u32>,
    /// How often the keys have been sent.
    sendings: AtomicU64,
}

impl FarStyles {
    pub fn new(styles: &[Style]) -> Self {
        let (keys, colours): (Vec<u32>, _) = styles.iter().map(|style| (style.key, style.colour)).unzip();
        Self { id: FxBuildHasher.hash_one(&keys), keys, colours, sendings: AtomicU64::new(0) }
    }

    /// Unless they have been sent more often than that.
    fn send(&self, trace: &Trace, after: u64) {
        if self.sendings.compare_exchange(after, after + 1, Relaxed, Relaxed).is_ok()
            && let (Some(remote), Ok(keys)) = (&trace.filed.remote, wire::pack(&(self.id, &self.keys)))
        {
            remote.line.call(STYLE, keys);
        }
    }
}

pub struct TileOrder {
    question: Question,
    /// One of its blocks that is not here.
    missing: Option<Part>,
}

impl TileOrder {
    /// None if it is better filled here. Each part comes with whether only its marks show.
    pub fn of_slices(shape: Shape, steps: &[Vec<(Part, bool)>], styles: &FarStyles) -> Option<Self> {
        let mut missing =
            steps.iter().flatten().map(|(part, _)| part).filter(|part| part.block.at_hand().is_none());
        let entries = |part: &Part| {
            let (own, tile) = (part.clock.time(&part.block), shape.tile.time());
            let inside = (own.end.min(tile.end) - own.start.max(tile.start)) as f64 + 1.0;
            part.entries() as f64 * (inside / ((own.end - own.start) as f64 + 1.0)).max(1.0 / TILES_A_BLOCK)
        };
        if missing.clone().map(entries).sum::<f64>() <= MAX_FETCHED {
            return None;
        }
        let place = |(part, only_marks): &(Part, bool)| Some((Place::of(part)?, *only_marks));
        let steps = steps.iter().map(|step| step.iter().map(place).collect()).collect::<Option<_>>()?;
        Some(Self {
            question: Question::Cells { shape, styling: styles.id, steps },
            missing: missing.next().cloned(),
        })
    }

    pub fn of_plot(counter: usize, tile: Tile, colour: u32) -> Self {
        Self { question: Question::Plot { counter, tile, colour }, missing: None }
    }

    pub fn send(self, trace: &Trace, styles: &FarStyles) -> FarTile {
        styles.send(trace, 0);
        let sendings = styles.sendings.load(Relaxed);
        FarTile { awaited: Awaited::send(trace, &self.question), missing: self.missing, sendings }
    }
}

pub struct FarTile {
    awaited: Awaited,
    missing: Option<Part>,
    /// The styles', when it was sent for.
    sendings: u64,
}

pub enum Arrival {
    NotYet,
    /// The far side lacked something, and has it now.
    AskAgain,
    Cells(Vec<Cell>, Vec<Span>),
    Plot(Vec<Texel>),
    /// The cause is among the trace's faults.
    Lost,
}

impl FarTile {
    pub fn has_arrived(&mut self) -> bool {
        self.awaited.poll(false).is_some()
    }

    pub fn poll(&mut self, trace: &Trace, styles: &FarStyles, fetcher: &Fetcher) -> Arrival {
        let Some(answer) = self.awaited.poll(fetcher.waits()) else { return Arrival::NotYet };
        let arrival = match answer {
            Ok(Answer::Cells { cells, spans }) => {
                unpack_cells(cells, spans, &styles.colours).map(|(cells, spans)| Arrival::Cells(cells, spans))
            }
            Ok(Answer::Plot(texels)) => unpack_plot(texels).map(Arrival::Plot),
            Ok(Answer::Unstyled) => {
                styles.send(trace, self.sendings);
                Some(Arrival::AskAgain)
            }
            // Reading one of its blocks has the shelf made again.
            Ok(Answer::Unstocked) => self
                .missing
                .as_ref()
                .map(|part| fetcher.load(part).map_or(Arrival::NotYet, |_| Arrival::AskAgain)),
            _ => None,
        };
        arrival.unwrap_or_else(|| {
            report(trace, answer.as_ref().err().map_or("its answer is damaged", String::as_str));
            Arrival::Lost
        })
    }
}
