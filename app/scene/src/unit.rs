//! What a scene's time is counted in.

use tracescape_analysis::logical::staging::{LOGICAL, STEP};
use tracescape_core::{Trace, text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unit {
    #[default]
    Seconds,
    Steps,
}

impl Unit {
    pub fn of(trace: &Trace) -> Self {
        if trace.format() == LOGICAL { Self::Steps } else { Self::Seconds }
    }

    pub fn length(self, nanos: f64) -> String {
        match self {
            Self::Seconds => text::duration(nanos),
            Self::Steps => format!("{} steps", text::number(nanos / STEP as f64)),
        }
    }
}
