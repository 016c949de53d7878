//! Shares a queue's slices among its tracks.

use std::io;

use super::given::GivenRows;
use super::lanes::Lanes;
use super::loose::{LooseReader, Shape};
use super::nesting::{Nesting, Room};
use super::{Place, PlaceId, PlaceKind};
use crate::model::{Nanos, Row, Track};

#[derive(Default)]
pub(super) struct Parts {
    pub tracks: Vec<Track>,
    /// Slices that belong in one track did not fit in it.
    pub overflows: bool,
}

impl Parts {
    fn add(&mut self, stacks: Vec<Vec<Row>>, name: &str, kind: PlaceKind, room: &Room) {
        self.overflows |= stacks.len() > 1;
        for rows in stacks {
            self.tracks.push(Track {
                name: match self.tracks.len() {
                    0 => name.to_owned(),
                    before => format!("{name} (part {})", before + 1),
                },
                device: 0,
                is_async: kind.is_async(),
                nests: kind != PlaceKind::AsyncQueue,
                overhangs: Default::default(),
                memory: room.memory.clone(),
                rows,
                instants: Row::new(),
            });
        }
    }

    pub fn rebase(&mut self, origin: Nanos, duration: Nanos) {
        let rows =
            self.tracks.iter_mut().flat_map(|track| track.rows.iter_mut().chain([&mut track.instants]));
        rows.for_each(|row| row.rebase(origin, duration));
    }
}

impl Place {
    pub(super) fn take_parts(
        &mut self,
        id: PlaceId,
        loose: &mut LooseReader,
        room: &Room,
    ) -> io::Result<Parts> {
        let mut nesting = match self.kind {
            PlaceKind::AsyncQueue => Nesting::of_unrelated(room),
            _ => Nesting::of_calls(self.rounding, room),
        };
        let (mut given, mut lanes, mut lost) =
            (GivenRows::default(), Lanes::new(room), Nesting::of_unrelated(room));
        while let Some((slice, shape)) = loose.next_slice(id)?.filter(|_| !room.refusal.is_set()) {
            match shape {
                Shape::Slice(depth) if self.keeps_depths && given.push(slice, depth, room.memory) => {}
                Shape::Member(family) => lanes.push(slice, family),
                // In its stack it would be the caller of all that follows.
                Shape::Lost => lost.push(slice),
                _ => nesting.push(slice),
            }
        }
        while let Some(instant) = loose.next_instant(id)? {
            self.instants.push(instant);
        }
        let is_empty = self.rows.is_empty() && self.instants.is_empty() && self.measures.is_empty();
        let is_in_order = self.loose_slices == 0 && !is_empty;
        let first = if is_in_order { Some(std::mem::take(&mut self.rows)) } else { given.into_rows() };

        let mut parts = Parts::default();
        parts.add(first.into_iter().chain(nesting.into_tracks()).collect(), &self.name, self.kind, room);
        for lane in lanes.into_nestings() {
            parts.add(lane.into_tracks(), &self.name, PlaceKind::AsyncStack, room);
        }
        let first_lost = parts.tracks.len();
        parts.add(lost.into_tracks(), &self.name, PlaceKind::AsyncQueue, room);
        if let Some(track) = parts.tracks.get_mut(first_lost) {
            track.name = format!("{} (lost ends)", self.name);
        }
        if let Some(track) = parts.tracks.first_mut() {
            track.instants = std::mem::take(&mut self.instants);
        }
        Ok(parts)
    }
}
