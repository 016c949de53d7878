//! Turns the builder's places into the track tree.

use std::io;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::binding::Destination;
use super::loose::{LooseReader, Shape};
use super::nesting::{MAX_DEPTH, Room};
use super::parts::Parts;
use super::{Builder, Place, PlaceId, deep_rows};
use crate::memory::Memory;
use crate::model::{Counter, Device, Host, Row, SAMPLES_A_PAGE, SamplePage, Trace, Track, sample_page};
use crate::{Error, Progress};

/// Each group of places looks into every sorted run, so a smaller one is not worth a thread.
const MIN_GROUP_LEN: u64 = 1 << 14;

fn lost(name: &str, cause: impl std::fmt::Display) -> Error {
    let cause = io::Error::other(format!("its events did not come back from the scratch file: {cause}"));
    Error::Read { file: name.to_owned(), cause }
}

impl Builder {
    pub fn finish(mut self, name: &str, progress: &Progress) -> Result<Trace, Error> {
        // The clocks of one file have not been compared with those of another.
        self.rank_facts.is_aligned &= self.flows.file_ends.len() <= 1;
        self.sum_untimed_samples();
        self.shorten_place_names();
        self.allows_names();
        self.refusal.check(name)?;
        if let Some(cause) = &self.fault {
            return Err(lost(name, cause));
        }
        let (start_ns, end_ns) = self.span.unwrap_or_default();
        let duration = end_ns - start_ns;
        let children = shown_children(&mut self.places);

        let joined = self.flows.join_points(&self.places, &mut self.left_out, &self.memory);
        joined.map_err(|cause| lost(name, cause))?;
        let mut queues = self.take_queues(name, progress)?;
        let for_pages = self.memory.for_pages();
        let mut samples = self.take_samples(&for_pages).map_err(|cause| lost(name, cause))?;

        let (mut hosts, mut devices, mut tracks, mut counters) = (vec![], vec![], vec![], vec![]);
        let mut destinations = vec![Destination::default(); self.places.len()];
        let mut measures = Vec::new();
        let under = |parent: Option<usize>| children.get(&parent).into_iter().flatten().copied();
        for host in under(None) {
            let first_device = devices.len();
            for device in under(Some(host)) {
                let (first_track, first_counter) = (tracks.len(), counters.len());
                for leaf in under(Some(device)) {
                    let place = &mut self.places[leaf];
                    let origin = start_ns - place.clock_offset;
                    if let Some(pages) = samples.remove(&leaf) {
                        counters.push(Counter::new(place.name.clone(), devices.len(), pages, -origin));
                    }
                    if !place.measures.is_empty() {
                        measures.push(std::mem::take(&mut place.measures));
                    }
                    let Parts { tracks: own, overflows } = std::mem::take(&mut queues[leaf]);
                    if overflows && place.keeps_depths {
                        self.warnings
                            .count("Slices that overlap at their depth go on in further tracks", || {
                                place.name.clone()
                            });
                    } else if overflows {
                        self.warnings.count("Stacks past the depth limit go on in further tracks", || {
                            format!("{} (over {MAX_DEPTH} deep)", place.name)
                        });
                    }
                    destinations[leaf] =
                        Destination { tracks: tracks.len()..tracks.len() + own.len(), origin };
                    tracks.extend(own.into_iter().map(|track| Track { device: devices.len(), ..track }));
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
        let flows = self.flows.bind(
            &tracks,
            &destinations,
            &mut self.warnings,
            &mut self.left_out,
            &self.memory,
            &for_pages,
        );
        let flows = flows.map_err(|cause| lost(name, cause))?;
        let mut trace = Trace {
            format: self.formats.join("+"),
            start_ns,
            duration,
            hosts,
            devices,
            tracks,
            counters,
            flows,
            measures,
            labels: self.labels,
            args: self.args,
            sources: self.sources,
            views: self.views,
            rank_facts: self.rank_facts,
            warnings: self.warnings.into_lines(),
            left_out: self.left_out,
            memory: self.memory,
            filed: Default::default(),
        };
        trace.renew_warnings();
        Ok(trace)
    }

    /// Importers may have set them without [`rename`](Self::rename).
    fn shorten_place_names(&mut self) {
        for index in 0..self.places.len() {
            let name = std::mem::take(&mut self.places[index].name);
            self.places[index].name = self.shortened(name);
        }
    }

    /// By place.
    fn take_samples(&mut self, for_pages: &Arc<Memory>) -> io::Result<FxHashMap<usize, Vec<SamplePage>>> {
        let sorted = std::mem::take(&mut self.samples).finish(&self.memory);
        let (mut sorted, mut records, mut pages) =
            (sorted.all()?, Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (index, place) in self.places.iter().enumerate() {
            for done in (0..place.samples).step_by(SAMPLES_A_PAGE) {
                sorted.take(SAMPLES_A_PAGE.min((place.samples - done) as usize), &mut records)?;
                let samples = records.iter().map(|&[_, time, _, bits]| (time, f64::from_bits(bits as u64)));
                pages.entry(index).or_default().push(sample_page(samples, for_pages));
            }
        }
        Ok(pages)
    }

    /// The tracks of each place.
    fn take_queues(&mut self, name: &str, progress: &Progress) -> Result<Vec<Parts>, Error> {
        let (start_ns, end_ns) = self.span.unwrap_or_default();
        let total = self.places.iter().map(Place::event_count).sum();
        progress.begin("Sorting", total);
        (0..self.places.len() as u32).for_each(|place| self.loosen_rows(PlaceId(place)));
        let loose = std::mem::take(&mut self.loose).finish(&self.memory);
        let kept_rows = self.places.iter().map(|place| deep_rows(place.rows.len())).sum::<usize>();
        let room = Room {
            memory: &self.memory,
            refusal: &self.refusal,
            deep_rows: kept_rows.into(),
            lanes: 0.into(),
        };
        let group_len = MIN_GROUP_LEN.max(total / (4 * rayon::current_num_threads() as u64));
        let groups = groups(&mut self.places, group_len).into_par_iter().map(|(first, places)| {
            let ids = PlaceId(first)..PlaceId(first + places.len() as u32);
            let mut loose = LooseReader::new(&loose, ids).map_err(|cause| lost(name, cause))?;
            let take_tracks = |(id, place): (u32, &mut Place)| {
                let events = place.event_count();
                let mut parts =
                    place.take_parts(PlaceId(id), &mut loose, &room).map_err(|cause| lost(name, cause))?;
                room.refusal.check(name)?;
                progress.advance(events)?;
                parts.rebase(start_ns - place.clock_offset, end_ns - start_ns);
                Ok(parts)
            };
            (first..).zip(places).map(take_tracks).collect::<Result<Vec<_>, Error>>()
        });
        Ok(groups.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    /// Where some events came out of order, the others are sorted along with them.
    fn loosen_rows(&mut self, id: PlaceId) {
        if self.place(id).loose_slices > 0 {
            for (depth, row) in std::mem::take(&mut self.place(id).rows).into_iter().enumerate() {
                for slice in row.iter() {
                    let turn = self.next_turn();
                    self.push_loose(id, Shape::Slice(depth), slice, turn);
                }
            }
        }
        if self.place(id).loose_instants > 0 {
            let row = std::mem::replace(&mut self.places[id.index()].instants, Row::within(&self.memory));
            // They came before any loose one of the same time.
            for (turn, instant) in (-(row.len() as i64)..).zip(row.iter()) {
                self.push_loose(id, Shape::Instant, instant, turn);
            }
        }
    }
}

/// Neighbouring places with about `len` events together, and the index of the first.
fn groups(mut places: &mut [Place], len: u64) -> Vec<(u32, &mut [Place])> {
    let (mut groups, mut first) = (Vec::new(), 0);
    while !places.is_empty() {
        let mut events = 0;
        let too_many = places.iter().position(|place| {
            events += place.event_count();
            events > len
        });
        let count = too_many.unwrap_or(places.len()).max(1);
        let (group, rest) = places.split_at_mut(count);
        groups.push((first, group));
        (places, first) = (rest, first + count as u32);
    }
    groups
}

/// Each parent's children that hold events, in display order and with distinct names.
fn shown_children(places: &mut [Place]) -> FxHashMap<Option<usize>, Vec<usize>> {
    let mut shown = vec![false; places.len()];
    let mut children: FxHashMap<Option<usize>, Vec<usize>> = FxHashMap::default();
    for leaf in (0..places.len()).filter(|&index| places[index].event_count() > 0) {
        let mut next = Some(leaf);
        while let Some(index) = next.filter(|&index| !shown[index]) {
            shown[index] = true;
            next = places[index].parent.map(PlaceId::index);
            children.entry(next).or_default().push(index);
        }
    }
    for siblings in children.values_mut() {
        siblings.sort_by(|&a, &b| places[a].name.cmp(&places[b].name));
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
        (in_rows + self.instants.len() + self.measures.len()) as u64
            + self.samples
            + self.loose_slices
            + self.loose_instants
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builder::{Event, PlaceKind};

    #[test]
    fn events_that_do_not_come_back_fail_the_load() {
        for are_marks in [false, true] {
            let mut builder = Builder::within(Arc::new(Memory::new(0, None)));
            let (place, label) =
                (builder.add_place(PlaceKind::Queue, None, String::new()), builder.label("a", ""));
            for event in (0..2_000).map(|time| Event { place, time, label, args: b"" }) {
                if are_marks { builder.begin(event, place.into()) } else { builder.slice(event, None) }
            }
            builder.memory = Arc::default();
            builder.end_file("test", 0);
            assert!(matches!(builder.finish("sample", &Progress::default()), Err(Error::Read { .. })));
        }
    }
}
