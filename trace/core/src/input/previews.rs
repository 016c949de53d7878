//! Shows what has been read so far, without slowing the reading much.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::builder::Builder;
use crate::memory::locked;
use crate::{Progress, Trace};

/// When previews are due.
#[derive(Clone, Copy)]
pub struct Pace {
    /// The least time spent reading before each.
    pub gap: Duration,
    /// How many times as long as all previews so far the reading must have taken.
    pub reading_factor: u32,
}

impl Pace {
    /// Each preview costs more than the one before, so this comes to about a quarter of the time.
    pub const USUAL: Self = Self { gap: Duration::from_millis(150), reading_factor: 5 };

    /// When the next is due, after one that ended at `now`. Both count from the load's start.
    fn next(self, now: Duration, spent: Duration) -> Duration {
        (now + self.gap).max(spent * (1 + self.reading_factor))
    }
}

pub struct Previews<'a> {
    show: &'a (dyn Fn(Trace) + Sync),
    pace: Pace,
    start: Instant,
    schedule: Mutex<Schedule>,
}

struct Schedule {
    due: Duration,
    spent: Duration,
}

impl<'a> Previews<'a> {
    pub fn new(show: &'a (dyn Fn(Trace) + Sync), pace: Pace) -> Self {
        let schedule = Mutex::new(Schedule { due: pace.gap, spent: Duration::ZERO });
        Self { show, pace, start: Instant::now(), schedule }
    }

    /// Shows a preview if one is due. `end_file` gets a copy of the builder, and closes the file
    /// that is being read in it.
    pub fn offer(&self, builder: &Builder, end_file: impl FnOnce(&mut Builder)) {
        let (mut schedule, began) = (locked(&self.schedule), self.start.elapsed());
        if began < schedule.due || builder.memory().has_spilled() || !builder.has_events() {
            return;
        }
        let mut copy = builder.unbounded_copy();
        end_file(&mut copy);
        if let Ok(trace) = copy.finish("", &Progress::default()) {
            (self.show)(Trace { warnings: Vec::new(), ..trace });
        }
        let now = self.start.elapsed();
        schedule.spent += now - began;
        schedule.due = self.pace.next(now, schedule.spent);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn previews_take_a_small_share_of_a_load_of_any_length() {
        // A preview costs a tenth of the reading so far, and showing it a fixed time.
        let (mut now, mut spent) = (Pace::USUAL.gap, Duration::ZERO);
        for _ in 0..12 {
            let cost = (now - spent) / 10 + Duration::from_millis(10);
            (now, spent) = (now + cost, spent + cost);
            assert!(spent.div_duration_f64(now) < 0.27, "{spent:?} of {now:?}");
            now = Pace::USUAL.next(now, spent);
        }
    }
}
