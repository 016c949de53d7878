//! How busy each track is over the whole run.

use std::ops::Range;

use rayon::prelude::*;

use super::stints::{busy_ns, overlaid};
use super::{Roster, Worker};
use crate::model::Busy;
use crate::{Error, Nanos, Progress, Trace, TrackId};

/// Changes whenever the same roles would give other states, so that stored sums are worked out again.
const DEFINITION: u8 = 1;

/// A pass over more slices is left to the background.
const MAX_MEASURED_AT_ONCE: u64 = 20_000_000;
/// The procedure by which a trace on another machine is asked.
pub(crate) const BUSY: &str = "busy";

impl Busy {
    /// None if it would take long.
    pub fn at_once(trace: &Trace) -> Option<&Self> {
        let is_quick = trace.slice_count() <= MAX_MEASURED_AT_ONCE;
        Self::known(trace).or_else(|| Self::of(Some(trace).filter(|_| is_quick)?, &Progress::default()).ok())
    }

    /// None if it would take a pass over the slices.
    pub fn known(trace: &Trace) -> Option<&Self> {
        trace.filed.busy.get().or_else(|| {
            let filed = trace.filed.stored_busy.as_ref().filter(|filed| filed.key == Self::key(trace))?;
            Some(trace.filed.busy.get_or_init(|| filed.busy.clone()))
        })
    }

    /// Fails if it is cancelled, or if a part of the trace cannot be read.
    pub fn of<'t>(trace: &'t Trace, progress: &Progress) -> Result<&'t Self, Error> {
        if let Some(known) = Self::known(trace) {
            return Ok(known);
        }
        if let Some(remote) = &trace.filed.remote {
            let busy = remote.ask(BUSY, &(), progress)?;
            return Ok(trace.filed.busy.get_or_init(|| busy));
        }
        let roster = Roster::whole(trace);
        let work = roster.extent.work.clone();
        let windows = roster
            .workers
            .iter()
            .map(|worker| (worker, roster.windows(worker.tracks.iter(), &work).concat()));
        let jobs: Vec<_> =
            windows.flat_map(|(worker, own)| own.into_iter().map(move |window| (worker, window))).collect();
        progress.begin("Measuring", jobs.len() as u64);
        let sums = jobs
            .par_iter()
            .map(|(worker, window)| progress.advance(1).and_then(|()| sums(&roster, worker, window)));
        let mut tracks = vec![None; trace.tracks().len()];
        for ((worker, _), (own, all)) in jobs.iter().zip(sums.collect::<Result<Vec<_>, _>>()?) {
            for (track, own) in worker.tracks.iter().zip(own) {
                let sums: &mut [u64; 2] = tracks[track.index()].get_or_insert_default();
                *sums = [sums[0] + own, sums[1] + all];
            }
        }
        Ok(trace.filed.busy.get_or_init(|| Self { work, tracks }))
    }

    /// The share of the range of work in which that thread or stream is busy.
    pub fn of_track(&self, track: TrackId) -> Option<f64> {
        self.share(track, 0)
    }

    /// The same for the track's worker, as utilisation has it: a thread, or a GPU with all its streams.
    pub fn of_worker(&self, track: TrackId) -> Option<f64> {
        self.share(track, 1)
    }

    fn share(&self, track: TrackId, which: usize) -> Option<f64> {
        Some(
            (*self.tracks.get(track.index())?)?[which] as f64
                / (self.work.end - self.work.start).max(1) as f64,
        )
    }

    /// Tells the meanings that the sums were made with.
    pub(crate) fn key(trace: &Trace) -> u32 {
        let meanings = trace.meanings().by_label.iter().flat_map(|own| [own.role as u8, own.kind as u8]);
        crc32fast::hash(&meanings.chain([DEFINITION]).collect::<Vec<u8>>())
    }
}

/// Of each of the worker's tracks, and of them together.
fn sums(roster: &Roster, worker: &Worker, time: &Range<Nanos>) -> Result<(Vec<u64>, u64), Error> {
    let (mut each, mut all) = (Vec::new(), Vec::new());
    for &track in &worker.tracks {
        let own = roster.stints_of(track, time)?;
        each.push(busy_ns(&own));
        all = overlaid(all, own);
    }
    Ok((each, busy_ns(&all)))
}

/// For each track, the share of the range of work in which it is busy. All are 0 if a part of the
/// trace cannot be read, which [`Busy::of`] tells.
pub fn busy_shares(trace: &Trace) -> Vec<f32> {
    let busy = Busy::of(trace, &Progress::default()).ok();
    let share = |track: usize| busy?.of_track(TrackId::new(track));
    (0..trace.tracks().len()).map(|track| share(track).unwrap_or(0.0) as f32).collect()
}
