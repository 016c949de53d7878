//! Which containers and scalars there are, and which call made each scalar's value.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use tracescape_core::Nanos;

/// A site, and which of its results if it has several.
pub(super) type Maker = (u32, Option<u32>);

pub(super) struct Sample {
    pub time: Nanos,
    pub value: f64,
    pub maker: Option<Maker>,
}

#[derive(Default)]
struct Object {
    maker: Option<Maker>,
    /// Of what its latest maker wrote.
    sample: Option<usize>,
}

#[derive(Default)]
pub(super) struct Objects {
    known: FxHashMap<i64, Object>,
    pub samples: Vec<Sample>,
}

impl Objects {
    /// Tells whether it is new.
    pub fn meet(&mut self, id: i64) -> bool {
        let entry = self.known.entry(id);
        let is_new = matches!(entry, Entry::Vacant(_));
        entry.or_default();
        is_new
    }

    /// A scalar's value is recorded before the call that makes it.
    pub fn written(&mut self, id: i64, maker: Maker) {
        let object = self.known.entry(id).or_default();
        match (object.maker.replace(maker), object.sample) {
            (None, Some(sample)) => self.samples[sample].maker = Some(maker),
            _ => object.sample = None,
        }
    }

    /// A later value, such as the root of a sum, stands for the earlier one.
    pub fn valued(&mut self, id: i64, time: Nanos, value: f64) {
        let object = self.known.entry(id).or_default();
        let sample = Sample { time, value, maker: object.maker };
        let index = *object.sample.get_or_insert(self.samples.len());
        match self.samples.get_mut(index) {
            Some(earlier) => *earlier = sample,
            None => self.samples.push(sample),
        }
    }
}
