//! A quantity over time at many sites, as sums from which the mean of any window takes two look-ups.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;

use crate::{Error, Nanos};

/// The count of a cell that has the greatest value throughout.
const FULL: f32 = 65_536.0;
/// Twice as many full cells would not fit the sums.
pub const MAX_CELLS: usize = 1 << 14;

/// Equal stretches of time, side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Cells {
    pub start: Nanos,
    pub length: Nanos,
    pub count: usize,
}

impl Cells {
    /// Those of 2^`level` ns that touch `time`, and one at least.
    pub fn covering(time: &Range<Nanos>, level: u32) -> Self {
        let (first, last) = (time.start >> level, (time.end - 1).max(time.start) >> level);
        Self { start: first << level, length: 1 << level, count: (last - first + 1) as usize }
    }

    pub fn one(time: &Range<Nanos>) -> Self {
        Self { start: time.start, length: (time.end - time.start).max(1), count: 1 }
    }

    pub fn time(&self) -> Range<Nanos> {
        self.start..self.start.saturating_add(self.length.saturating_mul(self.count as Nanos))
    }

    /// In cells from the start.
    pub fn position(&self, time: Nanos) -> f64 {
        time.saturating_sub(self.start) as f64 / self.length as f64
    }

    /// Adds to each cell's mean its part of a `value` that holds during `time`.
    #[inline]
    pub fn add(&self, means: &mut [f32], time: &Range<Nanos>, value: f32) {
        let whole = self.time();
        let (mut from, to) = (time.start.max(whole.start) - self.start, time.end.min(whole.end) - self.start);
        let (mut cell, rate) = (from / self.length, value / self.length as f32);
        while from < to {
            let until = to.min((cell + 1).saturating_mul(self.length));
            means[cell as usize] += rate * (until - from) as f32;
            (from, cell) = (until, cell + 1);
        }
    }
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct RunningSums {
    /// No two have the same.
    #[borsh(deserialize_with = "renumbered")]
    pub id: u64,
    pub cells: Cells,
    /// The value that one count in one cell stands for.
    pub unit: f32,
    /// For each site, the count before each cell and after the last. They are whole numbers, so
    /// that a nanosecond of work is not lost beside hours of it.
    pub sums: Vec<i32>,
}

fn new_id() -> u64 {
    static IDS: AtomicU64 = AtomicU64::new(0);
    IDS.fetch_add(1, Relaxed)
}

fn renumbered(reader: &mut impl std::io::Read) -> std::io::Result<u64> {
    u64::deserialize_reader(reader).map(|_| new_id())
}

impl RunningSums {
    /// `fill` is given a site and its cells' means, all 0. Sites are filled on all cores.
    pub fn of(
        sites: usize,
        cells: Cells,
        fill: impl Fn(usize, &mut [f32]) -> Result<(), Error> + Sync,
    ) -> Result<Self, Error> {
        assert!(cells.count <= MAX_CELLS);
        let mut sums = vec![0_i32; sites * (cells.count + 1)];
        let fill = |(site, row): (usize, &mut [i32])| -> Result<f32, Error> {
            let means: &mut [f32] = bytemuck::cast_slice_mut(&mut row[1..]);
            fill(site, means)?;
            Ok(means.iter().fold(0.0, |most, mean| mean.abs().max(most)))
        };
        let rows = sums.par_chunks_mut(cells.count + 1).enumerate();
        let most = rows.map(fill).try_reduce(|| 0.0, |a, b| Ok(a.max(b)))?;
        let unit = if most > 0.0 { most / FULL } else { 1.0 };
        sums.par_chunks_mut(cells.count + 1).for_each(|row| {
            let mut sum = 0;
            for entry in &mut row[1..] {
                let counts = f32::from_bits(*entry as u32) / unit;
                let rounded = (counts + 0.5_f32.copysign(counts)) as i32;
                sum += if rounded == 0 { i32::from(counts > 0.0) } else { rounded };
                *entry = sum;
            }
        });
        Ok(Self { id: new_id(), cells, unit, sums })
    }

    pub fn sites(&self) -> usize {
        self.sums.len() / (self.cells.count + 1)
    }

    /// Between two positions among the cells. Within a cell, the quantity counts as even.
    #[inline]
    pub fn mean(&self, site: usize, [from, to]: [f32; 2]) -> f32 {
        let row = &self.sums[site * (self.cells.count + 1)..][..=self.cells.count];
        let [first, last] = [from, to].map(|edge| (edge as u32 as usize).min(self.cells.count - 1));
        let part = |cell: usize, edge: f32| (row[cell + 1] - row[cell]) as f32 * (edge - cell as f32);
        ((row[last] - row[first]) as f32 + part(last, to) - part(first, from)) * self.unit / (to - from)
    }
}

/// Windows of one width at even steps, in the cells of some sums.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Windows {
    /// The middle of the first.
    pub first: f32,
    pub step: f32,
    pub width: f32,
    /// A window slides to stay within these, so that the ends of a run do not sag.
    pub low: f32,
    pub high: f32,
}

impl Windows {
    /// Around `first` and each `step` after it, within `work`.
    pub fn new(cells: Cells, first: Nanos, step: Nanos, width: f64, work: &Range<Nanos>) -> Self {
        const NARROWEST: f64 = 0.01;
        let count = cells.count as f64;
        let low = cells.position(work.start).clamp(0.0, count - NARROWEST);
        let high = cells.position(work.end).min(count).max(low + NARROWEST);
        Self {
            first: cells.position(first) as f32,
            step: (step as f64 / cells.length as f64) as f32,
            width: (width / cells.length as f64).max(NARROWEST).min(high - low) as f32,
            low: low as f32,
            high: high as f32,
        }
    }

    #[inline]
    pub fn at(&self, nth: f32) -> [f32; 2] {
        let from =
            (self.first + nth * self.step - self.width / 2.0).min(self.high - self.width).max(self.low);
        [from, from + self.width]
    }
}
