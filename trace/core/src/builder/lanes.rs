//! Packs families of async slices into few stacks. A lane holds one family at a time, so a slice's
//! caller is the one above it, as on a thread.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use super::limits::MAX_PLACES;
use super::loose::Family;
use super::nesting::{Nesting, Room};
use crate::model::{Nanos, Slice};

struct Lane<'a> {
    nesting: Nesting<'a>,
    family: Family,
    until: Nanos,
}

/// Takes slices as [`Nesting`] does.
pub(super) struct Lanes<'a> {
    room: &'a Room<'a>,
    lanes: Vec<Lane<'a>>,
    by_family: FxHashMap<Family, usize>,
    /// Each with a time before which it is not free.
    busy: BinaryHeap<Reverse<(Nanos, usize)>>,
    free: BinaryHeap<Reverse<usize>>,
}

impl<'a> Lanes<'a> {
    pub fn new(room: &'a Room) -> Self {
        let (lanes, by_family, busy, free) = Default::default();
        Self { room, lanes, by_family, busy, free }
    }

    pub fn push(&mut self, slice: Slice, family: Family) {
        self.release(slice.start);
        let index = *self.by_family.entry(family).or_insert_with(|| {
            let index = self.free.pop().map_or(self.lanes.len(), |Reverse(index)| index);
            self.busy.push(Reverse((slice.end, index)));
            index
        });
        if index == self.lanes.len() {
            self.room.refusal.allows(self.room.lanes.fetch_add(1, Relaxed) + 1, MAX_PLACES, "tracks");
            self.lanes.push(Lane { nesting: Nesting::of_calls(0, self.room), family, until: slice.end });
        }
        let lane = &mut self.lanes[index];
        (lane.family, lane.until) = (family, lane.until.max(slice.end));
        lane.nesting.push(slice);
    }

    fn release(&mut self, now: Nanos) {
        while let Some(&Reverse((time, index))) = self.busy.peek()
            && time <= now
        {
            self.busy.pop();
            let Lane { family, until, .. } = self.lanes[index];
            if until > now {
                self.busy.push(Reverse((until, index)));
            } else {
                self.by_family.remove(&family);
                self.free.push(Reverse(index));
            }
        }
    }

    pub fn into_nestings(self) -> impl Iterator<Item = Nesting<'a>> {
        self.lanes.into_iter().map(|lane| lane.nesting)
    }
}
