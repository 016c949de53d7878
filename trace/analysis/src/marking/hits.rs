//! How many slices a filter marks, and where they are.

use std::ops::Range;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::recast::{Recast, hit_map};
use tracescape_core::totals::label_counts;
use tracescape_core::{Error, LabelId, Progress, Stretch, Trace, TrackId, Walk};

use super::classes::{Highlight, Shading, Standing, recast};
use crate::filter::{Matcher, Scope};
use crate::procedure::Procedure;

/// Bands of tracks, and so many bins of a level.
type Grid = (Vec<Range<usize>>, (u32, usize));

pub(crate) const HITS: Procedure<Grid, Hits> = Procedure {
    name: "hits",
    run: |Scope { trace, matcher, .. }, (bands, bins), _, progress| {
        let highlight = Highlight { marked: Some(matcher.clone()), kept: None };
        let recast = (!highlight.is_by_label())
            .then(|| recast(trace, &highlight, Shading::Label(Vec::new()), progress));
        let own = |edge: usize| edge.min(trace.tracks().len());
        let bands = bands.into_iter().map(|band| own(band.start)..own(band.end)).collect();
        Hits::of(trace, matcher, recast.transpose()?.map(|own| own.0).as_ref(), (bands, bins), progress)
    },
};

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Hits {
    pub count: u64,
    /// By band and bin.
    pub map: Vec<Vec<bool>>,
}

impl Hits {
    /// Unless labels decide, it takes the trace `recast` for that matcher.
    pub fn of(
        trace: &Arc<Trace>,
        marked: &Arc<Matcher>,
        recast: Option<&Recast>,
        (bands, bins): Grid,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let scope = Scope { matcher: marked.clone(), ..Scope::whole(trace.clone()) };
        if let Some(answer) = HITS.far(&scope, || (bands.clone(), bins), progress) {
            return answer;
        }
        let is_hit = |label: LabelId| match recast {
            Some(_) => Standing::of_class(label.index()) == Standing::Hit,
            None => marked.accepts_label(label),
        };
        let map = hit_map(recast.map_or(trace.tracks(), |own| &own.tracks), &bands, bins, is_hit, progress)?;
        let count = if let Some(hits) = recast.and_then(|recast| recast.hits) {
            hits
        } else if marked.looks_at_rows() {
            let ids = (0..trace.tracks().len()).map(TrackId::new);
            let count = |count: &mut u64, stretch: &Stretch| {
                *count += stretch.slices().filter(|slice| marked.accepts_label(slice.label)).count() as u64
            };
            let walk = Walk::of_some_rows(trace, ids, |id, layer| marked.accepts_row(id, layer));
            walk.fold(progress, || 0, count, |a, b| a + b)?
        } else {
            let counts = trace.labels().zip(label_counts(trace));
            counts.filter(|&(label, _)| marked.accepts_label(label)).map(|(_, count)| count).sum()
        };
        Ok(Self { count, map })
    }
}
