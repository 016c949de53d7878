//! The list of analyses. Each gets its `analyze` command from here.

pub mod call_graph;
pub mod causes;
pub mod clocks;
pub mod critical_path;
pub mod efficiency;
pub mod findings;
pub mod fusion;
pub mod gpu;
pub mod lateness;
pub mod messages;
pub mod profile;
pub mod ranks;
pub mod steps;
pub mod transfers;
pub mod utilisation;
pub mod views;

use crate::command::Entry;

pub static ANALYSES: &[Entry] = &[
    Entry::of::<profile::ProfileAnalysis>(),
    Entry::of::<call_graph::CallGraphAnalysis>(),
    Entry::of::<findings::FindingsAnalysis>(),
    Entry::of::<critical_path::CriticalPathAnalysis>(),
    Entry::of::<utilisation::UtilisationAnalysis>(),
    Entry::of::<gpu::GpuAnalysis>(),
    Entry::of::<steps::StepsAnalysis>(),
    Entry::of::<causes::CausesAnalysis>(),
    Entry::of::<efficiency::EfficiencyAnalysis>(),
    Entry::of::<clocks::ClocksAnalysis>(),
    Entry::of::<messages::MessagesAnalysis>(),
    Entry::of::<lateness::LatenessAnalysis>(),
    Entry::of::<fusion::FusionAnalysis>(),
    Entry::of::<transfers::TransfersAnalysis>(),
    Entry::of::<ranks::RanksAnalysis>(),
    Entry::of::<views::ViewsAnalysis>(),
];
