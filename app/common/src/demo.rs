//! The runs that come with the program.

use serde::{Deserialize, Serialize};
use tracescape_core::{Error, Progress, Trace};
use tracescape_formats::{Halo, Training};

const SIDE: u32 = 32;
/// It puts the stall where its wave has room.
const SEED: u64 = 1;
/// Of the MPI run: 10 million slices. Its first picture is of the first few.
const ITERATIONS: u32 = 620;
const FIRST_ITERATIONS: u32 = 40;

/// Workspaces store these names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Demo {
    /// A simulated solver on 1,024 MPI ranks
    Mpi,
    /// A simulated training run on 64 GPUs
    Training,
    /// A recorded skeleton program that trains a CNN
    #[default]
    Cnn,
}

impl Demo {
    pub const ALL: [Self; 3] = [Self::Mpi, Self::Training, Self::Cnn];

    pub fn name(self) -> &'static str {
        ["simulated MPI run", "simulated training", "demo: CNN training"][self as usize]
    }

    pub fn read(self, preview: Option<&(dyn Fn(Trace) + Sync)>, progress: &Progress) -> Result<Trace, Error> {
        match self {
            Self::Mpi => {
                let mut solver = Halo::new(SIDE * SIDE, ITERATIONS, SEED);
                (solver.phases, solver.delay, solver.slow) = (9, 60 * Halo::WORK, refined_region());
                if let Some(preview) = preview {
                    preview(solver.beginning(FIRST_ITERATIONS, progress)?);
                }
                solver.trace(progress)
            }
            Self::Training => Training::new(64, 12, 1).trace(progress),
            Self::Cnn => tracescape_formats::read(tracescape_assets::DEMO_TRACE, "demo", progress),
        }
    }
}

/// The ranks around one place of the domain have more cells.
fn refined_region() -> Vec<f64> {
    let extra = |rank: u32| {
        let [across, down] = [f64::from(rank % SIDE) - 22.0, f64::from(rank / SIDE) - 8.0];
        0.4 * (-(across * across + down * down) / 9.0).exp()
    };
    (0..SIDE * SIDE).map(extra).collect()
}
