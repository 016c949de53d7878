//! What a cell or a range holds, for the tooltip and the details.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;
use tracescape_core::{
    Arguments, Error, LabelId, Layer, Nanos, Progress, Stretch, Trace, TrackId, Walk, paging,
};

use crate::filter::{Matcher, Scope};
use crate::procedure::Procedure;

pub(crate) const RANGE_SUMMARY: Procedure<(Range<Nanos>, Rows), RangeSummary> = Procedure {
    name: "range summary",
    run: |scope, (time, rows), _, progress| {
        RangeSummary::of(&scope.trace, time, rows, &scope.matcher, progress)
    },
};

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub enum Rows {
    /// Every depth of these.
    Tracks(Vec<TrackId>),
    /// One layer of these. Where the deeper rows are folded into it, their overhangs too.
    Lane { tracks: Vec<TrackId>, layer: Layer, is_folded: bool },
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct NameShare {
    pub label: LabelId,
    pub count: u64,
    pub time: f64,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct RangeSummary {
    pub events: u64,
    /// Most time first.
    pub names: Vec<NameShare>,
    /// The whole length of the longest slice.
    pub longest: Nanos,
}

#[derive(Default)]
struct Tally {
    by_name: FxHashMap<LabelId, (u64, i128)>,
    longest: Nanos,
}

impl Tally {
    fn add(&mut self, name: LabelId, count: u64, time: i128) {
        let total = self.by_name.entry(name).or_default();
        *total = (total.0 + count, total.1 + time);
    }
}

impl RangeSummary {
    /// It reads each slice, so the window asks on a thread.
    pub fn of(
        trace: &Arc<Trace>,
        time: Range<Nanos>,
        rows: Rows,
        kept: &Arc<Matcher>,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let scope = Scope { matcher: kept.clone(), ..Scope::whole(trace.clone()) };
        let is_recorded = |track: &TrackId| track.index() < scope.trace.tracks().len();
        let rows = match rows {
            Rows::Tracks(tracks) => Rows::Tracks(tracks.into_iter().filter(is_recorded).collect()),
            lane => lane,
        };
        let (Rows::Tracks(tracks) | Rows::Lane { tracks, .. }) = &rows;
        if tracks.iter().all(is_recorded)
            && let Some(answer) = RANGE_SUMMARY.far(&scope, || (time.clone(), rows.clone()), progress)
        {
            return answer;
        }
        let walk = match rows {
            Rows::Lane { layer, is_folded, .. } => {
                let rows_of = |&id: &TrackId| {
                    paging::worked_rows(trace.track(id), layer, is_folded)
                        .map(move |(layer, row)| (id, layer, row))
                };
                Walk::of_rows(trace, tracks.iter().flat_map(rows_of))
            }
            Rows::Tracks(_) => {
                Walk::of_some_rows(trace, tracks.iter().copied(), |_, layer| layer != Layer::Instants)
            }
        };
        let count = |tally: &mut Tally, stretch: &Stretch| {
            let (arguments, is_kept) =
                (&mut Arguments::default(), kept.accepts_row(stretch.track(), stretch.layer()));
            for slice in stretch.slices().filter(|slice| is_kept && kept.accepts(trace, slice, arguments)) {
                let inside = slice.end.min(time.end) - slice.start.max(time.start);
                tally.add(trace.namesake(slice.label), 1, inside.into());
                tally.longest = tally.longest.max(slice.duration());
            }
        };
        let join = |mut tally: Tally, more: Tally| {
            more.by_name.into_iter().for_each(|(name, (count, time))| tally.add(name, count, time));
            Tally { longest: tally.longest.max(more.longest), ..tally }
        };
        let Tally { by_name, longest } =
            walk.within(time.clone()).fold(progress, Tally::default, count, join)?;
        let mut totals: Vec<_> = by_name.into_iter().collect();
        totals.sort_by_key(|&(label, (count, time))| (Reverse((time, count)), label));
        let names: Vec<_> = totals
            .into_iter()
            .map(|(label, (count, time))| NameShare { label, count, time: time as f64 })
            .collect();
        Ok(Self { events: names.iter().map(|name| name.count).sum(), names, longest })
    }

    pub fn time(&self) -> f64 {
        self.names.iter().map(|name| name.time).sum()
    }
}
