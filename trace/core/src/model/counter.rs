use std::ops::Range;
use std::sync::Arc;

use super::row::Counted;
use super::samples::{SAMPLES_A_PAGE, SampleHead, Samples, Stretch, Tiers};
use super::{Nanos, Page};
use crate::memory::Memory;

/// A value over time. Each sample holds until the next one.
#[derive(Clone, Debug)]
pub struct Counter {
    name: String,
    device: usize,
    /// Added to the pages' times.
    pub(crate) shift: Nanos,
    pages: Vec<SamplePage>,
    tiers: Tiers,
}

pub(crate) type SamplePage = (SampleHead, Page<Samples>);

/// The samples are in order, and fit one page.
pub(crate) fn sample_page(samples: impl Iterator<Item = (Nanos, f64)>, memory: &Arc<Memory>) -> SamplePage {
    let samples = Samples::new(samples);
    (samples.head(), Page::new(samples, memory))
}

pub(crate) fn sample_pages(mut samples: Vec<(Nanos, f64)>, memory: &Arc<Memory>) -> Vec<SamplePage> {
    samples.sort_by_key(|sample| sample.0);
    samples.chunks(SAMPLES_A_PAGE).map(|own| sample_page(own.iter().copied(), memory)).collect()
}

/// What the page's last sample adds by holding until the next page.
fn joint(pages: &[SamplePage], page: usize) -> Stretch {
    let (time, value) = pages[page].0.last;
    Stretch::held(value, pages.get(page + 1).map_or(0, |next| next.0.start - time))
}

fn whole(pages: &[SamplePage], page: usize) -> Stretch {
    pages[page].0.all.join(joint(pages, page))
}

impl Counter {
    /// Every page but the last is full.
    pub(crate) fn new(name: String, device: usize, pages: Vec<SamplePage>, shift: Nanos) -> Self {
        Self { name, device, shift, tiers: Tiers::new(pages.len(), |page| whole(&pages, page)), pages }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn device(&self) -> usize {
        self.device
    }

    pub fn samples(&self) -> impl ExactSizeIterator<Item = (Nanos, f64)> + '_ {
        Counted::new(self.samples_from(0), self.len())
    }

    /// The least and greatest value in force during `time`; none before the first sample.
    pub fn range(&self, time: Range<Nanos>) -> Option<(f64, f64)> {
        self.stretch(self.in_force(&time)).extremes()
    }

    /// The mean over the part of `time` that has a value, each weighted by how long it holds.
    pub fn mean(&self, time: Range<Nanos>) -> Option<f64> {
        let samples = Some(self.in_force(&time)).filter(|samples| !samples.is_empty() && !time.is_empty())?;
        let (first, last) = (self.sample(samples.start), self.sample(samples.end - 1));
        if samples.len() == 1 {
            return Some(first.1);
        }
        let (start, second) = (first.0.max(time.start), self.sample(samples.start + 1));
        let ends = first.1 * second.0.abs_diff(start) as f64 + last.1 * time.end.abs_diff(last.0) as f64;
        Some((ends + self.stretch(samples.start + 1..samples.end - 1).area) / time.end.abs_diff(start) as f64)
    }

    pub(crate) fn extremes(&self) -> Option<(f64, f64)> {
        self.tiers.over(0..self.pages.len(), |page| whole(&self.pages, page)).extremes()
    }

    pub(crate) fn heads(&self) -> impl Iterator<Item = SampleHead> {
        self.pages.iter().map(|(head, _)| *head)
    }

    pub(crate) fn table(&self, page: usize) -> Option<crate::table::Table<2>> {
        Some(self.pages.get(page)?.1.read_through().table())
    }

    /// The times of its first and last sample.
    pub(crate) fn ends(&self) -> Option<[Nanos; 2]> {
        Some([self.pages.first()?.0.start, self.pages.last()?.0.last.0].map(|time| time + self.shift))
    }

    /// From the one that is in force as `time` begins.
    pub(crate) fn samples_during(&self, time: &Range<Nanos>) -> impl Iterator<Item = (Nanos, f64)> + use<'_> {
        let samples = self.in_force(time);
        self.samples_from(samples.start).take(samples.len())
    }

    fn len(&self) -> usize {
        self.pages.last().map_or(0, |last| (self.pages.len() - 1) * SAMPLES_A_PAGE + last.0.len as usize)
    }

    fn page(&self, page: usize, keeps: bool) -> Arc<Samples> {
        let (head, samples) = (&self.pages[page].0, self.pages[page].1.get(keeps));
        let is_lost = samples.times.len() != head.len as usize;
        if is_lost { Samples::new((0..head.len).map(|_| head.last)).into() } else { samples }
    }

    fn samples_from(&self, first: usize) -> impl Iterator<Item = (Nanos, f64)> + '_ {
        let of_page = move |page: usize| {
            let own = self.page(page, false);
            (0..own.times.len()).map(move |at| (own.times[at] + self.shift, own.values[at]))
        };
        (first / SAMPLES_A_PAGE..self.pages.len()).flat_map(of_page).skip(first % SAMPLES_A_PAGE)
    }

    fn sample(&self, index: usize) -> (Nanos, f64) {
        let (own, at) = (self.page(index / SAMPLES_A_PAGE, true), index % SAMPLES_A_PAGE);
        (own.times[at] + self.shift, own.values[at])
    }

    fn count_before(&self, time: Nanos) -> usize {
        let time = time.saturating_sub(self.shift);
        let page = self.pages.partition_point(|(head, _)| head.last.0 < time);
        match self.pages.get(page) {
            None => self.len(),
            Some((head, _)) if head.start >= time => page * SAMPLES_A_PAGE,
            Some(_) => page * SAMPLES_A_PAGE + self.page(page, true).times.partition_point(|&at| at < time),
        }
    }

    fn in_force(&self, time: &Range<Nanos>) -> Range<usize> {
        let first = self.count_before(time.start);
        let inherits = first == self.len() || self.sample(first).0 != time.start;
        first.saturating_sub(usize::from(inherits))..self.count_before(time.end)
    }

    fn stretch(&self, Range { start, end }: Range<usize>) -> Stretch {
        let part = |samples: Range<usize>| {
            if samples.is_empty() {
                return Stretch::NOTHING;
            }
            let (page, first) = (samples.start / SAMPLES_A_PAGE, samples.start % SAMPLES_A_PAGE);
            let within = self.page(page, true).stretch(first..first + samples.len());
            if samples.end.is_multiple_of(SAMPLES_A_PAGE) {
                within.join(joint(&self.pages, page))
            } else {
                within
            }
        };
        let (up, down) = (start.next_multiple_of(SAMPLES_A_PAGE).min(end), end - end % SAMPLES_A_PAGE);
        let pages = start.div_ceil(SAMPLES_A_PAGE)..end / SAMPLES_A_PAGE;
        part(start..up)
            .join(self.tiers.over(pages, |page| whole(&self.pages, page)))
            .join(part(down.max(up)..end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn range_and_mean_equal_a_scan_of_every_nanosecond() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in [1, 15, 16, 17, 700, 1_024, 1_025, 18_000] {
            let memory = Arc::new(Memory::new(rng.u64(..200_000), None));
            let samples: Vec<_> = (0..len).map(|i| (5 + 3 * i, rng.f64() - 0.5)).collect();
            let counter = Counter::new(String::new(), 0, sample_pages(samples.clone(), &memory), 0);
            assert_eq!(counter.extremes(), counter.range(0..Nanos::MAX));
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
