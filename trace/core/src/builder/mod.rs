//! The one way to make a [`Trace`](crate::Trace). Importers report events in any order, on the
//! producer's clock; the builder pairs, sorts, nests, interns and warns.

mod assemble;
mod binding;
mod flows;
mod given;
mod lanes;
mod limits;
mod loose;
mod marks;
mod nesting;
mod pairing;
mod parts;
mod sampling;
mod stack;
mod warnings;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use binding::{Anchor, Binding};
pub use flows::FlowPhase;
pub use limits::{LONGEST_NAME, Refusal};
pub(crate) use limits::{deep_rows, most_deep_rows};
pub use marks::{Closes, StackId};
pub use nesting::MAX_DEPTH;
pub use sampling::{Frames, Lasts};
pub use stack::{Spot, Stack};
pub use warnings::Warnings;

use crate::Role;
use crate::memory::Memory;
use crate::model::{
    Args, ArgsBatch, ArgsId, BatchIds, CLOCK_RANGE, LabelId, Labels, LeftOut, Measure, Nanos, OPEN, Row,
    Slice,
};
use crate::sorter::Sorter;
use loose::{Loose, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlaceId(u32);

impl PlaceId {
    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PlaceKind {
    Host,
    Device,
    /// Slices nest as a call stack.
    #[default]
    Queue,
    /// Slices are independent, and packed into as few rows as possible. Those that nest by their
    /// begins and ends go on in further tracks.
    AsyncQueue,
    Counter,
    /// Async slices that nest as calls do.
    AsyncStack,
}

impl PlaceKind {
    #[inline]
    pub fn is_async(self) -> bool {
        matches!(self, Self::AsyncQueue | Self::AsyncStack)
    }
}

/// A node of the track tree. Importers may name and parent it after its events have come.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub name: String,
    /// Added to the name when a sibling has the same one.
    pub qualifier: String,
    pub parent: Option<PlaceId>,
    /// Siblings are shown by this, then by name.
    pub order: (i64, i64),
    /// What a queue without a timeline has in place of slices.
    pub measures: Vec<Measure>,
    pub kind: PlaceKind,
    /// Its slices stay at the depths that they come with, in whatever order that is.
    pub keeps_depths: bool,
    /// Added to the times of this place's events.
    clock_offset: Nanos,
    /// A slice that passes another's end by no more than this is its child.
    rounding: Nanos,
    /// The events that came in order, and how many others wait to be sorted.
    rows: Vec<Row>,
    instants: Row,
    loose_slices: u64,
    loose_instants: u64,
    samples: u64,
}

#[derive(Clone, Copy)]
pub struct Event<A = ArgsId> {
    pub place: PlaceId,
    pub time: Nanos,
    pub label: LabelId,
    pub args: A,
}

/// An event's arguments: the text of a JSON object or nothing, or the id that they already have.
pub trait IntoArgs: Copy {
    fn into_id(self, args: &mut Args) -> ArgsId;
}

impl IntoArgs for ArgsId {
    #[inline]
    fn into_id(self, _: &mut Args) -> ArgsId {
        self
    }
}

impl<T: AsRef<[u8]> + ?Sized> IntoArgs for &T {
    #[inline]
    fn into_id(self, args: &mut Args) -> ArgsId {
        args.add(self.as_ref())
    }
}

#[derive(Clone, Default)]
pub struct Builder {
    pub warnings: Warnings,
    left_out: LeftOut,
    memory: Arc<Memory>,
    /// Why events could not be read back from the scratch file.
    fault: Option<String>,
    refusal: Refusal,
    usage: limits::Usage,
    labels: Labels,
    args: Args,
    sources: BTreeMap<String, Arc<str>>,
    views: BTreeSet<Arc<str>>,
    rank_facts: crate::model::RankFacts,
    places: Vec<Place>,
    loose: Loose,
    marks: marks::Marks,
    /// Counts what is reported, to keep that order among events with the same times.
    turn: i64,
    flows: flows::PendingFlows,
    /// Place, time, turn and the bits of the value.
    samples: Sorter<4>,
    sampling: sampling::Sampling,
    formats: Vec<&'static str>,
    /// The first place of the file being read, and the clock readings seen in it.
    first_place: usize,
    file_span: Option<(Nanos, Nanos)>,
    span: Option<(Nanos, Nanos)>,
}

#[inline]
fn widen(span: &mut Option<(Nanos, Nanos)>, from: Nanos, to: Nanos) {
    *span = Some(span.map_or((from, to), |(first, last)| (first.min(from), last.max(to))));
}

impl Builder {
    pub fn within(memory: Arc<Memory>) -> Self {
        let mut builder = Self { memory, ..Self::default() };
        builder.args.move_to(&builder.memory);
        builder
    }

    #[inline]
    pub fn memory(&self) -> &Arc<Memory> {
        &self.memory
    }

    #[inline]
    pub fn has_events(&self) -> bool {
        self.span.or(self.file_span).is_some()
    }

    /// A copy that takes nothing from the budget. Nothing may have been spilled yet.
    pub(crate) fn unbounded_copy(&self) -> Self {
        let mut copy = Self { memory: Arc::default(), ..self.clone() };
        copy.args.move_to(&copy.memory);
        copy
    }

    #[inline]
    pub fn args(&mut self, json: &[u8]) -> ArgsId {
        self.args.add(json)
    }

    pub fn args_batch(&mut self, batch: &ArgsBatch) -> BatchIds {
        self.args.add_batch(batch)
    }

    #[inline]
    pub fn label(&mut self, name: &str, category: &str) -> LabelId {
        self.label_with(name, category, &[])
    }

    /// With arguments that all its events share.
    #[inline]
    pub fn label_with(&mut self, name: &str, category: &str, args: &[u8]) -> LabelId {
        self.label_as(name, category, args, None)
    }

    /// With the role that the format declares. Without one, category and name tell it.
    pub fn label_as(&mut self, name: &str, category: &str, args: &[u8], role: Option<Role>) -> LabelId {
        let (name, category) = (self.shortened(Cow::from(name)), self.shortened(Cow::from(category)));
        if !self.allows_names() {
            return self.labels.intern("", "", "", None);
        }
        self.labels.intern(&name, &category, &String::from_utf8_lossy(args), role)
    }

    #[inline]
    pub fn name(&self, label: LabelId) -> &str {
        self.labels.name(label)
    }

    #[inline]
    pub fn category(&self, label: LabelId) -> &str {
        self.labels.category(label)
    }

    /// Counts what is not shown through no fault of the file, and so is no warning. `kind` is a plural
    /// in lower case, such as "object snapshots".
    pub fn leave_out(&mut self, kind: &str, count: u64) {
        self.left_out.add(kind, count);
    }

    pub fn source(&mut self, path: &str, text: &str) {
        self.sources.insert(path.to_owned(), text.into());
    }

    pub fn views(&mut self, text: &str) {
        self.views.insert(text.into());
    }

    pub fn rank_facts(&mut self, facts: crate::model::RankFacts) {
        self.rank_facts.absorb(facts);
    }

    /// Once the trace is refused, the first place stands in for any further one.
    pub fn add_place(&mut self, kind: PlaceKind, parent: Option<PlaceId>, name: String) -> PlaceId {
        if !self.allows_another(kind) && !self.places.is_empty() {
            return PlaceId(0);
        }
        let name = self.place_name(name);
        self.places.push(Place {
            name,
            parent,
            kind,
            instants: Row::within(&self.memory),
            ..Place::default()
        });
        PlaceId(self.places.len() as u32 - 1)
    }

    /// For a name that many places may be given, and that so must count towards the limits.
    pub fn rename(&mut self, id: PlaceId, name: String) {
        self.place(id).name = self.place_name(name);
    }

    #[inline]
    pub fn place(&mut self, id: PlaceId) -> &mut Place {
        &mut self.places[id.index()]
    }

    /// A slice without an `end` is unfinished.
    pub fn slice(&mut self, event: Event<impl IntoArgs>, end: Option<Nanos>) {
        let (slice, turn) = (self.admit(event, end), self.next_turn());
        self.push_loose(event.place, Shape::Slice(0), slice, turn);
    }

    /// A slice whose depth is known. One that does not follow its row's last is nested anew, unless its
    /// place keeps depths.
    pub fn slice_at_depth(&mut self, event: Event<impl IntoArgs>, end: Option<Nanos>, depth: usize) {
        let slice = self.admit(event, end);
        let place = &mut self.places[event.place.index()];
        if (place.rows.len()..MAX_DEPTH).contains(&depth) {
            self.usage.deep_rows += deep_rows(depth + 1) - deep_rows(place.rows.len());
            if self.refusal.allows_deep_rows(self.usage.deep_rows) {
                place.rows.resize_with(depth + 1, || Row::within(&self.memory));
            }
        }
        match place.rows.get_mut(depth) {
            Some(row) if row.last().is_none_or(|last| last.end <= slice.start) => row.push(slice),
            _ => {
                let turn = self.next_turn();
                self.push_loose(event.place, Shape::Slice(depth.min(MAX_DEPTH - 1)), slice, turn);
            }
        }
    }

    /// A slice that was open a moment before the file's end. It is left out if it has ended since.
    pub(crate) fn still_open(&mut self, event: Event<impl IntoArgs>, depth: usize) {
        let last = self.places[event.place.index()].rows.get(depth).and_then(Row::last);
        if last.is_none_or(|last| last.start < event.time) {
            self.slice_at_depth(event, None, depth);
        }
    }

    pub fn instant(&mut self, event: Event<impl IntoArgs>) {
        let (instant, turn) = (self.admit(event, Some(event.time)), self.next_turn());
        let row = &mut self.places[event.place.index()].instants;
        if row.last().is_none_or(|last| last.start <= instant.start) {
            row.push(instant);
        } else {
            self.push_loose(event.place, Shape::Instant, instant, turn);
        }
    }

    #[inline]
    pub fn sample(&mut self, counter: PlaceId, time: Nanos, value: f64) {
        widen(&mut self.file_span, time, time);
        self.places[counter.index()].samples += 1;
        let turn = self.next_turn();
        self.samples.push([counter.0.into(), time, turn, value.to_bits() as i64], &self.memory);
    }

    /// The file has an event at `time`, which is reported once other files are read.
    #[inline]
    pub fn promise(&mut self, time: Nanos) {
        widen(&mut self.file_span, time, time);
    }

    /// By how much the producer's rounding may move an end, in the file's queues so far.
    pub fn allow_for_rounding(&mut self, rounding: Nanos) {
        self.places[self.first_place..].iter_mut().for_each(|place| place.rounding = rounding);
    }

    /// Closes a file whose times count from `clock_offset`. Tells whether it held any event.
    pub fn end_file(&mut self, format: &'static str, mut clock_offset: Nanos) -> bool {
        if self.refusal.is_set() {
            return true;
        }
        self.flows.file_ends.push(self.turn);
        if let Err(cause) = self.pair_marks().and_then(|()| self.chart_samples()) {
            self.fault = Some(cause.to_string());
        }
        let first_place = std::mem::replace(&mut self.first_place, self.places.len());
        let has_events = std::mem::take(&mut self.sampling.file_has_untimed) || self.file_span.is_some();
        if has_events && !self.formats.contains(&format) {
            self.formats.push(format);
        }
        let Some((first, last)) = self.file_span.take() else { return has_events };
        if ![first, last].iter().all(|time| CLOCK_RANGE.contains(&time.saturating_add(clock_offset))) {
            self.warnings.note("The base time puts events out of range, and was not applied");
            clock_offset = 0;
        }
        widen(&mut self.span, first + clock_offset, last + clock_offset);
        self.places[first_place..].iter_mut().for_each(|place| place.clock_offset += clock_offset);
        true
    }

    fn admit(&mut self, event: Event<impl IntoArgs>, end: Option<Nanos>) -> Slice {
        widen(&mut self.file_span, event.time, end.unwrap_or(event.time));
        Slice {
            start: event.time,
            end: end.unwrap_or(OPEN),
            label: event.label,
            unfinished: end.is_none(),
            args: event.args.into_id(&mut self.args),
            seat: Default::default(),
        }
    }

    #[inline]
    fn next_turn(&mut self) -> i64 {
        self.turn += 1;
        self.turn
    }
}

fn at_time(time: Nanos) -> String {
    format!("timestamp {}.{:03} µs", time / 1000, (time % 1000).abs())
}
