//! What a `.pcf` file calls states, event types and their values, and a `.row` file nodes and threads.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::import::lines::{integer, name};

/// Paraver's own, for a trace that names none.
const STATES: &str = "Idle,Running,Not created,Waiting a message,Blocking Send,Synchronization,Test/Probe,\
    Scheduling and Fork/Join,Wait/WaitAll,Blocked,Immediate Send,Immediate Receive,I/O,Group Communication,\
    Tracing Disabled,Others,Send Receive,Memory transfer";

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Other,
    States,
    Types,
    Values,
}

#[derive(Default)]
pub(super) struct Names {
    section: Section,
    states: FxHashMap<i64, String>,
    /// Each with the position of its values. The types of one paragraph share those.
    types: FxHashMap<i64, (String, usize)>,
    values: Vec<FxHashMap<i64, String>>,
}

fn numbered(line: &[u8]) -> Option<(i64, &[u8])> {
    let (number, rest) = line.split_at(line.iter().position(u8::is_ascii_whitespace).unwrap_or(line.len()));
    Some((integer(number)?, rest.trim_ascii()))
}

impl Names {
    pub fn read(&mut self, line: &[u8]) {
        match (self.section, numbered(line)) {
            (_, None) if line == b"STATES" => self.section = Section::States,
            (_, None) if line == b"EVENT_TYPE" => {
                self.section = Section::Types;
                self.values.push(FxHashMap::default());
            }
            (Section::Types, None) if line == b"VALUES" => self.section = Section::Values,
            (_, None) if line.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_') => {
                self.section = Section::Other
            }
            (Section::States, Some((state, own))) => _ = self.states.insert(state, name(own)),
            // The first number is a colour.
            (Section::Types, Some((_, rest))) if let Some((kind, own)) = numbered(rest) => {
                self.types.insert(kind, (name(own), self.values.len() - 1));
            }
            (Section::Values, Some((value, own))) if let Some(values) = self.values.last_mut() => {
                _ = values.insert(value, name(own))
            }
            _ => {}
        }
    }

    pub fn state(&self, state: i64) -> String {
        let usual = || STATES.split(',').nth(usize::try_from(state).ok()?).map(str::to_owned);
        self.states.get(&state).cloned().or_else(usual).unwrap_or_else(|| format!("state {state}"))
    }

    pub fn of_type(&self, kind: i64) -> Cow<'_, str> {
        self.types.get(&kind).map_or_else(|| format!("event {kind}").into(), |(name, _)| name.into())
    }

    /// Extrae shortens a long function's name, and adds the whole in brackets.
    pub fn value(&self, kind: i64, value: i64) -> Option<&str> {
        let name = self.values[self.types.get(&kind)?.1].get(&value)?;
        let whole = name
            .strip_suffix(']')
            .and_then(|rest| rest.split_once(" ["))
            .filter(|(short, _)| short.contains(".."));
        Some(whole.map_or(name, |(_, whole)| whole))
    }
}

#[derive(Default)]
pub(super) struct Rows {
    level: Vec<u8>,
    pub nodes: Vec<String>,
    pub threads: Vec<String>,
}

impl Rows {
    pub fn read(&mut self, line: &[u8]) {
        match (line.strip_prefix(b"LEVEL "), &self.level[..]) {
            (Some(rest), _) => {
                self.level = rest.split(u8::is_ascii_whitespace).next().unwrap_or_default().to_vec()
            }
            (None, b"NODE") => self.nodes.push(name(line)),
            (None, b"THREAD") => self.threads.push(name(line)),
            _ => {}
        }
    }
}
