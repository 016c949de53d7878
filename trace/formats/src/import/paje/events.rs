//! What each kind of line means to the builder.

use tracescape_core::Nanos;
use tracescape_core::builder::Builder;
use tracescape_core::input::{Input, Source};
use tracescape_core::model::{ArgsId, CLOCK_RANGE};

use super::Fault;
use super::containers::{Container, Containers, Queue, Site};
use super::header::{Field, Kind, Record};
use super::links::{End, Links};
use super::types::Types;
use crate::import::TimeUnit;
use crate::import::json::scaled;
use crate::import::lines::number;

pub(super) struct Events<'b> {
    pub builder: &'b mut Builder,
    unit: TimeUnit,
    types: Types,
    containers: Containers<'b>,
    links: Links,
    latest: Option<Nanos>,
}

impl<'b> Events<'b> {
    pub fn new(builder: &'b mut Builder, source: &'b Source, unit: TimeUnit) -> Self {
        let (types, containers) = (Types::new(), Containers::new(source));
        Self { builder, unit, types, containers, links: Links::default(), latest: None }
    }

    /// `offset` is where the line is in the file.
    pub fn read(&mut self, record: &Record, offset: u64) -> Result<(), Fault> {
        match record.kind {
            Kind::ContainerType | Kind::StateType | Kind::OtherType | Kind::LinkType => {
                self.types.define(record)
            }
            Kind::EntityValue => self.types.define_value(record),
            Kind::CreateContainer => self.containers.create(record, &self.types.all[self.types.of(record)?]),
            Kind::DestroyContainer => {
                let (time, container) = (self.time(record)?, self.containers.find(record.get(Field::Name))?);
                self.containers.destroy(container, time, self.builder)
            }
            Kind::SetState | Kind::PushState | Kind::PopState | Kind::ResetState => self.state(record),
            Kind::NewEvent => self.instant(record),
            Kind::SetVariable | Kind::AddVariable | Kind::SubVariable => self.variable(record),
            Kind::StartLink | Kind::EndLink => self.link(record, offset),
            Kind::Unknown => Err("Lines of a kind that is not Paje's were skipped"),
        }
    }

    /// Whether a line cannot have lost the end of its last field: that is a known word, and begins no other.
    pub fn is_whole(&self, record: &Record) -> bool {
        let Some(field) = record.last else { return false };
        let words: Vec<&[u8]> = match (field, self.types.of(record)) {
            (Field::Value, Ok(id)) => self.types.all[id].values().collect(),
            (Field::Name, _) if record.kind != Kind::DestroyContainer => return false,
            (Field::Name | Field::Container | Field::Peer, _) => self.containers.directory.words().collect(),
            (Field::Key, _) => self.links.awaited_keys().collect(),
            _ => return false,
        };
        let mut like_it = words.into_iter().filter(|word| word.starts_with(record.get(field))).peekable();
        like_it.peek().is_some() && like_it.all(|word| word == record.get(field))
    }

    /// Ends what is open.
    pub fn finish(mut self, input: &Input) {
        let Some(latest) = self.latest else { return };
        let queues = self.containers.all.iter_mut().flat_map(|container| &mut container.queues);
        let mut unfinished = 0;
        for Queue { stack, is_set, .. } in queues {
            let pushed = stack.depth().saturating_sub(usize::from(*is_set));
            unfinished += pushed;
            // An unfinished slice lasts to the trace's end, and so must the one around it.
            if pushed > 0 {
                self.builder.promise(latest);
                stack.abandon_down_to(0, self.builder);
            } else if stack.advance(latest).is_ok() {
                stack.end_down_to(0, self.builder);
            }
        }
        if unfinished > 0 {
            let place = input.place();
            self.builder
                .warnings
                .note(format!("States not popped when the file ends: {unfinished}, at {place}"));
        }
        self.links.finish(self.builder);
    }

    fn time(&mut self, record: &Record) -> Result<Nanos, Fault> {
        let time = scaled(&record.decimal(Field::Time), self.unit.exponent());
        let time = time.filter(|time| CLOCK_RANGE.contains(time));
        self.latest = self.latest.max(time);
        time.ok_or("Lines with a missing or unusable time were skipped")
    }

    fn site(&mut self, record: &Record) -> Result<Site, Fault> {
        let container = self.containers.find(record.get(Field::Container))?;
        Ok(Site { container, type_id: self.types.of(record)?, time: self.time(record)? })
    }

    fn state(&mut self, record: &Record) -> Result<(), Fault> {
        let site @ Site { time, container, type_id } = self.site(record)?;
        let its_type = &mut self.types.all[type_id];
        let Queue { stack, is_set, .. } = self.containers.states(site, &its_type.name, self.builder)?;
        let kept = match record.kind {
            Kind::PushState => stack.depth(),
            Kind::PopState => stack.depth().checked_sub(1).ok_or("Pops with no state open were skipped")?,
            _ => 0,
        };
        let outcome = stack.advance(time);
        stack.end_down_to(kept, self.builder);
        if kept == 0 {
            *is_set = record.kind == Kind::SetState;
        }
        let mut is_exchanging = false;
        if matches!(record.kind, Kind::SetState | Kind::PushState) {
            let label = its_type.label(record.get(Field::Value), self.builder);
            stack.begin(label, self.builder.args(&record.arguments()));
            is_exchanging = self.builder.name(label).starts_with("MPI_Sendrecv");
        }
        self.containers.all[container].is_exchanging = is_exchanging;
        outcome
    }

    fn instant(&mut self, record: &Record) -> Result<(), Fault> {
        let Site { time, container, type_id } = self.site(record)?;
        let its_type = &mut self.types.all[type_id];
        let label = its_type.label(record.get(Field::Value), self.builder);
        let args = self.builder.args(&record.arguments());
        let stack = self.containers.instants(container, &its_type.name, self.builder);
        stack.instant(time, label, args, self.builder);
        Ok(())
    }

    fn variable(&mut self, record: &Record) -> Result<(), Fault> {
        const UNUSABLE: Fault = "Values of variables that are not numbers were skipped";
        let site @ Site { time, type_id, .. } = self.site(record)?;
        let operand: f64 = number(&record.decimal(Field::Value)).ok_or(UNUSABLE)?;
        let name = &self.types.all[type_id].name;
        let (counter, value) = self.containers.variable(site, name, self.builder);
        let changed = match record.kind {
            Kind::AddVariable => *value + operand,
            Kind::SubVariable => *value - operand,
            _ => operand,
        };
        *value = Some(changed).filter(|value| value.is_finite()).ok_or(UNUSABLE)?;
        self.builder.sample(*counter, time, *value);
        Ok(())
    }

    fn link(&mut self, record: &Record, offset: u64) -> Result<(), Fault> {
        let Site { time, container, type_id } = self.site(record)?;
        let (peer, value) = (self.containers.find(record.get(Field::Peer))?, record.get(Field::Value));
        let (its_type, is_start) = (&mut self.types.all[type_id], record.kind == Kind::StartLink);
        if its_type.is_topology || value == b"topology" {
            self.builder.leave_out("links of the network's topology", is_start.into());
            return Ok(());
        }
        let is_message = self.containers.all[peer].rank.is_some() && its_type.name != "MIGRATE_LINK";
        let label = (!is_message).then(|| its_type.label(value, self.builder));

        let stacks = || self.containers.all[peer].queues.iter().map(|queue| &queue.stack);
        // SimGrid reports some receives just after their call's end.
        let in_state = (stacks().find_map(|stack| stack.innermost(time)))
            .or_else(|| stacks().find_map(|stack| stack.just_ended(time).filter(|_| !is_start)));
        let anchor = in_state.unwrap_or_else(|| {
            let name = if is_start { "send" } else { "receive" };
            let label = label.unwrap_or_else(|| self.builder.label(name, "mpi"));
            let stack = self.containers.instants(peer, &its_type.name, self.builder);
            stack.instant(time, label, ArgsId::NONE, self.builder)
        });
        let Container { rank, is_exchanging, .. } = self.containers.all[peer];
        let is_of_exchange = is_message && is_exchanging;
        let end = End { is_start, anchor, label, bytes: record.size(), rank, is_of_exchange, offset };
        self.links.add((type_id, container, record.get(Field::Key).into()), end, self.builder)
    }
}
