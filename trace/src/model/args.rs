use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ArgsId(pub u32);

impl ArgsId {
    pub const NONE: Self = Self(0);
}

const CHUNK_LEN: usize = 4096;

#[derive(Clone, Debug, Default)]
struct Chunk {
    text: Vec<u8>,
    ends: Vec<usize>,
}

/// The arguments of all events, each the text of a JSON object, parsed only when asked for.
/// A clone shares the full chunks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Args {
    full: Vec<Arc<Chunk>>,
    tail: Chunk,
}

impl Args {
    pub fn add(&mut self, json: &[u8]) -> ArgsId {
        if members(json).is_empty() {
            return ArgsId::NONE;
        }
        if self.tail.ends.len() == CHUNK_LEN {
            self.tail.text.shrink_to_fit();
            self.full.push(Arc::new(std::mem::take(&mut self.tail)));
        }
        self.tail.text.extend_from_slice(json);
        self.tail.ends.push(self.tail.text.len());
        ArgsId((self.full.len() * CHUNK_LEN + self.tail.ends.len()) as u32)
    }

    pub fn join(&mut self, first: ArgsId, second: ArgsId) -> ArgsId {
        match (first, second) {
            (only, ArgsId::NONE) | (ArgsId::NONE, only) => only,
            _ => {
                let both = joined(self.json(first), self.json(second)).into_owned();
                self.add(&both)
            }
        }
    }

    pub fn json(&self, id: ArgsId) -> &[u8] {
        let Some(index) = (id.0 as usize).checked_sub(1) else { return &[] };
        let (chunk, at) =
            (self.full.get(index / CHUNK_LEN).map_or(&self.tail, Arc::as_ref), index % CHUNK_LEN);
        &chunk.text[at.checked_sub(1).map_or(0, |before| chunk.ends[before])..chunk.ends[at]]
    }
}

/// One object with the members of both.
pub(crate) fn joined<'a>(first: &'a [u8], second: &'a [u8]) -> Cow<'a, [u8]> {
    match (members(first), members(second)) {
        (_, []) => first.into(),
        ([], _) => second.into(),
        (first, second) => [b"{", first, b",", second, b"}"].concat().into(),
    }
}

pub(super) fn decode(json: &[u8]) -> Vec<(String, String)> {
    let text = String::from_utf8_lossy(json);
    let mut pairs = Vec::new();
    match serde_json::from_str(&text) {
        Ok(value) => flatten(String::new(), value, &mut pairs),
        Err(_) if text.is_empty() => {}
        Err(_) => pairs.push(("args".to_owned(), text.into_owned())),
    }
    pairs
}

/// What stands between an object's braces.
fn members(json: &[u8]) -> &[u8] {
    json.get(1..json.len().saturating_sub(1)).unwrap_or_default().trim_ascii()
}

fn flatten(path: String, value: Value, pairs: &mut Vec<(String, String)>) {
    match value {
        Value::Object(members) if !members.is_empty() => {
            for (key, member) in members {
                flatten(if path.is_empty() { key } else { format!("{path}.{key}") }, member, pairs);
            }
        }
        Value::String(text) => pairs.push((path, text)),
        other => pairs.push((path, other.to_string())),
    }
}
