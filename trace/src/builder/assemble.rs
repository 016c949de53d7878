//! Turns the builder's places into the track tree.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::flows::Destination;
use super::nesting::{MAX_DEPTH, nest};
use super::{Builder, Place, PlaceKind};
use crate::model::{Counter, Device, Host, Nanos, Row, Trace, Track};
use crate::{Error, Progress};

/// Distinct pairs of name and category. The GPU keeps flags in the bits above.
const MAX_LABELS: usize = 1 << 24;

impl Builder {
    pub fn finish(mut self, name: &str, progress: &Progress) -> Result<Trace, Error> {
        if self.labels.len() > MAX_LABELS {
            return Err(Error::unusable(name, format!("it has more than {MAX_LABELS} distinct names")));
        }
        let (start_ns, end_ns) = self.span.unwrap_or_default();
        let duration = end_ns - start_ns;
        let children = shown_children(&mut self.places);

        progress.begin("Sorting", self.places.iter().map(Place::event_count).sum());
        let mut queues: Vec<Vec<Track>> = (self.places.par_iter_mut())
            .map(|place| {
                let events = place.event_count();
                let tracks = place.take_tracks(start_ns - place.clock_offset, duration);
                progress.advance(events).map(|()| tracks)
            })
            .collect::<Result<_, _>>()?;

        let (mut hosts, mut devices, mut tracks, mut counters) = (vec![], vec![], vec![], vec![]);
        let mut destinations = vec![Destination::default(); self.places.len()];
        let under = |parent: Option<usize>| children.get(&parent).into_iter().flatten().copied();
        for host in under(None) {
            let first_device = devices.len();
            for device in under(Some(host)) {
                let (first_track, first_counter) = (tracks.len(), counters.len());
                for leaf in under(Some(device)) {
                    let place = &mut self.places[leaf];
                    let origin = start_ns - place.clock_offset;
                    if !place.samples.is_empty() {
                        let samples = place.samples.drain(..).map(|(time, value)| (time - origin, value));
                        counters.push(Counter::new(place.name.clone(), devices.len(), samples.collect()));
                    }
                    if queues[leaf].len() > 1 {
                        self.warnings.count("Stacks past the depth limit go on in further tracks", || {
                            format!("{} (over {MAX_DEPTH} deep)", place.name)
                        });
                    }
                    destinations[leaf] =
                        Destination { tracks: tracks.len()..tracks.len() + queues[leaf].len(), origin };
                    tracks
                        .extend(queues[leaf].drain(..).map(|track| Track { device: devices.len(), ..track }));
                }
                devices.push(Device {
                    name: self.places[device].name.clone(),
                    host: hosts.len(),
                    tracks: first_track..tracks.len(),
                    counters: first_counter..counters.len(),
                });
            }
            hosts.push(Host { name: self.places[host].name.clone(), devices: first_device..devices.len() });
        }
        let flows = self.flows.bind(&tracks, &destinations, &mut self.warnings);
        Ok(Trace {
            format: self.formats.join("+"),
            start_ns,
            duration,
            hosts,
            devices,
            tracks,
            counters,
            flows,
            labels: self.labels,
            args: self.args,
            sources: self.sources,
            warnings: self.warnings.into_lines(),
            memory: Default::default(),
            filed: Default::default(),
        })
    }
}

/// Each parent's children that hold events, in display order and with distinct names.
fn shown_children(places: &mut [Place]) -> FxHashMap<Option<usize>, Vec<usize>> {
    let mut shown = vec![false; places.len()];
    let mut children: FxHashMap<Option<usize>, Vec<usize>> = FxHashMap::default();
    for leaf in (0..places.len()).filter(|&index| places[index].event_count() > 0) {
        let mut next = Some(leaf);
        while let Some(index) = next.filter(|&index| !shown[index]) {
            shown[index] = true;
            next = places[index].parent.map(|parent| parent.0);
            children.entry(next).or_default().push(index);
        }
    }
    for siblings in children.values_mut() {
        siblings.sort_by_key(|&index| places[index].name.clone());
        let twins: Vec<usize> = (siblings.chunk_by(|&a, &b| places[a].name == places[b].name))
            .filter(|namesakes| namesakes.len() > 1)
            .flatten()
            .copied()
            .collect();
        for index in twins {
            let place = &mut places[index];
            place.name = format!("{} {}", place.name, place.qualifier).trim().to_owned();
        }
        siblings.sort_by_key(|&index| places[index].order);
    }
    children
}

impl Place {
    fn event_count(&self) -> u64 {
        let in_rows: usize = self.rows.iter().map(Row::len).sum();
        (in_rows + self.loose.len() + self.instants.len() + self.samples.len()) as u64
    }

    fn take_tracks(&mut self, origin: Nanos, duration: Nanos) -> Vec<Track> {
        let is_async = self.kind == PlaceKind::AsyncQueue;
        let (rows, mut loose) = (std::mem::take(&mut self.rows), std::mem::take(&mut self.loose));
        let mut stacks = if !loose.is_empty() {
            loose.extend(rows.iter().flat_map(Row::iter));
            nest(loose, is_async)
        } else if rows.is_empty() && self.instants.is_empty() {
            return Vec::new();
        } else {
            vec![rows]
        };
        let mut instants = Row::new();
        self.instants.sort_by_key(|instant| instant.start);
        std::mem::take(&mut self.instants).into_iter().for_each(|instant| instants.push(instant));
        stacks.iter_mut().flatten().chain([&mut instants]).for_each(|row| row.rebase(origin, duration));
        (stacks.into_iter().enumerate())
            .map(|(part, rows)| Track {
                name: if part == 0 {
                    self.name.clone()
                } else {
                    format!("{} (part {})", self.name, part + 1)
                },
                device: 0,
                is_async,
                overhangs: Default::default(),
                rows,
                instants: std::mem::take(&mut instants),
            })
            .collect()
    }
}
