//! What changed from one run to another, name by name.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use tracescape_core::SliceId;
use tracescape_core::text::{growth, short_name, time};

use super::family::{family_of, query_for};
use super::{Profile, Unit};
use crate::filter::Query;
use crate::report::Report;
use crate::sheet::Value;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Comparison {
    /// The largest change of total time first, whichever way it goes.
    pub names: Vec<Change>,
    /// The self time of all names.
    pub a_work_ns: u128,
    pub b_work_ns: u128,
    pub a_samples: u128,
    pub b_samples: u128,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Change {
    /// Where several are matched as one, their address is `0x…` and their step's number `N`.
    pub name: String,
    pub is_gpu: bool,
    pub a_count: u64,
    pub b_count: u64,
    pub a_ns: u128,
    pub b_ns: u128,
    pub a_self_ns: u128,
    pub b_self_ns: u128,
    pub a_samples: u128,
    pub b_samples: u128,
    pub a_self_samples: u128,
    pub b_self_samples: u128,
    /// The longest call of each run.
    #[serde(skip)]
    pub examples: [Option<SliceId>; 2],
    /// One of its names, if it has several.
    #[serde(skip)]
    member: Option<String>,
}

impl Change {
    pub fn change_ns(&self) -> i128 {
        self.b_ns as i128 - self.a_ns as i128
    }

    pub fn self_change_ns(&self) -> i128 {
        self.b_self_ns as i128 - self.a_self_ns as i128
    }

    fn change_in_samples(&self) -> i128 {
        self.b_samples as i128 - self.a_samples as i128
    }

    /// The change, that in self, and those of each run.
    pub(super) fn sample_cells(&self) -> [Value; 4] {
        let in_self = self.b_self_samples as i128 - self.a_self_samples as i128;
        let [a, b] = [self.a_samples, self.b_samples].map(|count| Unit::Samples.value(count));
        [Value::Whole(self.change_in_samples()), Value::Whole(in_self), a, b]
    }

    /// Finds its calls.
    pub fn query(&self) -> String {
        self.member.as_deref().map_or_else(|| Query::exactly("name", &self.name), query_for)
    }
}

pub fn compare(a: &Profile, b: &Profile) -> Comparison {
    let mut changes: FxHashMap<(Cow<str>, bool), Change> = FxHashMap::default();
    let known =
        [b, a].map(|other| FxHashSet::from_iter(other.names.iter().map(|row| (&*row.name, row.is_gpu))));
    for (run, profile) in [a, b].into_iter().enumerate() {
        for row in &profile.names {
            // `gemm batch=1` and `gemm batch=64` stay apart where both runs have them.
            let is_in_both = known[run].contains(&(&*row.name, row.is_gpu));
            let (family, is_gpu) =
                (if is_in_both { Cow::from(&row.name) } else { family_of(&row.name) }, row.is_gpu);
            let new = || Change { name: row.name.clone(), is_gpu, ..Change::default() };
            let change = changes.entry((family.clone(), is_gpu)).or_insert_with(new);
            if change.member.is_none() && change.name != row.name {
                change.member = Some(std::mem::replace(&mut change.name, family.into_owned()));
            }
            let (count, total, own) = match run {
                0 => (&mut change.a_count, &mut change.a_ns, &mut change.a_self_ns),
                _ => (&mut change.b_count, &mut change.b_ns, &mut change.b_self_ns),
            };
            *count = count.saturating_add(row.calls.count);
            (*total, *own) = (*total + row.calls.total_ns, *own + row.calls.self_ns);
            let (total, own) = match run {
                0 => (&mut change.a_samples, &mut change.a_self_samples),
                _ => (&mut change.b_samples, &mut change.b_self_samples),
            };
            (*total, *own) = (*total + row.calls.samples, *own + row.calls.self_samples);
            // The names come with the most time first.
            change.examples[run] = change.examples[run].or(row.calls.example());
        }
    }
    let mut names: Vec<Change> = changes.into_values().collect();
    names.sort_unstable_by(|a, b| {
        let size = |change: &Change| (change.change_ns().abs(), change.change_in_samples().abs());
        (size(b), &a.name, a.is_gpu).cmp(&(size(a), &b.name, b.is_gpu))
    });
    Comparison {
        names,
        a_work_ns: a.work_ns,
        b_work_ns: b.work_ns,
        a_samples: a.samples,
        b_samples: b.samples,
    }
}

impl Comparison {
    /// Samples, if neither run has anything else.
    pub fn unit(&self) -> Unit {
        let has_calls = self.names.iter().any(|change| change.a_count > 0 || change.b_count > 0);
        if has_calls || self.names.is_empty() { Unit::Time } else { Unit::Samples }
    }

    pub fn report(&self) -> Report {
        let report = if self.unit() == Unit::Time { self.of_time() } else { Report::default() };
        let (a, b) = (self.a_samples, self.b_samples);
        let mut sampled =
            Vec::from_iter(self.names.iter().filter(|change| change.a_samples + change.b_samples > 0));
        if sampled.is_empty() {
            return report;
        }
        sampled.sort_by_key(|change| -change.change_in_samples().abs());
        let row = |change: &Change| {
            let [more, in_self, a, b] = change.sample_cells();
            [more, in_self, a, b, Value::Name(change.name.clone())]
        };
        let all = format!("{a} → {b}, {}", growth(a, b));
        report
            .facts([("samples", all)])
            .table(["change", "in self", "samples A", "samples B", "name"], sampled.into_iter().map(row))
    }

    fn of_time(&self) -> Report {
        let Self { names, a_work_ns, b_work_ns, .. } = self;
        let names = Vec::from_iter(names.iter().filter(|change| {
            change.a_samples + change.b_samples == 0 || change.a_count > 0 || change.b_count > 0
        }));
        let work = format!("{} → {}, {}", time(*a_work_ns), time(*b_work_ns), growth(*a_work_ns, *b_work_ns));
        let row = |change: &Change| {
            [
                Value::NanosMore(change.change_ns()),
                Value::Figure(growth(change.a_ns, change.b_ns)),
                Value::NanosMore(change.self_change_ns()),
                Value::time(change.a_ns),
                Value::time(change.b_ns),
                Value::Count(change.a_count),
                Value::Count(change.b_count),
                Value::Text(short_name(&change.name) + if change.is_gpu { " (GPU)" } else { "" }),
            ]
        };
        let titles = ["change", "by", "in self", "total A", "total B", "count A", "count B", "name"];
        Report::default().facts([("work", work)]).table(titles, names.into_iter().map(row))
    }
}
