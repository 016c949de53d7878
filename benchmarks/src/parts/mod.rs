//! The parts of the benchmark. Each fills one section of the manual.

mod dataflow;
mod gpu;
mod growth;
mod idle;
mod import;
mod lengths;
mod otf2;
mod steps;
mod tracks;
mod workbench;

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::inputs::Scratch;
use crate::machine::Machine;
use crate::meter::Cost;
use crate::options::Options;
use crate::program::Program;
use crate::report::Section;

/// An import is timed this often, and the fastest run counts.
const ROUNDS: usize = 3;

#[derive(Clone, Copy, ValueEnum)]
pub enum Part {
    /// Open time, frame time and memory, from 10^4 to 10^9 events
    Lengths,
    /// 100,000 tracks against 100
    Tracks,
    /// 500 MB of PyTorch's JSON, against serde_json and the peer
    Import,
    /// An OTF2 archive of 10^7 events, against otf2-print
    Otf2,
    /// The import of awkward traces, at ten times the size
    Growth,
    /// What a window costs while nothing happens
    Idle,
    /// The graph and analyses of a million skeleton calls
    Dataflow,
    /// Filters and statistics, at 10^8 events
    Workbench,
    /// Logical time, of 32,768 ranks
    Steps,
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
            Self::Import => import::measure(setup),
            Self::Otf2 => otf2::measure(setup),
            Self::Growth => growth::measure(setup),
            Self::Dataflow => dataflow::measure(setup),
            Self::Workbench => workbench::measure(setup),
            Self::Steps => steps::measure(setup),
            Self::Gpu => gpu::measure(setup),
            Self::Idle => idle::measure(setup),
        }
    }
}

/// What the parts share.
pub struct Setup<'a> {
    options: &'a Options,
    program: Program,
    peer: Option<PathBuf>,
    machine: Machine,
    scratch: Scratch,
}

impl<'a> Setup<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let this = env::current_exe()?;
        let target_folder = this.ancestors().nth(2).context("this program is in no target folder")?;
        let scratch = Scratch::inside(options.folder.as_deref().unwrap_or(target_folder))?;
        let beside = this.with_file_name(format!("tracescape{}", env::consts::EXE_SUFFIX));
        let program = Program::new(options.program.as_ref().unwrap_or(&beside), &scratch)?;
        let adapter = program.bench(&program.generate(&scratch, 1000, &[])?, &["--frames", "2"])?.adapter;
        let usual_peer = env::var_os("TRACESCAPE_PEER").filter(|peer| !peer.is_empty()).map(PathBuf::from);
        let peer = options.peer.clone().or(usual_peer);
        Ok(Self { options, program, peer, machine: Machine::with_adapter(&adapter), scratch })
    }

    fn scaled(&self, size: u64) -> u64 {
        size / self.options.scale_down
    }
}

fn fastest(mut run: impl FnMut() -> Result<Cost>) -> Result<Cost> {
    (0..ROUNDS).try_fold(Cost::WORST, |best, _| Ok(best.faster(run()?)))
}
