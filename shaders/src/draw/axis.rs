//! Where a time lies in the scene.

use std::ops::Range;

use tracescape_core::Nanos;

/// Maps time to the scene's x. Only differences from `origin` ever become floats.
#[derive(Clone, Debug)]
pub struct TimeAxis {
    pub origin: Nanos,
    pub origin_x: f64,
    pub x_per_nano: f64,
    /// Nothing is drawn outside this stretch of x.
    pub stage: Range<f64>,
}

impl TimeAxis {
    pub fn x(&self, time: Nanos) -> f64 {
        time.saturating_sub(self.origin) as f64 * self.x_per_nano + self.origin_x
    }

    /// The nanosecond that lies at `x`.
    pub fn time(&self, x: f64) -> Nanos {
        self.origin.saturating_add(((x - self.origin_x) / self.x_per_nano).floor() as Nanos)
    }
}
