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

    /// The first whole number under each key, at whatever depth. It parses nothing else.
    pub(crate) fn integers<const N: usize>(
        &mut self,
        trace: &Trace,
        slice: &Slice,
        keys: [&str; N],
    ) -> [Option<i64>; N] {
        let json = self.0.json(trace, slice);
        let after = |at: usize, key: &str| {
            let rest = json[at + key.len()..].strip_prefix(b"\"").filter(|_| json[..at].ends_with(b"\""))?;
            let value = rest.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start();
            let value = value.strip_prefix(b"\"").unwrap_or(value);
            let digits = value.split(|&byte| !byte.is_ascii_digit() && byte != b'-').next()?;
            str::from_utf8(digits).ok()?.parse().ok()
        };
        keys.map(|key| memchr::memmem::find_iter(&json, key).find_map(|at| after(at, key)))
    }

    /// As [`all`](Self::all), but nothing if the key is plainly not among them, which spares the parsing.
    pub fn having(&mut self, trace: &Trace, slice: &Slice, key: &str) -> Vec<(String, String)> {
        let (json, last) = (self.0.json(trace, slice), key.rsplit('.').next().unwrap_or(key));
        let may_have = !json.is_empty()
            && (memchr::memmem::find(&json, last.as_bytes()).is_some() || json.contains(&b'\\'));
        if may_have { decode(&json) } else { Vec::new() }
    }
}
