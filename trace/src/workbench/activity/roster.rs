//! The things that can be busy: each thread, and each GPU with all its streams.

use std::ops::Range;

use rayon::prelude::*;

use super::role::is_of_gpu;
use super::{Role, State};
use crate::workbench::{Matcher, Scope};
use crate::{Device, Error, LabelId, Layer, Nanos, Row, Trace, Track, TrackId};

/// What the dataflow analyses speak of, in a skeleton program.
const DATAFLOW_CATEGORIES: [&str; 7] =
    ["skeleton", "chunk", "kernel", "transfer", "runtime", "compile", "iteration"];
/// How many slices a window of time has, about.
const WINDOW_SLICES: Range<usize> = 1 << 18..1 << 23;

pub(crate) struct Worker {
    /// Never none.
    pub tracks: Vec<TrackId>,
    pub is_gpu: bool,
    pub device: usize,
    pub host: usize,
}

/// A stretch of time in which a worker is busy, or communicates.
#[derive(Clone, Debug)]
pub(crate) struct Stint {
    pub time: Range<Nanos>,
    pub state: State,
}

pub(crate) struct Roster<'a> {
    pub trace: &'a Trace,
    pub matcher: &'a Matcher,
    /// In the trace's order.
    pub workers: Vec<Worker>,
    roles: Vec<Role>,
    has_skeletons: bool,
}

impl<'a> Roster<'a> {
    pub fn of(scope: &'a Scope) -> Self {
        let trace = &*scope.trace;
        let has_skeletons = trace.labels().any(|label| trace.category(label) == "skeleton");
        let role = |index: usize| {
            let label = LabelId(index as u32);
            Role::of(trace.name(label), trace.category(label), has_skeletons)
        };
        let roles = (0..trace.labels().len()).into_par_iter().map(role).collect();
        let mut roster = Self { trace, matcher: &scope.matcher, workers: Vec::new(), roles, has_skeletons };
        let tracks: Vec<TrackId> =
            scope.tracks.par_iter().copied().filter(|&id| roster.can_work(id)).collect();
        for tracks in tracks.chunk_by(|&a, &b| trace.track(a).device() == trace.track(b).device()) {
            let device = trace.track(tracks[0]).device();
            let (is_gpu, host) = (is_gpu(trace, &trace.devices()[device]), trace.devices()[device].host());
            let each = tracks.chunks(if is_gpu { tracks.len() } else { 1 });
            roster.workers.extend(each.map(|tracks| Worker {
                tracks: tracks.to_vec(),
                is_gpu,
                device,
                host,
            }));
        }
        roster
    }

    fn can_work(&self, id: TrackId) -> bool {
        let track = self.trace.track(id);
        let mut slices = track.rows().iter().flat_map(Row::iter);
        !track.is_async
            && (0..track.rows().len() as u32).any(|depth| self.matcher.accepts_row(id, Layer::Depth(depth)))
            && !is_clang_total(self.trace, track)
            && slices.any(|slice| !matches!(self.role(slice.label), Role::Annotation | Role::Nothing))
    }

    #[inline]
    pub fn role(&self, label: LabelId) -> Role {
        self.roles[label.index()]
    }

    pub fn is_of_dataflow(&self, label: LabelId) -> bool {
        self.has_skeletons && DATAFLOW_CATEGORIES.contains(&self.trace.category(label))
    }

    /// The worker's place among the hosts, devices and queues.
    pub fn path(&self, worker: &Worker) -> Vec<&'a str> {
        let mut path = self.trace.path(worker.tracks[0]);
        path.truncate(path.len() - usize::from(worker.is_gpu));
        path
    }

    /// As short as tells it from the others.
    pub fn name(&self, worker: &Worker) -> String {
        let mut path = self.path(worker);
        let before = self.workers.partition_point(|other| other.host < worker.host);
        let after = self.workers.partition_point(|other| other.host <= worker.host);
        let mut threads = self.workers[before..after].iter().filter(|other| !other.is_gpu);
        let ends = [threads.next(), threads.next_back()];
        if !worker.is_gpu && ends.iter().flatten().all(|other| other.device == worker.device) {
            path.remove(path.len() - 2);
        }
        if self.trace.hosts().len() == 1 && !self.trace.hosts()[0].name().is_empty() {
            path.remove(0);
        }
        path.join(" / ")
    }

    /// In order and apart. A GPU that computes on one stream and copies on another is busy.
    pub fn stints(&self, worker: &Worker, time: &Range<Nanos>) -> Result<Vec<Stint>, Error> {
        let mut stints = Vec::new();
        for &track in &worker.tracks {
            let mut own = Vec::new();
            self.sweep(track, time, |time, stack| extend(&mut own, time, stack.state()))?;
            stints = if stints.is_empty() { own } else { overlaid(&stints, &own) };
        }
        Ok(stints)
    }

    /// For a sweep that can be cancelled between them.
    pub fn windows_of(&self, track: TrackId, time: &Range<Nanos>) -> Vec<Range<Nanos>> {
        self.windows([track].iter(), time).concat()
    }

    /// Cuts `time` into windows whose stints fit in memory. Those of one batch do so together.
    pub fn windows<'t>(
        &self,
        tracks: impl Iterator<Item = &'t TrackId>,
        time: &Range<Nanos>,
    ) -> Vec<Vec<Range<Nanos>>> {
        const POINTS: usize = 4;
        let rows: Vec<&Row> = tracks.flat_map(|&track| self.trace.track(track).rows()).collect();
        // Each window reads again the block of each row that it begins in.
        let most = (3 * crate::model::BLOCK_LEN * rows.len()).clamp(WINDOW_SLICES.start, WINDOW_SLICES.end);
        let mut points = Vec::new();
        for (row, block) in rows.iter().flat_map(|row| row.blocks.iter().map(move |block| (row, block))) {
            let own = row.clock.time(block);
            let times =
                (0..POINTS as Nanos).map(|nth| own.start + (own.end - own.start) / POINTS as Nanos * nth);
            points.extend(times.filter(|at| time.contains(at)).map(|at| (at, block.head.slices / POINTS)));
        }
        points.par_sort_unstable();
        let (mut windows, mut start, mut held) = (Vec::new(), time.start, 0);
        for (at, slices) in points {
            if held >= most && at > start {
                windows.push(start..at);
                (start, held) = (at, 0);
            }
            held += slices;
        }
        windows.push(start..time.end);
        windows.chunks(WINDOW_SLICES.end / most).map(<[_]>::to_vec).collect()
    }
}

/// `clang -ftime-trace` gives each of its sums a thread.
/// clang appends a thread with one slice for each of its sums.
pub fn is_clang_total(trace: &Trace, track: &Track) -> bool {
    track.slice_count() == 1 && trace.name(track.rows()[0].get(0).label).starts_with("Total ")
}

/// A browser's "GPU Process" is none.
fn is_gpu(trace: &Trace, device: &Device) -> bool {
    let is_numbered = |rest: &str| rest.trim().chars().next().is_none_or(|next| !next.is_alphabetic());
    let tracks = trace.tracks()[device.tracks()].iter().filter(|track| !track.is_async);
    let mut firsts = tracks.filter_map(|track| track.row(Layer::Depth(0)).iter().next());
    device.name().strip_prefix("GPU").is_some_and(is_numbered)
        || firsts.all(|slice| is_of_gpu(trace.category(slice.label)))
}

#[inline]
fn extend(stints: &mut Vec<Stint>, time: Range<Nanos>, state: State) {
    match stints.last_mut() {
        _ if state == State::Idle => {}
        Some(last) if last.state == state && last.time.end == time.start => last.time.end = time.end,
        _ => stints.push(Stint { time, state }),
    }
}

fn overlaid(first: &[Stint], second: &[Stint]) -> Vec<Stint> {
    let (mut both, mut sides, mut now) = (Vec::new(), [first, second], Nanos::MIN);
    while sides.iter().any(|side| !side.is_empty()) {
        let (mut until, mut state) = (Nanos::MAX, State::Idle);
        for next in sides.iter().filter_map(|side| side.first()) {
            if next.time.start <= now {
                (until, state) = (until.min(next.time.end), state.max(next.state));
            } else {
                until = until.min(next.time.start);
            }
        }
        extend(&mut both, now..until, state);
        now = until;
        sides = sides.map(|side| &side[usize::from(side.first().is_some_and(|next| next.time.end <= now))..]);
    }
    both
}
