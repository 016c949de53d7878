//! Where the time goes: by name, by call path, and between two runs.
//!
//! A *call* is a slice that touches the scope's time and that its query keeps. Its *caller* is the
//! deepest slice above it that holds it whole. An async slice has only those of its id.
//!
//! Total and self time count only what lies within the scope's time. Durations are those of whole
//! calls. An unfinished call is counted, and has neither time nor a duration.

mod comparison;
mod durations;
mod family;
mod flame;
mod graph;
mod measured;
mod pieces;
mod profile;
pub mod sheets;
mod sweep;
mod tally;
mod tree;
mod verdict;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use tracescape_core::sums::Grain;
use tracescape_core::{Nanos, SliceId};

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

/// Some calls, summed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Calls {
    pub count: u64,
    pub total_ns: u128,
    pub self_ns: u128,
    /// The longest of them, and its duration. An unfinished one only if there is no other.
    #[serde(skip)]
    pub longest: Option<(Nanos, SliceId)>,
}

impl Calls {
    pub fn example(&self) -> Option<SliceId> {
        self.longest.map(|(_, slice)| slice)
    }

    fn add(&mut self, more: &Self) {
        self.count = self.count.saturating_add(more.count);
        self.total_ns += more.total_ns;
        self.self_ns += more.self_ns;
        if more.longest.map(|longest| longest.0) > self.longest.map(|longest| longest.0) {
            self.longest = more.longest;
        }
    }
}
