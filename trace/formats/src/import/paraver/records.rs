//! States, events and messages. A thread's states and MPI calls share its track, and its other regions have one for each type.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Anchor, Binding, Builder, Event, PlaceId, PlaceKind};
use tracescape_core::input::{Source, refuse_bomb};
use tracescape_core::model::{ArgsId, CLOCK_RANGE};
use tracescape_core::{LabelId, Nanos, Role, text};

use super::Header;
use super::names::{Names, Rows};
use crate::import::arguments::Arguments;
use crate::import::format::Fault;
use crate::import::places::{self, Places};

const MPI_CALLS: RangeInclusive<i64> = 50_000_001..=50_000_005;
const COLLECTIVE: i64 = 50_000_002;
const SENT_BYTES: i64 = 50_100_001;
const IS_ROOT: i64 = 50_100_003;
const COMMUNICATOR: i64 = 50_100_004;
/// The application as a whole, and Extrae's start and flushes.
const TRACER: RangeInclusive<i64> = 40_000_001..=40_000_003;
/// Each reading is of the time since the one before.
const HARDWARE_COUNTERS: RangeInclusive<i64> = 42_000_000..=42_999_999;
/// Those of `getrusage` and `mallinfo`.
const OTHER_COUNTERS: RangeInclusive<i64> = 45_000_000..=46_999_999;
/// Callers and source lines, which have an "End" among their values though they are no regions.
const SITES: [RangeInclusive<i64>; 5] = [
    30_000_000..=30_000_199,
    60_000_100..=60_000_199,
    63_000_119..=63_000_119,
    70_000_000..=70_000_199,
    80_000_000..=80_000_199,
];
/// Parallel constructs, and the functions of threads, users and tasks. In any other type, a value ends the one before.
const NESTING: [i64; 5] = [60_000_001, 60_000_018, 60_000_019, 60_000_020, 60_000_023];
/// Past so many combinations of size and tag, messages are told only by their size.
const MAX_TAGGED: usize = 65_535;
const MALFORMED: Fault = "Records that are malformed were skipped";

/// Only `Running` is useful time.
fn role_of(state: i64) -> Role {
    match state {
        1 => Role::Work,
        2 | 14 | 18 | 19 | 24 => Role::Scaffolding,
        3 | 4 | 6 | 8 | 10 | 11 | 13 | 16 | 20..=23 | 25..=29 => Role::Communication,
        17 => Role::Transfer,
        _ => Role::Wait,
    }
}

struct Thread {
    place: PlaceId,
    device: PlaceId,
    number: i64,
    /// Each with its type and the time of its last reading, in the order of a record's readings.
    counters: Vec<(i64, PlaceId, Option<Nanos>)>,
}

pub(super) struct Records<'a> {
    pub builder: &'a mut Builder,
    source: &'a Source<'a>,
    header: Header,
    names: &'a Names,
    rows: &'a Rows,
    hosts: FxHashMap<i64, PlaceId>,
    places: Places,
    /// By application, task and thread.
    numbers: FxHashMap<[i64; 3], usize>,
    threads: Vec<Thread>,
    /// By thread and type.
    counters: FxHashMap<(usize, i64), usize>,
    open: FxHashMap<(usize, i64), Vec<Event>>,
    states: FxHashMap<i64, LabelId>,
    /// By type, value and communicator.
    regions: FxHashMap<(i64, i64, Option<i64>), LabelId>,
    messages: FxHashMap<(i64, Option<i64>), LabelId>,
    fields: Vec<i64>,
    arguments: Arguments,
    latest: Nanos,
    /// A number can stand for a long name.
    read_len: u64,
    written_len: u64,
}

/// Counters that have wrapped round fill all 64 bits, and so are taken as they wrap.
#[inline]
fn split(line: &[u8], fields: &mut Vec<i64>) -> Option<()> {
    fields.clear();
    let (mut number, mut digits, mut sign) = (0_i64, 0, 1);
    for &byte in line {
        match byte {
            b'0'..=b'9' => {
                (number, digits) = (number.wrapping_mul(10).wrapping_add(i64::from(byte - b'0')), digits + 1)
            }
            b':' if (1..=20).contains(&digits) => {
                fields.push(number.wrapping_mul(sign));
                (number, digits, sign) = (0, 0, 1);
            }
            b'-' if digits == 0 => sign = -1,
            _ => return None,
        }
    }
    (1..=20).contains(&digits).then(|| fields.push(number.wrapping_mul(sign)))
}

impl<'a> Records<'a> {
    pub fn new(
        builder: &'a mut Builder,
        source: &'a Source,
        header: Header,
        names: &'a Names,
        rows: &'a Rows,
    ) -> Self {
        let (hosts, places, numbers, threads, counters, open, states, regions, messages, fields, arguments) =
            Default::default();
        let (latest, read_len, written_len) = Default::default();
        Self {
            builder,
            source,
            header,
            names,
            rows,
            hosts,
            places,
            numbers,
            threads,
            counters,
            open,
            states,
            regions,
            messages,
            fields,
            arguments,
            latest,
            read_len,
            written_len,
        }
    }

    pub fn read(&mut self, line: &[u8]) -> Result<(), Fault> {
        // Comments, communicators and offsets.
        if matches!(line, [b'#', ..] | [b'c' | b'i', b':', ..]) {
            return Ok(());
        }
        self.read_len += line.len() as u64;
        let mut fields = std::mem::take(&mut self.fields);
        let outcome = split(line, &mut fields).ok_or(MALFORMED).and_then(|()| self.record(&fields));
        self.fields = fields;
        outcome
    }

    fn record(&mut self, fields: &[i64]) -> Result<(), Fault> {
        match *fields {
            [1, _, application, task, thread, start, end, state] if start <= end => {
                let (thread, time, end) =
                    (self.thread([application, task, thread])?, self.time(start)?, self.time(end)?);
                let add =
                    || self.builder.label_as(&self.names.state(state), "state", &[], Some(role_of(state)));
                let label = *self.states.entry(state).or_insert_with(add);
                self.builder.slice(
                    Event { place: self.threads[thread].place, time, label, args: ArgsId::NONE },
                    Some(end),
                );
            }
            [2, _, application, task, thread, time, ref pairs @ ..]
                if let (pairs @ [_, ..], []) = pairs.as_chunks() =>
            {
                let (thread, time) = (self.thread([application, task, thread])?, self.time(time)?);
                self.events(thread, time, pairs);
            }
            // Each end has a logical and a physical time: those of the call's start, and of the data.
            [3, _, a, b, c, sent, _, _, d, e, f, _, received, bytes, tag] => {
                let [from, to] = [self.thread([a, b, c])?, self.thread([d, e, f])?]
                    .map(|thread| self.threads[thread].place);
                let from = Anchor { place: from, time: self.time(sent)?, binding: Binding::Enclosing };
                let to = Anchor { place: to, time: self.time(received)?, binding: Binding::Before };
                let label = self.message(bytes, tag);
                self.builder.flow(from, to, label);
            }
            [4, ..] => self.builder.leave_out("records of global communication", 1),
            _ => return Err(MALFORMED),
        }
        Ok(())
    }

    #[inline]
    fn time(&mut self, time: i64) -> Result<Nanos, Fault> {
        let time = time.checked_mul(self.header.unit).filter(|time| CLOCK_RANGE.contains(time));
        time.inspect(|&time| self.latest = self.latest.max(time))
            .ok_or("Records with an unusable time were skipped")
    }

    #[inline]
    fn thread(&mut self, key: [i64; 3]) -> Result<usize, Fault> {
        match self.numbers.get(&key) {
            Some(&known) => Ok(known),
            None => self.add_thread(key).ok_or("Records of threads that the header lacks were skipped"),
        }
    }

    fn add_thread(&mut self, key @ [application, task, number]: [i64; 3]) -> Option<usize> {
        let index = |number: i64| usize::try_from(number).ok()?.checked_sub(1);
        let task = self
            .header
            .applications
            .get(index(application)?)?
            .get(index(task)?)
            .filter(|task| (1..=task.threads).contains(&number))?;
        let host = *self.hosts.entry(task.node).or_insert_with(|| {
            let name = index(task.node)
                .and_then(|at| self.rows.nodes.get(at))
                .cloned()
                .unwrap_or_else(|| format!("node {}", task.node));
            let host =
                places::add(self.builder, None, PlaceKind::Host, (self.source.index as i64, task.node), name);
            self.builder.place(host).qualifier += self.source.fallback_host;
            host
        });
        let device = self
            .places
            .of(self.builder, (host, PlaceKind::Device, (0, task.rank)), || format!("rank {}", task.rank));
        let name = index(task.first_thread.saturating_add(number)).and_then(|at| self.rows.threads.get(at));
        let name = name
            .filter(|name| !name.starts_with("THREAD "))
            .cloned()
            .unwrap_or_else(|| format!("thread {}", number - 1));
        let place = places::add(self.builder, Some(device), PlaceKind::Queue, (0, number - 1), name);
        self.threads.push(Thread { place, device, number, counters: Vec::new() });
        Some(*self.numbers.entry(key).or_insert(self.threads.len() - 1))
    }

    fn message(&mut self, bytes: i64, tag: i64) -> LabelId {
        let tag = Some(tag)
            .filter(|_| self.messages.len() < MAX_TAGGED || self.messages.contains_key(&(bytes, Some(tag))));
        *self.messages.entry((bytes, tag)).or_insert_with(|| {
            self.arguments.clear().add("bytes", &bytes);
            tag.inspect(|tag| self.arguments.add("tag", tag));
            self.builder.label_with("message", "message", self.arguments.json())
        })
    }

    /// Its value 0 has a name, such as "End" or "Outside MPI".
    fn is_region(&self, kind: i64) -> bool {
        MPI_CALLS.contains(&kind)
            || !SITES.iter().any(|sites| sites.contains(&kind)) && self.names.value(kind, 0).is_some()
    }

    /// What is neither a reading nor a region is an argument of the region that begins with it, or else of an instant.
    fn events(&mut self, thread: usize, time: Nanos, pairs: &[[i64; 2]]) {
        let is_reading = |kind: &i64| HARDWARE_COUNTERS.contains(kind) || OTHER_COUNTERS.contains(kind);
        let (mut readings, mut first_other, mut communicator, mut begins) = (0.., None, None, false);
        self.arguments.clear();
        for &[kind, value] in pairs {
            match kind {
                _ if is_reading(&kind) => {
                    self.reading(thread, (readings.next().unwrap_or(0), kind), time, value)
                }
                COMMUNICATOR => communicator = Some(value),
                SENT_BYTES => self.arguments.add("bytes", &value),
                IS_ROOT if value != 0 => {
                    self.arguments.add("root", &self.builder.place(self.threads[thread].device).order.1)
                }
                _ if self.is_region(kind) => begins |= value != 0,
                _ if value == 0 && SITES.iter().any(|sites| sites.contains(&kind))
                    || self.builder.refusal().is_set() => {}
                _ => {
                    first_other.get_or_insert(kind);
                    match self.names.value(kind, value) {
                        Some(name) => self.arguments.add(&self.names.of_type(kind), name),
                        None => self.arguments.add(&self.names.of_type(kind), &value),
                    }
                    refuse_bomb(
                        self.builder.refusal(),
                        self.read_len,
                        self.written_len + self.arguments.json().len() as u64,
                        "",
                    );
                }
            }
        }
        self.written_len += self.arguments.json().len() as u64;
        let args =
            self.builder.args(if begins || first_other.is_some() { self.arguments.json() } else { &[] });
        for &[kind, value] in pairs.iter().filter(|[kind, _]| !is_reading(kind)) {
            if self.is_region(kind) {
                self.region(thread, [kind, value], time, communicator, args);
            }
        }
        if let Some(kind) = first_other.filter(|_| !begins) {
            let label = self.builder.label(&self.names.of_type(kind), "event");
            self.builder.instant(Event { place: self.threads[thread].place, time, label, args });
        }
    }

    /// `nth` is its place among its record's readings, and nearly always among its thread's counters.
    #[inline]
    fn reading(&mut self, thread: usize, (nth, kind): (usize, i64), time: Nanos, value: i64) {
        let at = match self.threads[thread].counters.get(nth) {
            Some(own) if own.0 == kind => nth,
            _ => self.counter(thread, kind),
        };
        let (_, place, before) = &mut self.threads[thread].counters[at];
        let since = before.replace(time).filter(|_| HARDWARE_COUNTERS.contains(&kind));
        self.builder.sample(*place, since.unwrap_or(time), value as f64);
    }

    fn counter(&mut self, thread: usize, kind: i64) -> usize {
        *self.counters.entry((thread, kind)).or_insert_with(|| {
            let (name, Thread { device, number, counters, .. }) =
                (self.names.of_type(kind), &mut self.threads[thread]);
            let name = name.split(" [").next().unwrap_or_default();
            let name = if *number == 1 { name.to_owned() } else { format!("{name}, thread {}", *number - 1) };
            counters.push((
                kind,
                places::add(self.builder, Some(*device), PlaceKind::Counter, (*number, kind), name),
                None,
            ));
            counters.len() - 1
        })
    }

    fn region(
        &mut self,
        thread: usize,
        [kind, value]: [i64; 2],
        time: Nanos,
        communicator: Option<i64>,
        args: ArgsId,
    ) {
        let open = self.open.entry((thread, kind)).or_default();
        if let Some(ended) = open.pop_if(|_| value == 0 || !NESTING.contains(&kind)) {
            self.builder.slice(ended, Some(time.max(ended.time)));
        }
        if value == 0 {
            return;
        }
        let (is_call, Thread { place, device, number, .. }) =
            (MPI_CALLS.contains(&kind), &self.threads[thread]);
        let label = *self.regions.entry((kind, value, communicator)).or_insert_with(|| {
            let type_name = self.names.of_type(kind);
            let name = match self.names.value(kind, value) {
                Some("Begin") => type_name.to_string(),
                Some(name) => name.to_owned(),
                None if is_call => format!("MPI call {value}"),
                None => format!("{type_name} {value}"),
            };
            let shared = communicator.map(|id| format!(r#"{{"comm":"{id}"}}"#)).unwrap_or_default();
            match kind {
                COLLECTIVE => self.builder.label_with(&name, "collective", shared.as_bytes()),
                _ if is_call => self.builder.label(&name, "mpi"),
                _ if TRACER.contains(&kind) => self.builder.label(&name, "tracing"),
                // The states say what happens meanwhile.
                _ => self.builder.label_as(&name, &type_name, &[], Some(Role::Annotation)),
            }
        });
        let name = || format!("thread {}: {}", number - 1, self.names.of_type(kind));
        let place = if is_call {
            *place
        } else {
            self.places.of(self.builder, (*device, PlaceKind::Queue, (*number, kind)), name)
        };
        open.push(Event { place, time, label, args });
    }

    /// A file can also be cut between two lines.
    pub fn check_end(&mut self) {
        if self.latest < self.header.end - self.header.end / 100 {
            let [own, promised] = [self.latest, self.header.end].map(text::time);
            self.builder
                .warnings
                .note(format!("Its records end at {own} of the header's {promised}, so it may be cut off"));
        }
    }

    pub fn finish(self) {
        let mut open = Vec::from_iter(self.open);
        open.sort_unstable_by_key(|(key, _)| *key);
        open.into_iter().flat_map(|(_, events)| events).for_each(|event| self.builder.slice(event, None));
    }
}
