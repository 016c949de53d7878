//! What a cell or a range holds, for the tooltip and the details.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tracescape_shaders::Bin;
use tracescape_trace::{LabelId, Layer, Nanos, Trace, TrackId};

use super::picking::slices_in;
use super::selection::Selection;

/// Names are tallied slice by slice only up to here, so that hovering never stalls.
const MOST_TALLIED: usize = 300_000;

pub struct NameShare {
    pub label: LabelId,
    pub count: u64,
    pub time: f64,
}

pub struct Census {
    pub events: u64,
    /// Most time first. Empty when there are too many events to tally.
    pub names: Vec<NameShare>,
    /// A cell's, from the GPU.
    pub bin: Option<Bin>,
}

impl Census {
    /// A range counts every row of `tracks`.
    pub fn of(trace: &Trace, selection: &Selection, tracks: Range<usize>, bin: Option<Bin>) -> Self {
        let time = selection.time(trace);
        let every_row = |id: TrackId| {
            (0..trace.track(id).rows().len() as u32).map(move |depth| (id, Layer::Depth(depth)))
        };
        let found: Vec<(TrackId, Layer, Range<usize>)> = match selection {
            Selection::Slice(id) => vec![(id.track, id.layer, id.index..id.index + 1)],
            Selection::Cell(cell) => slices_in(trace, &cell.lane, &time).collect(),
            Selection::Range(_) => {
                let rows = tracks.map(TrackId::new).flat_map(every_row);
                rows.map(|(id, layer)| (id, layer, trace.track(id).row(layer).touching(time.clone())))
                    .collect()
            }
        };
        let events: usize = found.iter().map(|found| found.2.len()).sum();
        let mut totals: FxHashMap<LabelId, (u64, i128)> = FxHashMap::default();
        for (track, layer, indices) in found.into_iter().filter(|_| events <= MOST_TALLIED) {
            for slice in indices.map(|index| trace.track(track).row(layer).get(index)) {
                let total = totals.entry(trace.namesake(slice.label)).or_default();
                let inside: Nanos = slice.end.min(time.end) - slice.start.max(time.start);
                *total = (total.0 + 1, total.1 + i128::from(inside));
            }
        }
        let mut totals: Vec<_> = totals.into_iter().collect();
        totals.sort_by_key(|&(label, (count, time))| (Reverse((time, count)), label));
        let names = totals
            .into_iter()
            .map(|(label, (count, time))| NameShare { label, count, time: time as f64 })
            .collect();
        Self { events: events as u64, names, bin }
    }
}
