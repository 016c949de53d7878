//! Puts the GPU's timestamps on the host's clock, and sets aside those that cannot be true.

/// Metal leaves a timestamp that it did not take at 0, or sets all its bits.
pub(super) fn is_taken([start, end]: [u64; 2]) -> bool {
    start != 0 && start <= end && end != u64::MAX
}

pub(super) struct Clock {
    /// Nanoseconds for each tick.
    tick: f64,
    /// A reading of the GPU's clock, and the host's time at that moment.
    anchor: Option<(u64, i64)>,
}

pub(super) struct Timed {
    pub submitted: i64,
    pub ticks: [u64; 2],
    /// What its queries held before. One that was not written again holds that still.
    pub former_ticks: [u64; 2],
}

impl Timed {
    fn is_true(&self) -> bool {
        is_taken(self.ticks) && self.ticks[0] != self.former_ticks[0] && self.ticks[1] != self.former_ticks[1]
    }
}

impl Clock {
    pub fn new(tick: f64, anchor: Option<(u64, i64)>) -> Self {
        Self { tick, anchor }
    }

    /// When each call began and ended, if that is known. Clocks drift: no call starts before its
    /// submission or ends after `now`, and the anchor moves as far as that demands.
    pub fn times(&mut self, calls: &[Timed], now: i64) -> Vec<Option<[i64; 2]>> {
        let true_calls = || calls.iter().filter(|call| call.is_true());
        let Some(first) = true_calls().next() else { return vec![None; calls.len()] };
        let (anchor_ticks, anchor_time) = self.anchor.get_or_insert((first.ticks[0], first.submitted));
        let since_anchor = |ticks: u64| (ticks.wrapping_sub(*anchor_ticks) as i64 as f64 * self.tick) as i64;
        let earliest = true_calls().map(|call| call.submitted - since_anchor(call.ticks[0]));
        let latest = true_calls().map(|call| now - since_anchor(call.ticks[1]));
        *anchor_time = earliest.fold(latest.fold(*anchor_time, i64::min), i64::max);
        let time = |ticks: u64| *anchor_time + since_anchor(ticks);
        calls.iter().map(|call| call.is_true().then(|| call.ticks.map(time))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(submitted: i64, ticks: [u64; 2]) -> Timed {
        Timed { submitted, ticks, former_ticks: [900, 950] }
    }

    #[test]
    fn a_false_timestamp_gives_no_time_and_moves_no_other() {
        let untaken = [[0, 0], [0, 1_300], [1_200, 0], [1_200, u64::MAX], [u64::MAX; 2], [1_300, 1_200]];
        for ticks in untaken.into_iter().chain([[900, 950], [900, 1_300]]) {
            let mut clock = Clock::new(2.0, Some((1_000, 50_000)));
            assert_eq!(clock.times(&[call(50_050, ticks)], 60_000), [None], "{ticks:?}");
            let calls = [call(50_100, [1_100, 1_150]), call(50_200, ticks), call(50_300, [1_400, 1_500])];
            assert_eq!(
                clock.times(&calls, 60_000),
                [Some([50_200, 50_300]), None, Some([50_800, 51_000])],
                "{ticks:?}"
            );
        }
    }

    #[test]
    fn a_call_lies_between_its_submission_and_now() {
        let mut clock = Clock::new(1.0, None);
        assert_eq!(clock.times(&[call(10, [0, 0]), call(20, [1_000, 1_010])], 99), [None, Some([20, 30])]);
        assert_eq!(clock.times(&[call(200, [1_100, 1_110])], 300), [Some([200, 210])]);
        assert_eq!(clock.times(&[call(300, [1_400, 1_410])], 400), [Some([390, 400])]);
    }
}
