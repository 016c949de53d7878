//! What sampling profilers write.

pub(super) mod firefox;
pub(super) mod folded;
pub(super) mod perf;
pub(super) mod pprof;
pub(super) mod speedscope;
pub(super) mod v8;

use tracescape_core::Nanos;
use tracescape_core::builder::{Builder, Frames};

pub(super) const UNKNOWN: &str = "[unknown]";
pub(super) const NO_SUCH_STACK: &str = "Samples of stacks that the file does not define were skipped";

/// A time past any clock's range stays there.
fn nanos(time: f64, unit: f64) -> Nanos {
    if time.is_nan() { Nanos::MAX } else { (time * unit).round() as Nanos }
}

/// A JSON number as a position in a table.
fn index(number: f64) -> Option<usize> {
    (number >= 0.0).then_some(number as usize)
}

/// For a sample that was taken, though no frame of it is known.
fn unknown_stack(builder: &mut Builder) -> Frames {
    let label = builder.frame_label(UNKNOWN, "", None);
    builder.frame(Frames::default(), label)
}
