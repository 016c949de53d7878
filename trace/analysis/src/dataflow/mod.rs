//! A skeleton program in its own terms: what each call reads and writes, and what follows from it.

mod backends;
mod critical_path;
mod findings;
mod fusion;
mod graph;
mod lifelines;
mod links;
mod outline;
mod ranks;
mod repeats;
mod site;
mod spending;
mod steps;
mod transfers;

pub use critical_path::{CriticalPath, PathLine, PathStep, critical_path};
pub use findings::{Finding, Findings, Share, findings};
pub use fusion::{Blocked, Fusion, Group, fusion};
pub use graph::Dataflow;
pub use lifelines::{LifeEvent, Lifeline, MemoryPlots, Touch};
pub use links::{Link, LinkKind};
pub use outline::{Outline, Part, PartKind};
pub use ranks::{Imbalance, RankWork, Ranks, ranks};
pub use site::{Function, Place};
pub use steps::{Within, call_count};
pub use transfers::{ContainerTransfers, Transfers, transfers};
