//! How long calls take: their percentiles, and their histogram.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Arguments, Error, LabelId, Nanos, Progress};

use crate::filter::Scope;
use crate::procedure::Procedure;

pub(crate) const HISTOGRAM: Procedure<Option<LabelId>, Histogram> =
    Procedure { name: "histogram", run: |scope, name, _, progress| histogram(scope, name, progress) };

/// Each doubling of the duration has 2 to this power of buckets.
const PERCENTILE_BITS: u32 = 5;
const HISTOGRAM_BITS: u32 = 2;

#[inline]
fn bucket_of(duration: Nanos, bits: u32) -> usize {
    // A float's exponent is quicker than `ilog2`. Where it rounds up, the bucket comes out the same.
    let shift = (((duration | 1 << bits) as f64).to_bits() >> 52) as u32 - 1023 - bits;
    (shift << bits) as usize + (duration >> shift) as usize
}

fn durations_of(bucket: usize, bits: u32) -> Range<Nanos> {
    let shift = (bucket >> bits).max(1) - 1;
    let least = ((bucket - (shift << bits)) as Nanos) << shift;
    least..least.saturating_add(1 << shift)
}

/// The durations of one name's calls.
pub(super) trait Durations: Clone + Default + Send {
    /// How far off [`ranked`](Self::ranked) may be, as a share of the true value.
    const ERROR: f64;
    fn add(&mut self, duration: Nanos);
    fn join(&mut self, more: Self);
    fn count(&self) -> u64;
    /// The shortest has rank 0.
    fn ranked(&mut self, rank: u64) -> Nanos;
}

impl Durations for Vec<Nanos> {
    const ERROR: f64 = 0.0;

    #[inline]
    fn add(&mut self, duration: Nanos) {
        self.push(duration);
    }

    fn join(&mut self, more: Self) {
        self.extend(more);
    }

    fn count(&self) -> u64 {
        self.len() as u64
    }

    fn ranked(&mut self, rank: u64) -> Nanos {
        *self.select_nth_unstable(rank as usize).1
    }
}

/// The counts from the first bucket in use to the last.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Buckets {
    first: usize,
    counts: Vec<u64>,
}

impl Buckets {
    #[cold]
    fn widen_and_add(&mut self, bucket: usize, count: u64) {
        if self.counts.is_empty() {
            self.first = bucket;
        } else if bucket < self.first {
            self.counts.splice(..0, std::iter::repeat_n(0, self.first - bucket));
            self.first = bucket;
        }
        self.counts.resize(self.counts.len().max(bucket - self.first + 1), 0);
        self.counts[bucket - self.first] += count;
    }
}

impl Durations for Buckets {
    const ERROR: f64 = 0.5 / (1 << PERCENTILE_BITS) as f64;

    #[inline]
    fn add(&mut self, duration: Nanos) {
        let bucket = bucket_of(duration, PERCENTILE_BITS);
        match self.counts.get_mut(bucket.wrapping_sub(self.first)) {
            Some(count) => *count += 1,
            None => self.widen_and_add(bucket, 1),
        }
    }

    fn join(&mut self, more: Self) {
        if let Some(last) = more.counts.len().checked_sub(1) {
            [more.first, more.first + last].into_iter().for_each(|bucket| self.widen_and_add(bucket, 0));
            self.counts[more.first - self.first..]
                .iter_mut()
                .zip(more.counts)
                .for_each(|(count, more)| *count += more);
        }
    }

    fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    fn ranked(&mut self, rank: u64) -> Nanos {
        let mut passed = 0;
        let before = self.counts.iter().take_while(|&count| {
            passed += count;
            passed <= rank
        });
        let Range { start, end } = durations_of(self.first + before.count(), PERCENTILE_BITS);
        start + (end - start) / 2
    }
}

/// Four buckets for each doubling, from the shortest finished call to the longest.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Histogram {
    pub buckets: Vec<Bucket>,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Bucket {
    pub durations: Range<Nanos>,
    pub count: u64,
}

/// Of the calls with that label's name, or of all.
pub fn histogram(scope: &Scope, name: Option<LabelId>, progress: &Progress) -> Result<Histogram, Error> {
    if let Some(answer) = HISTOGRAM.far(scope, || name, progress) {
        return answer;
    }
    let scope = &scope.for_sums();
    let Scope { trace, matcher, .. } = scope;
    let name = name.map(|label| trace.function(label));
    let is_named: Vec<bool> =
        trace.labels().map(|label| name.is_none_or(|name| trace.function(label) == name)).collect();
    let (counts, _) = scope.walk().fold(
        progress,
        || (vec![0_u64; 64 << HISTOGRAM_BITS], Arguments::default()),
        |(counts, arguments), stretch| {
            for slice in stretch.slices().filter(|slice| is_named[slice.label.index()] && !slice.unfinished) {
                counts[bucket_of(slice.duration(), HISTOGRAM_BITS)] +=
                    u64::from(matcher.accepts(trace, &slice, arguments));
            }
        },
        |mut all, more| {
            all.0.iter_mut().zip(more.0).for_each(|(count, more)| *count += more);
            all
        },
    )?;
    let end = counts.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1);
    let bucket = |at: usize| Bucket { durations: durations_of(at, HISTOGRAM_BITS), count: counts[at] };
    Ok(Histogram { buckets: (0..end).skip_while(|&at| counts[at] == 0).map(bucket).collect() })
}
