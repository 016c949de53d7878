//! Lifelike traces of any size: an adaptive-mesh solver on a cluster of CPU and GPU nodes.
//!
//! The run's outline is the same at every size. More events mean a longer run with more
//! iterations, not smaller ones.

mod cluster;
mod halo;
mod program;
mod recording;
mod training;

use std::io;
use std::path::Path;

use tracescape_core::sink::{Outline, Sink};
use tracescape_core::whole::Readers;
use tracescape_core::{Error, Progress, Trace, native};

use crate::export::stream_to;
use cluster::Cluster;
pub use halo::Halo;
use recording::record;
pub use training::Training;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generator {
    /// Exactly this many slices are made.
    pub slices: u64,
    /// With fewer slices than tracks, some tracks stay empty.
    pub tracks: u32,
    pub seed: u64,
}

impl Generator {
    /// On 64 tracks, with seed 1.
    pub fn new(slices: u64) -> Self {
        Self { slices, tracks: 64, seed: 1 }
    }

    /// Streams the trace to `.tscape` or Chrome `.json`, by the extension, in little memory.
    pub fn save(&self, path: &Path, progress: &Progress) -> Result<(), Error> {
        let (cluster, outline) = self.cluster();
        stream_to(Readers::Usual, path, &outline, progress, |sink| record(self, &cluster, sink, progress))
    }

    pub fn trace(&self, progress: &Progress) -> Result<Trace, Error> {
        let (cluster, outline) = self.cluster();
        in_memory(&outline, progress, |sink| record(self, &cluster, sink, progress))
    }

    fn cluster(&self) -> (Cluster, Outline) {
        let mut outline = Outline { labels: program::labels(), start: Some(0), ..Outline::default() };
        (Cluster::new(self.tracks.max(1) as usize, &mut outline), outline)
    }
}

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
