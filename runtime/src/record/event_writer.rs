//! Turns the threads' events into the frames of a `.tscape` file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter};
use std::panic::Location;
use std::path::Path;
use std::ptr;

use rtrb::Consumer;
use rustc_hash::{FxHashMap, FxHashSet};
use tracescape_core::Layer;
use tracescape_core::builder::PlaceKind;
use tracescape_core::native::Writer;
use tracescape_core::sink::{Point, Span};

use super::describe::{self, Key, Origin};
use super::event::{ContainerEvent, Detail, Event, GpuSpan, Kind, Site};
use super::ring::{Arrival, Clock};
use super::sources;
use crate::backends::gpu::Gpu;

/// Ids order the places, so these come first: the host, then its three devices.
const HOST: usize = 0;
const THREADS: usize = 1;
const WORKERS: usize = 2;
const GPU: usize = 3;
const GPU_QUEUE: usize = 4;
/// Kept for workers, so that they show by their index and not as they arrive.
const FIRST_WORKER: usize = 5;
const FIRST_FREE: usize = FIRST_WORKER + 512;

struct OpenSlice {
    start: i64,
    label: usize,
    /// Where its arguments begin in the thread's.
    args: usize,
}

#[derive(Default)]
struct Track {
    place: usize,
    stack: Vec<OpenSlice>,
    /// The arguments of the open slices, one after another.
    args: Vec<u8>,
    last_call: Option<Site>,
    /// Cores' counters can differ a little, and a thread moves between cores.
    latest: i64,
}

impl Track {
    fn span<'a>(&self, depth: usize, open: &OpenSlice, end: Option<i64>, args: &'a [u8]) -> Span<'a> {
        Span {
            start: Point { place: self.place, layer: Layer::Depth(depth as u32), time: open.start },
            end,
            label: open.label,
            args,
        }
    }

    fn open_spans(&self) -> impl Iterator<Item = Span<'_>> {
        let ends = self.stack.iter().skip(1).map(|open| open.args).chain([self.args.len()]);
        self.stack
            .iter()
            .zip(ends)
            .enumerate()
            .map(|(depth, (open, end))| self.span(depth, open, None, &self.args[open.args..end]))
    }
}

pub(super) struct EventWriter {
    threads: Vec<(Consumer<Event>, Track)>,
    workers: FxHashSet<usize>,
    output: Output,
}

#[derive(Clone, Copy)]
struct Recent {
    kind: Kind,
    name: &'static str,
    at: &'static Location<'static>,
    label: usize,
}

struct Output {
    writer: Writer<BufWriter<File>>,
    clock: &'static Clock,
    labels: FxHashMap<Key, usize>,
    recent: [Option<Recent>; 64],
    sources: sources::Sources,
    counters: FxHashMap<&'static str, usize>,
    /// Calls that the GPU has not finished, by ticket.
    submitted: BTreeMap<u64, (Point, Site)>,
    /// When the last kernel ended; none before the first.
    gpu_free_at: Option<i64>,
    places: usize,
}

impl EventWriter {
    pub fn new(path: &Path, embeds_sources: bool, views: &[String]) -> io::Result<Self> {
        let mut writer = Writer::new(BufWriter::with_capacity(1 << 18, File::create(path)?))?;
        writer.place(HOST, PlaceKind::Host, None, "")?;
        writer.place(THREADS, PlaceKind::Device, Some(HOST), "host")?;
        writer.place(WORKERS, PlaceKind::Device, Some(HOST), "rayon")?;
        views.iter().try_for_each(|text| writer.views(text))?;
        let output = Output {
            writer,
            clock: Clock::get(),
            labels: FxHashMap::default(),
            recent: [None; 64],
            sources: sources::Sources::new(embeds_sources),
            counters: FxHashMap::default(),
            submitted: BTreeMap::new(),
            gpu_free_at: None,
            places: FIRST_FREE,
        };
        Ok(Self { threads: Vec::new(), workers: FxHashSet::default(), output })
    }

    pub fn admit(&mut self, arrival: Arrival) -> io::Result<()> {
        let (device, name) =
            arrival.worker.map_or((THREADS, arrival.name), |index| (WORKERS, format!("worker {index}")));
        let reserved = arrival.worker.map(|index| FIRST_WORKER + index);
        let place = match reserved.filter(|&place| place < FIRST_FREE && self.workers.insert(place)) {
            Some(place) => {
                self.output.writer.place(place, PlaceKind::Queue, Some(device), &name).map(|()| place)?
            }
            None => self.output.add_place(PlaceKind::Queue, device, &name)?,
        };
        self.threads.push((arrival.events, Track { place, ..Track::default() }));
        Ok(())
    }

    /// Takes what the rings hold now, and tells how much the fullest held.
    pub fn drain(&mut self) -> io::Result<usize> {
        let mut fullest = 0;
        for (events, track) in &mut self.threads {
            let waiting = events.slots();
            fullest = fullest.max(waiting);
            // In pieces, so that a waiting thread gets room soon.
            for piece in (0..waiting).step_by(4096).map(|done| (waiting - done).min(4096)) {
                let Ok(events) = events.read_chunk(piece) else { break };
                for event in events {
                    self.output.take(track, event)?;
                }
            }
        }
        self.threads.retain(|(events, track)| {
            !(events.is_abandoned() && events.is_empty() && track.stack.is_empty())
        });
        Ok(fullest)
    }

    pub fn gpu_span(&mut self, gpu: &Gpu, span: &GpuSpan) -> io::Result<()> {
        let output = &mut self.output;
        // Spans come in order, and a call that the driver did not time has none.
        output.submitted = output.submitted.split_off(&span.ticket);
        // It may be a call from before this recording.
        let Some((from, site)) = output.submitted.remove(&span.ticket) else { return Ok(()) };
        if output.gpu_free_at.is_none() {
            output.writer.place(GPU, PlaceKind::Device, Some(HOST), "GPU")?;
            output.writer.place(GPU_QUEUE, PlaceKind::Queue, Some(GPU), &gpu.name())?;
        }
        // Passes overlap a little on a GPU, and a row's slices must not.
        let start = Point {
            place: GPU_QUEUE,
            layer: Layer::Depth(0),
            time: span.time[0].max(output.gpu_free_at.unwrap_or(0)),
        };
        let (end, label) = (Some(span.time[1].max(start.time + 1)), output.label(Origin::Kernel(site))?);
        output.gpu_free_at = end;
        output.writer.slice(&Span { start, end, label, args: &[] })?;
        output.writer.flow(from, start, label);
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.output.writer.flush(self.threads.iter().flat_map(|(_, track)| track.open_spans()))
    }

    /// What is still open stays in the trace, unfinished.
    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        self.output.writer.finish()
    }
}

impl Output {
    #[inline(always)]
    fn take(&mut self, track: &mut Track, event: Event) -> io::Result<()> {
        match event {
            Event::Begin { time, kind, name, at } => {
                let label = self.plain_label(kind, name, at)?;
                self.open(track, time, label);
            }
            Event::Span { time, metadata } => self.begin(track, time, Origin::Tracing(metadata))?,
            Event::End { time } => {
                let end = self.time(track, time);
                // A `tracing` span may have been entered before the recording began.
                if let Some(open) = track.stack.pop() {
                    let args = &track.args[open.args..];
                    self.writer.slice(&track.span(track.stack.len(), &open, Some(end), args))?;
                    track.args.truncate(open.args);
                }
            }
            Event::Detailed { time, detail } => self.detailed(track, time, *detail)?,
            Event::Sample { time, name, value } => self.sample(name, self.clock.time_of(time), value)?,
            Event::Index(index) => describe::index(index, &mut track.args),
            Event::Fields(fields) => track.args.extend_from_slice(fields.as_bytes()),
            Event::Submitted(ticket) => {
                if let Some((site, call)) = track.last_call.zip(track.open_spans().last()) {
                    self.submitted.insert(ticket, (Point { time: track.latest, ..call.start }, site));
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn detailed(&mut self, track: &mut Track, time: u64, detail: Detail) -> io::Result<()> {
        match detail {
            Detail::Call(call) => {
                self.begin(track, time, Origin::Call(call.site))?;
                describe::call(&call, &mut track.args);
                track.last_call = Some(call.site);
            }
            Detail::Transfer { direction, subject, at } => {
                self.begin(track, time, Origin::Transfer(direction, subject.name, at))?;
                describe::container(subject, None, &mut track.args);
            }
            Detail::Container { event, subject, at } => {
                let (value, mut args) =
                    (if let ContainerEvent::Value(value) = event { value } else { None }, Vec::new());
                describe::container(subject, value, &mut args);
                self.instant(track, time, Origin::Container(event, at), &args)?;
                value.map_or(Ok(()), |value| self.sample(subject.name, track.latest, value))?;
            }
            Detail::Message { metadata, fields } => {
                self.instant(track, time, Origin::Tracing(metadata), fields.as_bytes())?
            }
        }
        Ok(())
    }

    #[inline]
    fn time(&self, track: &mut Track, reading: u64) -> i64 {
        track.latest = track.latest.max(self.clock.time_of(reading));
        track.latest
    }

    fn begin(&mut self, track: &mut Track, time: u64, origin: Origin) -> io::Result<()> {
        self.label(origin).map(|label| self.open(track, time, label))
    }

    #[inline(always)]
    fn open(&self, track: &mut Track, time: u64, label: usize) {
        let start = self.time(track, time);
        track.stack.push(OpenSlice { start, label, args: track.args.len() });
    }

    fn instant(&mut self, track: &mut Track, time: u64, origin: Origin, args: &[u8]) -> io::Result<()> {
        let (time, label) = (self.time(track, time), self.label(origin)?);
        let start = Point { place: track.place, layer: Layer::Instants, time };
        self.writer.slice(&Span { start, end: Some(time), label, args })
    }

    /// A plot has no place for a value that is not finite.
    fn sample(&mut self, name: &'static str, time: i64, value: f64) -> io::Result<()> {
        if !self.counters.contains_key(name) {
            let counter = self.add_place(PlaceKind::Counter, THREADS, name)?;
            self.counters.insert(name, counter);
        }
        if value.is_finite() { self.writer.sample(self.counters[name], time, value) } else { Ok(()) }
    }

    fn add_place(&mut self, kind: PlaceKind, device: usize, name: &str) -> io::Result<usize> {
        self.places += 1;
        self.writer.place(self.places - 1, kind, Some(device), name).map(|()| self.places - 1)
    }

    /// Nearly all events come this way, so a few recent ones are kept where no hash is needed.
    #[inline(always)]
    fn plain_label(
        &mut self,
        kind: Kind,
        name: &'static str,
        at: &'static Location<'static>,
    ) -> io::Result<usize> {
        let slot = at.line() as usize % self.recent.len();
        match self.recent[slot] {
            Some(recent) if recent.kind == kind && ptr::eq(recent.name, name) && ptr::eq(recent.at, at) => {
                Ok(recent.label)
            }
            _ => self
                .label(Origin::Plain(kind, name, at))
                .inspect(|&label| self.recent[slot] = Some(Recent { kind, name, at, label })),
        }
    }

    #[inline(never)]
    fn label(&mut self, origin: Origin) -> io::Result<usize> {
        self.labels.get(&origin.key()).copied().map_or_else(|| self.define(origin), Ok)
    }

    #[cold]
    fn define(&mut self, origin: Origin) -> io::Result<usize> {
        let (id, mut label) = (self.labels.len(), origin.label());
        self.labels.insert(origin.key(), id);
        self.sources.add(&mut label.shared, &mut self.writer)?;
        let shared = label.shared.to_string();
        self.writer.label(id, &label.name, label.category, shared.as_bytes(), label.role)?;
        Ok(id)
    }
}
