//! One processor's log: a record a line, its kind first, with times in microseconds.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;
use tracescape_core::builder::{Builder, PlaceKind};
use tracescape_core::input::Input;
use tracescape_core::model::{ArgsId, CLOCK_RANGE};
use tracescape_core::{LabelId, Nanos};

use super::messages::End;
use super::user::UserEvents;
use super::{Fault, Run};
use crate::import::lines::{each_line, number, untrimmed, words};
use crate::import::stack::Stack;

pub(super) const HEADER: &[u8] = b"PROJECTIONS-RECORD";
pub(super) const UNUSABLE: Fault = "Records with missing or unusable fields were skipped";
/// How many open slices an end may pass over to reach its begin.
const MAX_UNENDED: usize = 8;
/// No record has more that are used, and a multicast lists any number of processors.
const MAX_FIELDS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Activity {
    Entry,
    Pack,
    Unpack,
    Flush,
}

pub(super) struct Log<'a> {
    processor: u32,
    pub run: &'a mut Run,
    pub builder: &'a mut Builder,
    stack: Stack,
    /// What each open slice is.
    activities: Vec<Activity>,
    entry_labels: FxHashMap<i64, LabelId>,
    /// By entry method and index: the chare's number in `chare_numbers`, and its arguments.
    chares: FxHashMap<(i64, [i64; 6]), (usize, String)>,
    chare_numbers: FxHashMap<String, usize>,
    /// Which message has reached which chare. A threaded method names it again each time it resumes.
    delivered: FxHashSet<((u32, u32), usize)>,
    pub user: UserEvents,
    has_ended: bool,
}

pub(super) fn read(input: &mut Input, processor: u32, run: &mut Run, builder: &mut Builder) {
    let device = builder.add_place(PlaceKind::Device, Some(run.host), format!("PE {processor}"));
    builder.place(device).order = (processor.into(), 0);
    let queue = builder.add_place(PlaceKind::Queue, Some(device), "entry methods".to_owned());
    let mut log = Log {
        processor,
        run,
        stack: Stack::new(queue),
        activities: Vec::new(),
        entry_labels: FxHashMap::default(),
        chares: FxHashMap::default(),
        chare_numbers: FxHashMap::default(),
        delivered: FxHashSet::default(),
        user: UserEvents::new(device, builder),
        builder,
        has_ended: false,
    };
    let mut fields = Vec::new();
    let cut = each_line(input, |line, input| {
        fields.clear();
        fields.extend(words(line).map_while(number::<i64>).take(MAX_FIELDS));
        if !line.starts_with(HEADER)
            && let Err(fault) = log.record(&fields, untrimmed(input))
        {
            log.builder.warnings.count(fault, || input.place());
        }
    });
    log.stack.abandon_down_to(0, log.builder);
    log.finish_user_events();
    let early =
        || (!log.has_ended).then(|| format!("The log stops before the run's end, at {}", input.place()));
    cut.or_else(early).into_iter().for_each(|warning| builder.warnings.note(warning));
}

pub(super) fn nanos(micros: i64) -> Result<Nanos, Fault> {
    micros.checked_mul(1000).filter(|time| CLOCK_RANGE.contains(time)).ok_or(UNUSABLE)
}

impl Log<'_> {
    /// `fields` are the whole numbers that `line` begins with. The kinds are those of Charm++'s
    /// `trace-common.h`.
    fn record(&mut self, fields: &[i64], line: &[u8]) -> Result<(), Fault> {
        match *fields {
            // A creation: plain, broadcast or multicast.
            [1 | 20 | 21, _, entry, time, event, _, bytes, ..] => {
                self.creation(entry, nanos(time)?, event, bytes)
            }
            [2, _, entry, time, event, source, bytes, ref rest @ ..] => {
                let rest = rest.get(1..).unwrap_or_default();
                self.begin_entry(entry, nanos(time)?, (source, event), bytes, rest)
            }
            [3, _, _, time, ..] => self.end(Activity::Entry, nanos(time)?),
            [16, time, ..] => self.begin(Activity::Pack, "pack", "packing", nanos(time)?),
            [17, time, ..] => self.end(Activity::Pack, nanos(time)?),
            [18, time, ..] => self.begin(Activity::Unpack, "unpack", "packing", nanos(time)?),
            [19, time, ..] => self.end(Activity::Unpack, nanos(time)?),
            [8, time, ..] => self.begin(Activity::Flush, "write the log", "tracing", nanos(time)?),
            [9, time, ..] => self.end(Activity::Flush, nanos(time)?),
            // The computation ends, or tracing is turned off.
            [kind @ (7 | 12), time, ..] => {
                self.has_ended |= kind == 7;
                let outcome = self.stack.advance(nanos(time)?);
                self.stack.end_down_to(0, self.builder);
                self.activities.clear();
                outcome
            }
            // The computation or tracing begins. Idle time is the gaps.
            [6 | 11 | 14 | 15, _, ..] => Ok(()),
            [] | [1..=3 | 6..=9 | 11 | 12 | 14..=21, ..] => Err(UNUSABLE),
            _ => self.user_record(fields, line),
        }
    }

    fn begin(&mut self, activity: Activity, name: &str, category: &str, time: Nanos) -> Result<(), Fault> {
        let outcome = self.stack.advance(time);
        self.stack.begin(self.builder.label(name, category), ArgsId::NONE);
        self.activities.push(activity);
        outcome
    }

    fn end(&mut self, activity: Activity, time: Nanos) -> Result<(), Fault> {
        let above = self.activities.iter().rev().take(MAX_UNENDED).position(|&open| open == activity);
        let depth = self.activities.len() - (above.ok_or("Ends with nothing open were skipped")? + 1);
        let outcome = self.stack.advance(time);
        self.stack.end_down_to(depth, self.builder);
        self.activities.truncate(depth);
        outcome
    }

    fn creation(&mut self, entry: i64, time: Nanos, event: i64, bytes: i64) -> Result<(), Fault> {
        let (Ok(event), Ok(bytes)) = (event.try_into(), bytes.try_into()) else { return Err(UNUSABLE) };
        let anchor = self.stack.innermost(time).unwrap_or_else(|| {
            let label = self.builder.label("send", "sending");
            let to = self.run.summary.entry(entry).map(|(name, chare)| format!("{}::{name}", chare.name));
            let args = to.map(|to| json!({ "to": to }).to_string()).unwrap_or_default();
            self.stack.instant(time, label, self.builder.args(args.as_bytes()), self.builder)
        });
        let id = (self.processor, event);
        self.run.messages.creations.push(End { id, entry: entry as i32, bytes, anchor });
        Ok(())
    }

    /// `rest` begins with the chare's index.
    fn begin_entry(
        &mut self,
        entry: i64,
        time: Nanos,
        (source, event): (i64, i64),
        bytes: i64,
        rest: &[i64],
    ) -> Result<(), Fault> {
        let mut outcome = self.stack.advance(time);
        let known = self.run.summary.entry(entry);
        let label = *self.entry_labels.entry(entry).or_insert_with(|| match known {
            Some((name, chare)) => {
                let category = if chare.is_runtime() { "runtime" } else { "entry" };
                self.builder.label(&format!("{}::{name}", chare.name), category)
            }
            None => self.builder.label(&format!("entry {entry}"), "entry"),
        });
        if known.is_none() {
            outcome = Err("Entry methods that the summary does not name go by their numbers");
        }
        let index = match known.map_or(Some(0), |(_, chare)| chare.dimensions) {
            Some(dimensions) => rest.get(..dimensions.min(6)),
            None => rest.get(..4).filter(|index| index.iter().any(|&part| part > 0)),
        };
        let (index, mut key) = (index.unwrap_or_default(), [-1; 6]);
        key[..index.len()].copy_from_slice(index);
        let (chare, args) = self.chares.entry((entry, key)).or_insert_with(|| {
            let name = known.map_or("chare", |(_, chare)| &chare.name);
            // A group has a member on each processor, and a lone chare stays on its own.
            let place =
                if index.is_empty() { format!(" on PE {}", self.processor) } else { format!("{index:?}") };
            let args = json!({ "chare": format!("{name}{place}") }).to_string();
            let count = self.chare_numbers.len();
            (*self.chare_numbers.entry(args.clone()).or_insert(count), args)
        });
        self.stack.begin(label, self.builder.args(args.as_bytes()));
        self.activities.push(Activity::Entry);

        if let (Ok(source), Ok(event), Ok(bytes)) = (source.try_into(), event.try_into(), bytes.try_into())
            && self.delivered.insert(((source, event), *chare))
            && let Some(anchor) = self.stack.innermost(time)
        {
            self.run.messages.begins.push(End { id: (source, event), entry: entry as i32, bytes, anchor });
        }
        outcome
    }
}
