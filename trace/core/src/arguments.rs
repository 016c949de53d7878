use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::{ArgsId, ArgsReader, FiledArgs, Part, Shapes, ValueTest, decode, passes};
use crate::{Slice, Trace};

/// It forgets what it has found out once it knows of so many blocks, or shapes.
const MAX_KNOWN: usize = 1024;

/// Reads the arguments of slices, one thread's worth. Neighbours in a row are cheapest.
#[derive(Debug, Default)]
pub struct Arguments {
    reader: ArgsReader,
    shapes: Option<Box<Shapes>>,
    /// By test and block.
    verdicts: FxHashMap<(u64, usize), Verdicts>,
    /// For each test, those of the block that was last asked for.
    latest: Vec<(u64, Range<u32>, Verdicts)>,
}

/// Whether each slice of a block passes, or nothing if none does. None for a block without columns.
type Verdicts = Option<Arc<[bool]>>;

impl Arguments {
    /// As [`Trace::arguments`].
    pub fn all(&mut self, trace: &Trace, slice: &Slice) -> Vec<(String, String)> {
        decode(&self.reader.json(trace, slice))
    }

    pub fn get(&mut self, trace: &Trace, slice: &Slice, key: &str) -> Option<String> {
        self.having(trace, slice, key).into_iter().find(|(own, _)| own == key).map(|(_, value)| value)
    }

    /// Whether any of the slice's own passes. Those of its label are not asked.
    #[inline]
    pub fn passes(&mut self, trace: &Trace, slice: &Slice, test: &impl ValueTest) -> bool {
        if slice.args == ArgsId::NONE {
            return false;
        }
        let cached = || trace.filed.cached_args.get().map(|cached| (&cached.filed, cached.id(slice.args)));
        if let Some((filed, id)) = trace.filed.args.as_ref().map(|filed| (filed, slice.args)).or_else(cached)
            && let Some((first, passing)) = self.verdicts(filed, id, test)
        {
            return passing.get((id.0 - first) as usize) == Some(&true);
        }
        self.shapes.take_if(|shapes| shapes.seen() > MAX_KNOWN);
        let (json, shapes) = (self.reader.own(trace, slice), self.shapes.get_or_insert_default());
        let shape = shapes.split(slice.label.0, &json);
        let mut values = shapes.all[shape].keys.iter().zip(&shapes.values);
        values.any(|(key, value)| passes(test, key.as_deref(), &json[value.clone()]))
    }

    /// False if it is known that no slice of that block of the trace [passes](Self::passes).
    pub fn may_pass(&mut self, trace: &Trace, part: &Part, test: &impl ValueTest) -> bool {
        match part.block.address().zip(trace.filed.args.as_ref()) {
            Some((address, _)) if address.args == ArgsId::NONE => false,
            Some((address, filed)) => {
                self.verdicts(filed, address.args, test).is_none_or(|(_, own)| !own.is_empty())
            }
            None => true,
        }
    }

    /// With the id of the block's first slice.
    #[inline]
    fn verdicts(&mut self, filed: &FiledArgs, id: ArgsId, test: &impl ValueTest) -> Option<(u32, &[bool])> {
        let nth = self.latest.iter().position(|own| own.0 == test.id()).unwrap_or_else(|| {
            self.latest.push((test.id(), 0..0, None));
            self.latest.len() - 1
        });
        let (_, ids, verdicts) = &mut self.latest[nth];
        if !ids.contains(&id.0) {
            let (at, block, end) = filed.block_of(id)?;
            if self.verdicts.len() > MAX_KNOWN {
                self.verdicts.clear();
            }
            let read = || filed.file.passing(block, test).map(Arc::from);
            (*ids, *verdicts) =
                (block.args.0..end, self.verdicts.entry((test.id(), at)).or_insert_with(read).clone());
        }
        Some((ids.start, verdicts.as_deref()?))
    }

    /// The first whole number under each key, at whatever depth. It parses nothing else.
    pub(crate) fn integers<const N: usize>(
        &mut self,
        trace: &Trace,
        slice: &Slice,
        keys: [&str; N],
    ) -> [Option<i64>; N] {
        let json = self.reader.json(trace, slice);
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
        let (json, last) = (self.reader.json(trace, slice), key.rsplit('.').next().unwrap_or(key));
        let may_have = !json.is_empty()
            && (memchr::memmem::find(&json, last.as_bytes()).is_some() || json.contains(&b'\\'));
        if may_have { decode(&json) } else { Vec::new() }
    }
}
