//! Calls whose results were not needed: nothing read them, or the same call had made them already.

use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;
use tracescape_core::Trace;

use super::findings::{Fault, Tally, tallied, times};
use super::site::{Kind, Site};
use super::steps::{Access, Step};
use super::{Dataflow, Within};

const MIN_REPEATS: u64 = 2;

pub(super) fn faults(trace: &Trace, dataflow: &Dataflow, within: &impl Within) -> Vec<Fault> {
    let is_dead = dead(dataflow);
    let counts = |&node: &NodeIndex| dataflow.is_call_within(node, within);
    let weight = |step: &Step| step.weight;
    let unread = dataflow.graph.node_indices().filter(|node| is_dead[node.index()]).filter(counts);
    let unread = tallied(dataflow, unread, weight).map(|(site, tally)| {
        let what = format!(
            "The result of `{}` was thrown away unread {}",
            trace.name(site.label),
            times(tally.count)
        );
        tally.fault("dead-result", what, "Remove the call, or use its result")
    });
    let repeated = repeated(dataflow).into_iter().filter(|node| !is_dead[node.index()]).filter(counts);
    let invariant = |(site, tally): (&Site, Tally)| {
        let what =
            format!("`{}` ran again on unchanged containers {}", trace.name(site.label), times(tally.count));
        let evidence = match site.is_of_runtime() {
            true => "Its other arguments were the same too",
            false => "SkePU records no plain argument, so this holds if the call has none that changes",
        };
        Fault {
            evidence: evidence.to_owned(),
            ..tally.fault("loop-invariant", what, "Move the call before the loop")
        }
    };
    unread
        .chain(tallied(dataflow, repeated, weight).filter(|own| own.1.count >= MIN_REPEATS).map(invariant))
        .collect()
}

/// By step: whether all its results were overwritten or freed unread.
fn dead(dataflow: &Dataflow) -> Vec<bool> {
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
    is_dead.into_iter().map(|own| own == Some(true)).collect()
}

/// The calls that had the same arguments as before, while nothing else had overwritten what those gave.
fn repeated(dataflow: &Dataflow) -> Vec<NodeIndex> {
    type Key<'a> = (&'a Site, usize, &'a [(u64, Access)]);
    // The last call of each line on the same containers, with the writers of those.
    let mut last: FxHashMap<Key, (NodeIndex, Vec<Option<NodeIndex>>)> = FxHashMap::default();
    let (mut writers, mut is_overwritten, mut found) = (
        FxHashMap::<(usize, u64), NodeIndex>::default(),
        vec![false; dataflow.graph.node_count()],
        Vec::new(),
    );
    for (node, step) in dataflow.steps().filter(|(_, step)| matches!(step.site.kind, Kind::Call | Kind::Host))
    {
        // Without a hash of its values, a call that reads no container may depend on anything.
        let is_known = step.values.is_some() || !step.site.is_of_runtime() && !step.reads.is_empty();
        if step.site.kind == Kind::Call && is_known && step.prng.is_none() {
            let versions = step.reads.iter().map(|read| writers.get(&(step.host, read.0)).copied());
            let (earlier, seen) =
                last.entry((&step.site, step.host, &step.reads)).or_insert((node, Vec::new()));
            let is_same = *earlier != node
                && !is_overwritten[earlier.index()]
                && dataflow.graph[*earlier].values == step.values
                && versions.clone().eq(seen.iter().copied());
            found.extend(is_same.then_some(node));
            *earlier = node;
            seen.splice(.., versions);
        }
        for &id in &step.writes {
            writers
                .insert((step.host, id), node)
                .into_iter()
                .for_each(|earlier| is_overwritten[earlier.index()] = true);
        }
    }
    found
}
