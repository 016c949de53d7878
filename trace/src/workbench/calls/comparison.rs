//! What changed from one run to another, name by name.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Profile;
use crate::SliceId;

/// Growth by less than this part of the first run's work is taken for noise.
const FLOOR_DIVISOR: u128 = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Comparison {
    /// The largest change of total time first, whichever way it goes.
    pub names: Vec<Change>,
    /// The self time of all names.
    pub a_work_ns: u128,
    pub b_work_ns: u128,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Change {
    pub name: String,
    pub a_count: u64,
    pub b_count: u64,
    pub a_ns: u128,
    pub b_ns: u128,
    pub a_self_ns: u128,
    pub b_self_ns: u128,
    /// The longest call of each run.
    #[serde(skip)]
    pub examples: [Option<SliceId>; 2],
}

impl Change {
    pub fn change_ns(&self) -> i128 {
        self.b_ns as i128 - self.a_ns as i128
    }

    pub fn self_change_ns(&self) -> i128 {
        self.b_self_ns as i128 - self.a_self_ns as i128
    }

    /// The change as a share of the first run's time. Infinite for a name that is new.
    pub fn growth(&self) -> f64 {
        if self.a_ns == self.b_ns { 0.0 } else { self.change_ns() as f64 / self.a_ns as f64 }
    }
}

impl Comparison {
    pub fn usual_floor_ns(&self) -> u128 {
        self.a_work_ns / FLOOR_DIVISOR
    }

    /// The names whose total grew by more than `percent`, and by at least the floor.
    pub fn regressions(&self, percent: f64, floor_ns: u128) -> impl Iterator<Item = &Change> {
        self.names.iter().filter(move |name| {
            let grown = name.b_ns.saturating_sub(name.a_ns);
            grown >= floor_ns && grown as f64 * 100.0 > name.a_ns as f64 * percent
        })
    }
}

pub fn compare(a: &Profile, b: &Profile) -> Comparison {
    let mut changes: FxHashMap<&str, Change> = FxHashMap::default();
    for (run, profile) in [a, b].into_iter().enumerate() {
        for row in &profile.names {
            let change = changes.entry(&row.name).or_default();
            let sums = (row.calls.count, row.calls.total_ns, row.calls.self_ns);
            if run == 0 {
                (change.a_count, change.a_ns, change.a_self_ns) = sums;
            } else {
                (change.b_count, change.b_ns, change.b_self_ns) = sums;
            }
            change.examples[run] = row.calls.example();
        }
    }
    let mut names: Vec<Change> =
        changes.into_iter().map(|(name, change)| Change { name: name.to_owned(), ..change }).collect();
    names.sort_unstable_by(|a, b| (b.change_ns().abs(), &a.name).cmp(&(a.change_ns().abs(), &b.name)));
    Comparison { names, a_work_ns: a.work_ns, b_work_ns: b.work_ns }
}
