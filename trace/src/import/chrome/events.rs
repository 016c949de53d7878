//! What each phase of event means to the builder.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::decimal::scaled;
use super::json::Raw;
use super::processes::Processes;
use super::record::Record;
use crate::builder::{Anchor, Binding, Builder, Event, FlowPhase, PlaceId, Warnings};
use crate::import::{Input, Source};
use crate::model::{CLOCK_RANGE, LabelId, Nanos};

/// Why an event was skipped, as its warning says it.
type Skipped = &'static str;

const MICROS_TO_NANOS: i64 = 3;

/// Numbers each distinct combination of fields.
#[derive(Default)]
struct Keys {
    numbers: FxHashMap<Box<[u8]>, usize>,
    scratch: Vec<u8>,
}

impl Keys {
    fn number(&mut self, parts: &[&[u8]]) -> usize {
        self.scratch.clear();
        for part in parts {
            self.scratch.extend((part.len() as u32).to_le_bytes());
            self.scratch.extend_from_slice(part);
        }
        self.numbers.get(&self.scratch[..]).copied().unwrap_or_else(|| {
            self.numbers.insert(self.scratch[..].into(), self.numbers.len());
            self.numbers.len() - 1
        })
    }
}

pub(super) struct Events<'b> {
    builder: &'b mut Builder,
    processes: Processes,
    stacks: Keys,
    chains: Keys,
    /// Labels by their undecoded text, which spares most events the decoding.
    label_keys: Keys,
    labels: Vec<LabelId>,
    undrawn: BTreeMap<char, u64>,
    base_time: Nanos,
}

impl<'b> Events<'b> {
    pub fn new(builder: &'b mut Builder) -> Self {
        Self {
            builder,
            processes: Processes::default(),
            stacks: Keys::default(),
            chains: Keys::default(),
            label_keys: Keys::default(),
            labels: Vec::new(),
            undrawn: BTreeMap::new(),
            base_time: 0,
        }
    }

    pub fn warnings(&mut self) -> &mut Warnings {
        &mut self.builder.warnings
    }

    /// A member of the object around the events.
    pub fn header(&mut self, key: Raw, value: Raw) {
        match key.bare() {
            b"baseTimeNanoseconds" => match scaled(value.bare(), 0) {
                Some(base) => self.base_time = base,
                None => self.warnings().note("baseTimeNanoseconds is not a time, and was not applied"),
            },
            b"distributedInfo" => self.processes.rank = scaled(value.member("rank").bare(), 0),
            b"samples" | b"systemTraceEvents" | b"powerTraceAsString"
                if !matches!(value.bare(), b"" | b"[]") =>
            {
                self.warnings().note(format!("The file's \"{}\" are not drawn", key.text()));
            }
            _ => {}
        }
    }

    pub fn event(&mut self, record: &Record, input: &Input) {
        if let Err(skipped) = self.interpret(record) {
            self.warnings().count(skipped, || input.place());
        }
    }

    /// Returns the clock reading that the file's times count from.
    pub fn finish(mut self, source: &Source) -> Nanos {
        if !self.undrawn.is_empty() {
            let kinds: Vec<String> = self
                .undrawn
                .iter()
                .map(|(phase, count)| format!("{count} '{}'", phase.escape_default()))
                .collect();
            self.warnings().note(format!("Events of phases that are not drawn: {}", kinds.join(", ")));
        }
        self.processes.finish(self.builder, source);
        self.base_time
    }

    fn interpret(&mut self, record: &Record) -> Result<(), Skipped> {
        let phase = match *record.phase.bare() {
            [phase] => phase,
            // JAX ends its array with `{}`.
            _ if !record.has_fields => return Ok(()),
            _ => return Err("Objects without an event's \"ph\" were skipped"),
        };
        match phase {
            b'M' => self.processes.metadata(self.builder, record),
            b'X' => self.complete(record)?,
            b'B' | b'E' => {
                let stack = self.stacks.number(&[record.pid.bare(), record.tid.bare()]);
                let place = self.processes.thread(self.builder, record);
                self.edge(record, place, stack, phase == b'B')?;
            }
            b'b' | b'e' | b'S' | b'F' => {
                let (process, id) = identity(record, record.pid);
                let stack = self.stacks.number(&[
                    process,
                    id,
                    record.scope.bare(),
                    record.category.bare(),
                    record.name.bare(),
                ]);
                let place = self.processes.async_queue(self.builder, record.pid);
                self.edge(record, place, stack, matches!(phase, b'b' | b'S'))?;
            }
            b'i' | b'I' | b'n' | b'R' => {
                let place = match phase {
                    b'n' => self.processes.async_queue(self.builder, record.pid),
                    _ => self.processes.thread(self.builder, record),
                };
                let event = self.placed(record, place)?;
                self.builder.instant(event);
                self.bound_flow(record, event, Binding::Labelled(event.label));
            }
            b'C' => self.counter(record)?,
            b's' => self.flow_point(record, FlowPhase::Start, Binding::Enclosing)?,
            b't' => self.flow_point(record, FlowPhase::Step, Binding::Enclosing)?,
            b'f' if record.binding_point.bare() == b"e" => {
                self.flow_point(record, FlowPhase::End, Binding::Enclosing)?
            }
            b'f' => self.flow_point(record, FlowPhase::End, Binding::Next)?,
            _ => *self.undrawn.entry(phase.into()).or_default() += 1,
        }
        Ok(())
    }

    fn complete(&mut self, record: &Record) -> Result<(), Skipped> {
        let place = self.processes.thread(self.builder, record);
        let event = self.placed(record, place)?;
        // Chrome and Perfetto write -1 for a slice that never ended.
        let end = match scaled(record.dur.bare(), MICROS_TO_NANOS) {
            None if record.dur.is_absent() => None,
            Some(-1_000) => None,
            Some(length @ 0..) if CLOCK_RANGE.contains(&event.time.saturating_add(length)) => {
                Some(event.time + length)
            }
            _ => return Err("Events with a negative or unusable \"dur\" were skipped"),
        };
        self.builder.slice(event, end);
        self.bound_flow(record, event, Binding::Labelled(event.label));
        Ok(())
    }

    fn edge(&mut self, record: &Record, place: PlaceId, stack: usize, begins: bool) -> Result<(), Skipped> {
        if begins {
            let event = self.placed(record, place)?;
            self.builder.begin(event, stack);
            self.bound_flow(record, event, Binding::Labelled(event.label));
        } else {
            self.builder.end(time(record)?, arguments(record), stack);
            if !record.bind_id.is_absent() {
                let event = self.placed(record, place)?;
                self.bound_flow(record, event, Binding::Ending);
            }
        }
        Ok(())
    }

    fn counter(&mut self, record: &Record) -> Result<(), Skipped> {
        let time = time(record)?;
        let name = format!("{} {}", record.name.text(), record.id.text());
        let (mut any, mut all) = (false, true);
        record.args.members(|key, value| match value.text().parse::<f64>() {
            Ok(value) if value.is_finite() => {
                let series = if key.bare() == b"value" {
                    name.clone()
                } else {
                    format!("{} {}", name.trim(), key.text())
                };
                let counter = self.processes.counter(self.builder, record.pid, series.trim().to_owned());
                self.builder.sample(counter, time, value);
                any = true;
            }
            _ => all = false,
        });
        if any && all { Ok(()) } else { Err("Counter values that are not numbers were skipped") }
    }

    fn flow_point(&mut self, record: &Record, phase: FlowPhase, binding: Binding) -> Result<(), Skipped> {
        let place = self.processes.thread(self.builder, record);
        let Event { time, label, .. } = self.placed(record, place)?;
        let (process, id) = identity(record, Raw::default());
        let chain = self.chains.number(&[process, id, &label.0.to_le_bytes()]);
        self.builder.flow_point(chain, phase, Anchor { place, time, binding }, label);
        Ok(())
    }

    /// The newer kind of flow, which a slice carries itself.
    fn bound_flow(&mut self, record: &Record, event: Event, binding: Binding) {
        let phase = match (record.flow_in.is_true(), record.flow_out.is_true()) {
            (false, false) => return,
            (false, true) => FlowPhase::Start,
            (true, true) => FlowPhase::Step,
            (true, false) => FlowPhase::Branch,
        };
        let chain = self.chains.number(&[record.bind_id.bare()]);
        let anchor = Anchor { place: event.place, time: event.time, binding };
        self.builder.flow_point(chain, phase, anchor, event.label);
    }

    fn placed<'r>(&mut self, record: &Record<'r>, place: PlaceId) -> Result<Event<'r>, Skipped> {
        let time = time(record)?;
        let key = self.label_keys.number(&[record.name.0, record.category.0]);
        if key == self.labels.len() {
            self.labels.push(self.builder.label(&record.name.text(), &record.category.text()));
        }
        Ok(Event { place, time, label: self.labels[key], args: arguments(record) })
    }
}

fn time(record: &Record) -> Result<Nanos, Skipped> {
    (scaled(record.ts.bare(), MICROS_TO_NANOS).filter(|time| CLOCK_RANGE.contains(time)))
        .ok_or("Events with a missing or unusable \"ts\" were skipped")
}

fn arguments<'r>(record: &Record<'r>) -> &'r [u8] {
    if record.args.0.starts_with(b"{") { record.args.0 } else { &[] }
}

/// The process within which an event's id holds, and the id. A plain `id` holds in `plain_scope`.
fn identity<'r>(record: &Record<'r>, plain_scope: Raw<'r>) -> (&'r [u8], &'r [u8]) {
    match (record.id2.member("local"), record.id2.member("global")) {
        (local, _) if !local.is_absent() => (record.pid.bare(), local.bare()),
        (_, global) if !global.is_absent() => (b"", global.bare()),
        _ => (plain_scope.bare(), record.id.bare()),
    }
}
