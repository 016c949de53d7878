use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ArgsId(u32);

impl ArgsId {
    pub const NONE: Self = Self(0);
}

/// The arguments of all events, each the text of a JSON object, parsed only when asked for.
#[derive(Debug, Default)]
pub(crate) struct Args {
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Args {
    pub fn add(&mut self, json: &[u8]) -> ArgsId {
        if members(json).is_empty() {
            return ArgsId::NONE;
        }
        self.text.extend_from_slice(json);
        self.ends.push(self.text.len());
        ArgsId(self.ends.len() as u32)
    }

    /// One object with the members of both.
    pub fn join(&mut self, first: ArgsId, second: ArgsId) -> ArgsId {
        match (first, second) {
            (only, ArgsId::NONE) | (ArgsId::NONE, only) => only,
            _ => {
                let (first, second) = (members(self.json(first)), members(self.json(second)));
                self.add(&[b"{", first, b",", second, b"}"].concat())
            }
        }
    }

    pub fn json(&self, id: ArgsId) -> &[u8] {
        match id.0 as usize {
            0 => &[],
            1 => &self.text[..self.ends[0]],
            n => &self.text[self.ends[n - 2]..self.ends[n - 1]],
        }
    }

    pub fn decode(&self, id: ArgsId) -> Vec<(String, String)> {
        let text = String::from_utf8_lossy(self.json(id));
        let mut pairs = Vec::new();
        match serde_json::from_str(&text) {
            Ok(value) => flatten(String::new(), value, &mut pairs),
            Err(_) if text.is_empty() => {}
            Err(_) => pairs.push(("args".to_owned(), text.into_owned())),
        }
        pairs
    }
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
