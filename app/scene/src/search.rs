//! What is searched for, and the way from one hit to the next.

use std::sync::Arc;

use rayon::prelude::*;
use tracescape_analysis::filter::{Matcher, Query, QueryError};
use tracescape_core::{Arguments, Layer, Progress, Slice, SliceId, Trace, TrackId, paging};

use crate::styling::Styling;

#[derive(Clone, Debug, Default)]
pub struct Search {
    /// As typed. While it has an error, the last good one stays in force.
    pub text: String,
    pub error: Option<QueryError>,
    pub in_force: String,
    pub query: Query,
    /// Narrows what the scene marks, but not what the panels analyse.
    pub spotlight: String,
    /// What the panels analyse, and what the scene marks.
    pub filter: Arc<Matcher>,
    pub marked: Arc<Matcher>,
    /// What the filter does not keep is hidden, not dimmed.
    pub hides: bool,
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
            Ok(query) => {
                Self { in_force: text.clone(), text, query, hides: self.hides, ..Self::default() }.of(trace)
            }
            Err(error) => Self { text, error: Some(error), ..self.clone() },
        }
    }

    pub fn spotlighting(&self, trace: &Trace, spotlight: String) -> Self {
        let marked = match Query::parse(&spotlight).ok().filter(|more| !more.is_empty()) {
            Some(more) => Arc::new(Matcher::new(trace, &more.and(&self.query))),
            None => self.filter.clone(),
        };
        Self { spotlight, marked, ..self.clone() }
    }

    /// The same search of another trace.
    pub fn of(&self, trace: &Trace) -> Self {
        let filter = match self.query.is_empty() {
            true => self.filter.clone(),
            false => Arc::new(Matcher::new(trace, &self.query)),
        };
        Self { filter, ..self.clone() }.spotlighting(trace, self.spotlight.clone())
    }

    pub fn is_on(&self) -> bool {
        !self.marked.is_everything()
    }

    /// The filter, while it hides anything.
    pub fn hiding(&self) -> Option<Arc<Matcher>> {
        (self.hides && !self.filter.is_everything()).then(|| self.filter.clone())
    }

    /// The hit that starts next after `from`, or before it, going round at the trace's ends.
    /// A styling that was recast for this search has digests that tell where to look.
    pub fn step(
        &self,
        (trace, styling): (&Trace, Option<&Styling>),
        tracks: &[TrackId],
        Step { from, forwards }: Step,
        progress: &Progress,
    ) -> Option<SliceId> {
        let is_ours = |marked: &Arc<Matcher>| Arc::ptr_eq(marked, &self.marked);
        let styling = styling.filter(|styling| styling.request.marked.as_ref().is_some_and(is_ours));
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
            let (indices, arguments) =
                (if forwards { split..row.len() } else { 0..split }, &mut Arguments::default());
            let found = match styling {
                Some(styling) => {
                    let drawn = styling.tracks()[track.index()].row(layer);
                    paging::find(drawn, &indices, forwards, &|label| styling.is_hit(label), &mut |_| true)
                }
                None => {
                    let may_be_hit = |label| !progress.is_cancelled() && self.marked.accepts_label(label);
                    let is_hit = &mut |slice: &Slice| self.marked.accepts(trace, slice, arguments);
                    paging::find(row, &indices, forwards, &may_be_hit, is_hit)
                }
            };
            found.map(id)
        };
        let nearest = |a: SliceId, b: SliceId| if (order(a) < order(b)) == forwards { a } else { b };
        let in_track = |&track: &TrackId| {
            progress.advance(1).ok().filter(|()| self.is_on())?;
            let layers = trace.track(track).layers().filter(|&layer| self.marked.accepts_row(track, layer));
            layers.filter_map(|layer| in_row(track, layer)).reduce(nearest)
        };
        progress.begin("Searching", tracks.len() as u64);
        let found = match self.marked.looks_at_slices() {
            true => tracks.par_iter().filter_map(in_track).reduce_with(nearest),
            // Quick enough not to queue behind an analysis.
            false => tracks.iter().filter_map(in_track).reduce(nearest),
        };
        found.or_else(|| {
            from.and_then(|_| self.step((trace, styling), tracks, Step { from: None, forwards }, progress))
        })
    }
}
