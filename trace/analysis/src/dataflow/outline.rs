//! The program as it was written: a tree of regions and calls, in which a loop's iterations are
//! one body with a count.

use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};
use tracescape_core::model::meaning;
use tracescape_core::{Error, Nanos, Progress, Slice, SliceId, Stretch, Trace, TrackId, Walk};

use super::Dataflow;
use super::graph::Dependence;
use super::steps::{Access, Function, Kind, Place, Site, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    Region,
    Call,
    Host,
    Transfer,
    Allocation,
}

/// A region or a step, with all its repeats.
#[derive(Clone, Debug)]
pub struct Part {
    /// Parts are in the order in which they first ran, and a region before what it holds.
    pub parent: Option<usize>,
    pub kind: PartKind,
    pub name: String,
    pub pattern: String,
    pub backend: String,
    pub place: Place,
    /// The SHA-256 that the trace gives for the file, or nothing.
    pub file_hash: String,
    pub functions: Vec<Function>,
    pub count: u64,
    pub total_ns: Nanos,
    pub example: SliceId,
}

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
    /// The transfer that brought it.
    pub via: Option<usize>,
    pub to: usize,
    pub kind: LinkKind,
    /// The first one's container.
    pub container: String,
}

#[derive(Debug, Default)]
pub struct Outline {
    pub parts: Vec<Part>,
    pub links: Vec<Link>,
    by_slice: Vec<(SliceId, usize)>,
}

struct Region {
    id: SliceId,
    slice: Slice,
    parent: Option<usize>,
    part: Option<usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    Region(&'a str),
    Step(&'a Site),
    /// One line may make several containers.
    Allocation(String),
}

impl Outline {
    pub fn of(trace: &Trace, dataflow: &Dataflow, progress: &Progress) -> Result<Self, Error> {
        let mut regions = regions(trace, progress)?;
        // A queue without regions of its own, such as a GPU's, works for its host's first that has any.
        let mut by_host = FxHashMap::default();
        for track in regions.chunk_by(|a, b| a.id.track == b.id.track).map(|own| own[0].id.track) {
            by_host.entry(trace.devices()[trace.track(track).device()].host()).or_insert(track);
        }
        let mut builder = Builder { trace, outline: Self::default(), known: FxHashMap::default() };
        let mut parts = vec![None; dataflow.graph.node_count()];
        let mut allocations = vec![None; dataflow.containers.len()];
        for (node, step) in dataflow.steps() {
            let kind = match step.site.kind {
                Kind::Call => PartKind::Call,
                Kind::Host => PartKind::Host,
                Kind::Upload | Kind::Download => PartKind::Transfer,
                Kind::Allocate => PartKind::Allocation,
                _ => continue,
            };
            let around = [step.slice.track].into_iter().chain(by_host.get(&step.host).copied());
            let region = { around }.find_map(|track| enclosing(&regions, track, step.time.start));
            let parent = builder.region(&mut regions, region);
            let container = step.writes.first().and_then(|&id| dataflow.known.get(&(step.host, id)));
            parts[node.index()] = Some(match container.filter(|_| kind == PartKind::Allocation) {
                Some(&made) => {
                    let name = dataflow.container_name(made);
                    *allocations[made].insert(builder.allocation(parent, step, name))
                }
                None => builder.step(parent, kind, step),
            });
        }
        let mut outline = builder.outline;
        outline.by_slice.sort_unstable();
        outline.links = links(dataflow, allocations, |node| parts[node.index()]);
        Ok(outline)
    }

    pub fn part_of(&self, slice: SliceId) -> Option<usize> {
        self.by_slice.binary_search_by_key(&slice, |known| known.0).ok().map(|found| self.by_slice[found].1)
    }

    /// The part, and then the regions around it.
    pub fn ancestors(&self, part: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(part), |&part| self.parts[part].parent)
    }
}

/// By track and start.
fn regions(trace: &Trace, progress: &Progress) -> Result<Vec<Region>, Error> {
    let is_region: Vec<bool> = trace
        .labels()
        .map(|label| {
            matches!(meaning::Kind::of(trace, label), meaning::Kind::Region | meaning::Kind::Iteration)
        })
        .collect();
    let visit = |found: &mut Vec<Region>, stretch: &Stretch| {
        let slices = stretch.with_ids().filter(|(_, slice)| is_region[slice.label.index()]);
        found.extend(slices.map(|(id, slice)| Region { id, slice, parent: None, part: None }));
    };
    let mut regions = Walk::new(trace)
        .fold(progress, Vec::new, visit, |all, more| all.into_iter().chain(more).collect())?;
    regions.sort_by_key(|region| (region.id.track, region.slice.start, region.id.layer));
    for index in 1..regions.len() {
        let Region { id, slice, .. } = regions[index];
        let mut earlier = std::iter::successors(Some(index - 1), |&other| regions[other].parent);
        let holds = |other: &Region| {
            other.id.track == id.track && other.id.layer < id.layer && other.slice.end >= slice.end
        };
        regions[index].parent = earlier.find(|&other| holds(&regions[other]));
    }
    Ok(regions)
}

fn enclosing(regions: &[Region], track: TrackId, time: Nanos) -> Option<usize> {
    let last = regions
        .partition_point(|region| (region.id.track, region.slice.start) <= (track, time))
        .checked_sub(1);
    let mut around = std::iter::successors(last.filter(|&last| regions[last].id.track == track), |&region| {
        regions[region].parent
    });
    around.find(|&region| regions[region].slice.end >= time)
}

struct Builder<'a> {
    trace: &'a Trace,
    outline: Outline,
    known: FxHashMap<(Option<usize>, Identity<'a>), usize>,
}

/// Regions nested deeper count as part of the one at this depth. It bounds every recursion over parts.
const MAX_DEPTH: usize = 32;

impl<'a> Builder<'a> {
    fn count(
        &mut self,
        key: (Option<usize>, Identity<'a>),
        slice: SliceId,
        time: Nanos,
        new: impl FnOnce() -> Part,
    ) -> usize {
        let parts = &mut self.outline.parts;
        let part = *self.known.entry(key).or_insert_with(|| {
            parts.push(new());
            parts.len() - 1
        });
        (parts[part].count, parts[part].total_ns) =
            (parts[part].count + 1, parts[part].total_ns.saturating_add(time));
        self.outline.by_slice.push((slice, part));
        part
    }

    fn region(&mut self, regions: &mut [Region], innermost: Option<usize>) -> Option<usize> {
        let unseen = std::iter::successors(innermost, |&region| regions[region].parent)
            .take_while(|&region| regions[region].part.is_none());
        for index in unseen.collect::<Vec<_>>().into_iter().rev() {
            let (Region { id, slice, parent, .. }, trace) = (&regions[index], self.trace);
            let (parent, name) = (parent.and_then(|parent| regions[parent].part), trace.name(slice.label));
            let new = || {
                let arguments = trace.arguments(slice);
                let argument =
                    |key: &str| arguments.iter().find(|(own, _)| own == key).map(|(_, value)| value.clone());
                let place = Place {
                    file: argument("file"),
                    line: argument("line").and_then(|line| line.parse().ok()),
                };
                Part {
                    place,
                    file_hash: argument("sha256").unwrap_or_default(),
                    ..Part::new(parent, PartKind::Region, name, *id)
                }
            };
            let is_too_deep =
                parent.is_some_and(|parent| self.outline.ancestors(parent).count() >= MAX_DEPTH);
            regions[index].part = if is_too_deep {
                parent
            } else {
                Some(self.count((parent, Identity::Region(name)), *id, slice.duration(), new))
            };
        }
        regions[innermost?].part
    }

    fn allocation(&mut self, parent: Option<usize>, step: &Step, name: String) -> usize {
        let new = || Part {
            place: step.site.place.clone(),
            ..Part::new(parent, PartKind::Allocation, &format!("new {name}"), step.slice)
        };
        self.count((parent, Identity::Allocation(name.clone())), step.slice, 0, new)
    }

    fn step(&mut self, parent: Option<usize>, kind: PartKind, step: &'a Step) -> usize {
        let (site, own) = (&*step.site, self.trace.name(step.site.label));
        let name = || {
            if kind == PartKind::Host && !site.name.is_empty() && !own.ends_with(&format!(" {}", site.name)) {
                format!("{own}: {}", site.name)
            } else {
                own.to_owned()
            }
        };
        let new = || Part {
            pattern: site.pattern.clone(),
            backend: site.backend.clone(),
            place: site.place.clone(),
            file_hash: site.file_hash.clone(),
            functions: site.functions.clone(),
            ..Part::new(parent, kind, &name(), step.slice)
        };
        self.count((parent, Identity::Step(site)), step.slice, step.weight, new)
    }
}

impl Part {
    fn new(parent: Option<usize>, kind: PartKind, name: &str, example: SliceId) -> Self {
        let (pattern, backend, place, file_hash, functions) = Default::default();
        Self {
            parent,
            kind,
            name: name.to_owned(),
            pattern,
            backend,
            place,
            file_hash,
            functions,
            count: 0,
            total_ns: 0,
            example,
        }
    }
}

/// `allocations` has the part that allocates each container.
fn links(
    dataflow: &Dataflow,
    mut allocations: Vec<Option<usize>>,
    part: impl Fn(NodeIndex) -> Option<usize>,
) -> Vec<Link> {
    let (mut links, mut known) = (Vec::new(), FxHashSet::default());
    let mut add =
        |from: Option<usize>, via: Option<usize>, to: NodeIndex, kind: LinkKind, container: Option<usize>| {
            let Some(to) = part(to).filter(|_| from.or(via).is_some()) else { return };
            if known.insert((from, via, to, kind)) {
                let container =
                    container.map(|container| dataflow.container_name(container)).unwrap_or_default();
                links.push(Link { from, via, to, kind, container });
            }
        };
    for version in &dataflow.versions {
        // The last transfer to the host, and to the GPU.
        let mut moves = [None; 2];
        let allocation = &mut allocations[version.container];
        if let Some(writer) = version.writer {
            add(allocation.take(), None, writer, LinkKind::Random, Some(version.container));
        }
        for &user in &version.users {
            let step = &dataflow.graph[user];
            match step.site.kind {
                Kind::Download => moves[0] = part(user),
                Kind::Upload => moves[1] = part(user),
                _ => {
                    let id = dataflow.containers[version.container].id;
                    let kind = match step.reads.iter().find(|read| read.0 == id).map(|read| read.1) {
                        Some(Access::Elementwise) => LinkKind::Elementwise,
                        Some(Access::Scalar) => LinkKind::Scalar,
                        _ => LinkKind::Random,
                    };
                    let via = moves[usize::from(step.site.is_on_gpu())];
                    add(version.writer.map_or(*allocation, &part), via, user, kind, Some(version.container));
                }
            }
        }
    }
    for edge in dataflow.graph.edge_references().filter(|edge| *edge.weight() == Dependence::Anti) {
        if matches!(dataflow.kind(edge.source()), Kind::Call | Kind::Host) {
            add(part(edge.source()), None, edge.target(), LinkKind::Anti, None);
        }
    }
    links
}
