//! What is added up for one combination of the groups' values. Integers throughout, so that the
//! order in which threads add changes nothing.

use std::cmp::Reverse;
use std::ops::Range;

use tracescape_core::{Nanos, SliceId};

use super::format::Measure;

/// Arguments are summed in fixed point, to about twelve decimals.
const ONE: f64 = (1_u64 << 40) as f64;

#[derive(Clone, Debug, Default)]
pub(super) struct Sums {
    pub count: u64,
    /// Those of `count` that have ended, and their whole time in the scope, whatever the bins.
    pub finished: (u64, i128),
    pub longest: Nanos,
    pub time: i128,
    /// Of the slices directly inside, and of the nearest selected ones.
    pub children: i128,
    pub selected_inside: i128,
    /// By measure: the sum of its argument, and how many had one.
    pub arguments: Vec<(i128, u64)>,
    /// The slice with the most time here, and the earliest of equals.
    pub example: Option<(Nanos, Reverse<(Nanos, SliceId)>)>,
    pub extent: Option<(Nanos, Nanos)>,
}

impl Sums {
    /// Counts a slice or a flow. One that never ended has no duration.
    #[inline]
    pub fn count(&mut self, duration: Option<Nanos>, arguments: &[Option<f64>]) {
        self.count += 1;
        if let Some(duration) = duration {
            self.finished = (self.finished.0 + 1, self.finished.1 + i128::from(duration));
            self.longest = self.longest.max(duration);
        }
        if !arguments.is_empty() {
            let each = arguments
                .iter()
                .map(|value| value.map_or((0, 0), |value| ((value * ONE).round() as i128, 1)));
            self.add_arguments(each);
        }
    }

    #[inline]
    pub fn spend(&mut self, id: SliceId, time: Range<Nanos>, is_finished: bool) {
        let spent = if is_finished { time.end - time.start } else { 0 };
        self.time += i128::from(spent);
        self.example = self.example.max(Some((spent, Reverse((time.start, id)))));
        self.reach((time.start, time.end));
    }

    pub fn add(&mut self, more: &Self) {
        self.count += more.count;
        self.finished = (self.finished.0 + more.finished.0, self.finished.1 + more.finished.1);
        self.longest = self.longest.max(more.longest);
        self.time += more.time;
        self.children += more.children;
        self.selected_inside += more.selected_inside;
        self.add_arguments(more.arguments.iter().copied());
        self.example = self.example.max(more.example);
        more.extent.into_iter().for_each(|extent| self.reach(extent));
    }

    fn add_arguments(&mut self, more: impl ExactSizeIterator<Item = (i128, u64)>) {
        self.arguments.resize(self.arguments.len().max(more.len()), (0, 0));
        for (sum, more) in self.arguments.iter_mut().zip(more) {
            *sum = (sum.0.saturating_add(more.0), sum.1 + more.1);
        }
    }

    #[inline]
    fn reach(&mut self, (start, end): (Nanos, Nanos)) {
        self.extent = Some(self.extent.map_or((start, end), |known| (known.0.min(start), known.1.max(end))));
    }

    /// Of the view's measure number `at`. None for the mean or the greatest of nothing.
    pub fn value(&self, at: usize, measure: &Measure) -> Option<f64> {
        let (sum, having) = self.arguments.get(at).copied().unwrap_or_default();
        let (finished, total) = self.finished;
        match measure {
            Measure::Count => Some(self.count as f64),
            Measure::Time => Some(self.time as f64),
            // Children that overlap each other can add up to more than their parent.
            Measure::SelfTime => Some((self.time - self.children).max(0) as f64),
            Measure::NetTime => Some((self.time - self.selected_inside).max(0) as f64),
            Measure::Mean => (finished > 0).then(|| (total as f64 / finished as f64).round()),
            Measure::Max => (finished > 0).then_some(self.longest as f64),
            Measure::SumOf(_) => Some(sum as f64 / ONE),
            Measure::MeanOf(_) => (having > 0).then(|| sum as f64 / ONE / having as f64),
        }
    }
}
