//! What is worth a programmer's attention, in plain words. A cost is time that the trace
//! measured, and no promise of a gain.

use std::cmp::Reverse;
use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use petgraph::graph::NodeIndex;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use tracescape_core::{Nanos, SliceId, Trace};

use super::site::{Place, Site};
use super::steps::Step;
use super::transfers::Occurrences;
use super::{Dataflow, Fusion, Transfers, backends, repeats};

/// Of the run.
const MIN_SHARE: f64 = 0.03;
const MIN_ROUND_TRIPS: u64 = 3;
const MAX_FINDINGS: usize = 10;
const MAX_NAMED_CALLS: usize = 4;

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Findings {
    /// Most costly first, and the start-up last.
    pub findings: Vec<Finding>,
    /// What was not looked for, and why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Findings {
    /// So many are shown at first.
    pub const FIRST: usize = 5;
}

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Finding {
    #[borsh(deserialize_with = "tracescape_core::wire::word")]
    pub kind: &'static str,
    /// What, where and how much.
    pub text: String,
    /// It is empty where the text says all.
    pub evidence: String,
    /// What to try.
    #[borsh(deserialize_with = "tracescape_core::wire::word")]
    pub advice: &'static str,
    /// The one that it blames.
    pub rank: Option<u32>,
    /// Summed over ranks.
    pub cost_ns: Nanos,
    /// From the first time that it happens to the last.
    pub start_ns: Nanos,
    pub end_ns: Nanos,
    #[serde(flatten)]
    pub place: Place,
    /// The names that its time went to, largest first. Not every kind has them.
    pub shares: Vec<Share>,
    #[serde(skip)]
    pub example: SliceId,
    /// It is waiting that no rank is to blame for, which comes after any that one is.
    #[serde(skip)]
    pub is_structural: bool,
}

impl Finding {
    /// Its kind and its cost.
    pub fn title(&self) -> String {
        format!(
            "{} · {}",
            self.kind.replace('-', " ").replace("gpu", "GPU"),
            tracescape_core::text::time(self.cost_ns)
        )
    }

    pub(crate) fn new(
        kind: &'static str,
        text: String,
        cost_ns: Nanos,
        time: Range<Nanos>,
        example: SliceId,
    ) -> Self {
        let (start_ns, end_ns) = (time.start, time.end);
        let (evidence, advice, rank, place, shares, is_structural) = Default::default();
        Self {
            kind,
            text,
            evidence,
            advice,
            rank,
            cost_ns,
            start_ns,
            end_ns,
            place,
            shares,
            example,
            is_structural,
        }
    }
}

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Share {
    pub name: String,
    pub time_ns: Nanos,
    pub share: f64,
    #[serde(skip)]
    pub example: SliceId,
}

pub(super) fn times(count: u64) -> String {
    if count == 1 { "once".to_owned() } else { format!("{} times", tracescape_core::text::count(count)) }
}

/// The first few, and how many more there are.
pub(super) fn named(calls: &[impl AsRef<str>]) -> String {
    let first = Vec::from_iter(calls.iter().take(MAX_NAMED_CALLS).map(|name| format!("`{}`", name.as_ref())));
    match calls.len() - first.len() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// A finding, if it costs enough.
pub(super) struct Fault {
    pub kind: &'static str,
    pub what: String,
    pub evidence: String,
    pub advice: &'static str,
    pub cost_ns: Nanos,
    pub occurrences: Occurrences,
}

/// Some calls of one site.
pub(super) struct Tally {
    pub count: u64,
    pub cost_ns: Nanos,
    pub occurrences: Occurrences,
}

impl Tally {
    pub fn fault(self, kind: &'static str, what: String, advice: &'static str) -> Fault {
        Fault {
            kind,
            what,
            evidence: String::new(),
            advice,
            cost_ns: self.cost_ns,
            occurrences: self.occurrences,
        }
    }
}

pub(super) fn tallied(
    dataflow: &Dataflow,
    calls: impl IntoIterator<Item = NodeIndex>,
    cost: impl Fn(&Step) -> Nanos,
) -> impl Iterator<Item = (&Site, Tally)> {
    let mut all: FxHashMap<&Site, (u64, Nanos, _)> = FxHashMap::default();
    for (node, step) in calls.into_iter().map(|node| (node, &dataflow.graph[node])) {
        let (count, sum, occurrences) = all.entry(&step.site).or_default();
        (*count, *sum) = (*count + 1, sum.saturating_add(cost(step)));
        Occurrences::note(occurrences, dataflow, node, [node]);
    }
    all.into_iter().filter_map(|(site, (count, cost_ns, first))| {
        Some((site, Tally { count, cost_ns, occurrences: first? }))
    })
}

/// `fusion` and `transfers` are those of the same `time`.
pub fn findings(
    trace: &Trace,
    dataflow: &Dataflow,
    fusion: &Fusion,
    transfers: &Transfers,
    time: &Range<Nanos>,
) -> Findings {
    let work = &tracescape_core::states::Extent::of(trace).work;
    let run = (time.end.min(work.end) - time.start.max(work.start)).max(1) as f64
        * dataflow.programs.len().max(1) as f64;
    let back_and_forth = transfers.containers.iter().filter(|own| own.round_trips >= MIN_ROUND_TRIPS);
    let back_and_forth = back_and_forth.map(|own| &*own.name).collect();
    let (of_repeats, mut of_backends) = rayon::join(
        || repeats::faults(trace, dataflow, time),
        || backends::faults(trace, dataflow, time, &back_and_forth),
    );
    // Where a call should not run at all, its back end does not matter.
    let call = |Fault { occurrences: Occurrences { example, place, .. }, .. }: &Fault| {
        (trace.slice(*example).label, place.clone())
    };
    let needless: FxHashSet<_> = of_repeats.iter().map(call).collect();
    of_backends.retain(|fault| !needless.contains(&call(fault)));
    let is_slight =
        |fault: &mut Fault| fault.kind == backends::TOO_FEW && (fault.cost_ns as f64) < MIN_SHARE * run;
    let slight = of_backends.extract_if(.., is_slight).collect();
    of_backends.extend(backends::all_too_few(trace, slight));
    let finding = |Fault { kind, what, evidence, advice, cost_ns, occurrences }| {
        let Occurrences { example, place, time } = occurrences;
        let (share, at) =
            (cost_ns as f64 / run, if place.file.is_some() { format!("; {place}") } else { String::new() });
        let text = (share >= MIN_SHARE).then(|| format!("{what}, {:.0}% of the run{at}", 100.0 * share))?;
        Some(Finding { place, evidence, advice, ..Finding::new(kind, text, cost_ns, time, example) })
    };
    let faults = [of_transfers(transfers), of_fusion(fusion), of_repeats, of_backends];
    let mut findings: Vec<Finding> = faults.into_iter().flatten().filter_map(finding).collect();
    findings.sort_by_key(|finding| (Reverse(finding.cost_ns), finding.example, finding.kind));
    findings.truncate(MAX_FINDINGS);
    Findings { findings, note: None }
}

fn of_transfers(transfers: &Transfers) -> Vec<Fault> {
    let mut faults = Vec::new();
    for container in &transfers.containers {
        let (name, count) = (&container.name, container.round_trips);
        if let Some(occurrences) = container.returns.clone().filter(|_| count >= MIN_ROUND_TRIPS) {
            let what = format!("`{name}` went to the GPU and back {}", times(count));
            let tally = Tally { count, cost_ns: container.total_ns, occurrences };
            faults.push(tally.fault("ping-pong", what, "Keep the calls that use it on one side"));
        }
        if let Some(occurrences) = container.wastes.clone() {
            let what = format!("`{name}` was moved and then not read {}", times(container.unused));
            let tally = Tally { count: container.unused, cost_ns: container.unused_ns, occurrences };
            faults.push(tally.fault(
                "unused-transfer",
                what,
                "Leave it where it is until something reads it",
            ));
        }
    }
    faults
}

fn of_fusion(fusion: &Fusion) -> Vec<Fault> {
    let fault = |group: &super::Group| {
        let what = format!(
            "{} could be one call. They launched and stored what only the next one reads {}",
            named(&group.calls),
            times(group.count)
        );
        let evidence = format!(
            "The calls took {} in all. Their launches and traffic are timed by the quickest calls of that back end",
            tracescape_core::text::time(group.total_ns)
        );
        let advice = match group.is_of_runtime {
            true => "Pass `Fused(function, arguments)` in place of each stored result",
            false => "Do the work of these calls in one function",
        };
        let occurrences =
            Occurrences { example: group.example, place: group.place.clone(), time: group.time.clone() };
        Fault { kind: "fusion", what, evidence, advice, cost_ns: group.saved_ns, occurrences }
    };
    // Recomputing may cost more than the traffic that it saves.
    fusion
        .groups
        .iter()
        .filter(|group| group.kind == "serial" && group.recomputation <= 1.0)
        .map(fault)
        .collect()
}
