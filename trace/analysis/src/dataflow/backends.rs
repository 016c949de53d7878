//! Calls that ran where they should not have.

use petgraph::graph::NodeIndex;
use rustc_hash::{FxHashMap, FxHashSet};
use tracescape_core::{LabelId, Nanos, Trace, text};

use super::findings::{Fault, Tally, named, tallied, times};
use super::site::Site;
use super::spending::FEW_ELEMENTS;
use super::steps::Step;
use super::{Dataflow, Within};
use crate::statistics::median;

pub(super) const TOO_FEW: &str = "too-few-elements";
/// A back end is wrong if its quickest call takes so many times as long as a usual one elsewhere.
const SLOWER: f64 = 1.5;
/// A kernel of few elements that takes no longer is little more than its start on the GPU.
const SHORT_KERNEL: Nanos = 500_000;
/// A call on one thread that takes this long is worth several.
const LONG: Nanos = 1_000_000;

/// The calls of one site.
struct Calls<'a> {
    site: &'a Site,
    nodes: Vec<NodeIndex>,
}

impl Calls<'_> {
    fn times(&self, dataflow: &Dataflow, of: impl Fn(&Step) -> Nanos) -> Vec<Nanos> {
        self.nodes.iter().map(|&node| of(&dataflow.graph[node])).collect()
    }

    fn tally(&self, dataflow: &Dataflow, cost: impl Fn(&Step) -> Nanos) -> Option<Tally> {
        tallied(dataflow, self.nodes.iter().copied(), cost).next().map(|own| own.1)
    }
}

/// The transfers of the containers that go `back_and_forth` are that finding's.
pub(super) fn faults(
    trace: &Trace,
    dataflow: &Dataflow,
    within: &impl Within,
    back_and_forth: &FxHashSet<&str>,
) -> Vec<Fault> {
    let mut by_site: FxHashMap<&Site, Vec<NodeIndex>> = FxHashMap::default();
    for (node, step) in dataflow.steps() {
        if !step.is_auto && dataflow.is_call_within(node, within) {
            by_site.entry(&step.site).or_default().push(node);
        }
    }
    let mut all = Vec::from_iter(by_site.into_iter().map(|(site, nodes)| Calls { site, nodes }));
    all.sort_by_key(|calls| calls.nodes[0]);
    let mut quickest: FxHashMap<Likeness, (Nanos, &Site)> = FxHashMap::default();
    for calls in &all {
        let own = (median(calls.times(dataflow, |step| step.spent.total())), calls.site);
        let best = quickest.entry(likeness(calls.site)).or_insert(own);
        *best = if own.0 < best.0 { own } else { *best };
    }
    let on_threads = all.iter().find(|calls| calls.site.is_on_threads()).map(|calls| calls.site);
    let measured_there: FxHashSet<Likeness> =
        all.iter().filter(|calls| calls.site.is_on_threads()).map(|calls| likeness(calls.site)).collect();
    // It may start the driver.
    let first_on_gpu = all.iter().find(|calls| calls.site.is_on_gpu()).map(|calls| calls.nodes[0]);
    let judge = |calls: &Calls| {
        let best = quickest[&likeness(calls.site)];
        let is_cold =
            calls.nodes.len() == 1 && first_on_gpu == Some(calls.nodes[0]) && !calls.site.is_of_runtime();
        let is_compared = best.1.backend != calls.site.backend;
        too_few(trace, dataflow, calls, back_and_forth)
            .or_else(|| slower_than(trace, dataflow, calls, Some(best).filter(|_| is_compared && !is_cold)?))
            .or_else(|| {
                on_one_thread(
                    trace,
                    dataflow,
                    calls,
                    on_threads.filter(|_| !measured_there.contains(&likeness(calls.site)))?,
                )
            })
    };
    all.iter().filter_map(judge).collect()
}

/// Calls that do the same work: by name, pattern, extents and user functions.
type Likeness<'a> = (LabelId, &'a str, &'a [u64], Vec<&'a str>);

fn likeness(site: &Site) -> Likeness<'_> {
    (site.label, &site.pattern, &site.extents, site.functions.iter().map(|own| &*own.name).collect())
}

/// One fault for calls of too few elements that each cost too little to be told. The costliest comes first.
pub(super) fn all_too_few(trace: &Trace, mut faults: Vec<Fault>) -> Option<Fault> {
    faults.sort_by_key(|fault| (-fault.cost_ns, fault.occurrences.example));
    let names =
        Vec::from_iter(faults.iter().map(|fault| trace.name(trace.slice(fault.occurrences.example).label)));
    let (what, evidence) = (
        format!("{} gave the GPU too little work", named(&names)),
        format!("`{}` lost the most. {}", names.first()?, faults[0].evidence),
    );
    let join = |mut all: Fault, Fault { cost_ns, occurrences, .. }| {
        let time = &mut all.occurrences.time;
        *time = time.start.min(occurrences.time.start)..time.end.max(occurrences.time.end);
        Fault { cost_ns: all.cost_ns.saturating_add(cost_ns), ..all }
    };
    let advice = "Fuse these calls, run them on the CPU, or give each more to do";
    Some(Fault { what, evidence, advice, ..faults.into_iter().reduce(join)? })
}

fn too_few(
    trace: &Trace,
    dataflow: &Dataflow,
    calls: &Calls,
    back_and_forth: &FxHashSet<&str>,
) -> Option<Fault> {
    let (site, count) = (Some(calls.site).filter(|site| site.is_on_gpu())?, calls.nodes.len() as Nanos);
    let own_transfers = |step: &Step| {
        let is_told = |own: &Step| {
            let container = own.writes.first().and_then(|&id| dataflow.known.get(&(own.host, id)));
            container.is_some_and(|&container| back_and_forth.contains(&*dataflow.container_name(container)))
        };
        let told = dataflow.transfers_within(step).filter(|own| !back_and_forth.is_empty() && is_told(own));
        told.map(|own| own.weight).fold(step.spent.transfers, Nanos::saturating_sub).max(0)
    };
    let sum = |times: Vec<Nanos>| times.into_iter().fold(0, Nanos::saturating_add);
    let (transfers, work) =
        (sum(calls.times(dataflow, own_transfers)), sum(calls.times(dataflow, |own| own.spent.work)));
    // A thread that is held up in one submission says nothing of the others.
    let launch = median(calls.times(dataflow, |step| step.spent.launch.unwrap_or(0)));
    let kernel = median(calls.times(dataflow, |step| step.spent.work));
    let [transfers, work] = [transfers, work].map(|time| time / count);
    let evidence = match launch {
        0 if transfers > work => format!(
            "A call's transfers took {}, and the rest of it {}",
            text::time(transfers),
            text::time(work)
        ),
        0 if !site.extents.is_empty() && site.elements() < FEW_ELEMENTS => {
            "So few leave most of a GPU idle".to_owned()
        }
        _ if launch.saturating_add(transfers) > work => format!(
            "A call took {} to launch and {} in transfers, for a kernel of {}",
            text::time(launch),
            text::time(transfers),
            text::time(work)
        ),
        _ if !site.extents.is_empty() && site.elements() < FEW_ELEMENTS && kernel <= SHORT_KERNEL => format!(
            "A call took {} to launch, and its kernel {}, which for so few is mostly the time to start it",
            text::time(launch),
            text::time(kernel)
        ),
        _ => return None,
    };
    let tally =
        calls.tally(dataflow, |step| step.spent.total() - step.spent.transfers + own_transfers(step))?;
    let (name, elements) = (trace.name(site.label), text::counted(site.elements(), "element"));
    let what = format!("`{name}` gave the GPU too little work, on {elements}, {}", times(tally.count));
    Some(Fault { evidence, ..tally.fault(TOO_FEW, what, "Run it on the CPU, or give each call more to do") })
}

/// It costs what it took beyond the other's usual time.
fn slower_than(
    trace: &Trace,
    dataflow: &Dataflow,
    calls: &Calls,
    (usual, other): (Nanos, &Site),
) -> Option<Fault> {
    let own = calls.times(dataflow, |step| step.spent.total());
    own.iter().min().filter(|&&least| usual > 0 && least as f64 > SLOWER * usual as f64)?;
    let tally = calls.tally(dataflow, |step| step.spent.total() - usual)?;
    let (name, backend) = (trace.name(calls.site.label), &calls.site.backend);
    let what =
        format!("`{name}` ran on {backend} {}, and is quicker on {}", times(tally.count), other.backend);
    let evidence = format!(
        "With its transfers a call took {} there, and {} on {}, for as many elements",
        text::time(median(own)),
        text::time(usual),
        other.backend
    );
    Some(Fault { evidence, ..tally.fault("wrong-backend", what, "Run it on the quicker back end") })
}

fn on_one_thread(trace: &Trace, dataflow: &Dataflow, calls: &Calls, other: &Site) -> Option<Fault> {
    let site = Some(calls.site).filter(|site| site.is_on_one_thread() && site.elements() >= FEW_ELEMENTS)?;
    let usual = Some(median(calls.times(dataflow, |step| step.spent.work))).filter(|&usual| usual >= LONG)?;
    let tally = calls.tally(dataflow, |step| step.spent.work)?;
    let what = format!("`{}` ran on one thread {}", trace.name(site.label), times(tally.count));
    let (usual, elements) = (text::time(usual), text::counted(site.elements(), "element"));
    let evidence = format!("A call took {usual} for {elements}, and other calls run on {}", other.backend);
    Some(Fault { evidence, ..tally.fault("wrong-backend", what, "Run it on several threads") })
}
