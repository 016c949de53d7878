//! The blocks that fill one tile, a bounded step at a time.
//!
//! Steps depend on the trace alone, never on what happens to be in memory. So a tile comes out
//! the same whether its blocks were paged or not, and in one frame or in many.

use std::collections::VecDeque;
use std::ops::Range;

use tracescape_core::Nanos;
use tracescape_core::paging::{Fetcher, LoadedPart, Part, RowView};
use tracescape_core::tiles::Run;

use crate::budget::Allowance;
use crate::{Lane, Source};

/// A step ends once its blocks have this many slices. A short block counts as longer.
pub const STEP_SLICES: usize = 32 << 10;
const MIN_WEIGHT: usize = 64;
const STEP_TRACKS: usize = 2048;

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

    /// The blocks of all its steps, each with whether only its marks show. It reads none.
    pub fn steps(mut self, allowance: &mut Allowance) -> Vec<Vec<(Part, bool)>> {
        let mut steps = Vec::new();
        while !self.is_done() {
            let len = self.next_len(allowance);
            self.queue.range(..len).for_each(|(part, _)| allowance.spend_on_block(part.entries(), true));
            steps.push(self.queue.drain(..len).collect());
        }
        steps
    }

    /// How many of the queue the next step takes.
    fn next_len(&mut self, allowance: &mut Allowance) -> usize {
        if self.queue.is_empty() {
            self.list_parts(allowance);
        }
        let mut taken = 0;
        let parts = self.queue.iter().take_while(|(part, _)| {
            taken += weight(part);
            taken - weight(part) < STEP_SLICES
        });
        parts.count()
    }

    /// None while some of its blocks are still being read.
    pub fn step(&mut self, fetcher: &Fetcher, allowance: &mut Allowance) -> Option<Vec<Run>> {
        let len = self.next_len(allowance);
        let load = |(part, _): &(Part, bool)| {
            let loaded = fetcher.load(part);
            allowance.spend_on_block(part.entries(), loaded.is_some());
            loaded
        };
        // Each is asked for, also after one is missing.
        let loaded: Vec<Option<LoadedPart>> = self.queue.range(..len).map(load).collect();
        let loaded: Vec<LoadedPart> = loaded.into_iter().collect::<Option<_>>()?;
        let parts = self.queue.drain(..len).zip(loaded);
        Some(parts.filter_map(|((_, only_marks), part)| Run::within(part, &self.time, only_marks)).collect())
    }

    fn list_parts(&mut self, allowance: &mut Allowance) {
        let (Source { has_outlier, has_hits, .. }, mut listed) = (&self.source, 0);
        for id in self.tracks_left.by_ref().take(STEP_TRACKS).map(|nth| self.lane.tracks.get(nth)) {
            let track = self.source.track(id);
            let worked = self.lane.worked_rows(track).map(|(_, row)| (row, false));
            let marking = (*has_hits || has_outlier[id.index()]).then(|| self.lane.marking_rows(track));
            for (row, only_marks) in worked.chain(marking.into_iter().flatten().map(|row| (row, true))) {
                allowance.spend_on_row();
                RowView { only_outliers: only_marks && !has_hits, ..RowView::new(row, self.level) }.parts(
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
