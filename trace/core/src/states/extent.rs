//! When each track has a state. Digests tell which blocks to read, so this is quick at any size.

use std::ops::Range;

use rayon::prelude::*;

use crate::model::meaning::{Kind, Meaning, State};
use crate::model::{Extent, TrackExtent};
use crate::paging::find;
use crate::{Device, LabelId, Layer, Nanos, Role, Row, Trace, Track, TrackId};

impl Extent {
    /// It is busy, communicates or waits at some time.
    pub fn has_state(&self, track: TrackId) -> bool {
        self.tracks[track.index()].is_some()
    }

    pub fn of(trace: &Trace) -> &Self {
        // Not within `get_or_init`: a thread that waits in rayon may take up other work that asks too.
        trace.filed.extent.get().unwrap_or_else(|| {
            let (run, has_mpi) = (trace.run(), Kind::any(trace, |kind| kind.is_mpi()));
            let meanings = &trace.meanings().by_label;
            let of_track = |track: &Track| extent(track, meanings, &run, has_mpi);
            let tracks: Vec<_> = trace.tracks().par_iter().map(of_track).collect();
            let work = tracks.iter().flatten().map(|track| track.time.clone()).reduce(around).unwrap_or(run);
            let gpus = trace.devices().par_iter().map(|device| is_gpu(trace, device)).collect();
            trace.filed.extent.get_or_init(|| Self { work, tracks, gpus })
        })
    }
}

fn around(first: Range<Nanos>, second: Range<Nanos>) -> Range<Nanos> {
    first.start.min(second.start)..first.end.max(second.end)
}

fn extent(track: &Track, meanings: &[Meaning], run: &Range<Nanos>, has_mpi: bool) -> Option<TrackExtent> {
    let rows = if track.is_async { &[] } else { track.rows() };
    let search = |row: &Row, first: bool, is_wanted: fn(Meaning) -> bool| {
        let may_be = |label: LabelId| is_wanted(meanings[label.index()]);
        find(row, &row.touching(run.start..run.end + 1), first, &may_be, &mut |_| true)
    };
    let mut time: Option<Range<Nanos>> = None;
    for row in rows {
        let whole = row.root.as_ref().map(|root| row.clock.time(root));
        if time
            .as_ref()
            .zip(whole)
            .is_some_and(|(known, own)| known.start <= own.start && own.end <= known.end)
        {
            continue;
        }
        let ends = [true, false].map(|first| search(row, first, |meaning| State::of(meaning.role).is_some()));
        if let [Some(first), Some(last)] = ends {
            let own = row.get(first).start.max(run.start)..row.get(last).end.min(run.end);
            time = time.into_iter().chain([own]).reduce(around);
        }
    }
    let is_own_code = |label: LabelId| {
        let Meaning { role, kind, .. } = meanings[label.index()];
        role == Role::Work && !kind.is_library_call()
    };
    let has_own_code = |row: &Row| {
        find(row, &(0..row.len()), true, &is_own_code, &mut |slice| slice.duration() > 0).is_some()
    };
    let works_between_calls = has_mpi
        && !rows.iter().any(has_own_code)
        && rows.iter().any(|row| search(row, true, |meaning| meaning.kind.is_mpi()).is_some());
    Some(TrackExtent { time: time?, works_between_calls })
}

/// A browser's "GPU Process" is none.
fn is_gpu(trace: &Trace, device: &Device) -> bool {
    let is_numbered = |rest: &str| rest.trim().chars().next().is_none_or(|next| !next.is_alphabetic());
    let tracks = trace.tracks()[device.tracks()].iter().filter(|track| !track.is_async);
    let mut firsts = tracks.filter_map(|track| track.row(Layer::Depth(0)).iter().next());
    device.name().strip_prefix("GPU").is_some_and(is_numbered)
        || firsts.all(|slice| trace.is_on_gpu(slice.label))
}
