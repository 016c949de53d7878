//! Finding slices by a part of their name.

use std::sync::Arc;

use rayon::prelude::*;
use tracescape_trace::{LabelId, Layer, SliceId, Trace, TrackId, paging};

#[derive(Clone, Debug, Default)]
pub struct Search {
    pub text: String,
    /// By label. Empty when nothing is searched for.
    hits: Arc<[bool]>,
    pub names: usize,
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
        tracks: std::ops::Range<usize>,
        from: Option<SliceId>,
        forwards: bool,
    ) -> Option<SliceId> {
        let order = |id: SliceId| (trace.slice(id).start, id);
        let in_row = |track: TrackId, layer: Layer| {
            let row = trace.track(track).row(layer);
            let id = |index: usize| SliceId::new(track, layer, index);
            let split = from.map_or(if forwards { 0 } else { row.len() }, |from| {
                let earlier = row.touching(order(from).0..order(from).0 + 1).start;
                let is_past = |&index: &usize| {
                    if forwards { order(id(index)) > order(from) } else { order(id(index)) >= order(from) }
                };
                (earlier..row.len()).find(is_past).unwrap_or(row.len())
            });
            let indices = if forwards { split..row.len() } else { 0..split };
            paging::find(row, &indices, forwards, &|label| self.is_hit(label)).map(id)
        };
        let found =
            tracks.clone().into_par_iter().map(TrackId::new).filter(|_| self.names > 0).flat_map_iter(
                |track| trace.track(track).layers().filter_map(move |layer| in_row(track, layer)),
            );
        let found =
            if forwards { found.min_by_key(|&id| order(id)) } else { found.max_by_key(|&id| order(id)) };
        found.or_else(|| from.and_then(|_| self.step(trace, tracks, None, forwards)))
    }
}
