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
        let opening = if self.0.pop().is_some() { b',' } else { b'{' };
        self.0.push(opening);
        // Neither can fail in memory.
        _ = serde_json::to_writer(&mut self.0, key);
        self.0.push(b':');
        _ = serde_json::to_writer(&mut self.0, value);
        self.0.push(b'}');
    }

    /// An object, or nothing.
    pub fn json(&self) -> &[u8] {
        &self.0
    }
}
