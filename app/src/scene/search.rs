//! Finding slices by a part of their name.

use std::ops::Range;
use std::sync::Arc;

use tracescape_trace::{LabelId, Layer, Progress, SliceId, Trace, TrackId, paging};

#[derive(Clone, Debug, Default)]
pub struct Search {
    pub text: String,
    /// By label. Empty when nothing is searched for.
    hits: Arc<[bool]>,
    pub names: usize,
}

/// To the next match, or the previous one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub from: Option<SliceId>,
    pub forwards: bool,
}

impl Search {
    /// Ignores case.
    pub fn new(trace: &Trace, text: &str) -> Self {
        let needle = text.to_lowercase();
        let hits: Arc<[bool]> = trace
            .labels()
            .filter(|_| !text.is_empty())
            .map(|label| trace.name(label).to_lowercase().contains(&needle))
            .collect();
        let names = trace
            .labels()
            .zip(hits.iter())
            .filter(|&(label, &is_hit)| is_hit && trace.namesake(label) == label)
            .count();
        Self { text: text.to_owned(), hits, names }
    }

    pub fn is_hit(&self, label: LabelId) -> bool {
        self.hits.get(label.index()) == Some(&true)
    }

    pub fn dims(&self, label: LabelId) -> bool {
        self.names > 0 && !self.is_hit(label)
    }

    /// The hit that starts next after `from`, or before it, going round at the trace's ends.
    pub fn step(
        &self,
        trace: &Trace,
        tracks: Range<usize>,
        Step { from, forwards }: Step,
        progress: &Progress,
    ) -> Option<SliceId> {
        let order = |id: SliceId| (trace.slice(id).start, id);
        let from_order = from.map(order);
        let in_row = |track: TrackId, layer: Layer| {
            let row = trace.track(track).row(layer);
            let id = |index: usize| SliceId::new(track, layer, index);
            let split = from_order.map_or(if forwards { 0 } else { row.len() }, |from| {
                let earlier = row.touching(from.0..from.0 + 1).start;
                let is_past = |&index: &usize| {
                    if forwards { order(id(index)) > from } else { order(id(index)) >= from }
                };
                (earlier..row.len()).find(is_past).unwrap_or(row.len())
            });
            let indices = if forwards { split..row.len() } else { 0..split };
            paging::find(row, &indices, forwards, &|label| self.is_hit(label)).map(id)
        };
        progress.begin("Searching", tracks.len() as u64);
        let searched =
            tracks.clone().map(TrackId::new).take_while(|_| self.names > 0 && progress.advance(1).is_ok());
        let found = searched
            .flat_map(|track| trace.track(track).layers().filter_map(move |layer| in_row(track, layer)));
        let found =
            if forwards { found.min_by_key(|&id| order(id)) } else { found.max_by_key(|&id| order(id)) };
        found.or_else(|| from.and_then(|_| self.step(trace, tracks, Step { from: None, forwards }, progress)))
    }
}
