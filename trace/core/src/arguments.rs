use crate::model::{ArgsReader, decode};
use crate::{Slice, Trace};

/// Reads the arguments of slices, one thread's worth. Neighbours in a row are cheapest.
#[derive(Debug, Default)]
pub struct Arguments(ArgsReader);

impl Arguments {
    /// As [`Trace::arguments`].
    pub fn all(&mut self, trace: &Trace, slice: &Slice) -> Vec<(String, String)> {
        decode(&self.0.json(trace, slice))
    }

    pub fn get(&mut self, trace: &Trace, slice: &Slice, key: &str) -> Option<String> {
        self.having(trace, slice, key).into_iter().find(|(own, _)| own == key).map(|(_, value)| value)
    }

    /// As [`all`](Self::all), but nothing if the key is plainly not among them, which spares the parsing.
    pub fn having(&mut self, trace: &Trace, slice: &Slice, key: &str) -> Vec<(String, String)> {
        let (json, last) = (self.0.json(trace, slice), key.rsplit('.').next().unwrap_or(key));
        let may_have = !json.is_empty()
            && (memchr::memmem::find(&json, last.as_bytes()).is_some() || json.contains(&b'\\'));
        if may_have { decode(&json) } else { Vec::new() }
    }
}
