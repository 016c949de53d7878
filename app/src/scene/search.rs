//! Finding slices by a part of their name.

use std::ops::Range;
use std::sync::Arc;

use tracescape_trace::workbench::{Matcher, Query, QueryError};
use tracescape_trace::{LabelId, Layer, Progress, SliceId, Trace, TrackId, paging};

#[derive(Clone, Debug, Default)]
pub struct Search {
    /// As typed. While it has an error, the last good one stays in force.
    pub text: String,
    pub error: Option<QueryError>,
    query: Query,
    /// Narrows what the scene marks, but not what the panels analyse.
    pub spotlight: String,
    /// What the panels analyse, and what the scene marks.
    pub filter: Arc<Matcher>,
    pub marked: Arc<Matcher>,
    pub names: usize,
}

/// To the next match, or the previous one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub from: Option<SliceId>,
    pub forwards: bool,
}

impl Search {
    pub fn finding(&self, trace: &Trace, text: String) -> Self {
        match Query::parse(&text) {
            Ok(query) => Self { text, query, ..Self::default() }.of(trace),
            Err(error) => Self { text, error: Some(error), ..self.clone() },
        }
    }

    pub fn spotlighting(&self, trace: &Trace, spotlight: String) -> Self {
        let both = self.query.clone().and(&Query::parse(&spotlight).unwrap_or_default());
        let marked =
            if spotlight.is_empty() { self.filter.clone() } else { Arc::new(Matcher::new(trace, &both)) };
        let names = trace.labels().filter(|&label| !both.is_empty() && marked.accepts_label(label)).count();
        Self { spotlight, marked, names, ..self.clone() }
    }

    /// The same search of another trace.
    pub fn of(&self, trace: &Trace) -> Self {
        Self { filter: Arc::new(Matcher::new(trace, &self.query)), ..self.clone() }
            .spotlighting(trace, self.spotlight.clone())
    }

    pub fn is_hit(&self, label: LabelId) -> bool {
        self.names > 0 && self.marked.accepts_label(label)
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
