//! The critical path of a trace without dataflow. It is walked back from the last work: along a
//! track while that works, and wherever it idles or waits, over to what it was waiting for.

mod history;
mod steps;

use std::ops::Range;

use history::{Circle, History, Span};
use rayon::prelude::*;
use steps::{Doing, Steps};
use tracescape_core::model::internals;
use tracescape_core::model::meaning::Kind;
use tracescape_core::states::{Call, Roster, State, Worker, busy_ns};
use tracescape_core::vocabulary::Verb;
use tracescape_core::vocabulary::training::is_incidental;
use tracescape_core::{Error, Flow, Nanos, Progress, Role, SliceId, TrackId};

use crate::communication::Waits;
use crate::dataflow::CriticalPath;
use crate::filter::Scope;
use crate::gpu::Launches;

/// A kernel that starts later than this after its launch and its stream's last was held by another stream.
const GPU_LATENCY: Nanos = 20_000;

/// A track, and a time on it.
type Place = (TrackId, Nanos);

struct Walker<'a> {
    roster: &'a Roster<'a>,
    waits: &'a Waits,
    launches: &'a Launches,
    history: History<'a>,
    start: Nanos,
}

/// Within the scope's time, up to the last work that its tracks and query keep. From there it leads
/// through any slice.
pub fn critical_path(scope: &Scope, progress: &Progress) -> Result<CriticalPath, Error> {
    let roster = &Roster::whole(&scope.trace);
    let time = &roster.at_work(&scope.time);
    let last = match scope.matcher.is_everything() && scope.has_all_tracks() {
        true => last_work(roster, time)?,
        false => last_work(&scope.roster(), time)?,
    };
    let (waits, launches) = (&*Waits::of(roster.trace, progress)?, &*Launches::of(roster.trace, progress)?);
    let mut walker =
        Walker { roster, waits, launches, history: History::new(roster, time.start), start: time.start };
    let steps = last.map_or(Ok(Steps::default()), |last| walker.walk(last, progress))?;
    Ok(steps.into_path(roster.trace, busy_time(roster, time, progress)?))
}

fn last_work(roster: &Roster, time: &Range<Nanos>) -> Result<Option<Place>, Error> {
    let of_track = |&track: &TrackId| {
        let (mut history, mut end) = (History::new(roster, time.start), time.end);
        while let Some(span) = history.span_before(track, end)? {
            // A thread that waits at the very end may be waiting for nothing. A rank has worked until it did.
            let is_work = span.state != State::Idle || !roster.between_calls(track).is_empty();
            if is_work
                && ![span.innermost, span.task]
                    .iter()
                    .any(|call| is_incidental(roster.trace.name(call.label)))
            {
                // Work that the time cuts off is not what ends it.
                return Ok(Some((span.time.end, span.innermost.end <= time.end, track)));
            }
            end = span.time.start;
        }
        Ok(None)
    };
    let tracks = roster.workers.par_iter().flat_map_iter(|worker| &worker.tracks);
    let last = tracks.map(of_track).try_reduce(|| None, |a, b| Ok::<_, Error>(a.max(b)))?;
    Ok(last.map(|(end, _, track)| (track, end)))
}

/// Summed over threads and streams.
fn busy_time(roster: &Roster, time: &Range<Nanos>, progress: &Progress) -> Result<Nanos, Error> {
    let tracks = roster.workers.iter().flat_map(|worker| &worker.tracks);
    let windows = |&track| roster.windows_of(track, time).into_iter().map(move |window| (track, window));
    let windows: Vec<_> = tracks.flat_map(windows).collect();
    progress.begin("Adding up the work", windows.len() as u64);
    let of_window = |(track, window): &(TrackId, Range<Nanos>)| {
        let stints = roster.stints_of(*track, window)?;
        progress.advance(1).map(|()| busy_ns(&stints) as Nanos)
    };
    windows.par_iter().map(of_window).try_reduce(|| 0, |a, b| Ok(a.saturating_add(b)))
}

impl<'a> Walker<'a> {
    fn worker(&self, track: TrackId) -> Option<&'a Worker> {
        let workers = &self.roster.workers;
        let nearest = workers[..workers.partition_point(|worker| worker.tracks[0] <= track)].last();
        nearest.filter(|worker| worker.tracks.binary_search(&track).is_ok())
    }

    fn walk(&mut self, (mut track, mut now): Place, progress: &Progress) -> Result<Steps, Error> {
        progress.begin("Following the path", (now - self.start) as u64);
        let (mut steps, mut begun, mut crossed_at) = (Steps::default(), Vec::<SliceId>::new(), None);
        let (trace, mut following, mut came_by_wait) = (self.roster.trace, None, false);
        while let Some(worker) = self.worker(track).filter(|_| now > self.start) {
            let before = self.history.span_before(track, now)?;
            let span = before.as_ref().filter(|span| span.time.end == now);
            let since =
                span.map_or(before.as_ref().map_or(self.start, |last| last.time.end), |span| span.time.start);
            let works = span
                .is_some_and(|span| span.state == State::Busy || worker.is_gpu && span.state != State::Idle);
            let call = span.map(|span| span.innermost.id).filter(|_| !works || worker.is_gpu);
            let call = call.filter(|&call| self.waits.explains(trace, call));
            // Two crossings at one time could go round for ever.
            let wait = self.waits.ending_in(trace, track, since..now - Nanos::from(crossed_at == Some(now)));
            let wait = wait.and_then(|wait| Some((wait.awaited?.slice, wait.time.end)));
            let wait = wait.filter(|(awaited, _)| self.worker(awaited.track).is_some());
            let computed = (begun.last().copied())
                .or(following.filter(|id: &SliceId| id.track == track))
                .map(|id| {
                    // A call of no length may come first.
                    let first = internals::first_from(trace.track(id.track).row(id.layer), now).min(id.index);
                    SliceId::new(id.track, id.layer, first)
                })
                .map(|id| (id, trace.slice(id).label))
                .filter(|&(id, _)| span.is_none() && self.roster.between_calls(id.track).contains(&since));
            let cause = match wait {
                Some((awaited, time)) => Some((awaited.track, time)),
                None if works || call.is_some() || computed.is_some() => None,
                // A kernel that others waited for was itself held by its launch or by another stream.
                None if crossed_at == Some(now) && !(came_by_wait && worker.is_gpu) => None,
                None => self.cause(worker, track, since..now, span, &begun)?,
            };
            let (next, then) = cause.unwrap_or((track, since));
            if let Some(span) = span.filter(|_| then < now) {
                let doing = Doing { slice: span.doing.id, label: span.doing.label, is_before: false };
                steps.prepend(trace, doing, then..now, span.state == State::Busy);
            } else if let Some((slice, label)) = computed {
                steps.prepend(trace, Doing { slice, label, is_before: true }, then..now, true);
            }
            if works || cause.is_some() || call.is_some() || computed.is_some() {
                begun.clear();
            }
            begun.extend(wait.map(|(awaited, _)| awaited).filter(|&id| trace.slice(id).start == then));
            let calls =
                span.filter(|_| cause.is_none()).into_iter().flat_map(|span| [span.innermost, span.task]);
            begun.extend(
                calls.filter(|call| call.start == since && call.role != Role::Annotation).map(|call| call.id),
            );
            begun.dedup();
            begun.drain(..begun.len().saturating_sub(2));
            following = span.map(|span| span.innermost.id);
            progress.advance((now - then) as u64)?;
            (track, now, crossed_at, came_by_wait) = (next, then, cause.map(|_| then), wait.is_some());
        }
        Ok(steps)
    }

    /// What let the track go on, after a `pause` spent in `span` or in nothing. The slices that had
    /// `begun` then are those that the path has just come through.
    fn cause(
        &mut self,
        worker: &Worker,
        track: TrackId,
        pause: Range<Nanos>,
        span: Option<&Span>,
        begun: &[SliceId],
    ) -> Result<Option<Place>, Error> {
        let blocked = span.map(|span| span.innermost).filter(|call| call.role != Role::Annotation);
        // What such a call waited for, it waited for within itself.
        let ids = begun
            .iter()
            .copied()
            .filter(|&id| !self.waits.explains(self.roster.trace, id))
            .chain(blocked.map(|call| call.id));
        let flows = ids.flat_map(|id| self.roster.trace.flows_of(id).map(move |flow| (id, flow)));
        let sources = flows.filter_map(|(id, flow)| match flow.to.slice == id {
            true => self.source(&flow, pause.end),
            false => self.awaited_copy(&flow).filter(|_| blocked.is_some_and(|call| call.id == id)),
        });
        let launches = begun
            .iter()
            .filter(|_| worker.is_gpu)
            .filter_map(|&id| self.launches.of_work(self.roster.trace, id));
        let unlinked = launches.filter(|launch| {
            self.waits.explains(self.roster.trace, launch.work)
                || self.roster.trace.flows_of(launch.work).next().is_none()
        });
        let sources =
            sources.chain(unlinked.map(|launch| (launch.call.track, launch.launched.min(pause.end))));
        let is_in_pause = |&(other, time): &Place| {
            other != track
                && time <= pause.end
                && (time > pause.start || pause.start == self.start && time == pause.start)
        };
        let by_flow = sources.filter(is_in_pause).max_by_key(|&(track, time)| (time, track));
        let ready = by_flow.map_or(pause.start, |(_, time)| time);
        let (circle, after) = match blocked {
            _ if worker.is_gpu && pause.end - ready > GPU_LATENCY => {
                // Where no flow tells who launched a kernel, it may have been the host that was late.
                let has_flow =
                    self.roster.trace.flows().len() > 0 || !self.launches.on(worker.device).is_empty();
                (if has_flow { Circle::Device(worker.device) } else { Circle::Host(worker.host) }, ready)
            }
            _ if worker.is_gpu || by_flow.is_some() => return Ok(by_flow),
            Some(Call { role: Role::Wait, kind: Kind::GpuCall | Kind::Runtime, .. }) => {
                (Circle::GpusOfHost(worker.host), ready)
            }
            Some(call) if self.waits_for_anyone(&call) => (Circle::Everyone, ready),
            Some(_) => return Ok(None),
            // A thread that takes up work just as another of its process lays it down was waiting for that.
            None if pause.start == self.start => (Circle::Device(worker.device), ready),
            None => (Circle::Device(worker.device), pause.start.midpoint(pause.end)),
        };
        let stop = self.history.last_stop(circle, pause.end)?;
        Ok(stop.filter(|&(other, time)| other != track && time > after).or(by_flow))
    }

    fn waits_for_anyone(&self, call: &Call) -> bool {
        call.role == Role::Wait && call.kind != Kind::Sleep
            || call.kind.is_mpi()
                && Verb::of(self.roster.trace.name(call.label)).is_some_and(|verb| verb.is_barrier())
    }

    /// A launch lets its kernel go when it returns, and anything else when it sends.
    fn source(&self, flow: &Flow, now: Nanos) -> Option<Place> {
        let (trace, from) = (self.roster.trace, flow.from.slice);
        self.worker(from.track)?;
        let slice = trace.slice(from);
        let is_launch = Kind::of(trace, slice.label) == Kind::GpuCall;
        // One that outlasts what it launched had let it go long before, and then waited.
        let is_launch = is_launch && slice.end < trace.slice(flow.to.slice).end;
        // A GPU's clock can put a kernel before its launch.
        Some((from.track, if is_launch { slice.end } else { flow.from.time }.min(now)))
    }

    /// A call that starts a copy on a GPU, and outlasts it, has waited for it.
    fn awaited_copy(&self, flow: &Flow) -> Option<Place> {
        let to = flow.to.slice;
        self.worker(to.track)?.is_gpu.then(|| (to.track, self.roster.trace.slice(to).end))
    }
}
