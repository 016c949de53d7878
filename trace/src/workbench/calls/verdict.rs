//! Whether a second run may pass for no worse than the first. A run that stopped early is quick too.

use rustc_hash::FxHashMap;

use super::family::family_of;
use super::{Change, Comparison, Profile, profile};
use crate::workbench::communication::Ranks;
use crate::workbench::text::{self, short_name, time};
use crate::workbench::{Arguments, Scope};
use crate::{Error, Layer, Progress, SliceId};

/// Growth by less than this part of the first run's work is taken for noise.
const FLOOR_DIVISOR: u128 = 100;
const MOST_NAMED: usize = 5;

/// What a verdict needs of a run, so that its trace can go before the other is read.
pub struct Run {
    pub profile: Profile,
    /// By family: for how long its calls that never ended had run when the trace did.
    unfinished: FxHashMap<String, u128>,
    is_cut_off: bool,
    ranks: usize,
}

impl Run {
    pub fn of(scope: &Scope, progress: &Progress) -> Result<Self, Error> {
        let (trace, summed, mut unfinished) = (&scope.trace, scope.for_sums(), FxHashMap::default());
        let end = scope.time.end.min(trace.run().end);
        for &track in scope.tracks.iter() {
            for (depth, row) in (0..).zip(trace.track(track).rows()).filter(|(_, row)| row.ends_unfinished())
            {
                let id = SliceId::new(track, Layer::Depth(depth), row.len() - 1);
                let slice = trace.slice(id);
                if slice.start < scope.time.end && summed.keeps(id, &mut Arguments::default()) {
                    let open = (end - slice.start.max(scope.time.start)).max(0) as u128;
                    *unfinished.entry(family_of(trace.name(slice.label)).into_owned()).or_default() += open;
                }
            }
        }
        let (is_cut_off, ranks) = (trace.is_cut_off(), Ranks::of(trace).numbers().len());
        Ok(Self { profile: profile(scope, progress)?, unfinished, is_cut_off, ranks })
    }
}

/// Why B fails, a sentence for each cause. Without a `floor`, it is 1% of the work in A.
pub fn failures(
    [a, b]: [&Run; 2],
    comparison: &Comparison,
    percent: f64,
    floor: Option<u128>,
) -> Vec<String> {
    let floor = floor.unwrap_or(comparison.a_work_ns / FLOOR_DIVISOR);
    let has_grown = |from: u128, to: u128| {
        let grown = to.saturating_sub(from);
        grown >= floor && grown as f64 * 100.0 > from as f64 * percent
    };
    let mut failures = Vec::new();
    if b.is_cut_off {
        failures.push("B is cut off or damaged, so not all of its time is known".to_owned());
    }

    // A recording that is stopped from outside leaves some calls open in every run.
    let is_hung = |(name, open): &(&String, &u128)| {
        a.unfinished.is_empty() || has_grown(a.unfinished.get(*name).copied().unwrap_or(0), **open)
    };
    let mut hung: Vec<_> = b.unfinished.iter().filter(is_hung).collect();
    hung.sort_by_key(|&(name, &open)| (std::cmp::Reverse(open), name));
    if !hung.is_empty() {
        let named =
            hung.iter().map(|&(name, &open)| format!("{} (open for {})", short_name(name), time(open)));
        failures.push(format!("B has calls that never ended: {}", listed(named)));
    }

    let mut lacking: Vec<_> = comparison.names.iter().map(|change| (lacking_ns(change), change)).collect();
    lacking.retain(|(lacking, _)| *lacking > 0);
    lacking.sort_by_key(|&(lacking, _)| std::cmp::Reverse(lacking));
    let in_all: u128 = lacking.iter().map(|(lacking, _)| lacking).sum();
    if in_all > 0 && 2 * in_all >= comparison.a_work_ns {
        let named = lacking.iter().map(|(_, change)| {
            format!(
                "{} ({} of {})",
                short_name(&change.name),
                change.b_count,
                text::counted(change.a_count, "call")
            )
        });
        let share = text::percent(in_all as f64 / comparison.a_work_ns as f64);
        failures.push(format!("B lacks {share} of the work in A: {}", listed(named)));
    } else if b.ranks < a.ranks {
        failures.push(format!("B has {} of the {} ranks in A", b.ranks, a.ranks));
    }

    let grown: Vec<_> =
        comparison.names.iter().filter(|change| has_grown(change.a_ns, change.b_ns)).collect();
    if !grown.is_empty() {
        let named = grown.iter().map(|change| {
            format!("{} ({})", short_name(&change.name), text::growth(change.a_ns, change.b_ns))
        });
        let names = text::counted(grown.len() as u64, "name");
        failures.push(format!(
            "{names} grew by over {percent}% and {} or more: {}",
            time(floor),
            listed(named)
        ));
    }
    failures
}

/// The time that A spent in calls which B does not make. Fewer calls that take as long in all lack nothing.
fn lacking_ns(change: &Change) -> u128 {
    let missing = change.a_count.saturating_sub(change.b_count) as f64 / change.a_count.max(1) as f64;
    ((change.a_self_ns as f64 * missing).round() as u128)
        .min(change.a_self_ns.saturating_sub(change.b_self_ns))
}

fn listed(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = (names.len() > MOST_NAMED).then(|| "…".to_owned());
    names.take(MOST_NAMED).chain(more).collect::<Vec<_>>().join(", ")
}
