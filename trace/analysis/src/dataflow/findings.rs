//! What is worth a programmer's attention, in plain words. A cost is time that the trace
//! measured, and no promise of a gain.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tracescape_core::{Nanos, SliceId, Trace};

use super::steps::{Kind, Place, Site};
use super::transfers::Occurrences;
use super::{Dataflow, Fusion, Transfers};

/// Of the run.
const MIN_SHARE: f64 = 0.03;
const MIN_ROUND_TRIPS: u64 = 3;
const MAX_FINDINGS: usize = 10;
const MAX_NAMED_CALLS: usize = 4;

#[derive(Clone, Debug, Serialize)]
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

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: &'static str,
    /// What, where and how much.
    pub text: String,
    /// It is empty where the text says all.
    pub evidence: String,
    /// What to try.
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

fn advice(kind: &str) -> &'static str {
    match kind {
        "ping-pong" => "Keep the calls that use it on one side",
        "unused-transfer" => "Leave it where it is until something reads it",
        "dead-result" => "Remove the call, or use its result",
        _ => "Do the work of these calls in one function",
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Share {
    pub name: String,
    pub time_ns: Nanos,
    pub share: f64,
    #[serde(skip)]
    pub example: SliceId,
}

fn times(count: u64) -> String {
    if count == 1 { "once".to_owned() } else { format!("{count} times") }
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
    let mut findings = Vec::new();
    let mut add = |kind: &'static str, what: String, cost_ns: Nanos, occurrences: Occurrences| {
        let Occurrences { example, place, time } = occurrences;
        let (share, at) =
            (cost_ns as f64 / run, if place.file.is_some() { format!("; {place}") } else { String::new() });
        if share >= MIN_SHARE {
            let text = format!("{what}, {:.0}% of the run{at}", 100.0 * share);
            findings.push(Finding {
                place,
                advice: advice(kind),
                ..Finding::new(kind, text, cost_ns, time, example)
            });
        }
    };
    for container in &transfers.containers {
        let name = &container.name;
        if let Some(returns) = container.returns.clone().filter(|_| container.round_trips >= MIN_ROUND_TRIPS)
        {
            let what = format!("`{name}` went to the GPU and back {}", times(container.round_trips));
            add("ping-pong", what, container.total_ns, returns);
        }
        if let Some(wastes) = container.wastes.clone() {
            let what = format!("`{name}` was moved and then not read {}", times(container.unused));
            add("unused-transfer", what, container.unused_ns, wastes);
        }
    }
    for (site, (count, cost, occurrences)) in dead_results(dataflow, time) {
        let what =
            format!("The result of `{}` was thrown away unread {}", trace.name(site.label), times(count));
        occurrences.into_iter().for_each(|occurrences| add("dead-result", what.clone(), cost, occurrences));
    }
    // Recomputing may cost more than the traffic that it saves.
    for group in fusion.groups.iter().filter(|group| group.kind == "serial" && group.recomputation <= 1.0) {
        let named: Vec<String> =
            group.calls.iter().take(MAX_NAMED_CALLS).map(|name| format!("`{name}`")).collect();
        let more = if group.calls.len() > named.len() {
            format!(" and {} more", group.calls.len() - named.len())
        } else {
            String::new()
        };
        let what = format!(
            "{}{more} could be one call. Results that only the next one reads were stored {}",
            named.join(", "),
            times(group.count)
        );
        let (example, place, time) = (group.example, group.place.clone(), group.time.clone());
        add("fusion", what, group.producers_ns, Occurrences { example, place, time });
    }
    findings.sort_by_key(|finding| (Reverse(finding.cost_ns), finding.example, finding.kind));
    findings.truncate(MAX_FINDINGS);
    Findings { findings, note: None }
}

/// The calls all of whose results were overwritten or freed unread: their count and their time.
fn dead_results<'a>(
    dataflow: &'a Dataflow,
    time: &Range<Nanos>,
) -> FxHashMap<&'a Site, (u64, Nanos, Option<Occurrences>)> {
    let mut is_dead = vec![None; dataflow.graph.node_count()];
    for version in &dataflow.versions {
        let is_unread = version.has_ended
            && version.users.is_empty()
            && !dataflow.containers[version.container].is_delivered;
        version
            .writer
            .into_iter()
            .for_each(|writer| *is_dead[writer.index()].get_or_insert(true) &= is_unread);
    }
    let mut dead: FxHashMap<&Site, (u64, Nanos, _)> = FxHashMap::default();
    for (node, step) in dataflow.steps() {
        if is_dead[node.index()] == Some(true) && step.site.kind == Kind::Call && step.touches(time) {
            let (count, cost, occurrences) = dead.entry(&step.site).or_default();
            (*count, *cost) = (*count + 1, cost.saturating_add(step.weight));
            Occurrences::note(occurrences, dataflow, node, [node]);
        }
    }
    dead
}
