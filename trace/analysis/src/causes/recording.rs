//! Reads a thread's or a GPU's work from its slices.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tracescape_core::model::internals;
use tracescape_core::states::{Roster, Worker};
use tracescape_core::vocabulary::training::is_step;
use tracescape_core::{Error, LabelId, Nanos, Role, Trace, TrackId};

use super::paths::{Frame, Paths, ROOT};
use super::work::Work;
use crate::communication::{Manner, Waits};
use crate::gpu::{self, Class, Launches, Piece};

/// Its work's sites still have the numbers of its own paths.
#[derive(Default)]
pub(super) struct Recording {
    pub work: Work,
    pub paths: Paths,
    /// From its first slice to its last.
    pub span: Range<Nanos>,
    /// Each loop of polls that only waits, with its time outside the calls.
    pub spins: Vec<(Range<Nanos>, Nanos)>,
}

/// A slice that has begun and not ended.
#[derive(Clone, Copy)]
struct Open {
    end: Nanos,
    path: u32,
    doing: Doing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Doing {
    Named,
    /// As in `main`, or outside all slices: the call that follows tells more.
    Unnamed,
    /// Slices within it do work.
    Nothing,
    Calling,
}

struct Thread<'a> {
    recording: Recording,
    open: Vec<Open>,
    outside: Open,
    now: Nanos,
    /// The work since the last call. It is summed by path, for nothing ever asks about a part of it.
    run_start: Nanos,
    run: Vec<((u32, Doing), Nanos)>,
    positions: FxHashMap<(u32, bool), usize>,
    spins: &'a [Range<Nanos>],
}

impl Thread<'_> {
    #[inline]
    fn innermost(&self) -> Open {
        self.open.last().copied().unwrap_or(self.outside)
    }

    #[inline]
    fn advance(&mut self, until: Nanos) {
        loop {
            let Open { end, path, doing } = self.innermost();
            let length = end.min(until) - self.now;
            if length > 0 {
                match doing {
                    Doing::Named | Doing::Unnamed => self.add(path, doing, length),
                    Doing::Nothing | Doing::Calling => self.end_run(None),
                }
                self.now += length;
            }
            if end > until || self.open.pop().is_none() {
                return;
            }
        }
    }

    #[inline]
    fn add(&mut self, path: u32, doing: Doing, length: Nanos) {
        let Some(first) = self.run.first() else {
            self.run_start = self.now;
            return self.run.push(((path, doing), length));
        };
        let key = (path, doing == Doing::Named);
        let at =
            if first.0 == (path, doing) { 0 } else { *self.positions.entry(key).or_insert(self.run.len()) };
        match self.run.get_mut(at) {
            Some((_, sum)) => *sum += length,
            None => self.run.push(((path, doing), length)),
        }
    }

    #[inline]
    fn end_run(&mut self, next: Option<LabelId>) {
        let (Recording { work, paths, spins, .. }, mut start) = (&mut self.recording, self.run_start);
        self.spins = &self.spins[self.spins.iter().take_while(|spin| spin.end <= start).count()..];
        for (nth, ((path, doing), length)) in self.run.drain(..).enumerate() {
            if nth > 0 {
                self.positions.remove(&(path, doing == Doing::Named));
            }
            match (self.spins.first().filter(|spin| spin.start <= start), spins.last_mut()) {
                (Some(spin), Some((known, sum))) if known == spin => *sum += length,
                (Some(spin), _) => spins.push((spin.clone(), length)),
                _ if doing == Doing::Named => work.push(start..start + length, path),
                _ => work.push(
                    start..start + length,
                    paths.number(path, next.map_or(Frame::Unrecorded, Frame::Before)),
                ),
            }
            start += length;
        }
    }
}

/// All of a thread's time outside communication is work, unless a scheduler `hands_out` its tasks.
pub(super) fn of_thread(trace: &Trace, waits: &Waits, track: TrackId, hands_out: bool) -> Recording {
    let (run, is_whole_program) =
        (trace.run(), trace.track(track).rows().first().is_some_and(|row| row.len() <= 2));
    let mut thread = Thread {
        recording: Recording::default(),
        open: Vec::new(),
        outside: Open {
            end: Nanos::MAX,
            path: ROOT,
            doing: if hands_out { Doing::Nothing } else { Doing::Unnamed },
        },
        now: run.start,
        run_start: run.start,
        run: Vec::new(),
        positions: FxHashMap::default(),
        spins: &waits.tracks[track.index()].spins,
    };
    let mut span: Option<Range<Nanos>> = None;
    for (depth, slice) in internals::in_time_order(trace.track(track), &(run.start..run.end + 1)) {
        let (label, role, manner) =
            (slice.label, trace.role(slice.label), waits.manners[slice.label.index()]);
        if role == Role::Echo || role == Role::Scaffolding && span.is_none() {
            continue;
        }
        let (start, end) = (slice.start.max(run.start), slice.end.min(run.end));
        thread.now = if span.is_none() { start } else { thread.now };
        span = Some(span.map_or(start..end, |span| span.start..span.end.max(end)));
        thread.advance(start);
        let around = thread.innermost();
        let open = |doing: Doing| Open { end, path: around.path, doing };
        let called = match manner {
            _ if around.doing == Doing::Calling => open(Doing::Calling),
            _ if manner.is_call() => {
                thread.end_run(Some(trace.function(label)));
                open(if manner == Manner::Other { Doing::Nothing } else { Doing::Calling })
            }
            _ if manner == Manner::Idles || role == Role::Scaffolding => open(Doing::Nothing),
            // Each has a name of its own, so no two would have a path in common.
            _ if role == Role::Annotation && is_step(trace.name(label)) => open(Doing::Unnamed),
            _ => {
                let path = thread.recording.paths.number(around.path, Frame::Slice(trace.function(label)));
                let is_main = depth == 0
                    && is_whole_program
                    && waits.tracks[track.index()]
                        .first_call
                        .is_some_and(|first| (start..end).contains(&first));
                Open { end, path, doing: if is_main { Doing::Unnamed } else { Doing::Named } }
            }
        };
        thread.open.push(called);
    }
    let span = span.unwrap_or_default();
    thread.advance(span.end);
    thread.end_run(None);
    let mut recording = thread.recording;
    recording.work.sites = (0..recording.paths.frames.len() as u32).map(|path| (path, track)).collect();
    Recording { span, ..recording }
}

/// A GPU works in its kernels and copies. While it idles, it is its host that keeps others waiting.
pub(super) fn of_gpu(roster: &Roster, launches: &Launches, gpu: &Worker) -> Result<Recording, Error> {
    let (trace, feeders, run) = (roster.trace, gpu::host::feeders(roster, launches, gpu), roster.trace.run());
    let first_of = |&track: &TrackId| {
        let rows = trace.track(track).rows().iter();
        rows.filter_map(|row| Some(internals::slices_touching(row, run.start..run.end + 1).next()?.1.start))
            .min()
    };
    let start = gpu.tracks.iter().chain(&feeders).filter_map(first_of).min().unwrap_or(0).max(run.start);
    let (mut recording, mut sites) = (Recording::default(), FxHashMap::default());
    // Up to when any stream has run, and up to when one has computed or copied.
    let (mut busy, mut worked) = (start, start);
    for window in roster.windows(gpu.tracks.iter(), &(start..run.end)).concat() {
        let (mut stretches, mut gaps) = (Vec::new(), Vec::new());
        for Piece { time, class, call } in gpu::pieces(roster, gpu, &window)? {
            gaps.extend((busy < time.start).then_some(busy..time.start));
            busy = busy.max(time.end);
            if class != Class::Communication && time.end > worked {
                stretches.push((
                    worked.max(time.start)..time.end,
                    Frame::Slice(trace.function(call.label)),
                    call.id.track,
                ));
                worked = time.end;
            }
        }
        let unrecorded = gpu::host::during(roster, &feeders, gaps, |time, stack| {
            let call = stack.doing();
            let frame = if is_step(trace.name(call.label)) {
                Frame::Unrecorded
            } else {
                Frame::Slice(trace.function(call.label))
            };
            stretches.push((time, frame, call.id.track));
        })?;
        stretches.extend(unrecorded.into_iter().map(|time| (time, Frame::Unrecorded, gpu.tracks[0])));
        stretches.sort_by_key(|(time, ..)| time.start);
        for (time, frame, track) in stretches {
            let site = (recording.paths.number(ROOT, frame), track);
            let position = *sites.entry(site).or_insert_with(|| {
                recording.work.sites.push(site);
                recording.work.sites.len() as u32 - 1
            });
            recording.work.push(time, position);
        }
    }
    Ok(Recording { span: start..busy, ..recording })
}
