//! Calls that could be one: a producer with its consumer, or independent calls side by side.

use std::cmp::Reverse;
use std::iter::repeat;
use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use petgraph::graph::NodeIndex;
use petgraph::unionfind::UnionFind;
use petgraph::{Incoming, Outgoing};
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracescape_core::{Nanos, SliceId, Trace};

use super::graph::Version;
use super::site::{Kind, Place, Site};
use super::spending::Floors;
use super::steps::Access;
use super::{Dataflow, Within};

const PRODUCERS: [&str; 2] = ["Map", "MapPairs"];
const CONSUMERS: [&str; 3] = ["Map", "Reduce", "MapReduce"];
/// They read an element several times, so a Map fused into them is computed as often.
const REREADERS: [&str; 4] = ["MapOverlap", "MapPool", "MapPairs", "MapPairsReduce"];

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Fusion {
    /// Most time first.
    pub groups: Vec<Group>,
    /// Most often first.
    pub blocked: Vec<Blocked>,
    /// The calls of all groups.
    #[serde(skip)]
    pub slices: Vec<SliceId>,
}

/// Equal groups, as a loop's iterations make them.
#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Group {
    #[borsh(deserialize_with = "tracescape_core::wire::word")]
    pub kind: &'static str,
    pub calls: Vec<String>,
    pub count: u64,
    /// Of the first call.
    #[serde(flatten)]
    pub place: Place,
    /// Of all its calls, and of those whose results would no longer be stored.
    pub total_ns: Nanos,
    pub producers_ns: Nanos,
    /// What the launches, transfers and stored results took that one call would not need.
    pub saved_ns: Nanos,
    /// The elements that would be neither written nor read back.
    pub saved_elements: u64,
    /// How many times the most reread producer would be computed.
    pub recomputation: f64,
    #[serde(skip)]
    pub example: SliceId,
    #[serde(skip)]
    pub time: Range<Nanos>,
    #[serde(skip)]
    pub(super) is_of_runtime: bool,
}

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Blocked {
    pub producer: String,
    pub consumer: String,
    #[borsh(deserialize_with = "tracescape_core::wire::word")]
    pub reason: &'static str,
    pub count: u64,
    /// The consumer's.
    #[serde(flatten)]
    pub place: Place,
    #[serde(skip)]
    pub example: SliceId,
}

/// The steps that a step must stay between.
struct Leeway {
    after: Vec<Option<NodeIndex>>,
    before: Vec<Option<NodeIndex>>,
}

pub fn fusion(trace: &Trace, dataflow: &Dataflow, within: &impl Within) -> Fusion {
    let (graph, nodes) = (&dataflow.graph, dataflow.graph.node_indices());
    let leeway = Leeway {
        after: nodes.clone().map(|node| graph.neighbors_directed(node, Incoming).max()).collect(),
        before: nodes.clone().map(|node| graph.neighbors_directed(node, Outgoing).min()).collect(),
    };
    let is_call = |node: NodeIndex| dataflow.is_call_within(node, within);
    let name = |node: NodeIndex| trace.name(graph[node].site.label).to_owned();
    let (mut chains, mut factors) =
        (UnionFind::<usize>::new(graph.node_count()), vec![None; graph.node_count()]);
    let first_runs: FxHashMap<&Site, NodeIndex> =
        nodes.clone().rev().filter(|&node| is_call(node)).map(|node| (&*graph[node].site, node)).collect();
    let mut blocked: FxHashMap<(&Site, &Site, &str), Blocked> = FxHashMap::default();
    for consumer in nodes.clone().filter(|&node| is_call(node)) {
        let mut inputs: Vec<_> = dataflow.inputs(consumer).filter(|input| is_call(input.0)).collect();
        inputs.sort_by_key(|input| input.0);
        for shared in inputs.chunk_by(|a, b| a.0 == b.0) {
            let producer = shared[0].0;
            match judge(dataflow, &leeway, consumer, shared) {
                // A chain ends with its iteration, or a loop would be one endless group.
                Ok(_) if first_runs[&*graph[consumer].site] <= first_runs[&*graph[producer].site] => {}
                Ok(factor) => {
                    chains.union(producer.index(), consumer.index());
                    factors[producer.index()] = Some(factor);
                }
                Err(reason) => {
                    let (from, to) = (&graph[producer], &graph[consumer]);
                    let first = || Blocked {
                        producer: name(producer),
                        consumer: name(consumer),
                        reason,
                        count: 0,
                        place: to.site.place.clone(),
                        example: to.slice,
                    };
                    blocked.entry((&from.site, &to.site, reason)).or_insert_with(first).count += 1;
                }
            }
        }
    }
    let mut calls: Vec<(usize, NodeIndex)> =
        nodes.filter(|&node| is_call(node)).map(|node| (chains.find_mut(node.index()), node)).collect();
    calls.sort_unstable();
    let chains =
        calls.chunk_by(|a, b| a.0 == b.0).map(|chain| chain.iter().map(|call| call.1).collect::<Vec<_>>());
    let (serial, single): (Vec<_>, Vec<_>) = chains.partition(|chain| chain.len() > 1);
    let parallel = side_by_side(dataflow, &leeway, single.into_iter().flatten());

    let floors = Floors::of(dataflow);
    let slices = serial.iter().chain(&parallel).flatten().map(|&node| graph[node].slice).collect();
    let mut groups: FxHashMap<(&str, Vec<&Site>), Group> = FxHashMap::default();
    for (kind, members) in repeat("serial").zip(serial).chain(repeat("parallel").zip(parallel)) {
        let first = &graph[members[0]];
        let group = groups
            .entry((kind, members.iter().map(|&node| &*graph[node].site).collect()))
            .or_insert_with(|| Group {
                kind,
                calls: members.iter().copied().map(name).collect(),
                count: 0,
                place: first.site.place.clone(),
                total_ns: 0,
                producers_ns: 0,
                saved_ns: 0,
                saved_elements: 0,
                recomputation: 1.0,
                example: first.slice,
                time: first.time.clone(),
                is_of_runtime: first.site.is_of_runtime(),
            });
        group.count += 1;
        let saved_by = |&node: &NodeIndex| {
            let (step, is_read) = (&graph[node], factors[node.index()].is_some());
            let moved = dataflow
                .transfers_within(step)
                .filter(|own| is_read && own.writes.iter().any(|id| step.writes.contains(id)));
            moved.map(|own| own.weight).fold(floors.saved_by_fusing(step, is_read), Nanos::saturating_add)
        };
        // The last call stays.
        let saved = members[..members.len() - 1].iter().map(saved_by).fold(0, Nanos::saturating_add);
        let whole = members.iter().map(|&node| graph[node].spent.total()).fold(0, Nanos::saturating_add);
        group.saved_ns = group.saved_ns.saturating_add(saved.min(whole));
        for (step, factor) in members.iter().map(|&node| (&graph[node], factors[node.index()])) {
            group.total_ns = group.total_ns.saturating_add(step.weight);
            group.time = group.time.start.min(step.time.start)..group.time.end.max(step.time.end);
            if let Some(factor) = factor {
                group.producers_ns = group.producers_ns.saturating_add(step.weight);
                group.saved_elements =
                    group.saved_elements.saturating_add(step.site.elements().saturating_mul(2));
                group.recomputation = group.recomputation.max(factor);
            }
        }
    }
    let (mut groups, mut blocked): (Vec<Group>, Vec<Blocked>) =
        (groups.into_values().collect(), blocked.into_values().collect());
    groups.sort_by_key(|group| (Reverse(group.total_ns), group.example));
    blocked.sort_by(|a, b| {
        (b.count, a.example, &a.producer, a.reason).cmp(&(a.count, b.example, &b.producer, b.reason))
    });
    Fusion { groups, blocked, slices }
}

/// How many times the producer would be computed if it were fused, or the first reason against.
/// `shared` are the versions that the consumer has from it.
fn judge(
    dataflow: &Dataflow,
    leeway: &Leeway,
    consumer: NodeIndex,
    shared: &[(NodeIndex, &Version, Access)],
) -> Result<f64, &'static str> {
    let (graph, producer) = (&dataflow.graph, shared[0].0);
    let (from, to) = (&graph[producer].site, &graph[consumer].site);
    // A version with many readers is asked once for each, and the search ends at the second.
    let mut others =
        shared.iter().flat_map(|input| &input.1.users).filter(|&&user| user != consumer).peekable();
    let has_others = others.peek().is_some();
    let reads_again = if to.family().starts_with("MapPairs") { Some(1) } else { to.window };
    let reads_again = reads_again.filter(|_| from.family() == "Map" && REREADERS.contains(&to.family()));
    let is_combinable =
        PRODUCERS.contains(&from.family()) && (CONSUMERS.contains(&to.family()) || reads_again.is_some());
    let is_pinned =
        leeway.before[producer.index()] < Some(consumer) && leeway.after[consumer.index()] > Some(producer);
    // Fused, the consumer would write elements that the producer has yet to read for others.
    let reads_other_elements =
        |&&(_, access): &&(u64, Access)| access == Access::Random || reads_again.is_some();
    let clobbers = graph[producer]
        .reads
        .iter()
        .filter(reads_other_elements)
        .any(|(id, _)| graph[consumer].writes.contains(id));
    let reasons = [
        ("multiple-readers", others.any(|&user| dataflow.kind(user) == Kind::Call)),
        ("host-access", has_others),
        ("proxy-access", shared.iter().any(|input| input.2 == Access::Random)),
        ("scalar-output", shared.iter().any(|input| input.2 == Access::Scalar)),
        ("pattern", !is_combinable),
        ("backend-mismatch", from.backend != to.backend),
        ("size-mismatch", reads_again.is_none() && from.elements() != to.elements()),
        ("shared-prng", graph[producer].prng.is_some() && graph[producer].prng == graph[consumer].prng),
        ("hazard", is_pinned || clobbers),
    ];
    match reasons.into_iter().find(|reason| reason.1) {
        Some((reason, _)) => Err(reason),
        None => Ok(reads_again.map_or(1.0, |times| {
            (times as f64 * to.elements() as f64 / from.elements().max(1) as f64).max(1.0)
        })),
    }
}

/// Calls of one extent and back end, each of which could move up to its group's first.
fn side_by_side(
    dataflow: &Dataflow,
    leeway: &Leeway,
    calls: impl Iterator<Item = NodeIndex>,
) -> Vec<Vec<NodeIndex>> {
    let (mut calls, mut groups) = (calls.collect::<Vec<_>>(), Vec::<Vec<NodeIndex>>::new());
    calls.sort_unstable();
    // The last group of each kind, and whether one of its calls draws random numbers.
    let mut open: FxHashMap<_, (usize, bool)> = FxHashMap::default();
    for (call, step) in calls.into_iter().map(|call| (call, &dataflow.graph[call])) {
        if !CONSUMERS.contains(&step.site.family()) {
            continue;
        }
        // The runtime joins maps with maps, and reductions with those of the same axis.
        let results = step.site.is_of_runtime().then(|| (step.site.family() == "Map", step.site.axis));
        let (key, draws) =
            ((step.host, &step.site.backend, &step.site.extents, results), step.prng.is_some());
        match open
            .get_mut(&key)
            .filter(|(group, drew)| leeway.after[call.index()] < Some(groups[*group][0]) && !(*drew && draws))
        {
            Some((group, drew)) => {
                groups[*group].push(call);
                *drew |= draws;
            }
            None => {
                open.insert(key, (groups.len(), draws));
                groups.push(vec![call]);
            }
        }
    }
    groups.retain(|group| group.len() > 1);
    groups
}
