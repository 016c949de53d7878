//! The work of every thread and GPU that communicates. It is read once, and kept with the trace.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use tracescape_core::model::internals;
use tracescape_core::model::meaning::Kind;
use tracescape_core::states::{Roster, Worker};
use tracescape_core::{Error, Layer, Nanos, Progress, Slice, SliceId, Trace, TrackId};

use super::paths::{Frame, Paths};
use super::recording::{self, Recording};
use super::work::Work;
use crate::communication::{Waits, check_readable};
use crate::gpu::Launches;

/// Slices of a row that are looked through for an example.
const MAX_TRIED: usize = 10_000;

pub(crate) struct Timeline {
    /// Its position among the ranks.
    pub rank: usize,
    pub tracks: Vec<TrackId>,
    pub is_gpu: bool,
    /// From its first slice to its last.
    pub span: Range<Nanos>,
    /// From the end of the start-up until it finalises or ends its last call. These are by its own clock.
    pub steady: Range<Nanos>,
    pub(super) work: Work,
    spins: Vec<(Range<Nanos>, Nanos)>,
}

impl Timeline {
    /// Its time outside communication, even that between the polls of a loop.
    pub fn useful(&self, time: &Range<Nanos>) -> Nanos {
        let of_spin = |(spin, outside): &(Range<Nanos>, Nanos)| {
            let within = (spin.end.min(time.end) - spin.start.max(time.start)).max(0);
            (i128::from(*outside) * i128::from(within) / i128::from((spin.end - spin.start).max(1))) as Nanos
        };
        self.work.within(time) + self.spins.iter().map(of_spin).sum::<Nanos>()
    }
}

pub(crate) struct Timelines {
    pub waits: Arc<Waits>,
    pub all: Vec<Timeline>,
    /// By a rank's position: the timeline that stands for it, which is the one longest in communication.
    /// They are all None for a trace in which no rank communicates.
    pub of_rank: Vec<Option<usize>>,
    of_track: Vec<Option<u32>>,
    pub(super) paths: Paths,
}

impl Timelines {
    pub fn of(trace: &Trace, progress: &Progress) -> Result<Arc<Self>, Error> {
        internals::derived(trace, || Self::read(trace, progress))
    }

    fn read(trace: &Trace, progress: &Progress) -> Result<Self, Error> {
        let (waits, roster) = (Waits::of(trace, progress)?, Roster::whole(trace));
        let (workers, mains) = chosen(&roster, &waits);
        let launches = workers
            .iter()
            .any(|(worker, _)| worker.is_gpu)
            .then(|| Launches::of(trace, progress))
            .transpose()?;
        let hands_out = Kind::any(trace, |kind| kind == Kind::Entry);
        progress.begin("Reading the ranks' work", workers.len() as u64);
        let record = |&(worker, _): &(&Worker, usize)| {
            progress.advance(1)?;
            let mut recording = match launches.as_ref().filter(|_| worker.is_gpu) {
                Some(launches) => recording::of_gpu(&roster, launches, worker)?,
                None => recording::of_thread(trace, &waits, worker.tracks[0], hands_out),
            };
            recording.work.shrink_to_fit();
            Ok(recording)
        };
        let recordings: Vec<Recording> = workers.par_iter().map(record).collect::<Result<_, Error>>()?;
        let (mut all, mut paths, mut of_track) =
            (Vec::new(), Paths::default(), vec![None; trace.tracks().len()]);
        for (&(worker, rank), Recording { mut work, paths: own, span, spins }) in
            workers.iter().zip(recordings)
        {
            let numbers = paths.absorb(&own);
            work.sites.iter_mut().for_each(|(path, _)| *path = numbers[*path as usize]);
            worker.tracks.iter().for_each(|track| of_track[track.index()] = Some(all.len() as u32));
            let done = worker.tracks.iter().filter_map(|track| waits.tracks[track.index()].done).max();
            let steady = waits.started.get(rank).copied().unwrap_or(span.start)..done.unwrap_or(span.end);
            all.push(Timeline {
                rank,
                tracks: worker.tracks.clone(),
                is_gpu: worker.is_gpu,
                span,
                steady,
                work,
                spins,
            });
        }
        all.par_iter_mut().for_each(|timeline| timeline.work.complete());
        let of_rank = mains.into_iter().map(|main| Some(of_track[main?.index()]? as usize)).collect();
        check_readable(trace).map(|()| Self { waits, all, of_rank, of_track, paths })
    }

    #[inline]
    pub fn position(&self, track: TrackId) -> Option<usize> {
        Some(self.of_track[track.index()]? as usize)
    }

    /// The longest stretch of a path within `time`, with its slice. Work that has none takes the next.
    pub(super) fn example(
        &self,
        trace: &Trace,
        timeline: usize,
        path: u32,
        time: &Range<Nanos>,
    ) -> Option<(Range<Nanos>, SliceId)> {
        let (stretch, track) = self.all[timeline].work.longest(path, time)?;
        let rows = || (0..).map(Layer::Depth).zip(trace.track(track).rows());
        if let Frame::Slice(name) = self.paths.frames[path as usize].1 {
            // The stretch may stand for many slices, anywhere between two calls.
            let near = if self.all[timeline].is_gpu {
                stretch.clone()
            } else {
                self.all[timeline].work.run_around(stretch.start)
            };
            let slices = rows().flat_map(|(layer, row)| {
                let own = internals::slices_touching(row, near.clone()).take(MAX_TRIED);
                own.map(move |(index, slice)| (SliceId::new(track, layer, index), slice))
            });
            let within = |slice: &Slice| slice.start.max(near.start)..slice.end.min(near.end);
            let named = slices
                .filter(|(_, slice)| trace.function(slice.label) == name)
                .map(|(id, slice)| (within(&slice), id));
            if let Some(found) = named.max_by_key(|(time, _)| time.end - time.start) {
                return Some(found);
            }
        }
        let nearest = rows().filter(|(_, row)| !row.is_empty()).map(|(layer, row)| {
            let index = internals::first_from(row, stretch.end).min(row.len() - 1);
            (row.get(index).start.abs_diff(stretch.end), SliceId::new(track, layer, index))
        });
        Some((stretch.clone(), nearest.min()?.1))
    }
}

/// The workers that need a timeline, each with its rank's position; and by that, a track of its main one.
fn chosen<'a>(roster: &'a Roster, waits: &Waits) -> (Vec<(&'a Worker, usize)>, Vec<Option<TrackId>>) {
    let mut takes_part: Vec<bool> =
        waits.tracks.iter().map(|own| own.done.is_some() || !own.waits.is_empty()).collect();
    waits
        .all()
        .filter_map(|wait| wait.awaited)
        .for_each(|partner| takes_part[partner.slice.track.index()] = true);
    let mut mains = vec![None; waits.ranks.numbers().len()];
    let ranked =
        roster.workers.iter().filter_map(|worker| Some((worker, waits.ranks.position_of(worker.tracks[0])?)));
    let communicates = takes_part.contains(&true);
    for (worker, rank) in ranked.clone().filter(|_| communicates) {
        let in_calls = worker
            .tracks
            .iter()
            .map(|track| waits.tracks[track.index()].time_in_calls)
            .fold(0, Nanos::saturating_add);
        let is_in = worker.tracks.iter().any(|track| takes_part[track.index()]);
        mains[rank] = mains[rank].max(Some((is_in, in_calls, std::cmp::Reverse(worker.tracks[0]))));
    }
    let mains: Vec<Option<TrackId>> = mains.into_iter().map(|main| Some(main?.2.0)).collect();
    let is_needed = |&(worker, rank): &(&Worker, usize)| {
        mains[rank] == Some(worker.tracks[0]) || worker.tracks.iter().any(|track| takes_part[track.index()])
    };
    (ranked.filter(is_needed).collect(), mains)
}
