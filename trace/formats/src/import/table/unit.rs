//! The units of time that headers and cells name.

use tracescape_core::Nanos;

use crate::import::TimeUnit;
use crate::import::json::scaled;

/// `factor` × 10^`shift` nanoseconds.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Unit {
    shift: i64,
    factor: i64,
}

/// A file that is not UTF-8 has lost its `µ`, and no other letter beyond ASCII comes before an `s`.
const WORDS: [(Unit, &[&str]); 8] = [
    (Unit::of_ten(-3), &["ps", "picosecond", "picoseconds"]),
    (Unit::ONE, &["ns", "nsec", "nsecs", "nanos", "nanosecond", "nanoseconds"]),
    (
        Unit::of_ten(3),
        &["us", "µs", "μs", "\u{fffd}s", "usec", "usecs", "µsec", "micros", "microsecond", "microseconds"],
    ),
    (Unit::of_ten(6), &["ms", "msec", "msecs", "millis", "millisecond", "milliseconds"]),
    (Unit::of_ten(9), &["s", "sec", "secs", "second", "seconds"]),
    (Unit::MINUTE, &["min", "mins", "minute", "minutes"]),
    (Unit { shift: 11, factor: 36 }, &["h", "hr", "hrs", "hour", "hours"]),
    (Unit { shift: 11, factor: 864 }, &["d", "day", "days"]),
];

impl Unit {
    pub const ONE: Self = Self::of_ten(0);
    pub const MINUTE: Self = Self { shift: 10, factor: 6 };

    const fn of_ten(shift: i64) -> Self {
        Self { shift, factor: 1 }
    }

    pub fn named(word: &str) -> Option<Self> {
        let is_it = |known: &&str| known.eq_ignore_ascii_case(word);
        WORDS.iter().find(|(_, words)| words.iter().any(is_it)).map(|(unit, _)| *unit)
    }

    /// `digits` have a decimal point if any, and no separators.
    pub fn times(self, digits: &[u8]) -> Option<Nanos> {
        scaled(digits, self.shift)?.checked_mul(self.factor)
    }

    pub fn times_whole(self, count: i128) -> Option<Nanos> {
        match u32::try_from(self.shift) {
            Ok(shift) => i64::try_from(count).ok()?.checked_mul(self.factor * 10_i64.pow(shift)),
            Err(_) => self.times(count.to_string().as_bytes()),
        }
    }
}

impl From<TimeUnit> for Unit {
    fn from(unit: TimeUnit) -> Self {
        Self::of_ten(unit.exponent())
    }
}
