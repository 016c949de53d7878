//! Appends to the pages of a trace that is still being written.
//!
//! A row's last segment has room to spare, and each new one has as much as the row is long. So a
//! row has few segments however small the steps, and no slice ever moves.

use std::ops::Range;
use std::sync::Arc;

use tracescape_trace::{Layer, Row, Slice, Trace, Track};

use super::{PagedRow, Pages, RowSource, pack_into};
use crate::layout::PackedSlice;

/// Slices to write into a page.
pub(crate) struct Patch {
    pub page: usize,
    pub first: usize,
    pub slices: Vec<PackedSlice>,
}

impl Patch {
    pub fn range(&self) -> Range<usize> {
        self.first..self.first + self.slices.len()
    }
}

/// All but an unfinished last one.
fn settled_len(row: &Row) -> usize {
    row.len() - usize::from(row.iter().next_back().is_some_and(|last| last.unfinished))
}

impl Pages {
    /// Whether `new` has the tracks of `old`, and each row goes on from where it was.
    pub fn continues(old: &Trace, new: &Trace) -> bool {
        let identity = |slice: Slice| (slice.start, slice.end, slice.label);
        let row_continues = |old: &Row, new: &Row| {
            new.len() >= old.len()
                && settled_len(old)
                    .checked_sub(1)
                    .is_none_or(|last| identity(old.get(last)) == identity(new.get(last)))
        };
        let track_continues = |(old, new): (&Track, &Track)| {
            old.rows().len() <= new.rows().len()
                && old.layers().all(|layer| row_continues(old.row(layer), new.row(layer)))
        };
        (old.start_ns(), old.tracks().len(), old.counters().len())
            == (new.start_ns(), new.tracks().len(), new.counters().len())
            && old.tracks().iter().zip(new.tracks()).all(track_continues)
    }

    /// `trace` must continue the present one.
    pub(crate) fn grow(&mut self, trace: Arc<Trace>) -> Vec<Patch> {
        let old = std::mem::replace(&mut self.trace, trace);
        let mut patches = Vec::new();
        for ((old, new), rows) in old.tracks().iter().zip(self.trace.tracks()).zip(&mut self.rows) {
            let new_depths = (old.rows().len()..new.rows().len()).map(|depth| PagedRow {
                source: RowSource::Layer(Layer::Depth(depth as u32)),
                segments: Vec::new(),
            });
            rows.splice(old.rows().len()..old.rows().len(), new_depths);
            for (layer, paged) in new.layers().zip(rows) {
                let (settled, row) = (settled_len(old.row(layer)), new.row(layer));
                if settled == row.len() {
                    continue;
                }
                if let Some(last) = paged.segments.last_mut() {
                    last.indices.end = settled;
                }
                self.space.append(row, &mut paged.segments);
                for segment in &paged.segments {
                    let changed = segment.indices.start.max(settled.saturating_sub(Row::OUTLIER_REACH))
                        ..segment.indices.end;
                    if !changed.is_empty() {
                        let mut slices = vec![PackedSlice::default(); changed.len()];
                        pack_into(&mut slices, paged, row, segment, changed.clone());
                        patches.push(Patch {
                            page: segment.page,
                            first: segment.first + changed.start - segment.indices.start,
                            slices,
                        });
                    }
                }
            }
        }
        patches
    }
}
