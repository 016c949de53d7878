//! Reads tracks backwards. The path only ever asks about earlier times, so what is later is let go.

use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tracescape_core::model::internals;
use tracescape_core::states::{Call, Roster, State, Worker};
use tracescape_core::{Error, Nanos, TrackId};

/// How many slices of a row are read at once, at most. With many tracks it is fewer.
const CHUNK: usize = 2048;
const MAX_HELD: usize = 1 << 20;

/// A stretch of a track in which the same slices are open.
#[derive(Clone)]
pub(super) struct Span {
    pub time: Range<Nanos>,
    pub state: State,
    pub innermost: Call,
    pub task: Call,
    /// What a step is named for.
    pub doing: Call,
}

/// Those among whom one looks for what ended a wait.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Circle {
    Device(usize),
    Host(usize),
    GpusOfHost(usize),
    Everyone,
}

/// What is known of a track from `from` on.
struct Known<T> {
    from: Nanos,
    items: Vec<T>,
}

pub(super) struct History<'a> {
    roster: &'a Roster<'a>,
    /// Nothing before this is looked at.
    start: Nanos,
    chunk: usize,
    spans: FxHashMap<TrackId, Known<Span>>,
    stops: FxHashMap<TrackId, Known<Nanos>>,
    /// Each track by its last stop when it was last asked, which may be too late by now.
    circles: FxHashMap<Circle, BinaryHeap<(Nanos, TrackId, bool)>>,
}

impl<'a> History<'a> {
    pub fn new(roster: &'a Roster<'a>, start: Nanos) -> Self {
        let (spans, stops, circles) = Default::default();
        let chunk = (MAX_HELD / 8 / roster.workers.len().max(1)).clamp(16, CHUNK);
        Self { roster, start, chunk, spans, stops, circles }
    }

    fn chunk_before(&self, track: TrackId, end: Nanos) -> Range<Nanos> {
        let rows = self.roster.trace.track(track).rows().iter();
        let starts = rows
            .filter_map(|row| Some(row.get(internals::first_from(row, end).checked_sub(self.chunk)?).start));
        starts.fold(self.start, Nanos::max)..end
    }

    /// The last that begins before `time`, cut off there.
    pub fn span_before(&mut self, track: TrackId, time: Nanos) -> Result<Option<Span>, Error> {
        loop {
            let known = self.spans.entry(track).or_insert(Known { from: time, items: Vec::new() });
            while known.items.pop_if(|span| span.time.start >= time).is_some() {}
            if let Some(span) = known.items.last() {
                return Ok(Some(Span { time: span.time.start..span.time.end.min(time), ..span.clone() }));
            }
            let end = known.from.min(time);
            if end <= self.start {
                return Ok(None);
            }
            let (chunk, mut items) = (self.chunk_before(track, end), Vec::new());
            self.roster.sweep(track, &chunk, |time, stack| {
                items.push(Span {
                    time,
                    state: stack.state(),
                    innermost: *stack.innermost(),
                    task: *stack.task(),
                    doing: *stack.doing(),
                });
            })?;
            // A chunk may begin within a span, whose true start tells how long a wait was.
            if chunk.start > self.start && items.len() > 1 && items[0].time.start == chunk.start {
                let from = items.remove(0).time.end;
                self.spans.insert(track, Known { from, items });
            } else {
                self.spans.insert(track, Known { from: chunk.start, items });
            }
        }
    }

    /// The last time up to `time` at which a thread ceased to be busy, or a stream finished anything.
    fn stop_by(&mut self, track: TrackId, is_gpu: bool, time: Nanos) -> Result<Option<Nanos>, Error> {
        loop {
            let known = self.stops.entry(track).or_insert(Known { from: time, items: Vec::new() });
            while known.items.pop_if(|stop| *stop > time).is_some() {}
            let end = known.from.min(time);
            if !known.items.is_empty() || end <= self.start {
                return Ok(known.items.last().copied());
            }
            let (from, mut items) = (self.chunk_before(track, end).start, Vec::new());
            self.roster.sweep(track, &(from..end + 1), |time, stack| {
                if stack.state() == State::Busy || is_gpu && stack.state() != State::Idle {
                    items.pop_if(|stop| !is_gpu && *stop == time.start);
                    items.push(time.end);
                }
            })?;
            items.pop_if(|stop| *stop > end);
            self.stops.insert(track, Known { from, items });
        }
    }

    /// Who in the circle stopped last, up to `time`.
    pub fn last_stop(&mut self, circle: Circle, time: Nanos) -> Result<Option<(TrackId, Nanos)>, Error> {
        let mut latest = self.circles.remove(&circle).unwrap_or_else(|| {
            let all = &self.roster.workers[..];
            let those = |key: fn(&Worker) -> usize, wanted: usize| {
                &all[all.partition_point(|one| key(one) < wanted)
                    ..all.partition_point(|one| key(one) <= wanted)]
            };
            let workers = match circle {
                Circle::Device(device) => those(|worker| worker.device, device),
                Circle::Host(host) | Circle::GpusOfHost(host) => those(|worker| worker.host, host),
                Circle::Everyone => all,
            };
            let workers =
                workers.iter().filter(|worker| worker.is_gpu || !matches!(circle, Circle::GpusOfHost(_)));
            workers.flat_map(|one| one.tracks.iter().map(|&track| (Nanos::MAX, track, one.is_gpu))).collect()
        });
        while let Some(&(_, track, is_gpu)) = latest.peek().filter(|last| last.0 > time) {
            latest.pop();
            latest.extend(self.stop_by(track, is_gpu, time)?.map(|stop| (stop, track, is_gpu)));
        }
        let last = latest.peek().map(|&(stop, track, _)| (track, stop));
        self.circles.insert(circle, latest);
        Ok(last)
    }
}
