//! Time by name.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use tracescape_core::states::Call;
use tracescape_core::{LabelId, Nanos, SliceId, Trace};

use crate::dataflow::Share;

const MAX_SHARES: usize = 6;

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub time: Nanos,
    /// The longest single part of that time, and the slice that it belongs to.
    longest: Nanos,
    pub example: SliceId,
}

#[derive(Default)]
pub(crate) struct Tally(FxHashMap<LabelId, Entry>);

impl Tally {
    pub fn add(&mut self, trace: &Trace, call: &Call, time: Nanos) {
        self.enter(trace.function(call.label), Entry { time, longest: time, example: call.id });
    }

    fn enter(&mut self, name: LabelId, more: Entry) {
        let entry = self.0.entry(name).or_insert(Entry { time: 0, ..more });
        entry.time = entry.time.saturating_add(more.time);
        if (more.longest, entry.example) > (entry.longest, more.example) {
            (entry.longest, entry.example) = (more.longest, more.example);
        }
    }

    pub fn join(mut self, other: Self) -> Self {
        other.0.into_iter().for_each(|(name, entry)| self.enter(name, entry));
        self
    }

    pub fn total(&self) -> Nanos {
        self.0.values().fold(0, |total, entry| entry.time.saturating_add(total))
    }

    /// Most time first. No tie goes by the labels' numbers, which differ between formats.
    pub fn ranked(&self) -> Vec<(LabelId, Entry)> {
        let mut entries: Vec<_> = self.0.iter().map(|(&name, &entry)| (name, entry)).collect();
        entries.sort_by_key(|(_, entry)| (Reverse(entry.time), entry.example));
        entries
    }

    /// The largest parts of `whole`.
    pub fn shares(&self, trace: &Trace, whole: Nanos) -> Vec<Share> {
        let share = |(name, Entry { time, example, .. }): (LabelId, Entry)| Share {
            name: trace.name(name).to_owned(),
            time_ns: time,
            share: time as f64 / whole.max(1) as f64,
            example,
        };
        self.ranked().into_iter().take(MAX_SHARES).map(share).filter(|share| share.share >= 0.01).collect()
    }
}
