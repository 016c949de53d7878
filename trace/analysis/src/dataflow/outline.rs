//! The program as it was written: a tree of regions and calls, in which a loop's iterations are
//! one body with a count.

use petgraph::graph::NodeIndex;
use rustc_hash::{FxHashMap, FxHashSet};
use tracescape_core::model::meaning;
use tracescape_core::{Error, Nanos, Progress, Slice, SliceId, Stretch, Trace, TrackId, Walk};

use super::Dataflow;
use super::links::{Link, LinkKind, Parts, links};
use super::site::{Function, Kind, Place, Site};
use super::steps::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    Region,
    Call,
    Host,
    Transfer,
    Allocation,
    /// Of the ranks of an MPI run.
    Collective,
    /// What a container holds after one line has written it, or at first.
    Version,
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
    /// Of calls that only submit kernels, that of the kernels; and then their own.
    pub total_ns: Nanos,
    pub submission_ns: Nanos,
    pub example: SliceId,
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
    /// By the part that writes it, and the container's name.
    Version(Option<usize>, Result<&'a str, &'a Place>),
}

impl Outline {
    pub fn of(trace: &Trace, dataflow: &Dataflow, progress: &Progress) -> Result<Self, Error> {
        let mut regions = regions(trace, progress)?;
        // A queue without regions of its own, such as a GPU's, works for its host's first that has any.
        let mut by_host = FxHashMap::default();
        for track in regions.chunk_by(|a, b| a.id.track == b.id.track).map(|own| own[0].id.track) {
            by_host.entry(trace.devices()[trace.track(track).device()].host()).or_insert(track);
        }
        let mut builder = Builder {
            trace,
            dataflow,
            outline: Self::default(),
            known: FxHashMap::default(),
            numbers: FxHashMap::default(),
        };
        let mut parts = Parts {
            steps: vec![None; dataflow.graph.node_count()],
            versions: vec![None; dataflow.versions.len()],
            allocations: vec![None; dataflow.containers.len()],
        };
        let (births, mut exchanges, mut of_exchanges) = (births(dataflow), Vec::new(), FxHashSet::default());
        let mut unborn = &births[..];
        for (node, step) in dataflow.steps().filter(|(_, step)| !dataflow.is_repeat(step)) {
            let kind = match step.site.kind {
                Kind::Call => PartKind::Call,
                Kind::Host => PartKind::Host,
                Kind::Upload | Kind::Download | Kind::DeviceCopy => PartKind::Transfer,
                Kind::ExchangeBefore | Kind::ExchangeAfter => PartKind::Collective,
                Kind::Allocate => PartKind::Allocation,
                _ => continue,
            };
            let around = [step.slice.track].into_iter().chain(by_host.get(&step.host).copied());
            let region = { around }.find_map(|track| enclosing(&regions, track, step.time.start));
            let parent = builder.region(&mut regions, region);
            // One for a call's results ends before the call does, and is to stand after it.
            if kind == PartKind::Collective {
                let part = (step.site.kind == Kind::ExchangeBefore).then(|| builder.step(parent, kind, step));
                exchanges.push((step, part));
                continue;
            }
            let born =
                unborn.split_off(..unborn.iter().take_while(|own| own.0 <= node).count()).unwrap_or_default();
            for birth in born.iter().filter(|birth| birth.1 == 0) {
                parts.versions[birth.2] = Some(builder.version(parent, None, birth, step));
            }
            let container = step.writes.first().and_then(|&id| dataflow.known.get(&(step.host, id)));
            let part = match container.filter(|_| kind == PartKind::Allocation) {
                Some(&made) => {
                    let name = dataflow.container_name(made);
                    *parts.allocations[made].insert(builder.allocation(parent, step, name))
                }
                None => builder.step(parent, kind, step),
            };
            parts.steps[node.index()] = Some(part);
            let ended = if matches!(kind, PartKind::Call | PartKind::Host) { exchanges.len() } else { 0 };
            for (exchange, before) in exchanges.drain(..ended) {
                let own = before.unwrap_or_else(|| builder.step(parent, PartKind::Collective, exchange));
                let ends = if before.is_some() { [own, part] } else { [part, own] };
                of_exchanges.extend((exchange.time.start >= step.time.start).then_some(ends));
            }
            for birth in born.iter().filter(|birth| birth.1 > 0) {
                parts.versions[birth.2] = Some(builder.version(parent, Some(part), birth, step));
            }
        }
        let mut outline = builder.finish();
        outline.links = links(dataflow, parts);
        outline.links.extend(of_exchanges.into_iter().map(|[from, to]| Link {
            from: Some(from),
            version: None,
            via: None,
            to,
            kind: LinkKind::Random,
            container: String::new(),
        }));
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

/// A version: the step that writes it or else first uses it, how many writes its container has had, and its position.
type Birth = (NodeIndex, u64, usize);

/// In the order of the steps.
fn births(dataflow: &Dataflow) -> Vec<Birth> {
    let mut writes = vec![0; dataflow.containers.len()];
    let birth = |(at, version): (usize, &super::graph::Version)| {
        writes[version.container] += u64::from(version.writer.is_some());
        Some((version.writer.or(version.users.first().copied())?, writes[version.container], at))
    };
    let mut births: Vec<Birth> = dataflow.versions.iter().enumerate().filter_map(birth).collect();
    births.sort_by_key(|birth| birth.0);
    births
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
    dataflow: &'a Dataflow,
    outline: Outline,
    /// The least and the greatest, of each part that is a version.
    numbers: FxHashMap<usize, [u64; 2]>,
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
        let part = self.count((parent, Identity::Step(site)), step.slice, step.weight, new);
        let sum = &mut self.outline.parts[part].submission_ns;
        *sum = sum.saturating_add(step.spent.launch.map_or(0, |_| step.time.end - step.time.start));
        part
    }

    fn version(
        &mut self,
        parent: Option<usize>,
        writer: Option<usize>,
        &(_, number, at): &Birth,
        step: &Step,
    ) -> usize {
        let (dataflow, parts) = (self.dataflow, &mut self.outline.parts);
        let container = dataflow.versions[at].container;
        let part = *self
            .known
            .entry((parent, Identity::Version(writer, dataflow.name_key(container))))
            .or_insert_with(|| {
                parts.push(Part::new(
                    parent,
                    PartKind::Version,
                    &dataflow.container_name(container),
                    step.slice,
                ));
                parts.len() - 1
            });
        parts[part].count += 1;
        let [least, greatest] = self.numbers.entry(part).or_insert([number; 2]);
        (*least, *greatest) = (number.min(*least), number.max(*greatest));
        part
    }

    fn finish(mut self) -> Outline {
        for (part, numbers) in self.numbers {
            self.outline.parts[part].pattern = match numbers {
                [0, 0] => "at first".to_owned(),
                [least, greatest] if least == greatest => format!("version {least}"),
                [least, greatest] => format!("versions {least} to {greatest}"),
            };
        }
        self.outline.by_slice.sort_unstable();
        self.outline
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
            submission_ns: 0,
            example,
        }
    }
}
