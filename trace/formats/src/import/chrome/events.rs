//! What each phase of event means to the builder.

use tracescape_core::builder::{Anchor, Binding, Builder, Closes, Event, FlowPhase, PlaceId, StackId};
use tracescape_core::input::{Input, Source};
use tracescape_core::model::{ArgsId, CLOCK_RANGE};
use tracescape_core::{LabelId, Nanos};

use super::own::Depths;
use super::processes::Processes;
use super::record::Field::{
    self, Args, BindId, BindingPoint, Category, Dur, FlowIn, FlowOut, Name, Phase, Pid, Scope, Ts,
};
use super::record::Record;
use super::rules::{Id, Reach, number_of, numbered, undrawn};
use super::samples::Samples;
use super::times::Precision;
use crate::annex::Annex;
use crate::import::TimeUnit;
use crate::import::format::Fault;
use crate::import::json::{Raw, scaled};
use crate::import::keys::Meanings;
use crate::import::samples::v8::Profiles;

const UNKNOWN_PHASE: Fault = "Events with a \"ph\" that the format does not know were skipped";

pub(super) struct Events<'b> {
    pub builder: &'b mut Builder,
    pub unit: TimeUnit,
    source: &'b Source<'b>,
    processes: Processes,
    piece_labels: Meanings<LabelId>,
    precision: Precision,
    depths: Depths,
    samples: Samples,
    profiles: Profiles,
    base_time: Nanos,
}

impl<'b> Events<'b> {
    pub fn new(builder: &'b mut Builder, source: &'b Source, unit: TimeUnit) -> Self {
        let (processes, piece_labels, precision, depths, samples, profiles) = Default::default();
        Self {
            builder,
            unit,
            source,
            processes,
            piece_labels,
            precision,
            depths,
            samples,
            profiles,
            base_time: 0,
        }
    }

    /// A member of the object around the events.
    pub fn header(&mut self, key: Raw, value: Raw) {
        match key.bare() {
            b"baseTimeNanoseconds" => self.set_base_time(value, TimeUnit::Nanoseconds),
            b"viztracer_metadata" => {
                self.set_base_time(value.member("baseTimeNanoseconds"), TimeUnit::Nanoseconds)
            }
            b"beginningOfTime" => self.set_base_time(value, TimeUnit::Microseconds),
            b"distributedInfo" => self.processes.rank = scaled(value.member("rank").bare(), 0),
            b"samples" => value.items(|sample| self.samples.add(sample, self.unit)),
            b"stackFrames" => self.samples.frames(value, self.builder),
            b"systemTraceEvents" | b"powerTraceAsString" if !matches!(value.bare(), b"" | b"[]") => {
                self.builder.leave_out("embedded system and power traces", 1);
            }
            key if key == Annex::KEY.as_bytes() => match serde_json::from_slice::<Annex>(value.0) {
                Ok(annex) => annex.restore(self.builder),
                Err(_) => self.builder.warnings.note("The file's notes, source files and views are damaged"),
            },
            _ => {}
        }
    }

    fn set_base_time(&mut self, value: Raw, unit: TimeUnit) {
        match scaled(value.bare(), unit.exponent()) {
            Some(base) => self.base_time = base,
            None if value.is_absent() => {}
            None => self.builder.warnings.note("The file's base time is not a number, and was not applied"),
        }
    }

    /// The events that follow are from a piece that numbers so many threads and labels.
    pub fn begin_piece(&mut self, threads: usize, labels: usize) {
        self.processes.piece_threads.reset(threads);
        self.piece_labels.reset(labels);
    }

    /// `args` is the id of the record's kept arguments.
    pub fn event(&mut self, record: &Record, args: ArgsId, input: &Input) {
        if args == ArgsId::NONE && record.has_args_that_are_no_object() {
            self.builder.leave_out("arguments that are no object", 1);
        }
        if let Err(skipped) = self.interpret(record, args) {
            self.builder.warnings.count(skipped, || input.place());
        }
    }

    pub fn offer_preview(&self) {
        self.source.offer_preview(self.builder, super::NAME, |copy| {
            self.processes.finish(copy, self.source);
            self.base_time
        });
    }

    /// Returns the clock reading that the file's times count from.
    pub fn finish(mut self) -> Nanos {
        self.profiles.finish(self.builder);
        self.samples.finish(&mut self.processes, self.builder);
        self.precision.finish(self.unit, self.builder);
        self.depths.finish(self.builder);
        self.processes.finish(self.builder, self.source);
        self.base_time
    }

    fn interpret(&mut self, record: &Record, args: ArgsId) -> Result<(), Fault> {
        let phase = match record.layout.phase {
            Some(phase) => phase,
            // JAX ends its array with `{}`.
            _ if !record.layout.has_fields => return Ok(()),
            _ if record.get(Phase).is_absent() => {
                return Err("Objects without an event's \"ph\" were skipped");
            }
            _ => return Err(UNKNOWN_PHASE),
        };
        self.precision.observe(&record.layout.times);
        match phase {
            b'M' => self.metadata(record),
            // An export has a `B` only for a slice that never ended.
            b'X' | b'B' if phase == b'X' || record.depth().is_some() => {
                let place = self.processes.thread(self.builder, record);
                self.complete(record, args, place)?;
            }
            b'B' | b'E' => {
                let place = self.processes.thread(self.builder, record);
                let event = self.placed(record, args, place)?;
                self.depths.is_any_missing = true;
                let closes = (phase == b'E').then_some(Closes::NamedOrEndless(event.label));
                self.edge(record, event, place.into(), closes);
            }
            b'b' | b'e' | b'S' | b'F' => {
                let place = self.processes.async_queue(self.builder, record);
                let event = self.placed(record, args, place)?;
                // Without an id, only slices of one name belong together.
                let id = id_of(record, || record.get(Name))?;
                let stack = id.stack(self.builder.category(event.label), record.get(Scope).bare(), place);
                let closes = matches!(phase, b'e' | b'F').then_some(Closes::Named(event.label));
                self.edge(record, event, stack, closes);
            }
            // Perfetto's exports use the letter of an async step for a thread's scheduling state.
            b'T' if record.get(Category).bare() == b"thread_state" && !record.get(Dur).is_absent() => {
                let place = self.processes.states(self.builder, record);
                self.complete(record, args, place)?;
            }
            b'i' | b'I' | b'R' | b'n' | b'T' | b'p' => {
                let place = match phase {
                    b'n' | b'T' | b'p' => self.processes.async_queue(self.builder, record),
                    _ => self.processes.thread(self.builder, record),
                };
                let event = self.placed(record, args, place)?;
                self.builder.instant(event);
                if record.get(Name).bare() == b"CpuProfile" {
                    self.profiles.event(
                        numbered(event.time as u64, place),
                        place,
                        event.time,
                        record.get(Args),
                        self.builder,
                    );
                }
                self.bound_flow(record, event, Binding::Labelled(event.label));
            }
            b'P' if self.profile(record)? => {}
            b'C' => self.counter(record)?,
            b's' => self.flow_point(record, FlowPhase::Start, Binding::Enclosing)?,
            b't' => self.flow_point(record, FlowPhase::Step, Binding::Enclosing)?,
            b'f' if record.get(BindingPoint).bare() == b"e" => {
                self.flow_point(record, FlowPhase::End, Binding::Enclosing)?
            }
            b'f' => self.flow_point(record, FlowPhase::End, Binding::Next)?,
            _ => self.builder.leave_out(undrawn(phase).ok_or(UNKNOWN_PHASE)?, 1),
        }
        Ok(())
    }

    fn metadata(&mut self, record: &Record) {
        // Chromium and the programs that use its library.
        if record.get(Category).bare() == b"__metadata" {
            self.builder.starts_midway();
        }
        self.precision.is_exact |=
            record.get(Name).bare() == b"process_name" && !record.get(Args).member("host").is_absent();
        self.processes.metadata(self.builder, record);
    }

    fn complete(&mut self, record: &Record, args: ArgsId, place: PlaceId) -> Result<(), Fault> {
        let event = self.placed(record, args, place)?;
        // Chrome and Perfetto write -1 for a slice that never ended.
        let end = match record.layout.times.dur {
            None if record.get(Dur).is_absent() => None,
            Some(length @ ..0) if length == -self.unit.nanos() => None,
            Some(length @ 0..) if CLOCK_RANGE.contains(&event.time.saturating_add(length)) => {
                Some(event.time + length)
            }
            _ => return Err("Events with a negative or unusable \"dur\" were skipped"),
        };
        if let Some(depth) = record.depth() {
            self.depths.places.insert(place);
            self.builder.slice_at_depth(event, end, depth);
        } else {
            self.depths.is_any_missing = true;
            self.builder.slice(event, end);
        }
        self.bound_flow(record, event, Binding::Labelled(event.label));
        Ok(())
    }

    /// A begin, unless it `closes` a slice.
    fn edge(&mut self, record: &Record, event: Event, stack: StackId, closes: Option<Closes>) {
        match closes {
            Some(closes) => self.builder.end(event.time, event.args, stack, closes),
            None => self.builder.begin(event, stack),
        }
        self.bound_flow(record, event, closes.map_or(Binding::Labelled(event.label), |_| Binding::Ending));
    }

    /// Tells whether it is a part of one of V8's.
    fn profile(&mut self, record: &Record) -> Result<bool, Fault> {
        let (thread, time) = (self.processes.thread(self.builder, record), self.time(record)?);
        let key = numbered(id_of(record, Raw::default)?.number, record.get(Pid).bare());
        Ok(self.profiles.event(key, thread, time, record.get(Args), self.builder))
    }

    fn counter(&mut self, record: &Record) -> Result<(), Fault> {
        let time = self.time(record)?;
        let name = format!("{} {}", record.get(Name).text(), record.get(Field::Id).text());
        let (mut numbers, mut others) = (0, 0);
        record.get(Args).members(|key, value| match value.number() {
            Some(value) => {
                let series = if key.bare() == b"value" {
                    name.clone()
                } else {
                    format!("{} {}", name.trim(), key.text())
                };
                let counter = self.processes.counter(self.builder, record.get(Pid), series.trim().to_owned());
                self.builder.sample(counter, time, value);
                numbers += 1;
            }
            None => others += 1,
        });
        if numbers == 0 {
            return Err("Counter events without a number were skipped");
        }
        self.builder.leave_out("counter values that are not numbers", others);
        Ok(())
    }

    fn flow_point(&mut self, record: &Record, phase: FlowPhase, binding: Binding) -> Result<(), Fault> {
        let place = self.processes.thread(self.builder, record);
        let Event { time, label, .. } = self.placed(record, ArgsId::NONE, place)?;
        let (category, scope) = (self.builder.category(label), record.get(Scope).bare());
        let id = id_of(record, Raw::default)?;
        let chain = id.chain(label, category, scope, self.source.index, record.get(Pid).bare());
        let (label, binding) = match record.pin() {
            Some(pin) => {
                let [name, category] = [Name, Category].map(|field| record.get(field).text());
                let args = Some(record.get(Args).0).filter(|args| args.starts_with(b"{"));
                (self.builder.label_with(&name, &category, args.unwrap_or_default()), pin)
            }
            None if category == "message" => (self.message_label(record), binding),
            None => (label, binding),
        };
        self.builder.flow_point(chain, phase, Anchor { place, time, binding }, label);
        Ok(())
    }

    /// A flow has no arguments of its own, so what a message is matched by goes into its label.
    fn message_label(&mut self, record: &Record) -> LabelId {
        let members = ["bytes", "tag", "comm"].into_iter().filter_map(|key| {
            let value = Some(record.get(Args).member(key)).filter(|value| !value.is_absent())?;
            Some(match scaled(value.bare(), 0).filter(|_| key != "comm") {
                Some(number) => format!(r#""{key}":{number}"#),
                None => format!(r#""{key}":{}"#, serde_json::Value::from(value.text())),
            })
        });
        let members = Vec::from_iter(members).join(",");
        let shared = if members.is_empty() { members } else { format!("{{{members}}}") };
        self.builder.label_with(&record.get(Name).text(), "message", shared.as_bytes())
    }

    /// The newer kind of flow, which a slice carries itself.
    fn bound_flow(&mut self, record: &Record, event: Event, binding: Binding) {
        let phase = match (record.get(FlowIn).is_true(), record.get(FlowOut).is_true()) {
            (false, false) => return,
            (false, true) => FlowPhase::Start,
            (true, true) => FlowPhase::Step,
            (true, false) => FlowPhase::Branch,
        };
        let id = record.get(if record.get(BindId).is_absent() { Field::Id } else { BindId });
        let chain = numbered(number_of(id.bare()), ());
        let anchor = Anchor { place: event.place, time: event.time, binding };
        self.builder.flow_point(chain, phase, anchor, event.label);
    }

    fn placed(&mut self, record: &Record, args: ArgsId, place: PlaceId) -> Result<Event, Fault> {
        let time = self.time(record)?;
        let label = match record.role() {
            None => self.piece_labels.get(record.layout.label_number).unwrap_or_else(|| self.label(record)),
            role => self.builder.label_as(&record.get(Name).text(), &record.get(Category).text(), &[], role),
        };
        Ok(Event { place, time, label, args })
    }

    fn label(&mut self, record: &Record) -> LabelId {
        let label = self.builder.label(&record.get(Name).text(), &record.get(Category).text());
        self.piece_labels.set(record.layout.label_number, label)
    }

    fn time(&self, record: &Record) -> Result<Nanos, Fault> {
        let is_in_range = |time: &Nanos| CLOCK_RANGE.contains(time);
        record.layout.times.ts.filter(is_in_range).ok_or_else(|| {
            match scaled(record.get(Ts).bare(), 0).filter(is_in_range) {
                Some(_) if self.unit == TimeUnit::Microseconds => {
                    "Events whose \"ts\" is too large to be microseconds were skipped (for nanoseconds, give --time-unit ns)"
                }
                Some(_) => "Events whose \"ts\" is too large for the given --time-unit were skipped",
                None => "Events with a missing or unusable \"ts\" were skipped",
            }
        })
    }
}

fn id_of<'r>(record: &Record<'r>, stand_in: impl FnOnce() -> Raw<'r>) -> Result<Id, Fault> {
    let (plain, scoped) = (record.get(Field::Id), record.get(Field::Id2));
    let member = |name| if scoped.is_absent() { scoped } else { scoped.member(name) };
    let given = [(Reach::Local, member("local")), (Reach::Global, member("global")), (Reach::Plain, plain)];
    let (reach, id) = match given.into_iter().find(|(_, id)| !id.is_absent()) {
        Some(found) => found,
        None if scoped.is_absent() => (Reach::Plain, stand_in()),
        None => return Err("Events whose \"id2\" is neither local nor global were skipped"),
    };
    Ok(Id { number: number_of(id.bare()), reach })
}
