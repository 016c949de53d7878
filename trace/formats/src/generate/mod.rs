//! Lifelike traces of any size: an adaptive-mesh solver on a cluster of CPU and GPU nodes.
//!
//! The run's outline is the same at every size. More events mean a longer run with more
//! iterations, not smaller ones.

mod cluster;
mod halo;
mod like;
mod program;
mod recording;
mod training;

use std::io;
use std::path::Path;

use tracescape_core::memory::Memory;
use tracescape_core::sink::{Outline, Sink};
use tracescape_core::whole::Readers;
use tracescape_core::{Error, Progress, Trace, native};

use crate::export::stream_to;
use cluster::Cluster;
pub use halo::Halo;
pub use like::Like;
use like::{Order, Run};
use recording::record;
pub use training::Training;

/// The budget for sorting flows. The rest goes to a scratch file beside the output.
const SORTING_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generator {
    /// Exactly this many slices are made.
    pub slices: u64,
    /// With fewer slices than tracks, some tracks stay empty.
    pub tracks: u32,
    pub seed: u64,
    /// Without it, the slices have few flows and hardly any arguments.
    pub like: Option<Like>,
    /// With [`like`](Self::like), each slice gets a name of its own.
    pub unique_names: bool,
}

impl Generator {
    /// On 64 tracks, with seed 1.
    pub fn new(slices: u64) -> Self {
        Self { slices, tracks: 64, seed: 1, like: None, unique_names: false }
    }

    /// Streams the trace to `.tscape` or Chrome `.json`, by the extension, in little memory.
    pub fn save(&self, path: &Path, progress: &Progress) -> Result<(), Error> {
        let (mut outline, recorder) = self.plan(progress);
        outline.memory = Memory::new(
            SORTING_BYTES,
            Path::new(".").join(path).parent().filter(|folder| folder.is_dir()).map(Path::to_owned),
        )
        .into();
        stream_to(Readers::Usual, path, &outline, progress, recorder)
    }

    pub fn trace(&self, progress: &Progress) -> Result<Trace, Error> {
        let (outline, recorder) = self.plan(progress);
        in_memory(&outline, progress, recorder)
    }

    fn plan<'a>(&'a self, progress: &'a Progress) -> (Outline, Recorder<'a>) {
        let mut outline = Outline { start: Some(0), ..Outline::default() };
        let recorder: Recorder = if let Some(like) = self.like {
            let Self { slices, tracks, seed, unique_names, .. } = *self;
            let run = Run::new(&Order { slices, tracks, seed, unique_names }, like, &mut outline);
            Box::new(move |sink| run.record(self.slices, sink, progress))
        } else {
            outline.labels = program::labels();
            let cluster = Cluster::new(self.tracks.max(1) as usize, &mut outline);
            Box::new(move |sink| record(self, &cluster, sink, progress))
        };
        (outline, recorder)
    }
}

type Recorder<'a> = Box<dyn FnOnce(&mut dyn Sink) -> io::Result<()> + 'a>;

fn in_memory(
    outline: &Outline,
    progress: &Progress,
    produce: impl FnOnce(&mut dyn Sink) -> io::Result<()>,
) -> Result<Trace, Error> {
    const NAME: &str = "generated trace";
    let mut bytes = Vec::new();
    let recorded = native::sink(&mut bytes, outline).and_then(|mut sink| {
        produce(&mut *sink)?;
        sink.finish()
    });
    progress.advance(0)?;
    recorded.map_err(|cause| Error::write(NAME, cause))?;
    progress.begin("Reading", bytes.len() as u64);
    crate::read(&bytes[..], NAME, progress)
}
