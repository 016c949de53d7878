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
    /// Least and greatest value of each 16 samples, then of each 256, and so on.
    extremes: Vec<Vec<(f64, f64)>>,
}

fn widen(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    (a.0.min(b.0), a.1.max(b.1))
}

const NOTHING: (f64, f64) = (f64::INFINITY, f64::NEG_INFINITY);

impl Counter {
    pub(crate) fn new(name: String, device: usize, mut samples: Vec<(Nanos, f64)>) -> Self {
        samples.sort_by_key(|sample| sample.0);
        let (times, values) = samples.into_iter().unzip();
        let mut counter = Self { name, device, times, values, extremes: Vec::new() };
        let mut len = counter.len();
        while len >= FAN_OUT {
            len /= FAN_OUT;
            let level = counter.extremes.len();
            let above = (0..len).map(|node| counter.fold(level, node * FAN_OUT..(node + 1) * FAN_OUT));
            counter.extremes.push(above.collect());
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
        let first = self.times.partition_point(|&at| at < time.start);
        let inherits = self.times.get(first) != Some(&time.start);
        let mut low = first.saturating_sub(usize::from(inherits));
        let mut high = self.times.partition_point(|&at| at < time.end);
        let (mut found, mut level) = (NOTHING, 0);
        while low < high {
            let (up, down) = (low.next_multiple_of(FAN_OUT).min(high), high - high % FAN_OUT);
            found = widen(found, self.fold(level, low..up));
            found = widen(found, self.fold(level, down.max(up)..high));
            (low, high, level) = (low.div_ceil(FAN_OUT), high / FAN_OUT, level + 1);
        }
        (found != NOTHING).then_some(found)
    }

    fn len(&self) -> usize {
        self.times.len()
    }

    fn fold(&self, level: usize, nodes: Range<usize>) -> (f64, f64) {
        match level {
            0 => self.values[nodes].iter().fold(NOTHING, |all, &value| widen(all, (value, value))),
            _ => self.extremes[level - 1][nodes].iter().copied().fold(NOTHING, widen),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn range_equals_a_scan_of_every_nanosecond() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in [1, 15, 16, 17, 256, 700] {
            let samples: Vec<_> = (0..len).map(|i| (5 + 3 * i, rng.f64() - 0.5)).collect();
            let counter = Counter::new(String::new(), 0, samples.clone());
            for _ in 0..200 {
                let start = rng.i64(0..3 * len + 10);
                let end = start + rng.i64(1..3 * len);
                let held = (start.max(5)..end).map(|t| samples[((t - 5) / 3).min(len - 1) as usize].1);
                assert_eq!(counter.range(start..end), held.map(|v| (v, v)).reduce(widen));
            }
        }
    }
}
