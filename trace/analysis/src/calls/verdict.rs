//! Whether a second run may pass for no worse than the first. A run that stopped early is quick too.

use std::cmp::Reverse;

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;
use tracescape_core::model::internals;
use tracescape_core::states::{State, busy_ns};
use tracescape_core::text::{self, short_name, time};
use tracescape_core::{Error, Progress, Role};

use super::family::family_of;
use super::{Change, Comparison, Profile, Unit, profile};
use crate::communication::Ranks;
use crate::filter::Scope;
use crate::procedure::Procedure;

pub(crate) const RUN: Procedure<(), Run> =
    Procedure { name: "run", run: |scope, (), _, progress| Run::of(scope, progress) };

/// Growth by less than this part of the first run's work is taken for noise.
const FLOOR_DIVISOR: u128 = 100;
/// A run that lacks this part of the other's work has done another job.
const LACK_DIVISOR: u128 = 4;
/// A count of samples varies by its root from run to run. Growth by less than so many of those is chance.
const DEVIATIONS: f64 = 3.0;
const MAX_NAMED: usize = 5;
const BETWEEN_CALLS: &str = "computation between MPI calls";

/// What a verdict needs of a run, so that its trace can go before the other is read.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Run {
    pub profile: Profile,
    /// By family, and whether it runs on a GPU.
    roles: FxHashMap<(String, bool), Role>,
    /// Of the ranks that record only their MPI calls.
    between_calls: u128,
    /// By family, whatever the filter.
    unfinished: FxHashMap<String, Unfinished>,
    is_cut_off: bool,
    ranks: usize,
}

/// The calls of one family that never ended.
#[derive(Default, BorshSerialize, BorshDeserialize)]
struct Unfinished {
    /// For how long they had run when the trace ended.
    open: u128,
    blocks: bool,
}

impl Run {
    pub fn of(scope: &Scope, progress: &Progress) -> Result<Self, Error> {
        if let Some(answer) = RUN.far(scope, || (), progress) {
            return answer;
        }
        let (trace, profile) = (&scope.trace, profile(scope, progress)?);
        let roles = profile
            .names
            .iter()
            .map(|row| ((family_of(&row.name).into_owned(), row.is_gpu), trace.role(row.label)));
        Ok(Self {
            roles: roles.collect(),
            between_calls: between_calls(scope)?,
            unfinished: unfinished(scope),
            is_cut_off: trace.is_cut_off(),
            ranks: Ranks::of(trace).numbers().len(),
            profile,
        })
    }

    /// `name` may be a family's.
    fn state(&self, name: &str, is_gpu: bool) -> Option<State> {
        State::of(*self.roles.get(&(family_of(name).into_owned(), is_gpu))?)
    }

    /// The time in which anything is busy or communicates.
    fn active_ns(&self) -> u128 {
        let rows = self.profile.names.iter();
        let active = rows.filter(|row| self.state(&row.name, row.is_gpu) > Some(State::Idle));
        active.map(|row| row.calls.self_ns).sum::<u128>() + self.between_calls
    }
}

fn between_calls(scope: &Scope) -> Result<u128, Error> {
    let (roster, mut sum) = (scope.roster(), 0);
    for &track in scope.tracks.iter().filter(|&&track| !roster.between_calls(track).is_empty()) {
        for window in roster.windows_of(track, &roster.at_work(&scope.time)) {
            sum += u128::from(busy_ns(&roster.unrecorded_work(track, &window)?));
        }
    }
    Ok(sum)
}

fn unfinished(scope: &Scope) -> FxHashMap<String, Unfinished> {
    let (trace, mut all) = (&scope.trace, FxHashMap::<String, Unfinished>::default());
    let end = scope.time.end.min(trace.run().end);
    let rows =
        trace.tracks().iter().flat_map(|track| track.rows()).filter(|row| internals::ends_unfinished(row));
    for slice in rows.filter_map(internals::last_slice).filter(|slice| slice.start < scope.time.end) {
        let role = trace.role(slice.label);
        if role.is_summed() {
            let own = all.entry(family_of(trace.name(slice.label)).into_owned()).or_default();
            own.open += (end - slice.start.max(scope.time.start)).max(0) as u128;
            own.blocks |= matches!(role, Role::Communication | Role::Transfer | Role::Wait);
        }
    }
    all
}

#[derive(Clone, Copy)]
struct Allowance {
    percent: f64,
    floor: u128,
}

impl Allowance {
    fn is_passed(self, from: u128, to: u128) -> bool {
        let grown = to.saturating_sub(from);
        grown >= self.floor && grown as f64 * 100.0 > from as f64 * self.percent
    }
}

/// Why B fails, a sentence for each cause. Without a `floor`, it is 1% of the work in A.
pub fn failures(
    [a, b]: [&Run; 2],
    comparison: &Comparison,
    percent: f64,
    floor: Option<u128>,
) -> Vec<String> {
    // A filter may have kept nothing but waits.
    let work = Some(a.active_ns()).filter(|&active| active > 0).unwrap_or(comparison.a_work_ns);
    let allowance = Allowance { percent, floor: floor.unwrap_or(work / FLOOR_DIVISOR) };
    let cut_off = b.is_cut_off.then(|| "B is cut off or damaged, so not all of its time is known".to_owned());
    let nothing =
        || (b.profile.names.is_empty() && work > 0).then(|| "B lacks 100% of the work in A".to_owned());
    let ranks = || (b.ranks < a.ranks).then(|| format!("B has {} of the {} ranks in A", b.ranks, a.ranks));
    let lack = [false, true].into_iter().find_map(|is_gpu| lacking([a, b], comparison, is_gpu, allowance));
    let causes = [
        cut_off,
        hung([a, b], allowance),
        lack.or_else(nothing).or_else(ranks),
        (comparison.unit() == Unit::Time).then(|| grown([a, b], comparison, allowance)).flatten(),
        more_samples(comparison, percent),
    ];
    causes.into_iter().flatten().collect()
}

fn hung([a, b]: [&Run; 2], allowance: Allowance) -> Option<String> {
    let mut longest: FxHashMap<_, u128> = FxHashMap::default();
    for row in &a.profile.names {
        let known = longest.entry(family_of(&row.name)).or_default();
        *known = (*known).max(row.max_ns.unwrap_or(0) as u128);
    }
    // A recording that is stopped from outside leaves some calls open in every run, and not always the same.
    let was_under_way = |name: &str, own: &Unfinished| {
        let usual = longest.get(name).copied().unwrap_or(0).max(allowance.floor);
        !a.unfinished.is_empty() && !own.blocks && (1..=usual).contains(&own.open)
    };
    let is_hung = |&(name, own): &(&String, &Unfinished)| match a.unfinished.get(name) {
        Some(before) => allowance.is_passed(before.open, own.open),
        None => !was_under_way(name, own),
    };
    let mut hung: Vec<_> = b.unfinished.iter().filter(is_hung).collect();
    hung.sort_by_key(|&(name, own)| (Reverse(own.open), name));
    let named = hung.iter().map(|(name, own)| format!("{} (open for {})", short_name(name), time(own.open)));
    (!hung.is_empty()).then(|| format!("B has calls that never ended: {}", listed(named)))
}

/// The host's work and the GPUs' are weighed apart. To wait or to communicate less is no lack.
fn lacking([a, b]: [&Run; 2], comparison: &Comparison, is_gpu: bool, allowance: Allowance) -> Option<String> {
    let is_work = |change: &&Change| {
        let state = a.state(&change.name, is_gpu).or_else(|| b.state(&change.name, is_gpu));
        change.is_gpu == is_gpu && state == Some(State::Busy)
    };
    let (mut work, mut added, mut lacking) = (0, 0, Vec::new());
    for change in comparison.names.iter().filter(is_work) {
        let (counts, times) = ([change.a_count, change.b_count], [change.a_self_ns, change.b_self_ns]);
        work += change.a_self_ns;
        added += in_further_calls([counts[1], counts[0]], [times[1], times[0]]);
        lacking.push((in_further_calls(counts, times), change.name.as_str(), counts));
    }
    if !is_gpu {
        let calls = |run: &Run| {
            let rows = run.profile.names.iter();
            let calls = rows.filter(|row| run.state(&row.name, false) == Some(State::Communicating));
            calls.map(|row| row.calls.count).fold(0, u64::saturating_add)
        };
        let counts = [a, b].map(calls);
        work += a.between_calls;
        lacking.push((in_further_calls(counts, [a.between_calls, b.between_calls]), BETWEEN_CALLS, counts));
    }
    lacking.retain(|&(time, ..)| time > 0);
    lacking.sort_by_key(|&(time, ..)| Reverse(time));
    let in_all = lacking.iter().map(|(time, ..)| time).sum::<u128>().saturating_sub(added);
    let named = lacking
        .iter()
        .map(|&(_, name, [a, b])| format!("{} ({b} of {})", short_name(name), text::counted(a, "call")));
    (in_all > 0 && in_all >= allowance.floor && LACK_DIVISOR * in_all >= work).then(|| {
        let (share, whose) = (text::percent(in_all as f64 / work as f64), if is_gpu { "GPU " } else { "" });
        format!("B lacks {share} of the {whose}work in A: {}", listed(named))
    })
}

/// The time that one run spent in calls which the other does not make. None if its calls take as long in all.
fn in_further_calls([own, other]: [u64; 2], [own_ns, other_ns]: [u128; 2]) -> u128 {
    let further = own.saturating_sub(other) as f64 / own.max(1) as f64;
    ((own_ns as f64 * further).round() as u128).min(own_ns.saturating_sub(other_ns))
}

fn grown([a, b]: [&Run; 2], comparison: &Comparison, allowance: Allowance) -> Option<String> {
    let names = comparison.names.iter().map(|change| (change.name.as_str(), change.a_ns, change.b_ns));
    let names = names.chain([(BETWEEN_CALLS, a.between_calls, b.between_calls)]);
    let grown = Vec::from_iter(names.filter(|&(_, from, to)| allowance.is_passed(from, to)));
    let (percent, floor) = (allowance.percent, time(allowance.floor));
    if grown.is_empty() {
        // Very many names may each stay under the floor.
        let (from, to) = (a.active_ns(), b.active_ns());
        return allowance
            .is_passed(from, to)
            .then(|| format!("All work together grew by over {percent}% ({})", text::growth(from, to)));
    }
    let named =
        grown.iter().map(|&(name, from, to)| format!("{} ({})", short_name(name), text::growth(from, to)));
    let names = text::counted(grown.len() as u64, "name");
    Some(format!("{names} grew by over {percent}% and {floor} or more: {}", listed(named)))
}

fn more_samples(comparison: &Comparison, percent: f64) -> Option<String> {
    let allowance = Allowance { percent, floor: comparison.a_samples / FLOOR_DIVISOR };
    let has_grown = |&(_, from, to): &(&str, u128, u128)| {
        allowance.is_passed(from, to) && to as f64 - from as f64 > DEVIATIONS * ((from + to) as f64).sqrt()
    };
    let names =
        comparison.names.iter().map(|change| (change.name.as_str(), change.a_samples, change.b_samples));
    let grown = Vec::from_iter(
        names.chain([("all together", comparison.a_samples, comparison.b_samples)]).filter(has_grown),
    );
    let named = grown.iter().map(|&(name, from, to)| format!("{} ({from} → {to})", short_name(name)));
    match (comparison.a_samples, comparison.b_samples) {
        (0, _) => None,
        (_, 0) if comparison.unit() == Unit::Samples => Some("B has no samples".to_owned()),
        _ => (!grown.is_empty())
            .then(|| format!("Samples grew by over {percent}%, and by more than chance: {}", listed(named))),
    }
}

fn listed(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = (names.len() > MAX_NAMED).then(|| "…".to_owned());
    names.take(MAX_NAMED).chain(more).collect::<Vec<_>>().join(", ")
}
