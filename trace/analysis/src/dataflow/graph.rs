//! The dependence graph. Every write makes a new version of its container, and a read depends on
//! the write of the version that it sees. A transfer moves a version, and makes none.

use std::ops::Range;
use std::sync::Arc;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use petgraph::{Incoming, Outgoing};
use rustc_hash::{FxHashMap, FxHashSet};
use tracescape_core::model::internals::{new_flow, new_flow_end};
use tracescape_core::{Error, Flow, FlowEnd, LabelId, Nanos, Progress, SliceId, Trace};

use super::Within;
use super::lifelines::LifeEvent;
use super::site::{Kind, Place, Site};
use super::steps::{Access, Step, steps};

/// Steps that are looked through for the transfers within a call.
const MAX_WITHIN: usize = 64;

/// An edge, from the earlier step to the later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dependence {
    /// The later reads the version that the earlier wrote.
    True { version: usize, access: Access },
    /// The later overwrites what the earlier read, moved or wrote.
    Anti,
    /// The later moves what the earlier wrote.
    Moved,
}

#[derive(Debug)]
pub(super) struct Container {
    pub id: u64,
    /// Of the last event that named it, and of the first that it is known from.
    named_by: Option<Arc<Site>>,
    origin: Arc<Site>,
    version: usize,
    /// Some call or host code has it as an operand. A library's temporaries never are.
    pub is_operand: bool,
    pub is_delivered: bool,
    /// 0 where the trace does not tell.
    pub bytes: u64,
    pub elements: u64,
    pub events: Vec<LifeEvent>,
}

#[derive(Debug, Default)]
pub(super) struct Version {
    pub container: usize,
    /// None for what the container began with.
    pub writer: Option<NodeIndex>,
    /// The steps that read or move it, in order.
    pub users: Vec<NodeIndex>,
    /// It was overwritten or freed, so nothing that the trace lacks can have read it later.
    pub has_ended: bool,
}

#[derive(Debug, Default)]
pub struct Dataflow {
    /// Its nodes are in the order in which they took effect, so it has no cycle whatever the clocks did.
    pub(super) graph: DiGraph<Step, Dependence>,
    pub(super) containers: Vec<Container>,
    pub(super) versions: Vec<Version>,
    /// Containers by host and id.
    pub(super) known: FxHashMap<(usize, u64), usize>,
    /// The hosts that have containers.
    pub(super) programs: FxHashSet<usize>,
    by_slice: Vec<(SliceId, NodeIndex)>,
    /// By name, and then in order.
    snapshots: Vec<(LabelId, Nanos, SliceId)>,
    warnings: Vec<String>,
}

impl Dataflow {
    /// Empty for a trace without skeleton calls.
    pub fn of(trace: &Trace, progress: &Progress) -> Result<Self, Error> {
        let (steps, unreadable) = steps(trace, progress)?;
        progress.begin("Linking", steps.len() as u64);
        let mut linker = Linker::default();
        for step in steps {
            progress.advance(1)?;
            linker.add(step);
        }
        let Linker { mut dataflow, strangers, overtaken, .. } = linker;
        let counts = [
            (
                unreadable,
                "Events whose arguments are not those of their category are left out of the dataflow",
            ),
            (strangers, "Containers that are read, but were never allocated or written"),
            (overtaken, "Calls that begin before what they read is written, as bad clocks make them"),
        ];
        dataflow.warnings = counts
            .iter()
            .filter(|count| count.0 > 0)
            .map(|(count, what)| format!("{what}: {count}"))
            .collect();
        dataflow.by_slice = dataflow.steps().map(|(node, step)| (step.slice, node)).collect();
        dataflow.by_slice.sort_unstable();
        let snapshots = dataflow.steps().filter(|(_, step)| step.is_snapshot);
        dataflow.snapshots =
            snapshots.map(|(_, step)| (step.site.label, step.time.start, step.slice)).collect();
        dataflow.snapshots.sort_unstable();
        dataflow.programs = dataflow.known.keys().map(|&(host, _)| host).collect();
        Ok(dataflow)
    }

    /// The ranks after the first repeat its calls without their containers, and would seem independent.
    pub(super) fn is_repeat(&self, step: &Step) -> bool {
        !self.programs.is_empty() && !self.programs.contains(&step.host)
    }

    /// Whether a finding about the time `within` may name the step as a call.
    pub(super) fn is_call_within(&self, node: NodeIndex, within: &impl Within) -> bool {
        let step = &self.graph[node];
        step.site.kind == Kind::Call && step.touches(within) && !self.is_repeat(step)
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// From the writers of what the slice reads, and to the readers of what it writes.
    pub fn dependences_of(&self, trace: &Trace, slice: SliceId) -> Vec<Flow> {
        let Some(node) = self.node_of(slice) else { return Vec::new() };
        let edges = [Incoming, Outgoing].into_iter().flat_map(|way| self.graph.edges_directed(node, way));
        let mut pairs: Vec<_> = edges
            .filter(|edge| *edge.weight() != Dependence::Anti)
            .map(|edge| (edge.source(), edge.target()))
            .collect();
        pairs.sort_unstable();
        pairs.dedup();
        let label = trace.slice(slice).label;
        let flow = |(from, to): (NodeIndex, NodeIndex)| {
            let (from, to) = (&self.graph[from], &self.graph[to]);
            new_flow(new_flow_end(from.slice, from.time.end), new_flow_end(to.slice, to.time.start), label)
        };
        pairs.into_iter().map(flow).collect()
    }

    /// From the writer of each version to each of its readers, with the container's bytes and elements.
    pub(crate) fn reads(&self) -> impl Iterator<Item = ([FlowEnd; 2], [u64; 2])> {
        self.steps().flat_map(move |(node, reader)| {
            self.inputs(node).map(move |(writer, version, _)| {
                let (writer, container) = (&self.graph[writer], &self.containers[version.container]);
                let from = new_flow_end(writer.slice, writer.time.end);
                ([from, new_flow_end(reader.slice, reader.time.start)], [container.bytes, container.elements])
            })
        })
    }

    /// The call after the step `from`, or before it. Without such a step, the one beside `time`.
    pub fn call_beside(&self, from: Option<SliceId>, time: Nanos, forwards: bool) -> Option<SliceId> {
        let steps = self.graph.raw_nodes();
        let at_time = || steps.partition_point(|step| step.weight.time.end < time);
        let split = from
            .and_then(|from| self.node_of(from))
            .map_or_else(at_time, |node| node.index() + usize::from(forwards));
        let is_call = |step: &&petgraph::graph::Node<Step>| step.weight.site.kind == Kind::Call;
        if forwards { steps[split..].iter().find(is_call) } else { steps[..split].iter().rfind(is_call) }
            .map(|step| step.weight.slice)
    }

    /// Of each series, the last that was begun by that time.
    pub fn snapshots_at(&self, time: Nanos) -> impl Iterator<Item = SliceId> {
        let mut rest = &self.snapshots[..];
        let series = std::iter::from_fn(move || {
            let name = rest.first()?.0;
            rest.split_off(..rest.partition_point(|own| own.0 == name))
        });
        series.filter_map(move |own| Some(own[..own.partition_point(|one| one.1 <= time)].last()?.2))
    }

    pub fn time_of(&self, slice: SliceId) -> Option<Range<Nanos>> {
        self.node_of(slice).map(|node| self.graph[node].time.clone())
    }

    pub(super) fn node_of(&self, slice: SliceId) -> Option<NodeIndex> {
        self.by_slice.binary_search_by_key(&slice, |known| known.0).ok().map(|found| self.by_slice[found].1)
    }

    pub(super) fn steps(&self) -> impl DoubleEndedIterator<Item = (NodeIndex, &Step)> {
        self.graph.node_indices().map(|node| (node, &self.graph[node]))
    }

    pub(super) fn kind(&self, node: NodeIndex) -> Kind {
        self.graph[node].site.kind
    }

    /// Those that a call makes itself.
    pub(super) fn transfers_within<'a>(&'a self, call: &'a Step) -> impl Iterator<Item = &'a Step> {
        let steps = self.graph.raw_nodes();
        let is_past = steps.last().is_none_or(|last| last.weight.time.end <= call.time.end);
        let end = if is_past {
            steps.len()
        } else {
            steps.partition_point(|own| own.weight.time.end <= call.time.end)
        };
        let earlier = steps[..end].iter().rev().take(MAX_WITHIN).map(|own| &own.weight);
        earlier.take_while(|own| own.time.end > call.time.start).filter(|own| {
            matches!(own.site.kind, Kind::Upload | Kind::Download | Kind::DeviceCopy)
                && own.host == call.host
                && own.time.start >= call.time.start
        })
    }

    /// The writer of each version that the step reads.
    pub(super) fn inputs(&self, node: NodeIndex) -> impl Iterator<Item = (NodeIndex, &Version, Access)> {
        self.graph.edges_directed(node, Incoming).filter_map(|edge| match *edge.weight() {
            Dependence::True { version, access } => Some((edge.source(), &self.versions[version], access)),
            _ => None,
        })
    }

    /// Equal for the containers that are called alike.
    pub(super) fn name_key(&self, container: usize) -> Result<&str, &Place> {
        let Container { named_by, origin, .. } = &self.containers[container];
        named_by.as_ref().map(|site| &*site.name).ok_or(&origin.place)
    }

    pub(super) fn container_name(&self, container: usize) -> String {
        let Container { named_by, origin, .. } = &self.containers[container];
        match named_by {
            Some(site) => site.name.clone(),
            None if origin.place.file.is_some() => format!("(unnamed, {})", origin.place),
            None => "(unnamed)".to_owned(),
        }
    }
}

#[derive(Default)]
struct Linker {
    dataflow: Dataflow,
    strangers: u64,
    overtaken: u64,
}

impl Linker {
    fn add(&mut self, mut step: Step) {
        if step.site.kind == Kind::Call {
            step.spent.take_transfers(
                self.dataflow.transfers_within(&step).map(|own| own.weight).fold(0, Nanos::saturating_add),
            );
        }
        let (reads, writes) = (step.reads.clone(), step.writes.clone());
        let (site, host, start) = (step.site.clone(), step.host, step.time.start);
        let node = self.dataflow.graph.add_node(step);
        for (id, access) in reads {
            self.strangers += u64::from(!self.dataflow.known.contains_key(&(host, id)));
            let container = self.container(host, id, &site);
            self.dataflow.containers[container].is_operand = true;
            self.note(container, node, true);
            let writer = self.use_version(container, node, |version| Dependence::True { version, access });
            let is_overtaken = |writer: &Step| {
                writer.site.kind == Kind::Call && !writer.site.is_on_gpu() && writer.time.end > start
            };
            self.overtaken += u64::from(
                site.kind == Kind::Call
                    && writer.is_some_and(|writer| is_overtaken(&self.dataflow.graph[writer])),
            );
        }
        for id in writes {
            let container = self.container(host, id, &site);
            if !site.name.is_empty() {
                self.dataflow.containers[container].named_by = Some(site.clone());
            }
            if !matches!(site.kind, Kind::Name | Kind::Deliver) {
                self.note(container, node, false);
            }
            match site.kind {
                Kind::Call | Kind::Host => self.overwrite(container, node),
                Kind::Upload | Kind::Download | Kind::DeviceCopy => {
                    _ = self.use_version(container, node, |_| Dependence::Moved);
                }
                Kind::Deliver => self.dataflow.containers[container].is_delivered = true,
                Kind::Free => {
                    self.dataflow.versions[self.dataflow.containers[container].version].has_ended = true
                }
                Kind::Allocate | Kind::Name | Kind::ExchangeBefore | Kind::ExchangeAfter => {}
            }
        }
    }

    fn note(&mut self, container: usize, node: NodeIndex, reads: bool) {
        let (step, container) = (&self.dataflow.graph[node], &mut self.dataflow.containers[container]);
        container.events.push(LifeEvent::after(container.events.last(), step, reads));
        let written = if !reads && step.site.pattern == "Map" { step.site.elements() } else { 0 };
        (container.bytes, container.elements) =
            (container.bytes.max(step.size[0]), container.elements.max(step.size[1]).max(written));
    }

    fn container(&mut self, host: usize, id: u64, site: &Arc<Site>) -> usize {
        let Dataflow { containers, versions, known, .. } = &mut self.dataflow;
        *known.entry((host, id)).or_insert_with(|| {
            let version = versions.len();
            versions.push(Version { container: containers.len(), ..Version::default() });
            containers.push(Container {
                named_by: None,
                origin: site.clone(),
                version,
                is_operand: false,
                is_delivered: false,
                id,
                bytes: 0,
                elements: 0,
                events: Vec::new(),
            });
            containers.len() - 1
        })
    }

    /// Gives the version's writer.
    fn use_version(
        &mut self,
        container: usize,
        node: NodeIndex,
        dependence: impl Fn(usize) -> Dependence,
    ) -> Option<NodeIndex> {
        let index = self.dataflow.containers[container].version;
        let version = &mut self.dataflow.versions[index];
        if version.users.last() != Some(&node) {
            version.users.push(node);
        }
        version.writer.inspect(|&writer| _ = self.dataflow.graph.add_edge(writer, node, dependence(index)))
    }

    fn overwrite(&mut self, container: usize, node: NodeIndex) {
        let Dataflow { graph, containers, versions, .. } = &mut self.dataflow;
        let next = versions.len();
        let old = &mut versions[std::mem::replace(&mut containers[container].version, next)];
        (old.has_ended, containers[container].is_operand) = (true, true);
        for &earlier in old.users.iter().chain(&old.writer).filter(|&&earlier| earlier != node) {
            graph.add_edge(earlier, node, Dependence::Anti);
        }
        versions.push(Version { container, writer: Some(node), ..Version::default() });
    }
}
