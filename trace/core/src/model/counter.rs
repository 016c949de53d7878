use std::ops::Range;

use super::Nanos;

const FAN_OUT: usize = 16;

/// A value over time. Each sample holds until the next one.
#[derive(Debug)]
pub struct Counter {
    name: String,
    device: usize,
    times: Vec<Nanos>,
    values: Vec<f64>,
    /// Of each 16 samples, then of each 256, and so on.
    tiers: Vec<Vec<Stretch>>,
}

/// Neighbouring samples.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Stretch {
    least: f64,
    greatest: f64,
    /// Each value times how long it holds. The last sample of all has none.
    area: f64,
}

const NOTHING: Stretch = Stretch { least: f64::INFINITY, greatest: f64::NEG_INFINITY, area: 0.0 };

fn join(a: Stretch, b: Stretch) -> Stretch {
    Stretch { least: a.least.min(b.least), greatest: a.greatest.max(b.greatest), area: a.area + b.area }
}

impl Counter {
    pub(crate) fn new(name: String, device: usize, mut samples: Vec<(Nanos, f64)>) -> Self {
        samples.sort_by_key(|sample| sample.0);
        let (times, values) = samples.into_iter().unzip();
        let mut counter = Self { name, device, times, values, tiers: Vec::new() };
        let mut len = counter.times.len();
        while len >= FAN_OUT {
            len /= FAN_OUT;
            let tier = counter.tiers.len();
            let above = (0..len).map(|node| counter.fold(tier, node * FAN_OUT..(node + 1) * FAN_OUT));
            counter.tiers.push(above.collect());
        }
        counter
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn device(&self) -> usize {
        self.device
    }

    pub fn samples(&self) -> impl ExactSizeIterator<Item = (Nanos, f64)> + '_ {
        self.times.iter().copied().zip(self.values.iter().copied())
    }

    /// The least and greatest value in force during `time`; none before the first sample.
    pub fn range(&self, time: Range<Nanos>) -> Option<(f64, f64)> {
        let found = self.stretch(self.in_force(&time));
        (found != NOTHING).then_some((found.least, found.greatest))
    }

    /// The mean over the part of `time` that has a value, each weighted by how long it holds.
    pub fn mean(&self, time: Range<Nanos>) -> Option<f64> {
        let samples = Some(self.in_force(&time)).filter(|samples| !samples.is_empty() && !time.is_empty())?;
        let (first, last) = (samples.start, samples.end - 1);
        if first == last {
            return Some(self.values[first]);
        }
        let start = self.times[first].max(time.start);
        let held = |sample: usize, from: Nanos, to: Nanos| self.values[sample] * to.abs_diff(from) as f64;
        let ends = held(first, start, self.times[first + 1]) + held(last, self.times[last], time.end);
        Some((ends + self.stretch(first + 1..last).area) / time.end.abs_diff(start) as f64)
    }

    fn in_force(&self, time: &Range<Nanos>) -> Range<usize> {
        let first = self.times.partition_point(|&at| at < time.start);
        let inherits = self.times.get(first) != Some(&time.start);
        first.saturating_sub(usize::from(inherits))..self.times.partition_point(|&at| at < time.end)
    }

    fn stretch(&self, Range { start: mut low, end: mut high }: Range<usize>) -> Stretch {
        let (mut found, mut tier) = (NOTHING, 0);
        while low < high {
            let (up, down) = (low.next_multiple_of(FAN_OUT).min(high), high - high % FAN_OUT);
            found = join(found, join(self.fold(tier, low..up), self.fold(tier, down.max(up)..high)));
            (low, high, tier) = (low.div_ceil(FAN_OUT), high / FAN_OUT, tier + 1);
        }
        found
    }

    fn fold(&self, tier: usize, nodes: Range<usize>) -> Stretch {
        let sample = |index: usize| {
            let (value, at) = (self.values[index], self.times[index]);
            let held = self.times.get(index + 1).map_or(0, |next| next - at);
            Stretch { least: value, greatest: value, area: value * held as f64 }
        };
        match tier {
            0 => nodes.map(sample).fold(NOTHING, join),
            _ => self.tiers[tier - 1][nodes].iter().copied().fold(NOTHING, join),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn range_and_mean_equal_a_scan_of_every_nanosecond() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in [1, 15, 16, 17, 256, 700] {
            let samples: Vec<_> = (0..len).map(|i| (5 + 3 * i, rng.f64() - 0.5)).collect();
            let counter = Counter::new(String::new(), 0, samples.clone());
            for _ in 0..200 {
                let start = rng.i64(0..3 * len + 10);
                let end = start + rng.i64(1..3 * len);
                let held = (start.max(5)..end).map(|t| samples[((t - 5) / 3).min(len - 1) as usize].1);
                let extremes = held.clone().map(|v| (v, v)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
                assert_eq!(counter.range(start..end), extremes);
                let mean = extremes.map(|_| held.clone().sum::<f64>() / held.count() as f64);
                let found = counter.mean(start..end);
                assert!(
                    found.is_some() == mean.is_some()
                        && found.zip(mean).is_none_or(|(a, b)| (a - b).abs() < 1e-12)
                );
            }
        }
    }
}
