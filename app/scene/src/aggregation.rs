//! The three axes of aggregation, each automatic or set by hand. Workspaces store their names.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tracescape_shaders::MAX_LEVEL;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aggregation {
    pub time: TimeLevel,
    pub grouping: Grouping,
    pub stack: Stack,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimeLevel {
    /// Bins one to two pixels wide.
    #[default]
    Auto,
    Raw,
    /// Bins of 2^level ns.
    Fixed(u32),
}

impl FromStr for TimeLevel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text, text.parse()) {
            ("auto", _) => Ok(Self::Auto),
            ("raw", _) => Ok(Self::Raw),
            (_, Ok(level @ 0..=MAX_LEVEL)) => Ok(Self::Fixed(level)),
            _ => Err(format!("expected auto, raw, or a level from 0 to {MAX_LEVEL}")),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Grouping {
    /// Queues, or whole devices and hosts once those are too thin to tell apart
    #[default]
    Auto,
    Queue,
    Device,
    Host,
    Run,
}

impl Grouping {
    pub const ALL: [Self; 5] = [Self::Auto, Self::Queue, Self::Device, Self::Host, Self::Run];

    /// `Queue` looks like `Auto` on most traces, so the key goes straight to a visible change.
    pub fn next(self) -> Self {
        match self {
            Self::Auto | Self::Queue => Self::Device,
            Self::Device => Self::Host,
            Self::Host => Self::Run,
            Self::Run => Self::Auto,
        }
    }
}

impl fmt::Display for Grouping {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, out)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stack {
    /// Folds rows that are thinner than a pixel.
    #[default]
    Auto,
    /// Merges thin queues sooner than fold their rows.
    All,
    /// Shows depths up to and including this one.
    Folded(u32),
}
