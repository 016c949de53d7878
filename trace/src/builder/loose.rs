//! Slices and instants that wait to be sorted into rows.

use std::io;
use std::ops::Range;

use super::sorter::{Merge, Sorted, Sorter};
use super::{OPEN, PlaceId};
use crate::memory::Memory;
use crate::model::{ArgsId, LabelId, Slice};

const WORDS: usize = 6;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// With the depth that it came with, if any.
    Slice(usize),
    Instant,
}

fn key(place: PlaceId, shape: Shape) -> i64 {
    2 * i64::from(place.0) + i64::from(matches!(shape, Shape::Instant))
}

#[derive(Clone, Default)]
pub(super) struct Loose(Sorter<WORDS>);

impl Loose {
    /// Of two with the same times, the one with the lesser `turn` comes first.
    pub fn push(&mut self, place: PlaceId, shape: Shape, slice: Slice, turn: i64, memory: &Memory) {
        let Slice { start, end, label, args, .. } = slice;
        let depth = if let Shape::Slice(depth) = shape { depth as i64 } else { 0 };
        self.0.push(
            [key(place, shape), start, !end, turn, depth << 32 | i64::from(label.0), args.to_bits()],
            memory,
        );
    }

    pub fn finish(self, memory: &Memory) -> SortedLoose<'_> {
        SortedLoose(self.0.finish(memory))
    }
}

pub(super) struct SortedLoose<'a>(Sorted<'a, WORDS>);

impl SortedLoose<'_> {
    pub fn of(&self, places: Range<PlaceId>) -> io::Result<LooseReader<'_>> {
        self.0.within(key(places.start, Shape::Slice(0))..key(places.end, Shape::Slice(0))).map(LooseReader)
    }
}

/// Goes place by place, through the slices and then the instants, by start and the longer first.
pub(super) struct LooseReader<'a>(Merge<'a, WORDS>);

impl LooseReader<'_> {
    /// With its depth.
    pub fn next_of(&mut self, place: PlaceId, shape: Shape) -> io::Result<Option<(Slice, usize)>> {
        Ok(self.0.next_of(key(place, shape))?.map(|[_, start, inverse_end, _, label, args]| {
            let (end, args) = (!inverse_end, ArgsId::from_bits(args));
            (
                Slice { start, end, label: LabelId(label as u32), unfinished: end == OPEN, args },
                (label >> 32) as usize,
            )
        }))
    }
}
