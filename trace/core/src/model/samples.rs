//! One page of a counter's samples, and sums over any stretch of them.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use super::Nanos;
use super::page::{Contents, Spillable};
use crate::table::Table;

pub(crate) const SAMPLES_A_PAGE: usize = 1024;
const FAN_OUT: usize = 16;

/// Neighbouring samples. The order of fields, also in [`SampleHead`], is the format: change none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub(crate) struct Stretch {
    least: f64,
    greatest: f64,
    /// Each value times how long it holds. The last sample of all has none.
    #[borsh(serialize_with = "write_area", deserialize_with = "read_area")]
    pub area: f64,
}

/// By its bits, since areas that overflow both ways add up to NaN, which borsh refuses.
fn write_area(area: &f64, out: &mut impl std::io::Write) -> std::io::Result<()> {
    BorshSerialize::serialize(&area.to_bits(), out)
}

fn read_area(reader: &mut impl std::io::Read) -> std::io::Result<f64> {
    u64::deserialize_reader(reader).map(f64::from_bits)
}

impl Stretch {
    pub const NOTHING: Self = Self { least: f64::INFINITY, greatest: f64::NEG_INFINITY, area: 0.0 };

    pub fn held(value: f64, length: Nanos) -> Self {
        Self { least: value, greatest: value, area: value * length as f64 }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
            area: self.area + other.area,
        }
    }

    pub fn extremes(self) -> Option<(f64, f64)> {
        (self.least <= self.greatest).then_some((self.least, self.greatest))
    }
}

/// Of each 16 leaves, then of each 256, and so on.
#[derive(Clone, Debug, Default)]
pub(super) struct Tiers(Vec<Vec<Stretch>>);

impl Tiers {
    pub fn new(mut len: usize, leaf: impl Fn(usize) -> Stretch) -> Self {
        let mut tiers = Self::default();
        while len >= FAN_OUT {
            len /= FAN_OUT;
            let above =
                (0..len).map(|node| tiers.fold(tiers.0.len(), node * FAN_OUT..(node + 1) * FAN_OUT, &leaf));
            tiers.0.push(above.collect());
        }
        tiers
    }

    pub fn over(
        &self,
        Range { start: mut low, end: mut high }: Range<usize>,
        leaf: impl Fn(usize) -> Stretch,
    ) -> Stretch {
        let (mut found, mut tier) = (Stretch::NOTHING, 0);
        while low < high {
            let (up, down) = (low.next_multiple_of(FAN_OUT).min(high), high - high % FAN_OUT);
            found =
                found.join(self.fold(tier, low..up, &leaf).join(self.fold(tier, down.max(up)..high, &leaf)));
            (low, high, tier) = (low.div_ceil(FAN_OUT), high / FAN_OUT, tier + 1);
        }
        found
    }

    fn fold(&self, tier: usize, nodes: Range<usize>, leaf: impl Fn(usize) -> Stretch) -> Stretch {
        match tier {
            0 => nodes.map(leaf).fold(Stretch::NOTHING, Stretch::join),
            _ => self.0[tier - 1][nodes].iter().copied().fold(Stretch::NOTHING, Stretch::join),
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub(crate) struct SampleHead {
    pub len: u32,
    pub start: Nanos,
    pub last: (Nanos, f64),
    pub all: Stretch,
}

/// In the order of their times.
#[derive(Debug, Default)]
pub(crate) struct Samples {
    pub times: Vec<Nanos>,
    pub values: Vec<f64>,
    tiers: Tiers,
}

impl Samples {
    pub fn new(samples: impl Iterator<Item = (Nanos, f64)>) -> Self {
        let (times, values) = samples.unzip();
        let flat = Self { times, values, tiers: Tiers::default() };
        Self { tiers: Tiers::new(flat.times.len(), |at| flat.leaf(at)), ..flat }
    }

    /// Of one that has any.
    pub fn head(&self) -> SampleHead {
        let len = self.times.len();
        let last = (self.times[len - 1], self.values[len - 1]);
        SampleHead { len: len as u32, start: self.times[0], last, all: self.stretch(0..len) }
    }

    fn leaf(&self, at: usize) -> Stretch {
        Stretch::held(
            self.values[at],
            self.times.get(at + 1).map_or(0, |next| next.wrapping_sub(self.times[at])),
        )
    }

    pub(super) fn stretch(&self, samples: Range<usize>) -> Stretch {
        self.tiers.over(samples, |at| self.leaf(at))
    }

    /// Times, and the bits of values.
    pub fn table(&self) -> Table<2> {
        Table::of_columns([&self.times[..], bytemuck::cast_slice(&self.values)])
    }

    pub fn of_table(table: &Table<2>) -> Self {
        Self::new(table.column(0).into_iter().zip(table.column(1).into_iter().map(bytemuck::cast)))
    }
}

impl Contents for Samples {
    fn size(&self) -> usize {
        size_of::<Self>()
            + self.times.len() * (size_of::<(Nanos, f64)>() + size_of::<Stretch>().div_ceil(FAN_OUT - 1))
    }
}

impl Spillable for Samples {
    fn to_bytes(&self) -> Vec<u8> {
        self.table().bytes().to_vec()
    }

    fn from_bytes(bytes: Vec<u8>) -> Option<Self> {
        Table::from_bytes(bytes).as_ref().map(Self::of_table)
    }
}
