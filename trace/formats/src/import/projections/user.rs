//! What the program itself adds to a log: events, notes, statistics and its use of memory.

use std::collections::btree_map::{BTreeMap, Entry};

use rustc_hash::FxHashMap;
use serde_json::json;
use tracescape_core::Nanos;
use tracescape_core::builder::{Builder, Event, PlaceId, PlaceKind};

use super::Fault;
use super::log::{Log, UNUSABLE, nanos};
use crate::import::lines::{number, text, words};

/// Of a note's length.
const MAX_DIGITS: usize = 9;

pub(super) struct UserEvents {
    device: PlaceId,
    queue: PlaceId,
    /// When each open event began, by its number and what tells it from its like.
    begins: BTreeMap<(i64, i64), Nanos>,
    counters: FxHashMap<String, PlaceId>,
}

impl UserEvents {
    pub fn new(device: PlaceId, builder: &mut Builder) -> Self {
        let queue = builder.add_place(PlaceKind::Queue, Some(device), "user events".to_owned());
        Self { device, queue, begins: BTreeMap::new(), counters: FxHashMap::default() }
    }
}

/// The note that follows so many words: its length, and its text. Before Charm++ 6.11 a space parts the two.
/// Since then nothing does, and the text may begin with digits too.
fn note_in(line: &[u8], skipped: usize) -> Result<String, Fault> {
    let rest = (0..skipped).fold(line.trim_ascii_start(), |rest, _| {
        rest[rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len())..].trim_ascii_start()
    });
    let digits = rest.iter().take(MAX_DIGITS).take_while(|byte| byte.is_ascii_digit()).count();
    let exact = (1..=digits).find_map(|at| {
        let (len, note) = (number::<usize>(&rest[..at])?, &rest[at..]);
        [Some(note), note.strip_prefix(b" ")].into_iter().flatten().find(|note| note.len() == len)
    });
    // An editor may have trimmed the line, or changed its encoding.
    exact.or((digits > 0).then(|| &rest[digits..])).map(|note| text(note.trim_ascii())).ok_or(UNUSABLE)
}

impl Log<'_> {
    /// Those that are still open are unfinished.
    pub fn finish_user_events(&mut self) {
        for ((id, _), time) in std::mem::take(&mut self.user.begins) {
            self.slice(id, time, None, b"");
        }
    }

    pub fn user_record(&mut self, fields: &[i64], line: &[u8]) -> Result<(), Fault> {
        match *fields {
            [13, id, time, ..] => self.instant(&self.name(id), nanos(time)?, b""),
            [26, value, time, ..] => {
                self.instant("user value", nanos(time)?, json!({ "value": value }).to_string().as_bytes())
            }
            [28, time, ..] => {
                let note = json!({ "note": note_in(line, 2)? }).to_string();
                self.instant("note", nanos(time)?, note.as_bytes())
            }
            [30, phase, time, ..] => self.instant(&format!("end of phase {phase}"), nanos(time)?, b""),
            [29, start, end, id, ..] if start <= end => {
                let note = json!({ "note": note_in(line, 4)? }).to_string();
                self.slice(id, nanos(start)?, Some(nanos(end)?), note.as_bytes());
                Ok(())
            }
            // Both records of a pair have the same event number.
            [100, id, time, event, ..] => self.edge((id, event), nanos(time)?, true),
            [kind @ (98 | 99), id, time, _, _, ref nesting @ ..] => {
                self.edge((id, !nesting.first().unwrap_or(&0)), nanos(time)?, kind == 98)
            }
            [27, bytes, time, ..] => self.sample("memory".to_owned(), nanos(time)?, bytes as f64),
            [32, time, ..] => {
                let value = words(line).nth(3).and_then(number).ok_or(UNUSABLE)?;
                let id = words(line).nth(5).and_then(number).ok_or(UNUSABLE)?;
                let name = self.run.summary.statistics.get(&id).cloned();
                self.sample(name.unwrap_or_else(|| format!("statistic {id}")), nanos(time)?, value)
            }
            [13 | 26..=30 | 32 | 98..=100, ..] => Err(UNUSABLE),
            _ => {
                self.builder.leave_out("records of other kinds", 1);
                Ok(())
            }
        }
    }

    fn name(&self, id: i64) -> String {
        self.run.summary.user_events.get(&id).cloned().unwrap_or_else(|| format!("user event {id}"))
    }

    fn instant(&mut self, name: &str, time: Nanos, args: &[u8]) -> Result<(), Fault> {
        let label = self.builder.label(name, "user");
        self.builder.instant(Event { place: self.user.queue, time, label, args });
        Ok(())
    }

    fn slice(&mut self, id: i64, time: Nanos, end: Option<Nanos>, args: &[u8]) {
        let label = self.builder.label(&self.name(id), "user");
        self.builder.slice(Event { place: self.user.queue, time, label, args }, end);
    }

    fn edge(&mut self, key: (i64, i64), time: Nanos, can_begin: bool) -> Result<(), Fault> {
        match self.user.begins.entry(key) {
            Entry::Occupied(begin) => {
                let start = begin.remove();
                self.slice(key.0, start.min(time), Some(start.max(time)), b"");
            }
            Entry::Vacant(begin) if can_begin => {
                begin.insert(time);
            }
            Entry::Vacant(_) => return Err("Ends with nothing open were skipped"),
        }
        Ok(())
    }

    fn sample(&mut self, name: String, time: Nanos, value: f64) -> Result<(), Fault> {
        let value = Some(value).filter(|value| value.is_finite()).ok_or(UNUSABLE)?;
        let add =
            |name: &String| self.builder.add_place(PlaceKind::Counter, Some(self.user.device), name.clone());
        let counter = *self.user.counters.entry(name).or_insert_with_key(add);
        self.builder.sample(counter, time, value);
        Ok(())
    }
}
