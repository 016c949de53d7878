//! The way from one hit to the next.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use tracescape_core::recast::Recast;
use tracescape_core::{Arguments, LabelId, Layer, Progress, Slice, SliceId, Trace, TrackId, paging};

use super::classes::Standing;
use crate::filter::{Matcher, Scope};
use crate::procedure::Procedure;

pub(crate) const NEXT_HIT: Procedure<Step, Option<SliceId>> = Procedure {
    name: "next hit",
    run: |scope, step, _, progress| {
        Ok(next_hit(&scope.trace, &scope.matcher, None, &scope.tracks, step, progress))
    },
};

/// To the next match, or the previous one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Step {
    pub from: Option<SliceId>,
    pub forwards: bool,
}

/// The hit that starts next after `from`, or before it, going round at the trace's ends.
/// Rows that were `recast` for that matcher have digests that tell where to look.
pub fn next_hit(
    trace: &Arc<Trace>,
    marked: &Arc<Matcher>,
    recast: Option<&Recast>,
    tracks: &[TrackId],
    Step { from, forwards }: Step,
    progress: &Progress,
) -> Option<SliceId> {
    let scope = Scope::new(trace, tracks.into(), marked.clone());
    let recorded =
        || Step { from: from.filter(|id| id.track.index() < scope.trace.tracks().len()), forwards };
    if let Some(answer) = NEXT_HIT.far(&scope, recorded, progress) {
        return answer.ok()?;
    }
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
        let found = match recast {
            Some(recast) => {
                let drawn = recast.tracks[track.index()].row(layer);
                let is_hit = |class: LabelId| Standing::of_class(class.index()) == Standing::Hit;
                paging::find(drawn, &indices, forwards, &is_hit, &mut |_| true)
            }
            None => {
                let may_be_hit = |label| !progress.is_cancelled() && marked.accepts_label(label);
                let is_hit = &mut |slice: &Slice| marked.accepts(trace, slice, arguments);
                paging::find(row, &indices, forwards, &may_be_hit, is_hit)
            }
        };
        found.map(id)
    };
    let nearest = |a: SliceId, b: SliceId| if (order(a) < order(b)) == forwards { a } else { b };
    let in_track = |&track: &TrackId| {
        progress.advance(1).ok().filter(|()| !marked.is_everything())?;
        let layers = trace.track(track).layers().filter(|&layer| marked.accepts_row(track, layer));
        layers.filter_map(|layer| in_row(track, layer)).reduce(nearest)
    };
    progress.begin("Searching", tracks.len() as u64);
    let found = match marked.looks_at_slices() {
        true => tracks.par_iter().filter_map(in_track).reduce_with(nearest),
        // Quick enough not to queue behind an analysis.
        false => tracks.iter().filter_map(in_track).reduce(nearest),
    };
    found.or_else(|| {
        from.and_then(|_| next_hit(trace, marked, recast, tracks, Step { from: None, forwards }, progress))
    })
}
