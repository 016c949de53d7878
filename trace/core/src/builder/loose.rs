//! Slices and instants that wait to be sorted into rows.

use std::io;
use std::ops::Range;

use super::{Builder, MAX_DEPTH, OPEN, PlaceId};
use crate::model::{ArgsId, LabelId, Slice};
use crate::sorter::Record;
use crate::sorter::{Merge, Sorted, Sorter};

const WORDS: usize = 6;

/// The async slices of one stack that overlap, one through another.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Family(u32);

impl Family {
    /// A number comes round again after a billion others.
    pub fn advance(&mut self) -> Self {
        self.0 = (self.0 + 1) % (1 << 30);
        *self
    }
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// With the depth that it came with, if any.
    Slice(usize),
    /// An unfinished slice whose caller has ended.
    Lost,
    Member(Family),
    Instant,
}

/// The numbers of shapes. Those below are depths.
const LOST: usize = MAX_DEPTH;
const FIRST_FAMILY: usize = LOST + 1;

fn key(place: PlaceId, shape: Shape) -> i64 {
    2 * i64::from(place.0) + i64::from(matches!(shape, Shape::Instant))
}

pub(super) type Loose = Sorter<WORDS>;

impl Builder {
    /// Of two with the same times, the one with the lesser `turn` comes first.
    pub(super) fn push_loose(&mut self, place: PlaceId, shape: Shape, slice: Slice, turn: i64) {
        match shape {
            Shape::Instant => self.place(place).loose_instants += 1,
            _ => self.place(place).loose_slices += 1,
        }
        let Slice { start, end, label, args, .. } = slice;
        let number = match shape {
            Shape::Slice(depth) => depth,
            Shape::Lost => LOST,
            Shape::Member(family) => FIRST_FAMILY + family.0 as usize,
            Shape::Instant => 0,
        };
        let shape_and_label = (number as i64) << 32 | i64::from(label.0);
        let record = [key(place, shape), start, !end, turn, shape_and_label, args.to_bits()];
        self.loose.push(record, &self.memory);
    }
}

/// Goes place by place, through the slices and then the instants, by start and the longer first.
pub(super) struct LooseReader<'a>(Merge<'a, WORDS>);

impl<'a> LooseReader<'a> {
    pub fn new(loose: &'a Sorted<'_, WORDS>, places: Range<PlaceId>) -> io::Result<Self> {
        loose.within(key(places.start, Shape::Slice(0))..key(places.end, Shape::Slice(0))).map(Self)
    }

    pub fn next_slice(&mut self, place: PlaceId) -> io::Result<Option<(Slice, Shape)>> {
        let shape = |number: usize| match number {
            ..LOST => Shape::Slice(number),
            LOST => Shape::Lost,
            _ => Shape::Member(Family((number - FIRST_FAMILY) as u32)),
        };
        let record = self.0.next_of(key(place, Shape::Slice(0)))?;
        Ok(record.map(|record| (slice_of(record), shape((record[4] >> 32) as usize))))
    }

    pub fn next_instant(&mut self, place: PlaceId) -> io::Result<Option<Slice>> {
        Ok(self.0.next_of(key(place, Shape::Instant))?.map(slice_of))
    }
}

fn slice_of([_, start, inverse_end, _, label, args]: Record<WORDS>) -> Slice {
    let (end, args) = (!inverse_end, ArgsId::from_bits(args));
    Slice {
        start,
        end,
        label: LabelId(label as u32),
        unfinished: end == OPEN,
        args,
        seat: Default::default(),
    }
}
