//! What every part of the benchmark is given.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::inputs::Scratch;
use crate::machine::Machine;
use crate::meter::Cost;
use crate::options::Options;
use crate::program::Program;

/// An import is timed this often, and the fastest run counts.
pub const ROUNDS: usize = 3;

pub struct Setup<'a> {
    pub options: &'a Options,
    pub program: Program,
    pub peer: Option<PathBuf>,
    pub machine: Machine,
    pub scratch: Scratch,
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

    pub fn scaled(&self, size: u64) -> u64 {
        size / self.options.scale_down
    }
}

pub fn fastest(mut run: impl FnMut() -> Result<Cost>) -> Result<Cost> {
    (0..ROUNDS).try_fold(Cost::WORST, |best, _| Ok(best.faster(run()?)))
}
