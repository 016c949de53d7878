//! What is known of the run as a whole.

use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};
use tracescape_core::Nanos;
use tracescape_core::builder::Warnings;
use tracescape_core::model::CLOCK_RANGE;

use super::fields::{integer, nanos};
use crate::import::json::Raw;
use crate::import::keys::Keys;

#[derive(Clone, Copy)]
pub(super) struct Rank {
    pub number: i64,
    pub count: i64,
}

/// At the run's start and end: the time of this rank, and what to add to it for that of rank 0.
pub(super) struct Clock([(Nanos, Nanos); 2]);

impl Clock {
    fn of(section: Raw) -> Option<Self> {
        let [start, end] = ["start", "end"].map(|key| {
            let reading = section.member(key);
            nanos(reading.member("local_us")).zip(nanos(reading.member("offset_us")))
        });
        Some(Self([start.or(end)?, end.or(start)?]))
    }

    pub fn correct(&self, time: Nanos) -> Nanos {
        let [(start, first), (end, last)] = self.0;
        let drift = if first == last || end <= start {
            0
        } else {
            i128::from(last - first) * i128::from(time.clamp(start, end) - start) / i128::from(end - start)
        };
        time.saturating_add(first + drift as Nanos).clamp(CLOCK_RANGE.start, CLOCK_RANGE.end - 1)
    }
}

#[derive(Default)]
pub(super) struct Header {
    pub rank: Option<Rank>,
    pub clock: Option<Clock>,
    hashes: FxHashMap<String, String>,
    /// Many instances have the same user functions, so each list of them has a number.
    instances: FxHashMap<i64, usize>,
    list_numbers: Keys,
    lists: Vec<Vec<Map<String, Value>>>,
}

impl Header {
    pub fn section(&mut self, key: Raw, value: Raw, warnings: &mut Warnings) {
        match key.bare() {
            b"files" => {
                value.members(|path, hash| _ = self.hashes.insert(path.text().into(), hash.text().into()))
            }
            b"clock" => self.clock = Clock::of(value),
            b"mpi" => {
                let rank = integer(value.member("rank")).zip(integer(value.member("ranks")));
                self.rank = rank
                    .filter(|&(number, count)| (0..count).contains(&number))
                    .map(|(number, count)| Rank { number, count });
                if self.rank.is_none() {
                    warnings.note("The header's \"mpi\" has no usable rank");
                }
            }
            // SkePU's description of the format has the hashes here, and not under "files".
            _ if value.0.starts_with(b"\"") && key.bare().contains(&b'.') => {
                _ = self.hashes.insert(key.text().into(), value.text().into())
            }
            _ => warnings
                .count("Unknown sections of the header were skipped", || format!("\"{}\"", key.text())),
        }
    }

    pub fn instance(&mut self, id: Raw, definition: Raw) {
        let list = definition.member("user_functions");
        let number = self.list_numbers.number(&[list.0]);
        if number == self.lists.len() {
            let functions = self.lists.push_mut(Vec::new());
            list.items(|function| functions.push(user_function(function)));
        }
        self.instances.extend(integer(id).map(|id| (id, number)));
    }

    /// The number of the instance's list of user functions.
    pub fn functions_of(&self, instance: i64) -> Option<usize> {
        self.instances.get(&instance).copied()
    }

    /// A site's shared arguments, with those user functions and the hash of each file.
    pub fn complete(&self, shared: &Map<String, Value>, functions: Option<usize>) -> Value {
        let hashed = |placed: &Map<String, Value>| {
            let mut placed = Value::Object(placed.clone());
            if let Some(hash) = placed["file"].as_str().and_then(|file| self.hashes.get(file)) {
                placed["sha256"] = json!(hash);
            }
            placed
        };
        let mut shared = hashed(shared);
        let mut functions = functions.into_iter().flat_map(|list| &self.lists[list]).map(hashed);
        for (key, function) in ["function", "combine"].into_iter().zip(&mut functions) {
            shared[key] = function;
        }
        let further: Vec<Value> = functions.collect();
        if !further.is_empty() {
            shared["further_functions"] = further.into();
        }
        shared
    }
}

fn user_function(definition: Raw) -> Map<String, Value> {
    let name = definition.member("name").text();
    let name = if name.is_empty() { "lambda" } else { &name };
    let mut function = Map::from_iter([("name".to_owned(), json!(name))]);
    definition.members(|key, value| match key.bare() {
        b"file" => _ = function.insert("file".to_owned(), value.text().into()),
        b"line" | b"end_line" => function.extend(integer(value).map(|line| (key.text().into(), line.into()))),
        _ => {}
    });
    function
}
