//! A scope's slices in an order, of which any rows can be had without sorting them all.
//!
//! A sample of the whole tells about where a row lies. One more pass counts what comes before that part, and sorts it.

mod order;
mod rows;
mod sample;

use std::ops::Range;
use std::sync::{Arc, Mutex};

use tracescape_core::memory::locked;
use tracescape_core::{Error, Progress, SliceId};

use crate::cache::AnswerCache;
use crate::filter::Scope;
use crate::procedure::Procedure;
use order::Keys;
pub use order::{Field, Order};
pub(crate) use rows::ROWS;
pub use rows::Rows;
use sample::Sample;

pub(crate) const COUNT: Procedure<Order, u64> = Procedure {
    name: "listing",
    run: |scope, order, cache, progress| Ok(Listing::cached(scope, order, cache, progress)?.count),
};

/// With so many, one pass finds any row among 100 million, and two among billions.
const MAX_HELD: usize = 1 << 19;
/// The rows in view may lie in two.
const KEPT_PARTS: usize = 2;

pub struct Listing {
    scope: Scope,
    keys: Keys,
    most: usize,
    count: u64,
    /// None for a trace on another machine, which has its own listing.
    whole: Option<Arc<Sample>>,
    /// Samples that leave nothing out, the latest first.
    parts: Mutex<Vec<Arc<Sample>>>,
}

impl Listing {
    pub fn new(scope: Scope, order: Order, progress: &Progress) -> Result<Self, Error> {
        Self::holding(MAX_HELD, scope, order, progress)
    }

    /// It sorts at most so many slices at once, and 64 at least.
    pub fn holding(most: usize, scope: Scope, order: Order, progress: &Progress) -> Result<Self, Error> {
        let (keys, most) = (Keys::new(&scope.trace, order), most.max(64));
        let (count, whole) = match COUNT.far(&scope, || keys.order.clone(), progress) {
            Some(count) => (count?, None),
            None => Sample::of(&scope, &keys, [None, None], most, progress)
                .map(|own| (own.count, Some(own.into())))?,
        };
        Ok(Self { scope, keys, most, count, whole, parts: Mutex::default() })
    }

    fn cached(
        scope: &Scope,
        order: Order,
        cache: &AnswerCache,
        progress: &Progress,
    ) -> Result<Arc<Self>, Error> {
        cache.answer((scope.clone(), order.clone()), || Self::new(scope.clone(), order, progress))
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn order(&self) -> &Order {
        &self.keys.order
    }

    /// Those in these rows, as far as there are any.
    pub fn slices(&self, rows: Range<u64>, progress: &Progress) -> Result<Vec<SliceId>, Error> {
        let Some(whole) = &self.whole else { return Ok(self.rows(rows, &[], progress)?.slices) };
        let (mut part, mut slices) = (whole.clone(), Vec::new());
        for row in rows.start..rows.end.min(self.count()) {
            let rank = if self.order().descends { self.count() - 1 - row } else { row };
            if part.level > 0 || !part.holds(rank) {
                part = self.part_with(whole, rank, progress)?;
            }
            slices.push(part.entries[(rank - part.before) as usize].1);
        }
        Ok(slices)
    }

    fn part_with(&self, whole: &Arc<Sample>, rank: u64, progress: &Progress) -> Result<Arc<Sample>, Error> {
        if let Some(known) = locked(&self.parts).iter().find(|part| part.holds(rank)) {
            return Ok(known.clone());
        }
        let between = |bounds| Sample::of(&self.scope, &self.keys, bounds, self.most, progress);
        let mut sample = whole.clone();
        while sample.level > 0 {
            let guess = between(sample.around(rank, self.most))?;
            let ([first, end], [low, high]) = (sample.bounds.clone(), guess.bounds.clone());
            sample = Arc::new(match guess.holds(rank) {
                true => guess,
                false => between(if rank < guess.before { [first, low] } else { [high, end] })?,
            });
        }
        let mut parts = locked(&self.parts);
        parts.insert(0, sample.clone());
        parts.truncate(KEPT_PARTS);
        Ok(sample)
    }
}
