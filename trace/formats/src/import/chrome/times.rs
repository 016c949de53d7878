//! An event's `ts` and `dur`, and what those of a whole file tell of its producer.

use std::borrow::Cow;

use tracescape_core::Nanos;
use tracescape_core::builder::Builder;

use crate::import::TimeUnit;
use crate::import::json::{FINE_DIGITS, finely_scaled, plainly_scaled};

/// From here on an `f64` of microseconds has steps of an eighth. Since 2005 it has steps of a quarter.
const EARLIEST_EPOCH_TIME: Nanos = 1_000 << 49;
const F64_STEP: Nanos = 250;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Comma {
    #[default]
    None,
    /// As in `1,234`, where it may part thousands.
    Doubtful,
    Decimal,
}

#[derive(Default)]
pub(super) struct Times {
    pub ts: Option<Nanos>,
    /// Up to the rounded end, so that slices which end together still do.
    pub dur: Option<Nanos>,
    comma: Comma,
}

impl Times {
    #[inline(always)]
    pub fn read(ts: &[u8], dur: &[u8], unit: TimeUnit) -> Self {
        match (plainly_scaled(ts, unit.exponent()), plainly_scaled(dur, unit.exponent())) {
            (ts @ Some(_), length) if length.is_some() || dur.is_empty() => {
                Self { ts, dur: length, comma: Comma::None }
            }
            _ => Self::rounded(ts, dur, unit),
        }
    }

    #[inline(never)]
    fn rounded(ts: &[u8], dur: &[u8], unit: TimeUnit) -> Self {
        let [(ts, first), (dur, second)] = [ts, dur].map(|text| {
            let (text, comma) = pointed(text);
            (finely_scaled(&text, unit.exponent()), comma)
        });
        let round = |fine: i128| {
            let one = 10_i128.pow(FINE_DIGITS);
            (fine + fine.signum() * one / 2) / one
        };
        let dur = match (ts, dur) {
            (Some(ts), Some(dur @ 0..)) => Some(round(ts + dur) - round(ts)),
            _ => dur.map(round),
        };
        let [ts, dur] = [ts.map(round), dur].map(|time| time?.try_into().ok());
        Self { ts, dur, comma: first.max(second) }
    }
}

/// With a point for its first comma. One with further commas or points so stays no number.
fn pointed(number: &[u8]) -> (Cow<'_, [u8]>, Comma) {
    let Some(at) = number.iter().position(|&byte| byte == b',') else { return (number.into(), Comma::None) };
    let (whole, fraction) = (&number[..at], &number[at + 1..]);
    let comma = match (whole.strip_prefix(b"-").unwrap_or(whole), fraction) {
        _ if whole.contains(&b'.') || fraction.iter().any(|byte| b".,".contains(byte)) => Comma::None,
        ([b'1'..=b'9', further @ ..], [_, _, _]) if further.len() < 3 => Comma::Doubtful,
        _ => Comma::Decimal,
    };
    ([whole, b".", fraction].concat().into(), comma)
}

/// How finely a file writes its times.
pub(super) struct Precision {
    /// The greatest of a microsecond, its tenth, and so on, that divides them all.
    step: Nanos,
    /// All starts are epoch times that an `f64` can hold, as it is printed.
    starts_are_floats: Option<bool>,
    comma: Comma,
    /// Tracescape's own files are.
    pub is_exact: bool,
}

impl Default for Precision {
    fn default() -> Self {
        Self { step: 1_000, starts_are_floats: None, comma: Comma::None, is_exact: false }
    }
}

impl Precision {
    #[inline]
    pub fn observe(&mut self, times: &Times) {
        self.comma = self.comma.max(times.comma);
        let (Some(ts), Some(dur)) = (times.ts, times.dur) else { return };
        while self.step > 1 && (ts % self.step != 0 || dur % self.step != 0) {
            self.step /= 10;
        }
        // A lost time is 0. An `f64` of nanoseconds has steps of 256.
        if ts != 0 && self.starts_are_floats != Some(false) {
            let is_float = [F64_STEP, 100, 256].iter().any(|step| ts % step == 0);
            self.starts_are_floats = Some(ts >= EARLIEST_EPOCH_TIME && is_float);
        }
    }

    pub fn finish(&self, unit: TimeUnit, builder: &mut Builder) {
        if self.comma == Comma::Doubtful {
            builder.warnings.note(
                "Times such as 1,234 were read with a decimal comma. If their commas part thousands, remove them",
            );
        }
        // In whole units, an overlap of one is as likely to be real.
        let is_whole = self.step >= unit.nanos().min(1_000);
        builder.allow_for_rounding(match self.step {
            _ if self.is_exact => 0,
            ..1_000 if self.starts_are_floats == Some(true) => F64_STEP,
            _ if is_whole => 0,
            step => step,
        });
    }
}
