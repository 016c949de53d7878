//! What an analysis is of: a time, some tracks, and the slices there that a query keeps.

use std::ops::Range;
use std::sync::Arc;

use tracescape_core::added::shared_recorded;
use tracescape_core::model::meaning::Kind;
use tracescape_core::states::{Filter, Roster};
use tracescape_core::sums::{Asked, Grain, Summing};
use tracescape_core::{Arguments, Error, Layer, Nanos, Progress, SliceId, Trace, TrackId, Walk};

use super::{Matcher, Query};

/// Cheap to clone and to compare: two are equal if they share their parts.
#[derive(Clone, Debug)]
pub struct Scope {
    pub trace: Arc<Trace>,
    /// Within the trace, or up to a nanosecond past its end.
    pub time: Range<Nanos>,
    /// In the trace's order.
    pub tracks: Arc<[TrackId]>,
    pub matcher: Arc<Matcher>,
}

impl PartialEq for Scope {
    fn eq(&self, other: &Self) -> bool {
        self.time == other.time
            && Arc::ptr_eq(&self.trace, &other.trace)
            && (Arc::ptr_eq(&self.matcher, &other.matcher)
                || self.matcher.is_everything() && other.matcher.is_everything())
            && (Arc::ptr_eq(&self.tracks, &other.tracks) || self.tracks == other.tracks)
    }
}

impl Scope {
    /// Without any tracks that were added to it.
    pub fn whole(trace: Arc<Trace>) -> Self {
        let trace = shared_recorded(&trace).clone();
        let tracks = (0..trace.tracks().len()).map(TrackId::new).collect();
        Self { time: 0..trace.duration() + 1, tracks, matcher: Arc::default(), trace }
    }

    /// Of those of the tracks that were recorded.
    pub fn new(trace: &Arc<Trace>, tracks: Arc<[TrackId]>, matcher: Arc<Matcher>) -> Self {
        let trace = shared_recorded(trace).clone();
        let tracks = match tracks.partition_point(|track| track.index() < trace.tracks().len()) {
            all if all == tracks.len() => tracks,
            recorded => tracks[..recorded].into(),
        };
        Self { time: 0..trace.duration() + 1, tracks, matcher, trace }
    }

    pub fn within(self, time: Range<Nanos>) -> Self {
        let [start, end] = [time.start, time.end].map(|edge| edge.clamp(0, self.trace.duration() + 1));
        Self { time: start..end.max(start), ..self }
    }

    pub fn matching(self, query: &Query) -> Self {
        Self { matcher: Arc::new(Matcher::new(&self.trace, query)), ..self }
    }

    /// Without the time that only stray events reach.
    pub fn within_run(self) -> Self {
        let (run, time) = (self.trace.run(), self.time.clone());
        self.within(time.start.max(run.start)..time.end.min(run.end + 1))
    }

    /// For a sum of time, which has no echoes and no scaffolding in it.
    pub(crate) fn for_sums(&self) -> Self {
        let matcher = self.matcher.for_sums(&self.trace, &Matcher::default(), self.has_only_workers());
        Self { matcher: Arc::new(matcher), ..self.clone() }
    }

    /// Whether all its tracks run the chunks of calls that are made elsewhere.
    pub(crate) fn has_only_workers(&self) -> bool {
        let is_worker = |&track: &TrackId| {
            let first = self.trace.track(track).row(Layer::Depth(0)).iter().next();
            first.is_none_or(|slice| Kind::of(&self.trace, slice.label) == Kind::Chunk)
        };
        let mut kept = self.tracks.iter().filter(|&&track| self.matcher.accepts_row(track, Layer::Depth(0)));
        Kind::any(&self.trace, |kind| kind == Kind::Chunk) && kept.all(is_worker)
    }

    pub(crate) fn roster(&self) -> Roster<'_> {
        let filter = (!self.matcher.is_everything()).then_some(&*self.matcher as &dyn Filter);
        Roster::new(&self.trace, self.tracks.iter().copied(), filter)
    }

    pub(crate) fn has_all_slices(&self) -> bool {
        self.has_all_tracks() && self.matcher.is_everything()
    }

    /// The sums of its time's parts. None if it has to be scanned, or is as quick to.
    pub(crate) fn summed<S: Summing>(
        &self,
        summing: &S,
        grain: Grain,
        progress: &Progress,
    ) -> Result<Option<Vec<S::Sums>>, Error> {
        let (trace, time) = (&*self.trace, self.time.clone());
        let asked = Asked { trace, whole: 0..trace.duration() + 1, time, coarsest: u32::MAX, grain };
        if self.has_all_slices() { asked.gather(summing, progress) } else { Ok(None) }
    }

    pub fn has_all_tracks(&self) -> bool {
        self.tracks.len() == self.trace.tracks().len()
    }

    /// By its tracks and its query, whatever the time.
    pub fn keeps(&self, id: SliceId, arguments: &mut Arguments) -> bool {
        self.tracks.binary_search(&id.track).is_ok()
            && (self.matcher.is_everything()
                || self.matcher.accepts_row(id.track, id.layer)
                    && self.matcher.accepts(&self.trace, &self.trace.slice(id), arguments))
    }

    /// Over the slices, not the instants, of the rows and blocks that the query may accept. Whoever walks asks
    /// [`Matcher::accepts`] of each.
    pub fn walk(&self) -> Walk<'_> {
        let keeps = |track, layer| layer != Layer::Instants && self.matcher.accepts_row(track, layer);
        let walk = Walk::of_some_rows(&self.trace, self.tracks.iter().copied(), keeps);
        tracescape_core::skipping(walk.within(self.time.clone()), &*self.matcher)
    }
}
