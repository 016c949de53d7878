//! The dependences between the parts of an outline.

use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashSet;

use super::Dataflow;
use super::graph::Dependence;
use super::site::Kind;
use super::steps::Access;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LinkKind {
    Elementwise,
    Random,
    Scalar,
    /// The later overwrites what the earlier used.
    Anti,
}

/// The dependences between two parts.
#[derive(Clone, Debug)]
pub struct Link {
    /// For what a container began with, its allocation, if the trace has that.
    pub from: Option<usize>,
    /// The version that is read.
    pub version: Option<usize>,
    /// The transfer that brought it.
    pub via: Option<usize>,
    pub to: usize,
    pub kind: LinkKind,
    /// The first one's container.
    pub container: String,
}

/// The part that stands for each step, for each version, and for the allocation of each container.
pub(super) struct Parts {
    pub steps: Vec<Option<usize>>,
    pub versions: Vec<Option<usize>>,
    pub allocations: Vec<Option<usize>>,
}

pub(super) fn links(dataflow: &Dataflow, Parts { steps, versions, mut allocations }: Parts) -> Vec<Link> {
    let (mut links, mut known, part) =
        (Vec::new(), FxHashSet::default(), |node: NodeIndex| steps[node.index()]);
    let mut add = |path: [Option<usize>; 4], kind: LinkKind, container: Option<usize>| {
        if let [from, version, via, Some(to)] = path
            && from.or(version).or(via).is_some()
            && known.insert((path, kind))
        {
            let container = container.map(|container| dataflow.container_name(container)).unwrap_or_default();
            links.push(Link { from, version, via, to, kind, container });
        }
    };
    for (version, own) in dataflow.versions.iter().zip(versions) {
        // The last transfer to the host, and to the GPU.
        let mut moves = [None; 2];
        let (allocation, container) = (&mut allocations[version.container], Some(version.container));
        if let Some(writer) = version.writer {
            add([allocation.take(), None, None, part(writer)], LinkKind::Random, container);
            add([part(writer), None, None, own], LinkKind::Elementwise, container);
        }
        for &user in &version.users {
            let step = &dataflow.graph[user];
            match step.site.kind {
                Kind::Download => moves[0] = part(user),
                Kind::Upload | Kind::DeviceCopy => moves[1] = part(user),
                _ => {
                    let id = dataflow.containers[version.container].id;
                    let kind = match step.reads.iter().find(|read| read.0 == id).map(|read| read.1) {
                        Some(Access::Elementwise) => LinkKind::Elementwise,
                        Some(Access::Scalar) => LinkKind::Scalar,
                        _ => LinkKind::Random,
                    };
                    let via = moves[usize::from(step.site.is_on_gpu())];
                    add([version.writer.map_or(*allocation, part), own, via, part(user)], kind, container);
                }
            }
        }
    }
    for edge in dataflow.graph.edge_references().filter(|edge| *edge.weight() == Dependence::Anti) {
        if matches!(dataflow.kind(edge.source()), Kind::Call | Kind::Host) {
            add([part(edge.source()), None, None, part(edge.target())], LinkKind::Anti, None);
        }
    }
    links
}
