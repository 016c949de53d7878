//! Where the time goes: by name, by call path, and between two runs.
//!
//! A *call* is a slice that touches the scope's time and that its query keeps. Its *caller* is the
//! deepest slice above it that holds it whole. An async slice has only those of its id.
//!
//! Total and self time count only what lies within the scope's time. Durations are those of whole
//! calls. An unfinished call is counted, and has neither time nor a duration.
//!
//! Samples are counted apart. A tree or a graph is of them only where its scope has no call.

mod comparison;
mod durations;
mod family;
mod flame;
mod graph;
mod measured;
mod pieces;
mod profile;
mod sampled;
pub mod sheets;
mod sweep;
mod tally;
mod tree;
mod verdict;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use tracescape_core::sums::Grain;
use tracescape_core::{Nanos, SliceId, text};

use crate::sheet::Value;

pub use comparison::{Change, Comparison, compare};
pub(crate) use durations::HISTOGRAM;
pub use durations::{Bucket, Histogram, histogram};
pub use family::Crowds;
pub(crate) use family::family_of;
pub use flame::{Families, Flame, Frame, Named, bottom_up, differential, top_down};
pub(crate) use graph::SHARES;
pub use graph::{CallGraph, Edge, Node, Share, Spread, call_graph, call_graph_within, shares};
pub(crate) use profile::PROFILE;
pub use profile::{NameProfile, Profile, profile, profile_within};
pub(crate) use tree::CALL_TREE;
pub use tree::{CallTree, TreeNode, call_tree, call_tree_within};
pub(crate) use verdict::RUN;
pub use verdict::{Run, failures};

/// What bounds the memory of these analyses.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// About how many slices a thread takes at once.
    pub piece_len: usize,
    /// Percentiles are exact for this many calls.
    pub exact_calls: u64,
    pub tree_nodes: usize,
    pub grain: Grain,
}

impl Default for Limits {
    fn default() -> Self {
        Self { piece_len: 1 << 19, exact_calls: 4_000_000, tree_nodes: 200_000, grain: Grain::default() }
    }
}

/// What a tree or a graph is weighed in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Unit {
    #[default]
    Time,
    Samples,
}

impl Unit {
    pub fn choose<T>(self, of_time: T, of_samples: T) -> T {
        if self == Self::Time { of_time } else { of_samples }
    }

    pub fn text(self, amount: u128) -> String {
        match self {
            Self::Time => text::time(amount),
            Self::Samples => text::counted(amount.try_into().unwrap_or(u64::MAX), "sample"),
        }
    }

    pub fn value(self, amount: u128) -> Value {
        self.choose(Value::time(amount), Value::Count(amount.try_into().unwrap_or(u64::MAX)))
    }
}

/// Some calls, summed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Calls {
    pub count: u64,
    pub total_ns: u128,
    pub self_ns: u128,
    /// The samples that have it on their stack, and those that have it innermost.
    pub samples: u128,
    pub self_samples: u128,
    /// The longest of them, and its duration. An unfinished one only if there is no other.
    #[serde(skip)]
    pub longest: Option<(Nanos, SliceId)>,
}

impl Calls {
    pub fn example(&self) -> Option<SliceId> {
        self.longest.map(|(_, slice)| slice)
    }

    /// Whether it has only samples.
    pub fn unit(&self) -> Unit {
        if self.count == 0 && self.samples > 0 { Unit::Samples } else { Unit::Time }
    }

    /// In its [`unit`](Self::unit), as [`own`](Self::own) is.
    pub fn total(&self) -> u128 {
        self.unit().choose(self.total_ns, self.samples)
    }

    pub fn own(&self) -> u128 {
        self.unit().choose(self.self_ns, self.self_samples)
    }

    /// For what was tallied in that unit as if it were time.
    fn counted_in(self, unit: Unit) -> Self {
        unit.choose(self, Self { samples: self.total_ns, self_samples: self.self_ns, ..Self::default() })
    }

    fn add(&mut self, more: &Self) {
        self.count = self.count.saturating_add(more.count);
        self.total_ns += more.total_ns;
        self.self_ns += more.self_ns;
        self.samples += more.samples;
        self.self_samples += more.self_samples;
        if more.longest.map(|longest| longest.0) > self.longest.map(|longest| longest.0) {
            self.longest = more.longest;
        }
    }
}
