//! What one thread or GPU does outside communication, ready to be summed over any time.

use std::ops::Range;

use tracescape_core::{Nanos, TrackId};

/// Sums by path are kept after every so many stretches at least, so that a long time costs no more than a short one.
const MIN_STRIDE: usize = 256;

/// Stretches of work, in order and apart.
#[derive(Default)]
pub(super) struct Work {
    starts: Vec<Nanos>,
    /// The work up to the end of each.
    done: Vec<Nanos>,
    /// Positions in `sites`.
    site_of: Vec<u32>,
    /// Each call path that it has, with the track that recorded it.
    pub sites: Vec<(u32, TrackId)>,
    stride: usize,
    /// By site, before each stride.
    sums: Vec<Vec<Nanos>>,
}

/// Time by path. Clearing it costs what was added.
pub(super) struct Profile {
    times: Vec<Nanos>,
    touched: Vec<u32>,
}

impl Profile {
    pub fn new(paths: usize) -> Self {
        Self { times: vec![0; paths], touched: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, path: u32, time: Nanos) {
        let sum = &mut self.times[path as usize];
        if *sum == 0 {
            self.touched.push(path);
        }
        *sum = sum.saturating_add(time);
    }

    /// Empties it, and gives the paths whose time is above zero.
    pub fn take(&mut self) -> impl Iterator<Item = (u32, Nanos)> {
        let all = self.touched.drain(..).map(|path| (path, std::mem::take(&mut self.times[path as usize])));
        all.filter(|&(_, time)| time > 0)
    }
}

impl Work {
    #[inline]
    pub fn push(&mut self, time: Range<Nanos>, site: u32) {
        self.done.push(self.before(self.starts.len()) + (time.end - time.start));
        self.starts.push(time.start);
        self.site_of.push(site);
    }

    /// Once it has all stretches.
    pub fn shrink_to_fit(&mut self) {
        self.starts.shrink_to_fit();
        self.done.shrink_to_fit();
        self.site_of.shrink_to_fit();
    }

    /// Once it has all stretches and sites.
    pub fn complete(&mut self) {
        self.stride = MIN_STRIDE.max(4 * self.sites.len());
        let mut sums = vec![0; self.sites.len()];
        for at in 0..if self.starts.len() > self.stride { self.starts.len() } else { 0 } {
            if at % self.stride == 0 {
                self.sums.push(sums.clone());
            }
            sums[self.site_of[at] as usize] += self.length(at);
        }
    }

    #[inline]
    fn before(&self, at: usize) -> Nanos {
        at.checked_sub(1).map_or(0, |last| self.done[last])
    }

    #[inline]
    fn length(&self, at: usize) -> Nanos {
        self.done[at] - self.before(at)
    }

    #[inline]
    fn time(&self, at: usize) -> Range<Nanos> {
        self.starts[at]..self.starts[at] + self.length(at)
    }

    /// The positions of the stretches that reach into `time`.
    #[inline]
    fn touching(&self, time: &Range<Nanos>) -> Range<usize> {
        let end = self.starts.partition_point(|&start| start < time.end);
        // Most times are short.
        let near = end.saturating_sub(16);
        let from = if self.starts.get(near).is_some_and(|&start| start <= time.start) { near } else { 0 };
        let first = from + self.starts[from..end].partition_point(|&start| start <= time.start);
        let first = first - usize::from(first > 0 && self.time(first - 1).end > time.start);
        first..if time.is_empty() { first } else { end }
    }

    #[inline]
    fn length_within(&self, at: usize, time: &Range<Nanos>) -> Nanos {
        self.time(at).end.min(time.end) - self.starts[at].max(time.start)
    }

    pub fn within(&self, time: &Range<Nanos>) -> Nanos {
        let Range { start: first, end } = self.touching(time);
        if first == end {
            return 0;
        }
        let outside =
            (time.start - self.starts[first]).max(0) + self.time(end - 1).end.saturating_sub(time.end).max(0);
        self.done[end - 1] - self.before(first) - outside
    }

    /// Adds the work within `time`, or takes it off if `sign` is -1.
    pub fn add_to(&self, profile: &mut Profile, time: &Range<Nanos>, sign: Nanos) {
        let Range { start: first, end } = self.touching(time);
        let strides = (first + 1).div_ceil(self.stride)..end.saturating_sub(1) / self.stride;
        let whole = if strides.is_empty() {
            end..end
        } else {
            strides.start * self.stride..strides.end * self.stride
        };
        for at in (first..whole.start).chain(whole.end..end) {
            profile.add(self.sites[self.site_of[at] as usize].0, sign * self.length_within(at, time));
        }
        if !strides.is_empty() {
            let sums = self.sums[strides.end].iter().zip(&self.sums[strides.start]);
            self.sites
                .iter()
                .zip(sums)
                .for_each(|(site, (after, before))| profile.add(site.0, sign * (after - before)));
        }
    }

    /// The longest stretch of that path within `time`, with its track.
    pub fn longest(&self, path: u32, time: &Range<Nanos>) -> Option<(Range<Nanos>, TrackId)> {
        let site = |at: usize| self.sites[self.site_of[at] as usize];
        let at = self
            .touching(time)
            .filter(|&at| site(at).0 == path)
            .max_by_key(|&at| self.length_within(at, time))?;
        Some((self.time(at), site(at).1))
    }

    /// The run of work that has the stretch which starts then.
    pub fn run_around(&self, start: Nanos) -> Range<Nanos> {
        let at = self.starts.partition_point(|&own| own < start);
        let follows = |&at: &usize| self.starts[at] == self.time(at - 1).end;
        let first = (1..=at).rev().find(|at| !follows(at)).unwrap_or(0);
        let end = (at + 1..self.starts.len()).find(|at| !follows(at)).unwrap_or(self.starts.len());
        self.starts[first]..self.time(end - 1).end
    }

    /// The lengths of its runs of work within `time`. Communication lies between one and the next.
    pub fn runs(&self, time: &Range<Nanos>) -> impl Iterator<Item = Nanos> {
        let mut positions = self.touching(time).peekable();
        std::iter::from_fn(move || {
            let mut at = positions.next()?;
            let mut length = self.length_within(at, time);
            while let Some(next) = positions.next_if(|&next| self.starts[next] == self.time(at).end) {
                (at, length) = (next, length + self.length_within(next, time));
            }
            Some(length)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_equal_a_count_of_each_nanosecond() {
        let (mut rng, mut work, mut moments) = (fastrand::Rng::with_seed(1), Work::default(), Vec::new());
        work.sites = (0..3).map(|path| (path, TrackId::new(0))).collect();
        for _ in 0..1_500 {
            let (path, length) = (rng.u32(..3), rng.usize(1..5));
            moments.extend(std::iter::repeat_n(None, rng.usize(..3)));
            work.push(moments.len() as Nanos..(moments.len() + length) as Nanos, path);
            moments.extend(std::iter::repeat_n(Some(path), length));
        }
        work.complete();
        let mut profile = Profile::new(3);
        for _ in 0..500 {
            let start = rng.usize(..moments.len());
            let longest = [5, 80, 6_000][rng.usize(..3)];
            let end = (start + rng.usize(..longest)).min(moments.len());
            let count = |path| moments[start..end].iter().filter(|&&own| own == Some(path)).count() as Nanos;
            let time = start as Nanos..end as Nanos;
            work.add_to(&mut profile, &time, 1);
            let mut found = Vec::from_iter(profile.take());
            found.sort_unstable();
            assert_eq!(found, Vec::from_iter((0..3).map(|path| (path, count(path))).filter(|sum| sum.1 > 0)));
            assert_eq!([work.within(&time), work.runs(&time).sum()], [(0..3).map(count).sum::<Nanos>(); 2]);
        }
    }
}
