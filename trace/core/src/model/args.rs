//! The arguments of all events, each the text of a JSON object, parsed only when asked for.

mod chunk;
mod columns;
mod recent;
mod repair;
mod shapes;

use std::borrow::Cow;
use std::io;
use std::sync::{Arc, Mutex};

use serde_json::{Map, Value};

use crate::memory::{Memory, locked};
use crate::stored::Stored;
use chunk::{Entry, FULL_LEN, Packed, Plain};
pub use columns::ValueTest;
pub(crate) use columns::{ArgColumns, BlockArgs, passes};
use recent::Recent;
use repair::is_valid;
use repair::repaired;
pub use repair::valid;
pub(crate) use shapes::Shapes;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ArgsId(pub u32);

impl ArgsId {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn to_bits(self) -> i64 {
        self.0.into()
    }

    #[inline]
    pub fn from_bits(bits: i64) -> Self {
        Self(bits as u32)
    }

    #[inline]
    fn of_entry(index: usize) -> Self {
        Self(u32::try_from(index + 1).unwrap_or(0))
    }
}

/// Arguments that were compressed apart from any [`Args`], so that many threads can do it at once.
#[derive(Default)]
pub struct ArgsBatch(Vec<Packed>);

impl ArgsBatch {
    pub fn new<'a>(objects: impl Iterator<Item = &'a [u8]>) -> Self {
        let (mut chunks, mut tail) = (Vec::new(), Plain::default());
        for json in objects {
            tail.push(Entry::Json(json));
            if tail.is_full() {
                chunks.push(tail.pack());
            }
        }
        chunks.extend((tail.len() > 0).then(|| tail.pack()));
        Self(chunks)
    }
}

/// Where a batch went.
#[derive(Clone, Copy)]
pub struct BatchIds {
    first: usize,
}

impl BatchIds {
    #[inline]
    pub fn nth(self, index: usize) -> ArgsId {
        ArgsId::of_entry(self.first + index)
    }
}

#[derive(Clone, Debug)]
struct Chunk {
    first_entry: usize,
    packed_len: usize,
    bytes: Stored,
}

/// A clone shares the compressed chunks.
#[derive(Clone, Debug, Default)]
pub struct Args {
    memory: Arc<Memory>,
    chunks: Vec<Chunk>,
    entries_in_chunks: usize,
    tail: Plain,
    recent: OwnRecent,
    /// It is gone through once for each track.
    is_swept: bool,
}

/// Not passed on to a clone, whose later chunks may be others.
#[derive(Debug, Default)]
struct OwnRecent(Mutex<Recent>);

/// Bytes of decompressed chunks to keep: an eighth of the budget's quarter, within these bounds.
const RECENT_ROOM: (u64, u64) = (256 << 10, 64 << 20);
const SWEEP_ROOM: usize = 2 << 20;

impl Clone for OwnRecent {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Args {
    /// Chunks that were spilled to another memory are lost.
    pub(crate) fn move_to(&mut self, memory: &Arc<Memory>) {
        self.memory = memory.clone();
    }

    /// For going through all of it, track by track.
    pub(crate) fn for_sweeps(&self) -> Self {
        Self { is_swept: true, ..self.clone() }
    }

    fn recent_room(&self) -> usize {
        let room = (self.memory.quarter() / 8).clamp(RECENT_ROOM.0, RECENT_ROOM.1) as usize;
        // Of so many, next to none would still be there for the next track.
        let is_hopeless = self.is_swept && self.chunks.len() * FULL_LEN > 3 * room;
        if is_hopeless { room.min(SWEEP_ROOM) } else { room }
    }

    pub(crate) fn count(&self) -> usize {
        self.entries_in_chunks + self.tail.len()
    }

    #[inline]
    pub fn add(&mut self, json: &[u8]) -> ArgsId {
        if has_members(json) { self.push(Entry::Json(json)) } else { ArgsId::NONE }
    }

    pub(crate) fn add_batch(&mut self, batch: &ArgsBatch) -> BatchIds {
        if !batch.0.is_empty() {
            self.pack_tail();
        }
        let first = self.entries_in_chunks;
        batch.0.iter().for_each(|packed| self.store(packed));
        BatchIds { first }
    }

    /// Notes only the ids, since their text may lie anywhere.
    pub fn join(&mut self, first: ArgsId, second: ArgsId) -> ArgsId {
        match (first, second) {
            (only, ArgsId::NONE) | (ArgsId::NONE, only) => only,
            _ => self.push(Entry::Joined(first, second)),
        }
    }

    /// As it was added, so it may need mending. Empty, and reported to the memory, if the scratch file fails.
    pub fn json(&self, id: ArgsId) -> Cow<'_, [u8]> {
        let json = self.read(id).unwrap_or_else(|cause| {
            self.memory.report_loss("the scratch file", &cause);
            Vec::new()
        });
        json.into()
    }

    fn read(&self, id: ArgsId) -> io::Result<Vec<u8>> {
        let Some(index) = (id.0 as usize).checked_sub(1) else { return Ok(Vec::new()) };
        let mut recent = locked(&self.recent.0);
        let entry = match index.checked_sub(self.entries_in_chunks) {
            Some(at) => self.tail.get(at),
            None => {
                let number = self.chunks.partition_point(|chunk| chunk.first_entry <= index) - 1;
                let chunk = &self.chunks[number];
                let plain = recent.get(number, self.recent_room(), || {
                    let packed = chunk.bytes.read(0..chunk.packed_len, &self.memory)?;
                    Ok(Plain::unpack(&packed).ok_or(io::ErrorKind::InvalidData)?)
                })?;
                plain.get(index - chunk.first_entry)
            }
        };
        match entry.ok_or(io::ErrorKind::InvalidData)? {
            Entry::Json(json) => Ok(json.to_vec()),
            Entry::Joined(first, second) => {
                drop(recent);
                Ok(overridden(&valid(self.read(first)?), &valid(self.read(second)?)))
            }
        }
    }

    fn push(&mut self, entry: Entry) -> ArgsId {
        let id = ArgsId::of_entry(self.count());
        self.tail.push(entry);
        if self.tail.is_full() {
            self.pack_tail();
        }
        id
    }

    fn pack_tail(&mut self) {
        if self.tail.len() > 0 {
            let packed = self.tail.pack();
            self.store(&packed);
        }
    }

    fn store(&mut self, packed: &Packed) {
        let offset =
            if self.memory.keeps(packed.bytes.len()) { None } else { self.memory.spill(&packed.bytes) };
        self.chunks.push(Chunk {
            first_entry: self.entries_in_chunks,
            packed_len: packed.bytes.len(),
            bytes: Stored::new(&packed.bytes, offset),
        });
        self.entries_in_chunks += packed.entries;
    }
}

#[inline]
pub fn has_members(json: &[u8]) -> bool {
    !members(json).is_empty()
}

/// One object with the members of both.
#[inline]
pub fn joined<'a>(first: &'a [u8], second: &'a [u8]) -> Cow<'a, [u8]> {
    match (members(first), members(second)) {
        (_, []) => first.into(),
        ([], _) => second.into(),
        (first, second) => [b"{", first, b",", second, b"}"].concat().into(),
    }
}

/// As [`joined`], but a key that both have comes once, since parsers differ in which they would take.
fn overridden(first: &[u8], second: &[u8]) -> Vec<u8> {
    match [first, second].map(serde_json::from_slice::<Map<String, Value>>) {
        [Ok(mut first), Ok(second)] if second.keys().any(|key| first.contains_key(key)) => {
            first.extend(second);
            Value::from(first).to_string().into_bytes()
        }
        _ => joined(first, second).into_owned(),
    }
}

pub fn decode(json: &[u8]) -> Vec<(String, String)> {
    let text = String::from_utf8_lossy(json);
    let mut pairs = Vec::new();
    if !text.is_empty() {
        match serde_json::from_str(&text).or_else(|_| serde_json::from_str(&repaired(&text))) {
            Ok(value) => flatten(String::new(), value, &mut pairs),
            Err(_) => pairs.push(("args".to_owned(), text.into_owned())),
        }
    }
    pairs
}

/// Takes one argument out of many texts, without parsing those that are alike.
#[derive(Default)]
pub struct ArgFinder(Shapes);

impl ArgFinder {
    /// As [`decode`] has it.
    pub fn find<'a>(&mut self, json: &'a [u8], key: &str) -> Option<Cow<'a, str>> {
        const MAX_SHAPES: usize = 1024;
        if self.0.seen() > MAX_SHAPES {
            self.0 = Shapes::default();
        }
        let shape = self.0.split(json.len() as u32 / 16, json);
        match &self.0.all[shape].keys[..] {
            [None] => decode(json).into_iter().find(|(own, _)| own == key).map(|(_, value)| value.into()),
            keys => {
                let nth = keys.iter().position(|own| own.as_deref() == Some(key))?;
                Some(columns::value_text(&json[self.0.values[nth].clone()]))
            }
        }
    }
}

/// What stands between an object's braces.
fn members(json: &[u8]) -> &[u8] {
    json.get(1..json.len().saturating_sub(1)).unwrap_or_default().trim_ascii()
}

fn flatten(path: String, value: Value, pairs: &mut Vec<(String, String)>) {
    /// Each member repeats its path, so an object under a longer one stays whole.
    const LONGEST_PATH: usize = 1024;
    match value {
        Value::Object(members) if !members.is_empty() && path.len() <= LONGEST_PATH => {
            for (key, member) in members {
                flatten(if path.is_empty() { key } else { format!("{path}.{key}") }, member, pairs);
            }
        }
        Value::String(text) => pairs.push((path, text)),
        other => pairs.push((path, other.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_that_do_not_come_back_are_reported() {
        let mut args = Args::default();
        args.move_to(&Arc::new(Memory::new(0, None)));
        let ids = Vec::from_iter((0..10_000).map(|n| args.add(format!(r#"{{"n":{n}}}"#).as_bytes())));
        assert_eq!(*args.json(ids[5_000]), *br#"{"n":5000}"#);
        let without_the_file = Arc::default();
        args.move_to(&without_the_file);
        assert!(args.json(ids[0]).is_empty() && without_the_file.faults().len() == 1);
    }
}
