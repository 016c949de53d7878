//! The one way for an analysis to go through a trace's slices.

use std::ops::Range;

use rayon::prelude::*;

use crate::model::{LoadedPart, Part};
use crate::paging::RowView;
use crate::states::Filter;
use crate::{Arguments, Error, Layer, Nanos, Progress, Row, Slice, SliceId, Trace, TrackId};

/// A pass over slices, block by block and on all cores. A trace that is not in memory is read as
/// the walk goes, and none of it is kept.
#[derive(Clone)]
pub struct Walk<'a> {
    trace: &'a Trace,
    rows: Vec<(TrackId, Layer, &'a Row)>,
    time: Range<Nanos>,
    filter: Option<&'a dyn Filter>,
}

/// Neighbouring slices of one row.
pub struct Stretch {
    track: TrackId,
    layer: Layer,
    part: LoadedPart,
    within: Range<usize>,
}

impl Stretch {
    #[inline]
    pub fn track(&self) -> TrackId {
        self.track
    }

    #[inline]
    pub fn layer(&self) -> Layer {
        self.layer
    }

    /// Of its slices in their row.
    #[inline]
    pub fn indices(&self) -> Range<usize> {
        let first = self.part.loaded.block.head.first;
        first + self.within.start..first + self.within.end
    }

    #[inline]
    pub fn slices(&self) -> impl DoubleEndedIterator<Item = Slice> + ExactSizeIterator + '_ {
        self.within.clone().map(|at| self.part.get(at))
    }

    /// Its slices, each with its id.
    #[inline]
    pub fn with_ids(&self) -> impl Iterator<Item = (SliceId, Slice)> + '_ {
        self.indices().map(|index| SliceId::new(self.track, self.layer, index)).zip(self.slices())
    }
}

/// The walk, without the blocks in which `filter` can accept nothing.
pub fn skipping<'a>(walk: Walk<'a>, filter: &'a dyn Filter) -> Walk<'a> {
    Walk { filter: Some(filter), ..walk }
}

impl<'a> Walk<'a> {
    /// Over every slice and instant.
    pub fn new(trace: &'a Trace) -> Self {
        Self::of_tracks(trace, 0..trace.tracks().len())
    }

    /// # Panics
    /// If the trace does not have those tracks.
    pub fn of_tracks(trace: &'a Trace, tracks: Range<usize>) -> Self {
        Self::of_some_rows(trace, tracks.map(TrackId::new), |_, _| true)
    }

    /// Each row with the track and layer that its stretches are to name.
    pub fn of_rows(trace: &'a Trace, rows: impl IntoIterator<Item = (TrackId, Layer, &'a Row)>) -> Self {
        Self { trace, rows: rows.into_iter().collect(), time: 0..Nanos::MAX, filter: None }
    }

    /// Over the rows of `tracks` that `keeps` accepts.
    pub fn of_some_rows(
        trace: &'a Trace,
        tracks: impl IntoIterator<Item = TrackId>,
        keeps: impl Fn(TrackId, Layer) -> bool,
    ) -> Self {
        let rows_of =
            |id: TrackId| trace.track(id).layers().map(move |layer| (id, layer, trace.track(id).row(layer)));
        Self::of_rows(trace, tracks.into_iter().flat_map(rows_of).filter(|&(id, layer, _)| keeps(id, layer)))
    }

    /// Keeps to the slices that touch `time`. They are visited whole.
    pub fn within(self, time: Range<Nanos>) -> Self {
        Self { time, ..self }
    }

    /// Each thread visits stretches with a `T` from `start`. `join` gets these in the order of
    /// rows and time. It fails if it is cancelled, or if a part of the trace cannot be read.
    pub fn fold<T: Send>(
        &self,
        progress: &Progress,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, &Stretch) + Sync,
        join: impl Fn(T, T) -> T + Sync,
    ) -> Result<T, Error> {
        let (result, outcome) = self.fold_readable(progress, start, visit, join);
        outcome.map(|()| result)
    }

    /// With the result for what could be read, even if it fails.
    pub(crate) fn fold_readable<T: Send>(
        &self,
        progress: &Progress,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, &Stretch) + Sync,
        join: impl Fn(T, T) -> T + Sync,
    ) -> (T, Result<(), Error>) {
        let mut parts: Vec<(TrackId, Layer, Part)> = Vec::new();
        for &(track, layer, row) in &self.rows {
            RowView::new(row, 0).parts(&self.time, |part| parts.push((track, layer, part)));
        }
        progress.begin("Counting", parts.len() as u64);
        // Few enough shares that joining them costs little, even if each is large.
        let share = parts.len().div_ceil(4 * rayon::current_num_threads()).max(1);
        let walk_share = |parts: &[(TrackId, Layer, Part)]| {
            let (mut result, mut is_whole, mut arguments) = (start(), true, Arguments::default());
            for &(track, layer, ref part) in parts.iter().take_while(|_| progress.advance(1).is_ok()) {
                if self.filter.is_some_and(|filter| !filter.may_accept(self.trace, part, &mut arguments)) {
                    continue;
                }
                let part = part.read_through();
                is_whole &= !part.packed().is_empty();
                visit(&mut result, &Stretch { track, layer, within: part.touching(&self.time), part });
            }
            (result, is_whole)
        };
        let joined = parts.par_chunks(share).map(walk_share).reduce_with(|a, b| (join(a.0, b.0), a.1 && b.1));
        let (result, is_whole) = joined.unwrap_or_else(|| (start(), true));
        let lost = || Error::unusable("the trace", self.trace.memory.faults().join("; "));
        (result, progress.advance(0).and_then(|()| is_whole.then_some(()).ok_or_else(lost)))
    }
}
