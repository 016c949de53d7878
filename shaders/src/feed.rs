//! The blocks that fill one tile, a bounded step at a time.
//!
//! Steps depend on the trace alone, never on what happens to be in memory. So a tile comes out
//! the same whether its blocks were paged or not, and in one frame or in many.

use std::collections::VecDeque;
use std::ops::Range;

use tracescape_core::Nanos;
use tracescape_core::paging::{Fetcher, LoadedPart, Part, RowView};

use crate::budget::Allowance;
use crate::{Lane, Source};

/// A step ends once its blocks have this many slices. A short block counts as longer.
pub const STEP_SLICES: usize = 32 << 10;
const MIN_WEIGHT: usize = 64;
const STEP_TRACKS: usize = 2048;

/// The slices of one block that touch the tile.
pub struct Run {
    pub part: LoadedPart,
    pub slices: Range<usize>,
    /// They are folded away, and only their marks show.
    pub only_marks: bool,
}

pub struct Feed {
    source: Source,
    lane: Lane,
    /// Of the digests that may stand for slices.
    level: u32,
    time: Range<Nanos>,
    tracks_left: Range<usize>,
    /// Each with whether only its marks show.
    queue: VecDeque<(Part, bool)>,
}

fn weight(part: &Part) -> usize {
    part.entries().max(MIN_WEIGHT)
}

impl Feed {
    pub fn new(source: &Source, lane: &Lane, level: u32, time: Range<Nanos>) -> Self {
        let tracks_left = if time.start > source.trace.duration() { 0..0 } else { 0..lane.tracks.len() };
        Self { source: source.clone(), lane: lane.clone(), level, time, tracks_left, queue: VecDeque::new() }
    }

    pub fn is_done(&self) -> bool {
        self.tracks_left.is_empty() && self.queue.is_empty()
    }

    /// All its blocks are about to be waited for.
    pub fn announce(mut self, allowance: &mut Allowance) {
        while !self.is_done() {
            self.list_parts(allowance);
            self.queue.drain(..).for_each(|(part, _)| part.announce());
        }
    }

    /// None while some of its blocks are still being read.
    pub fn step(&mut self, fetcher: &Fetcher, allowance: &mut Allowance) -> Option<Vec<Run>> {
        if self.queue.is_empty() {
            self.list_parts(allowance);
        }
        let mut taken = 0;
        let parts = self.queue.iter().take_while(|(part, _)| {
            taken += weight(part);
            taken - weight(part) < STEP_SLICES
        });
        let load = |(part, _): &(Part, bool)| {
            let loaded = fetcher.load(part);
            allowance.spend_on_block(part.entries(), loaded.is_some());
            loaded
        };
        // Each is asked for, also after one is missing.
        let loaded: Vec<Option<LoadedPart>> = parts.map(load).collect();
        let loaded: Vec<LoadedPart> = loaded.into_iter().collect::<Option<_>>()?;
        let runs = self.queue.drain(..loaded.len()).zip(loaded).map(|((_, only_marks), part)| Run {
            slices: part.touching(&self.time),
            part,
            only_marks,
        });
        Some(runs.filter(|run| !run.slices.is_empty()).collect())
    }

    fn list_parts(&mut self, allowance: &mut Allowance) {
        let (Source { has_outlier, has_hits, .. }, mut listed) = (&self.source, 0);
        for id in self.tracks_left.by_ref().take(STEP_TRACKS).map(|nth| self.lane.tracks.get(nth)) {
            let track = self.source.track(id);
            let worked = self.lane.worked_rows(track).map(|(_, row)| (row, false));
            let marking = (*has_hits || has_outlier[id.index()]).then(|| self.lane.marking_rows(track));
            for (row, only_marks) in worked.chain(marking.into_iter().flatten().map(|row| (row, true))) {
                allowance.spend_on_row();
                RowView { row, level: self.level, only_outliers: only_marks && !has_hits }.parts(
                    &self.time,
                    |part| {
                        listed += weight(&part);
                        self.queue.push_back((part, only_marks));
                    },
                );
            }
            if listed >= STEP_SLICES {
                break;
            }
        }
    }
}
