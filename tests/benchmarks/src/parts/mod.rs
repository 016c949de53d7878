//! The parts of the benchmark. Each fills one section of the manual.

mod budget;
mod dataflow;
mod diagnosis;
mod formats;
mod gpu;
mod growth;
mod idle;
mod import;
mod lengths;
mod otf2;
mod preview;
mod questions;
mod relief;
mod remote;
mod sql;
mod steps;
mod tracks;
mod workbench;

use anyhow::Result;
use clap::ValueEnum;

use crate::report::Section;
use crate::setup::Setup;

#[derive(Clone, Copy, ValueEnum)]
pub enum Part {
    /// Open time, frame time and memory, from 10^4 to 10^9 events
    Lengths,
    /// 100,000 tracks against 100
    Tracks,
    /// Many names and messages under a small budget
    Budget,
    /// 500 MB of PyTorch's JSON, against serde_json and the peer
    Import,
    /// The first picture of 5 GB of JSON
    Preview,
    /// An OTF2 archive of 10^7 events, against otf2-print
    Otf2,
    /// XPlane, Paraver, rocprof, samples and spans
    Formats,
    /// The causes of 10^7 MPI events, and the GPU time of 500 MB of PyTorch's JSON
    Diagnosis,
    /// The import of awkward traces, at ten times the size
    Growth,
    /// What a window costs while nothing happens
    Idle,
    /// The graph and analyses of a million skeleton calls
    Dataflow,
    /// Filters and statistics, at 10^8 events
    Workbench,
    /// Tables, filters and Parquet, against DuckDB
    Questions,
    /// SQL, against the peer and DuckDB
    Sql,
    /// The first picture of 10^8 events on another machine
    Remote,
    /// Logical time, of 32,768 ranks
    Steps,
    /// The terrain and the grid, by ranks and by length, and 10^7 flows
    Relief,
    /// The flight and the workbench on a hardware GPU
    Gpu,
}

impl Part {
    pub fn name(self) -> String {
        self.to_possible_value().expect("none is skipped").get_name().to_owned()
    }

    pub fn suits(self, setup: &Setup) -> bool {
        !matches!(self, Self::Gpu) || setup.machine.has_hardware_gpu()
    }

    pub fn measure(self, setup: &Setup) -> Result<Section> {
        match self {
            Self::Lengths => lengths::measure(setup),
            Self::Tracks => tracks::measure(setup),
            Self::Budget => budget::measure(setup),
            Self::Import => import::measure(setup),
            Self::Preview => preview::measure(setup),
            Self::Questions => questions::measure(setup),
            Self::Sql => sql::measure(setup),
            Self::Remote => remote::measure(setup),
            Self::Otf2 => otf2::measure(setup),
            Self::Formats => formats::measure(setup),
            Self::Diagnosis => diagnosis::measure(setup),
            Self::Growth => growth::measure(setup),
            Self::Dataflow => dataflow::measure(setup),
            Self::Workbench => workbench::measure(setup),
            Self::Steps => steps::measure(setup),
            Self::Relief => relief::measure(setup),
            Self::Gpu => gpu::measure(setup),
            Self::Idle => idle::measure(setup),
        }
    }
}
