//! The one way to make a [`Trace`](crate::Trace). Importers report events in any order, on the
//! producer's clock; the builder pairs, sorts, nests, interns and warns.

mod assemble;
mod flows;
mod nesting;
mod warnings;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use flows::{Anchor, Binding, FlowPhase};
pub(crate) use nesting::MAX_DEPTH;
pub(crate) use warnings::Warnings;

use crate::model::{Args, ArgsId, CLOCK_RANGE, LabelId, Labels, Nanos, Row, Slice};

/// The end of a slice that has none yet.
const OPEN: Nanos = Nanos::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PlaceId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlaceKind {
    Host,
    Device,
    /// Slices nest as a call stack.
    Queue,
    /// Slices are independent, and packed into as few rows as possible.
    AsyncQueue,
    Counter,
}

/// A node of the track tree. Importers may name and parent it after its events have come.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub name: String,
    /// Added to the name when a sibling has the same one.
    pub qualifier: String,
    pub parent: Option<PlaceId>,
    /// Siblings are shown by this, then by name.
    pub order: (i64, i64),
    kind: PlaceKind,
    /// Added to the times of this place's events.
    clock_offset: Nanos,
    rows: Vec<Row>,
    loose: Vec<Slice>,
    instants: Vec<Slice>,
    samples: Vec<(Nanos, f64)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Event<'a> {
    pub place: PlaceId,
    pub time: Nanos,
    pub label: LabelId,
    /// The text of a JSON object, or nothing.
    pub args: &'a [u8],
}

/// Begins and ends pair up within one stack. The importer numbers the stacks of its file.
#[derive(Clone)]
struct Mark {
    time: Nanos,
    stack: usize,
    edge: Edge,
}

#[derive(Clone)]
enum Edge {
    Begin { place: PlaceId, index: usize },
    End { args: ArgsId },
}

#[derive(Clone, Default)]
pub(crate) struct Builder {
    pub warnings: Warnings,
    labels: Labels,
    args: Args,
    sources: BTreeMap<String, Arc<str>>,
    places: Vec<Place>,
    marks: Vec<Mark>,
    flows: flows::PendingFlows,
    formats: Vec<&'static str>,
    /// The first place of the file being read, and the clock readings seen in it.
    first_place: usize,
    file_span: Option<(Nanos, Nanos)>,
    span: Option<(Nanos, Nanos)>,
}

fn widen(span: &mut Option<(Nanos, Nanos)>, from: Nanos, to: Nanos) {
    *span = Some(span.map_or((from, to), |(first, last)| (first.min(from), last.max(to))));
}

impl Builder {
    pub fn label(&mut self, name: &str, category: &str) -> LabelId {
        self.label_with(name, category, &[])
    }

    /// With arguments that all its events share.
    pub fn label_with(&mut self, name: &str, category: &str, args: &[u8]) -> LabelId {
        self.labels.intern(name, category, &String::from_utf8_lossy(args))
    }

    pub fn source(&mut self, path: &str, text: &str) {
        self.sources.insert(path.to_owned(), text.into());
    }

    pub fn add_place(&mut self, kind: PlaceKind, parent: Option<PlaceId>, name: String) -> PlaceId {
        self.places.push(Place {
            name,
            qualifier: String::new(),
            parent,
            order: (0, 0),
            kind,
            clock_offset: 0,
            rows: Vec::new(),
            loose: Vec::new(),
            instants: Vec::new(),
            samples: Vec::new(),
        });
        PlaceId(self.places.len() - 1)
    }

    pub fn place(&mut self, id: PlaceId) -> &mut Place {
        &mut self.places[id.0]
    }

    /// A slice without an `end` is unfinished.
    pub fn slice(&mut self, event: Event, end: Option<Nanos>) {
        let slice = self.admit(event, end);
        self.places[event.place.0].loose.push(slice);
    }

    /// A slice whose depth is known. One that does not follow its row's last is nested anew.
    pub fn slice_at_depth(&mut self, event: Event, end: Option<Nanos>, depth: usize) {
        let slice = self.admit(event, end);
        let place = &mut self.places[event.place.0];
        if (place.rows.len()..MAX_DEPTH).contains(&depth) {
            place.rows.resize_with(depth + 1, Row::new);
        }
        match place.rows.get_mut(depth) {
            Some(row) if row.last().is_none_or(|last| last.end <= slice.start) => row.push(slice),
            _ => place.loose.push(slice),
        }
    }

    /// A slice that was open a moment before the file's end. It is left out if it has ended since.
    pub fn still_open(&mut self, event: Event, depth: usize) {
        let last = self.places[event.place.0].rows.get(depth).and_then(Row::last);
        if last.is_none_or(|last| last.start < event.time) {
            self.slice_at_depth(event, None, depth);
        }
    }

    pub fn begin(&mut self, event: Event, stack: usize) {
        let edge = Edge::Begin { place: event.place, index: self.places[event.place.0].loose.len() };
        self.marks.push(Mark { time: event.time, stack, edge });
        self.slice(event, None);
    }

    /// Ends the slice that is innermost on `stack` at that time.
    pub fn end(&mut self, time: Nanos, args: &[u8], stack: usize) {
        let args = self.args.add(args);
        self.marks.push(Mark { time, stack, edge: Edge::End { args } });
    }

    pub fn instant(&mut self, event: Event) {
        let instant = self.admit(event, Some(event.time));
        self.places[event.place.0].instants.push(instant);
    }

    pub fn sample(&mut self, counter: PlaceId, time: Nanos, value: f64) {
        widen(&mut self.file_span, time, time);
        self.places[counter.0].samples.push((time, value));
    }

    pub fn flow(&mut self, from: Anchor, to: Anchor, label: LabelId) {
        self.flows.link(from, to, label);
    }

    /// One point of the flow that the importer numbers `chain`.
    pub fn flow_point(&mut self, chain: usize, phase: FlowPhase, anchor: Anchor, label: LabelId) {
        self.flows.point(chain, phase, anchor, label);
    }

    /// Closes a file whose times count from `clock_offset`. Tells whether it held any event.
    pub fn end_file(&mut self, format: &'static str, mut clock_offset: Nanos) -> bool {
        self.pair_marks();
        self.flows.join_points(&mut self.warnings);
        let first_place = std::mem::replace(&mut self.first_place, self.places.len());
        let Some((first, last)) = self.file_span.take() else { return false };
        if ![first, last].iter().all(|time| CLOCK_RANGE.contains(&time.saturating_add(clock_offset))) {
            self.warnings.note("The base time puts events out of range, and was not applied");
            clock_offset = 0;
        }
        widen(&mut self.span, first + clock_offset, last + clock_offset);
        self.places[first_place..].iter_mut().for_each(|place| place.clock_offset = clock_offset);
        if !self.formats.contains(&format) {
            self.formats.push(format);
        }
        true
    }

    fn admit(&mut self, event: Event, end: Option<Nanos>) -> Slice {
        widen(&mut self.file_span, event.time, end.unwrap_or(event.time));
        Slice {
            start: event.time,
            end: end.unwrap_or(OPEN),
            label: event.label,
            unfinished: end.is_none(),
            args: self.args.add(event.args),
        }
    }

    fn pair_marks(&mut self) {
        let mut marks = std::mem::take(&mut self.marks);
        marks.sort_by_key(|mark| mark.time);
        let mut open: FxHashMap<usize, Vec<(PlaceId, usize)>> = FxHashMap::default();
        for Mark { time, stack, edge } in marks {
            let stack = open.entry(stack).or_default();
            match edge {
                Edge::Begin { place, index } => stack.push((place, index)),
                Edge::End { args } => match stack.pop() {
                    Some((place, index)) => {
                        let slice = &mut self.places[place.0].loose[index];
                        (slice.end, slice.unfinished) = (time, false);
                        slice.args = self.args.join(slice.args, args);
                        widen(&mut self.file_span, time, time);
                    }
                    None => {
                        self.warnings.count("End events with nothing open were skipped", || at_time(time))
                    }
                },
            }
        }
    }
}

fn at_time(time: Nanos) -> String {
    format!("timestamp {}.{:03} µs", time / 1000, (time % 1000).abs())
}
