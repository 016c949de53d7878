//! A logical structure as a trace of its own, with steps for time, so that the scene draws it as any other.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tracescape_core::builder::{self, Anchor, Binding, Builder, PlaceId, PlaceKind};
use tracescape_core::model::internals;
use tracescape_core::{Error, LabelId, Layer, Nanos, Progress, SliceId, Trace, TrackId, text};

use super::{Cluster, Event, Structure};

/// The format of a staged trace.
pub const LOGICAL: &str = "logical";
/// The length of a step there, and the gap on either side of its event.
pub const STEP: Nanos = 1000;
const MARGIN: Nanos = 40;
/// Lateness is shown in this many equal parts of the greatest.
pub const LATENESS_SHADES: Nanos = 10;
const FIRST_CLUSTERS: usize = 5;

/// What one row stands for during one band of steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Member {
    Cluster(usize),
    Single(usize),
}

#[derive(Clone)]
struct Clustering {
    /// By band, as are the rows.
    trees: Arc<[Vec<Cluster>]>,
    rows: Vec<Vec<Member>>,
}

#[derive(Clone)]
pub struct Staging {
    pub structure: Arc<Structure>,
    /// None when each timeline has its own row.
    clustering: Option<Clustering>,
}

/// The leaves' timelines, below a cluster.
fn members(tree: &[Cluster], cluster: usize) -> impl Iterator<Item = usize> {
    let mut open = vec![cluster];
    let leaves = std::iter::from_fn(move || {
        loop {
            let cluster = &tree[open.pop()?];
            match cluster.parts {
                Some(parts) => open.extend(parts),
                None => return Some(&cluster.members),
            }
        }
    });
    leaves.flatten().map(|&timeline| timeline as usize)
}

/// The later part comes first.
fn parts(tree: &[Cluster], cluster: usize) -> Vec<Member> {
    match tree[cluster].parts {
        Some(parts) => parts.map(Member::Cluster).into(),
        None => members(tree, cluster).map(Member::Single).collect(),
    }
}

/// Splits the least alike first.
fn first_rows(tree: &[Cluster]) -> Vec<Member> {
    let mut rows: Vec<Member> = tree.iter().take(1).map(|_| Member::Cluster(0)).collect();
    while rows.len() < FIRST_CLUSTERS {
        let splittable = rows.iter().enumerate().filter_map(|(row, member)| match *member {
            Member::Cluster(cluster) if tree[cluster].parts.is_some() => Some((row, cluster)),
            _ => None,
        });
        let Some((row, cluster)) =
            splittable.max_by(|a, b| tree[a.1].distance.total_cmp(&tree[b.1].distance))
        else {
            break;
        };
        rows.splice(row..=row, parts(tree, cluster));
    }
    rows
}

impl Staging {
    pub fn of_timelines(structure: Arc<Structure>) -> Self {
        Self { structure, clustering: None }
    }

    pub fn of_clusters(structure: Arc<Structure>, progress: &Progress) -> Result<Self, Error> {
        progress.begin("Clustering", structure.bands.len() as u64);
        let of_band = |band: usize| progress.advance(1).map(|()| structure.clusters(band));
        let trees: Vec<_> =
            (0..structure.bands.len()).into_par_iter().map(of_band).collect::<Result<_, _>>()?;
        let rows = trees.iter().map(|tree| first_rows(tree)).collect();
        Ok(Self { structure, clustering: Some(Clustering { trees: trees.into(), rows }) })
    }

    pub fn is_clustered(&self) -> bool {
        self.clustering.is_some()
    }

    fn band_at(&self, step: u32) -> usize {
        self.structure.bands.partition_point(|band| band.end <= step)
    }

    /// The timeline that a row shows at a step, and how many it stands for.
    pub fn shown_at(&self, row: TrackId, step: u32) -> Option<(usize, usize)> {
        let Some(Clustering { trees, rows }) = &self.clustering else { return Some((row.index(), 1)) };
        let band = self.band_at(step);
        Some(match *rows.get(band)?.get(row.index())? {
            Member::Cluster(cluster) => (trees[band][cluster].medoid, trees[band][cluster].size),
            Member::Single(timeline) => (timeline, 1),
        })
    }

    /// With the cluster there in its parts. None if it has none.
    pub fn expanded(&self, row: TrackId, step: u32) -> Option<Self> {
        let (mut next, band) = (self.clone(), self.band_at(step));
        let Clustering { trees, rows } =
            next.clustering.as_mut().filter(|_| self.shown_at(row, step).is_some_and(|shown| shown.1 > 1))?;
        let Member::Cluster(cluster) = rows[band][row.index()] else { return None };
        rows[band].splice(row.index()..=row.index(), parts(&trees[band], cluster));
        Some(next)
    }

    /// A cluster's name lies above its events.
    fn event_layer(&self) -> Layer {
        Layer::Depth(self.is_clustered().into())
    }

    /// The event that a slice of the staged trace shows.
    pub fn event_of(&self, staged: &Trace, id: SliceId) -> Option<usize> {
        let step = (staged.slice(id).start / STEP) as u32;
        let (timeline, _) = self.shown_at(id.track, step).filter(|_| id.layer == self.event_layer())?;
        self.structure.events_within(timeline, &(step..step + 1)).next()
    }

    /// The slice of the staged trace that shows an event, or that stands for it in its cluster.
    pub fn slice_of(&self, staged: &Trace, event: usize) -> Option<SliceId> {
        let (timeline, step) = (self.structure.timeline_of(event), self.structure.events[event].step);
        let row = match &self.clustering {
            None => timeline,
            Some(Clustering { trees, rows }) => {
                rows.get(self.band_at(step))?.iter().position(|member| match *member {
                    Member::Cluster(cluster) => {
                        members(&trees[self.band_at(step)], cluster).any(|own| own == timeline)
                    }
                    Member::Single(own) => own == timeline,
                })?
            }
        };
        let middle = Nanos::from(step) * STEP + STEP / 2;
        let at = |layer: Layer| {
            let index = staged.tracks().get(row)?.row(layer).touching(middle..middle + 1).next()?;
            Some(SliceId::new(TrackId::new(row), layer, index))
        };
        at(self.event_layer()).or_else(|| at(Layer::Depth(0)))
    }

    /// Each label has the arguments `lateness` and `differential`: where its shade of each begins, in ns.
    pub fn trace(&self, physical: &Trace, progress: &Progress) -> Result<Trace, Error> {
        let structure = &*self.structure;
        let latest = structure.events.par_iter().map(|event| event.lateness).max().unwrap_or(0);
        let width = latest / LATENESS_SHADES + 1;
        let builder = Builder::within(internals::memory(physical).for_passing_data().into());
        let mut stage = Stage { physical, structure, builder, width, labels: FxHashMap::default() };
        let host = stage.builder.add_place(PlaceKind::Host, None, String::new());
        let title = if self.is_clustered() { "clusters" } else { "logical time" };
        let device = stage.builder.add_place(PlaceKind::Device, Some(host), title.to_owned());
        let names: Vec<String> = match &self.clustering {
            None => structure.timelines.iter().map(|timeline| timeline.name.clone()).collect(),
            Some(own) => (1..=own.rows.iter().map(Vec::len).max().unwrap_or(0))
                .map(|nth| format!("cluster {nth}"))
                .collect(),
        };
        progress.begin("Laying out the steps", names.len() as u64);
        let mut places = Vec::with_capacity(names.len());
        for (row, name) in names.into_iter().enumerate() {
            progress.advance(1)?;
            let place = stage.builder.add_place(PlaceKind::Queue, Some(device), name);
            stage.builder.place(place).order = (row as i64, 0);
            places.push(place);
            if !self.is_clustered() {
                stage.add_events(place, structure.timelines[row].events.clone(), 0);
                continue;
            }
            for band in &structure.bands {
                let Some((timeline, size)) = self.shown_at(TrackId::new(row), band.start) else { continue };
                let more = if size > 1 {
                    format!(" and {} more", text::count(size as u64 - 1))
                } else {
                    String::new()
                };
                let label =
                    stage.builder.label(&format!("{}{more}", structure.timelines[timeline].name), "cluster");
                stage.add(place, label, band.clone(), 0);
                stage.add_events(place, structure.events_within(timeline, band), 1);
            }
        }
        let (mut builder, messages) =
            (stage.builder, structure.messages.iter().filter(|_| !self.is_clustered()));
        let label = builder.label("message", "");
        for ends in messages {
            let [from, to] = ends.map(|event| Anchor {
                place: places[structure.timeline_of(event as usize)],
                time: Nanos::from(structure.events[event as usize].step) * STEP + STEP / 2,
                binding: Binding::Layer(Layer::Depth(0)),
            });
            builder.flow(from, to, label);
        }
        [0, Nanos::from(structure.steps) * STEP].into_iter().for_each(|edge| builder.promise(edge));
        builder.end_file(LOGICAL, 0);
        builder.finish("the logical structure", progress)
    }
}

struct Stage<'a> {
    physical: &'a Trace,
    structure: &'a Structure,
    builder: Builder,
    /// Of a shade of lateness.
    width: Nanos,
    /// By the operation's name, unless it is a computation, and the two shades.
    labels: FxHashMap<(Option<LabelId>, [Nanos; 2]), LabelId>,
}

impl Stage<'_> {
    fn add(&mut self, place: PlaceId, label: LabelId, steps: Range<u32>, depth: usize) {
        let event = builder::Event { place, time: Nanos::from(steps.start) * STEP + MARGIN, label, args: "" };
        self.builder.slice_at_depth(event, Some(Nanos::from(steps.end) * STEP - MARGIN), depth);
    }

    fn add_events(&mut self, place: PlaceId, events: Range<usize>, depth: usize) {
        for index in events {
            let Event { step, is_computation, lateness, differential, .. } = self.structure.events[index];
            let operation = (!is_computation).then(|| self.physical.slice(self.structure.slice(index)).label);
            let key = (
                operation.map(|label| self.physical.namesake(label)),
                [lateness, differential].map(|late| late / self.width),
            );
            let label = *self.labels.entry(key).or_insert_with(|| {
                let [lateness, differential] = key.1.map(|shade| shade * self.width);
                let args = format!(
                    r#"{{"lateness":{lateness},"differential":{differential},"shade":{}}}"#,
                    self.width
                );
                let (name, category) = operation.map_or(("computation", "computation"), |own| {
                    (self.physical.name(own), self.physical.category(own))
                });
                let role = operation.map(|own| self.physical.role(own));
                self.builder.label_as(name, category, args.as_bytes(), role)
            });
            self.add(place, label, step..step + 1, depth);
        }
    }
}
