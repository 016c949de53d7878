//! What each phase of event means to the builder.

use std::collections::BTreeMap;

use super::keys::{Keys, Meanings};
use super::processes::Processes;
use super::record::Field::{
    Args, BindId, BindingPoint, Category, Dur, FlowIn, FlowOut, Id, Id2, Name, Pid, Scope, Tid,
};
use super::record::Record;
use crate::builder::{Anchor, Binding, Builder, Event, FlowPhase, PlaceId, Warnings};
use crate::import::json::{Raw, scaled};
use crate::import::{Fault, Input, Source};
use crate::model::{ArgsId, CLOCK_RANGE, LabelId, Nanos};

pub(super) struct Events<'b> {
    pub builder: &'b mut Builder,
    source: &'b Source<'b>,
    processes: Processes,
    stacks: Keys,
    chains: Keys,
    piece_labels: Meanings<LabelId>,
    undrawn: BTreeMap<char, u64>,
    base_time: Nanos,
}

impl<'b> Events<'b> {
    pub fn new(builder: &'b mut Builder, source: &'b Source) -> Self {
        Self {
            builder,
            source,
            processes: Processes::default(),
            stacks: Keys::default(),
            chains: Keys::default(),
            piece_labels: Meanings::default(),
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

    /// The events that follow are from a piece that numbers so many threads and labels.
    pub fn begin_piece(&mut self, threads: usize, labels: usize) {
        self.processes.piece_threads.reset(threads);
        self.piece_labels.reset(labels);
    }

    /// `args` is the id of the record's kept arguments.
    pub fn event(&mut self, record: &Record, args: ArgsId, input: &Input) {
        if let Err(skipped) = self.interpret(record, args) {
            self.warnings().count(skipped, || input.place());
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
        if !self.undrawn.is_empty() {
            let kinds: Vec<String> = self
                .undrawn
                .iter()
                .map(|(phase, count)| format!("{count} '{}'", phase.escape_default()))
                .collect();
            self.warnings().note(format!("Events of phases that are not drawn: {}", kinds.join(", ")));
        }
        self.processes.finish(self.builder, self.source);
        self.base_time
    }

    fn interpret(&mut self, record: &Record, args: ArgsId) -> Result<(), Fault> {
        let phase = match record.layout.phase {
            Some(phase) => phase,
            // JAX ends its array with `{}`.
            _ if !record.layout.has_fields => return Ok(()),
            _ => return Err("Objects without an event's \"ph\" were skipped"),
        };
        match phase {
            b'M' => self.processes.metadata(self.builder, record),
            b'X' => self.complete(record, args)?,
            b'B' | b'E' => {
                let stack = self.stacks.number(&[record.get(Pid).bare(), record.get(Tid).bare()]);
                let place = self.processes.thread(self.builder, record);
                self.edge(record, args, place, stack, phase == b'B')?;
            }
            b'b' | b'e' | b'S' | b'F' => {
                let (process, id) = identity(record, record.get(Pid));
                let stack = self.stacks.number(&[
                    process,
                    id,
                    record.get(Scope).bare(),
                    record.get(Category).bare(),
                    record.get(Name).bare(),
                ]);
                let place = self.processes.async_queue(self.builder, record);
                self.edge(record, args, place, stack, matches!(phase, b'b' | b'S'))?;
            }
            b'i' | b'I' | b'n' | b'R' => {
                let place = match phase {
                    b'n' => self.processes.async_queue(self.builder, record),
                    _ => self.processes.thread(self.builder, record),
                };
                let event = self.placed(record, args, place)?;
                self.builder.instant(event);
                self.bound_flow(record, event, Binding::Labelled(event.label));
            }
            b'C' => self.counter(record)?,
            b's' => self.flow_point(record, FlowPhase::Start, Binding::Enclosing)?,
            b't' => self.flow_point(record, FlowPhase::Step, Binding::Enclosing)?,
            b'f' if record.get(BindingPoint).bare() == b"e" => {
                self.flow_point(record, FlowPhase::End, Binding::Enclosing)?
            }
            b'f' => self.flow_point(record, FlowPhase::End, Binding::Next)?,
            _ => *self.undrawn.entry(phase.into()).or_default() += 1,
        }
        Ok(())
    }

    fn complete(&mut self, record: &Record, args: ArgsId) -> Result<(), Fault> {
        let place = self.processes.thread(self.builder, record);
        let event = self.placed(record, args, place)?;
        // Chrome and Perfetto write -1 for a slice that never ended.
        let end = match record.layout.dur {
            None if record.get(Dur).is_absent() => None,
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

    fn edge(
        &mut self,
        record: &Record,
        args: ArgsId,
        place: PlaceId,
        stack: usize,
        begins: bool,
    ) -> Result<(), Fault> {
        if begins {
            let event = self.placed(record, args, place)?;
            self.builder.begin(event, stack);
            self.bound_flow(record, event, Binding::Labelled(event.label));
        } else {
            self.builder.end(time(record)?, args, stack);
            if !record.get(BindId).is_absent() {
                let event = self.placed(record, args, place)?;
                self.bound_flow(record, event, Binding::Ending);
            }
        }
        Ok(())
    }

    fn counter(&mut self, record: &Record) -> Result<(), Fault> {
        let time = time(record)?;
        let name = format!("{} {}", record.get(Name).text(), record.get(Id).text());
        let (mut any, mut all) = (false, true);
        record.get(Args).members(|key, value| match value.text().parse::<f64>() {
            Ok(value) if value.is_finite() => {
                let series = if key.bare() == b"value" {
                    name.clone()
                } else {
                    format!("{} {}", name.trim(), key.text())
                };
                let counter = self.processes.counter(self.builder, record.get(Pid), series.trim().to_owned());
                self.builder.sample(counter, time, value);
                any = true;
            }
            _ => all = false,
        });
        if any && all { Ok(()) } else { Err("Counter values that are not numbers were skipped") }
    }

    fn flow_point(&mut self, record: &Record, phase: FlowPhase, binding: Binding) -> Result<(), Fault> {
        let place = self.processes.thread(self.builder, record);
        let Event { time, label, .. } = self.placed(record, ArgsId::NONE, place)?;
        let (process, id) = identity(record, Raw::default());
        let chain = self.chains.number(&[process, id, &label.0.to_le_bytes()]);
        let label = self.message_label(record).unwrap_or(label);
        self.builder.flow_point(chain, phase, Anchor { place, time, binding }, label);
        Ok(())
    }

    /// A flow has no arguments of its own, so a message's size goes into its label.
    fn message_label(&mut self, record: &Record) -> Option<LabelId> {
        let args = (record.get(Category).bare() == b"message").then(|| record.get(Args))?;
        let shared = format!(r#"{{"bytes":{}}}"#, scaled(args.member("bytes").bare(), 0)?);
        Some(self.builder.label_with(&record.get(Name).text(), "message", shared.as_bytes()))
    }

    /// The newer kind of flow, which a slice carries itself.
    fn bound_flow(&mut self, record: &Record, event: Event, binding: Binding) {
        let phase = match (record.get(FlowIn).is_true(), record.get(FlowOut).is_true()) {
            (false, false) => return,
            (false, true) => FlowPhase::Start,
            (true, true) => FlowPhase::Step,
            (true, false) => FlowPhase::Branch,
        };
        let chain = self.chains.number(&[record.get(BindId).bare()]);
        let anchor = Anchor { place: event.place, time: event.time, binding };
        self.builder.flow_point(chain, phase, anchor, event.label);
    }

    fn placed(&mut self, record: &Record, args: ArgsId, place: PlaceId) -> Result<Event, Fault> {
        let time = time(record)?;
        let label = self.piece_labels.get(record.layout.label_number).unwrap_or_else(|| self.label(record));
        Ok(Event { place, time, label, args })
    }

    fn label(&mut self, record: &Record) -> LabelId {
        let label = self.builder.label(&record.get(Name).text(), &record.get(Category).text());
        self.piece_labels.set(record.layout.label_number, label)
    }
}

fn time(record: &Record) -> Result<Nanos, Fault> {
    (record.layout.ts.filter(|time| CLOCK_RANGE.contains(time)))
        .ok_or("Events with a missing or unusable \"ts\" were skipped")
}

/// The process within which an event's id holds, and the id. A plain `id` holds in `plain_scope`.
fn identity<'r>(record: &Record<'r>, plain_scope: Raw<'r>) -> (&'r [u8], &'r [u8]) {
    let member =
        |name| if record.get(Id2).is_absent() { Raw::default() } else { record.get(Id2).member(name) };
    match (member("local"), member("global")) {
        (local, _) if !local.is_absent() => (record.get(Pid).bare(), local.bare()),
        (_, global) if !global.is_absent() => (b"", global.bare()),
        _ => (plain_scope.bare(), record.get(Id).bare()),
    }
}
