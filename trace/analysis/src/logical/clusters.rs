//! Groups the timelines that are late in the same way during a band.

use std::ops::Range;

use rayon::prelude::*;

use super::{Event, Structure};

const MAX_LEAVES: usize = 64;
/// A band of more steps is compared by the means of this many stretches.
const MAX_COLUMNS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    /// The timeline that stands for it.
    pub medoid: usize,
    /// Timelines, rising. Only leaves list them.
    pub members: Vec<u32>,
    pub size: usize,
    pub mean_lateness: f64,
    /// The greatest difference between the medoids of its leaves: the root mean square over the
    /// steps, in nanoseconds. 0 for a leaf.
    pub distance: f64,
    /// Positions in the same list, the later cluster first.
    pub parts: Option<[usize; 2]>,
}

/// The lateness of each timeline over the band.
struct Profiles {
    columns: usize,
    values: Vec<f32>,
}

impl Profiles {
    fn new(timelines: &[&[Event]], band: &Range<u32>) -> Self {
        let columns = band.len().min(MAX_COLUMNS);
        let column = |event: &Event| (event.step - band.start) as usize * columns / band.len();
        let mut values = vec![0.0; timelines.len() * columns];
        values.par_chunks_mut(columns).zip(timelines).for_each(|(profile, events)| {
            // Where a timeline has no event, it is as late as it was.
            let mut filled = 0;
            for events in events.chunk_by(|a, b| column(a) == column(b)) {
                let (at, before) = (column(&events[0]), profile[filled]);
                profile[filled..at].fill(before);
                (profile[at], filled) = (mean_lateness(events) as f32, at);
            }
            let last = profile[filled];
            profile[filled..].fill(last);
        });
        Self { columns, values }
    }

    fn of(&self, timeline: usize) -> &[f32] {
        &self.values[timeline * self.columns..][..self.columns]
    }

    /// Each seed is the timeline farthest from the seeds before it. A sample at random would miss
    /// the one late rank among thousands.
    fn groups(&self, timelines: &[usize]) -> Vec<Vec<usize>> {
        let (mut nearest, mut count) = (vec![(f64::INFINITY, 0); timelines.len()], 0);
        while count < MAX_LEAVES {
            let farthest = nearest.iter().zip(timelines).rev().max_by(|a, b| a.0.0.total_cmp(&b.0.0));
            let Some((_, &seed)) = farthest.filter(|(nearest, _)| nearest.0 > 0.0) else { break };
            nearest.par_iter_mut().zip(timelines).with_min_len(1024).for_each(|(nearest, &timeline)| {
                let distance = distance(self.of(seed), self.of(timeline));
                if distance < nearest.0 {
                    *nearest = (distance, count);
                }
            });
            count += 1;
        }
        let mut groups = vec![Vec::new(); count];
        nearest.iter().zip(timelines).for_each(|(&(_, group), &timeline)| groups[group].push(timeline));
        groups
    }

    /// The one nearest to their mean.
    fn medoid(&self, timelines: &[usize]) -> usize {
        let mut sums = vec![0.0; self.columns];
        for &timeline in timelines {
            sums.iter_mut().zip(self.of(timeline)).for_each(|(sum, &value)| *sum += f64::from(value));
        }
        let mean: Vec<f32> = sums.iter().map(|sum| (sum / timelines.len() as f64) as f32).collect();
        least(timelines.iter().map(|&timeline| (distance(&mean, self.of(timeline)), timeline))).1
    }
}

fn mean_lateness(events: &[Event]) -> f64 {
    events.iter().map(|event| event.lateness as f64).sum::<f64>() / events.len().max(1) as f64
}

fn distance(a: &[f32], b: &[f32]) -> f64 {
    (a.iter().zip(b).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>() / a.len() as f64).sqrt()
}

fn least<T: Default>(items: impl Iterator<Item = (f64, T)>) -> (f64, T) {
    items.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
}

/// Grows from the leaves, by complete linkage.
struct Tree<'a> {
    profiles: &'a Profiles,
    clusters: Vec<Cluster>,
    /// Between each two leaves.
    distances: Vec<Vec<f64>>,
    /// The clusters that are part of no other, each with its leaves.
    roots: Vec<(usize, Vec<usize>)>,
}

impl Tree<'_> {
    fn spread(&self, first: &[usize], second: &[usize]) -> f64 {
        first.iter().flat_map(|&a| second.iter().map(move |&b| self.distances[a][b])).fold(0.0, f64::max)
    }

    /// Joins the nearest two of the first `among` roots.
    fn join_nearest(&mut self, among: usize) {
        let pairs = (0..among).flat_map(|second| (0..second).map(move |first| (first, second)));
        let spread = |(a, b): (usize, usize)| (self.spread(&self.roots[a].1, &self.roots[b].1), (a, b));
        let (_, (first, second)) = least(pairs.map(spread));
        let (other, leaves) = self.roots.remove(second);
        self.roots[first].1.extend(leaves);
        let mut parts = [std::mem::replace(&mut self.roots[first].0, self.clusters.len()), other];
        parts.sort_by(|&a, &b| self.clusters[b].mean_lateness.total_cmp(&self.clusters[a].mean_lateness));

        let (leaves, [a, b]) = (&self.roots[first].1, parts.map(|part| &self.clusters[part]));
        let cost = |medoid: usize| {
            let away = |leaf: &Cluster| distance(self.profiles.of(medoid), self.profiles.of(leaf.medoid));
            leaves.iter().map(|&leaf| away(&self.clusters[leaf]) * self.clusters[leaf].size as f64).sum()
        };
        let medoids = leaves.iter().map(|&leaf| self.clusters[leaf].medoid);
        let size = a.size + b.size;
        self.clusters.push(Cluster {
            medoid: least(medoids.map(|medoid| (cost(medoid), medoid))).1,
            members: Vec::new(),
            size,
            mean_lateness: (a.mean_lateness * a.size as f64 + b.mean_lateness * b.size as f64) / size as f64,
            distance: self.spread(leaves, leaves),
            parts: Some(parts),
        });
    }
}

impl Structure {
    /// A binary tree of all timelines, the root first and each cluster before its parts. Those
    /// without an event in the band are one leaf, right under the root.
    pub fn clusters(&self, band: usize) -> Vec<Cluster> {
        let Some(band) = self.bands.get(band) else { return Vec::new() };
        let within = |timeline: usize| &self.events[self.events_within(timeline, band)];
        let events: Vec<&[Event]> = (0..self.timelines.len()).into_par_iter().map(within).collect();
        let profiles = &Profiles::new(&events, band);
        let (absent, present): (Vec<usize>, _) = (0..events.len()).partition(|&it| events[it].is_empty());
        let leaf = |members: &Vec<usize>| Cluster {
            medoid: profiles.medoid(members),
            members: members.iter().map(|&member| member as u32).collect(),
            size: members.len(),
            mean_lateness: members.iter().map(|&it| mean_lateness(events[it])).sum::<f64>()
                / members.len() as f64,
            distance: 0.0,
            parts: None,
        };
        let groups = profiles.groups(&present);
        let clusters: Vec<Cluster> =
            groups.iter().chain(Some(&absent).filter(|it| !it.is_empty())).map(leaf).collect();
        let apart = |a: &Cluster, b: &Cluster| distance(profiles.of(a.medoid), profiles.of(b.medoid));
        let distances = clusters.iter().map(|a| clusters.iter().map(|b| apart(a, b)).collect()).collect();
        let roots = (0..clusters.len()).map(|leaf| (leaf, vec![leaf])).collect();
        let mut tree = Tree { profiles, clusters, distances, roots };
        (2..=groups.len()).rev().for_each(|among| tree.join_nearest(among));
        if let [(of_present, _), _] = tree.roots[..] {
            let medoid = tree.clusters[of_present].medoid;
            tree.join_nearest(2);
            tree.clusters.last_mut().into_iter().for_each(|root| root.medoid = medoid);
        }
        let count = tree.clusters.len();
        let turned = |cluster: Cluster| Cluster {
            parts: cluster.parts.map(|parts| parts.map(|part| count - 1 - part)),
            ..cluster
        };
        tree.clusters.into_iter().rev().map(turned).collect()
    }
}
