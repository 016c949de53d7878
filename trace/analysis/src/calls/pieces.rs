//! Cuts a scope into pieces that threads can sweep apart. The cuts depend on the trace alone.

use std::ops::Range;

use tracescape_core::model::internals;
use tracescape_core::sweep::blocks_touching;
use tracescape_core::{Layer, Nanos, TrackId};

use super::tally::Place;
use crate::filter::Scope;

/// Each piece reads a block of every row at its edges, so one of many rows is made longer.
const ROWS_A_LENGTH: usize = 16;

/// Some rows within a time. A slice is counted in the piece where it starts.
pub(super) struct Piece {
    pub track: TrackId,
    pub depths: Range<usize>,
    pub time: Range<Nanos>,
    /// Of the blocks that it begins.
    pub slices: u64,
    /// It also counts the slices that began earlier.
    pub is_first: bool,
}

impl Piece {
    /// Of a slice in the `nth` of its rows.
    pub fn place(&self, nth: usize, index: usize) -> Place {
        (self.track.index() as u32, (self.depths.start + nth) as u32, index)
    }
}

/// By track, and then by time. Unless the scope `is_first`, what began before it is not counted.
pub(super) fn pieces(scope: &Scope, piece_len: usize, is_first: bool) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for &track in scope.tracks.iter().filter(|_| !scope.time.is_empty()) {
        let rows = scope.trace.track(track).rows();
        let is_wanted = |depth: &usize| scope.matcher.accepts_row(track, Layer::Depth(*depth as u32));
        let mut cut = |depths: Range<usize>| {
            let starts = rows[depths.clone()].iter().flat_map(|row| {
                let blocks = blocks_touching(row, &scope.time).iter();
                blocks.map(|block| (internals::clock(row).time(block).start, block.slice_count() as u64))
            });
            let mut starts: Vec<_> = starts.collect();
            starts.sort_unstable();
            let enough = piece_len.saturating_mul(1 + depths.len() / ROWS_A_LENGTH) as u64;
            let (mut from, mut slices) = (scope.time.start, 0);
            for (start, more) in starts.into_iter().chain([(scope.time.end, 0)]) {
                if start > from && (slices >= enough || (slices > 0 && start == scope.time.end)) {
                    pieces.push(Piece {
                        track,
                        depths: depths.clone(),
                        time: from..start,
                        slices,
                        is_first: is_first && from == scope.time.start,
                    });
                    (from, slices) = (start, 0);
                }
                slices += more;
            }
        };
        if !internals::nests(scope.trace.track(track)) {
            (0..rows.len()).filter(is_wanted).for_each(|depth| cut(depth..depth + 1));
        } else if (0..rows.len()).any(|depth| is_wanted(&depth)) {
            cut(0..rows.len());
        }
    }
    pieces
}
