//! An open trace, with all that is worked out once for it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use tracescape_shaders::{Gpu, Paint, Store};
use tracescape_trace::analysis::{self, Summary};
use tracescape_trace::{Follower, Growth, LabelId, Progress, Trace};

use crate::theme::{Look, rgb};

const MINIMAP_BANDS: usize = 32;
const MINIMAP_BINS: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Files(Vec<PathBuf>),
    Demo,
}

impl Origin {
    pub fn name(&self) -> String {
        let name = match self.files().first() {
            Some(first) => first.file_name().unwrap_or(first.as_os_str()).to_string_lossy(),
            None => "demo: CNN training".into(),
        };
        match self.files().len() {
            0 | 1 => name.into_owned(),
            count => format!("{name} and {} more", count - 1),
        }
    }

    pub fn files(&self) -> &[PathBuf] {
        match self {
            Self::Files(files) => files,
            Self::Demo => &[],
        }
    }

    pub fn read(&self, progress: &Progress) -> Result<Trace, tracescape_trace::Error> {
        match self {
            Self::Files(files) => tracescape_trace::open(files, progress),
            Self::Demo => tracescape_trace::read(tracescape_assets::DEMO_TRACE, "demo", progress),
        }
    }
}

/// What takes a pass over every slice.
pub struct Overview {
    pub summary: Summary,
    /// The minimap: mean stack depth, by band of tracks and part of the run.
    pub activity: Vec<Vec<f32>>,
    /// By track.
    pub busy_shares: Vec<f32>,
    pub label_counts: Vec<u64>,
}

impl Overview {
    pub fn of(trace: &Trace, progress: &Progress) -> anyhow::Result<Self> {
        progress.begin("Summarising", 2);
        let (summary, label_counts) =
            rayon::join(|| analysis::summarise(trace), || analysis::label_counts(trace));
        progress.advance(1)?;
        let tracks = trace.tracks().len();
        let band_count = tracks.clamp(1, MINIMAP_BANDS);
        let bands: Vec<_> = (0..band_count)
            .map(|band| band * tracks / band_count..(band + 1) * tracks / band_count)
            .collect();
        Ok(Self {
            summary,
            activity: analysis::activity(trace, &bands, MINIMAP_BINS),
            busy_shares: analysis::busy_shares(trace),
            label_counts,
        })
    }
}

pub struct Document {
    pub origin: Origin,
    pub trace: Arc<Trace>,
    pub store: Store,
    /// The look that the store's colours are in.
    pub look: Look,
    /// Of a growing trace, it may lag a little.
    pub overview: Overview,
    /// For whoever wants to keep up with a file that is still being written.
    pub follower: Option<Follower>,
}

impl Document {
    /// Takes as long as the trace is large: the window calls it on a thread of its own.
    pub fn open(gpu: &Gpu, origin: Origin, look: Look, progress: &Progress) -> anyhow::Result<Self> {
        let mut follower = if let [file] = origin.files() { Follower::new(file) } else { None };
        let trace = match &mut follower {
            Some(growing) => {
                let has_ended = growing.read_on(progress)? == Growth::Finished;
                let trace = growing.trace(progress)?;
                follower.take_if(|_| has_ended);
                trace
            }
            None => origin.read(progress)?,
        };
        Self::with_follower(gpu, origin, (trace, follower), look, progress)
    }

    pub fn new(
        gpu: &Gpu,
        origin: Origin,
        trace: Trace,
        look: Look,
        progress: &Progress,
    ) -> anyhow::Result<Self> {
        Self::with_follower(gpu, origin, (trace, None), look, progress)
    }

    fn with_follower(
        gpu: &Gpu,
        origin: Origin,
        (trace, follower): (Trace, Option<Follower>),
        look: Look,
        progress: &Progress,
    ) -> anyhow::Result<Self> {
        let trace = Arc::new(trace);
        let paint = |label: LabelId| Paint { colour: rgb(look.colour_of(trace.name(label))), is_hit: false };
        let new_store = if follower.is_some() { Store::growing } else { Store::new };
        let store = new_store(gpu, trace.clone(), paint, progress).with_context(|| origin.name())?;
        Ok(Self { overview: Overview::of(&trace, progress)?, origin, trace, store, look, follower })
    }
}
