//! An event's arguments, written as JSON.

use serde::Serialize;

#[derive(Default)]
pub(super) struct Arguments(Vec<u8>);

impl Arguments {
    pub fn clear(&mut self) -> &mut Self {
        self.0.clear();
        self
    }

    #[inline]
    pub fn add(&mut self, key: &str, value: &(impl Serialize + ?Sized)) {
        // It cannot fail in memory.
        self.member(key, |json| _ = serde_json::to_writer(json, value));
    }

    /// A whole number if it is written as JSON would write one.
    #[inline]
    pub fn add_cell(&mut self, key: &str, cell: &[u8]) {
        match cell {
            [b'0'] | [b'1'..=b'9', ..] if cell.iter().all(u8::is_ascii_digit) => {
                self.member(key, |json| json.extend_from_slice(cell))
            }
            _ => self.add_text(key, cell),
        }
    }

    #[inline]
    pub fn add_text(&mut self, key: &str, text: &[u8]) {
        self.member(key, |json| quote(text, json));
    }

    #[inline]
    fn member(&mut self, key: &str, write: impl FnOnce(&mut Vec<u8>)) {
        let opening = if self.0.pop().is_some() { b',' } else { b'{' };
        self.0.push(opening);
        quote(key.as_bytes(), &mut self.0);
        self.0.push(b':');
        write(&mut self.0);
        self.0.push(b'}');
    }

    /// An object, or nothing.
    pub fn json(&self) -> &[u8] {
        &self.0
    }
}

/// Nearly all texts need no escape, and that is quicker to check than to write.
#[inline]
fn quote(text: &[u8], json: &mut Vec<u8>) {
    if text
        .iter()
        .fold(true, |is_plain, &byte| is_plain & matches!(byte, b' ' | b'!' | b'#'..=b'[' | b']'..=b'~'))
    {
        json.push(b'"');
        json.extend_from_slice(text);
        json.push(b'"');
    } else {
        _ = serde_json::to_writer(json, &String::from_utf8_lossy(text));
    }
}
