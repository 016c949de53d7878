//! The slices between two places in an order: their exact number, and as many of them as fit.

use std::hash::BuildHasher;
use std::ops::Range;

use rayon::slice::ParallelSliceMut;
use tracescape_core::{Arguments, Error, Progress, SliceId, Stretch};

use super::order::{Field, Key, Keys};
use crate::filter::Scope;

pub(super) type Entry = (Key, SliceId);
/// The first is within, and the second is not.
pub(super) type Bounds = [Option<Entry>; 2];

#[derive(Default)]
pub(super) struct Sample {
    pub bounds: Bounds,
    /// How many slices come before the bounds, and how many lie within.
    pub before: u64,
    pub count: u64,
    /// One in 2^`level` of those is among the entries, by its hash.
    pub level: u32,
    pub entries: Vec<Entry>,
}

#[inline]
fn level_of(id: SliceId) -> u32 {
    let hash = rustc_hash::FxBuildHasher.hash_one(id);
    (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15).leading_zeros()
}

/// In the order of their starts, only some of the time need be gone through. Also gives how many slices lie before that.
fn narrowed(scope: &Scope, keys: &Keys, bounds: &Bounds) -> (Scope, u64) {
    let [low, high] = bounds.each_ref().map(|bound| match bound {
        Some((Key::Number(start, _), _)) if keys.order.field == Field::Start => Some(*start),
        _ => None,
    });
    let Range { start, end } = scope.time;
    let from = low.filter(|_| scope.matcher.is_everything()).map_or(start, |low| start.max(low - 1));
    let narrowed = scope.clone().within(from..high.map_or(end, |high| end.min(high.max(from) + 1)));
    let rows =
        scope.tracks.iter().flat_map(|&track| scope.trace.track(track).rows()).filter(|_| from > start);
    let skipped = rows
        .map(|row| {
            (row.touching(narrowed.time.clone()).start - row.touching(scope.time.clone()).start) as u64
        })
        .sum();
    (narrowed, skipped)
}

impl Sample {
    /// It takes a pass over the scope.
    pub fn of(
        scope: &Scope,
        keys: &Keys,
        bounds: Bounds,
        most: usize,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let (trace, [low, high]) = (&*scope.trace, &bounds);
        let visit = |own: &mut Self, stretch: &Stretch| {
            let arguments = &mut Arguments::default();
            for (id, slice) in stretch.with_ids() {
                if !scope.matcher.accepts(trace, &slice, arguments) {
                    continue;
                }
                let entry =
                    (low.is_some() || high.is_some()).then(|| (keys.of(trace, id, &slice, arguments), id));
                if entry < *low {
                    own.before += 1;
                } else if high.is_none() || entry < *high {
                    own.count += 1;
                    if level_of(id) >= own.level {
                        own.entries
                            .push(entry.unwrap_or_else(|| (keys.of(trace, id, &slice, arguments), id)));
                    }
                }
            }
            own.thin(own.level, most);
        };
        let join = |mut a: Self, mut b: Self| {
            let level = a.level.max(b.level);
            [&mut a, &mut b].into_iter().for_each(|own| own.thin(level, most));
            (a.before, a.count) = (a.before + b.before, a.count + b.count);
            a.entries.append(&mut b.entries);
            a.thin(level, most);
            a
        };
        let (narrowed, skipped) = narrowed(scope, keys, &bounds);
        let mut sample = narrowed.walk().fold(progress, Self::default, visit, join)?;
        sample.before += skipped;
        sample.entries.par_sort_unstable();
        Ok(Self { bounds, ..sample })
    }

    fn thin(&mut self, level: u32, most: usize) {
        while self.level < level || self.entries.len() > most {
            let level = level.max(self.level + 1);
            self.entries.retain(|entry| level_of(entry.1) >= level);
            self.level = level;
        }
    }

    pub fn holds(&self, rank: u64) -> bool {
        (self.before..self.before + self.count).contains(&rank)
    }

    /// Narrower bounds that very likely hold the slice of that rank, with some pages on either side.
    pub fn around(&self, rank: u64, most: usize) -> Bounds {
        let len = self.entries.len();
        let at = (u128::from(rank - self.before) * len as u128 / u128::from(self.count)) as usize;
        // Three standard deviations.
        let margin = (3 * len.isqrt() / 2).max((most / 4) >> self.level).min(len / 4);
        let inner = [at.checked_sub(margin).filter(|&first| first > 0), Some(at + margin + 1)];
        [0, 1]
            .map(|end| inner[end].and_then(|at| self.entries.get(at)).or(self.bounds[end].as_ref()).cloned())
    }
}
