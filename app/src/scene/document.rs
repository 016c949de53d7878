//! An open trace, with all that is worked out once for it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use tracescape_shaders::{Gpu, Source, Store};
use tracescape_trace::analysis::{self, Busy, NameTotal, Summary};
use tracescape_trace::paging::{self, CacheEntry, Opened, Opener};
use tracescape_trace::{Error, Follower, Growth, Progress, Trace};

use super::styling::StyleRequest;
use super::styling_job::StylingJob;
use crate::theme::Look;

const MINIMAP_BANDS: usize = 32;
/// Half as many at least.
const MINIMAP_BINS: i64 = 1024;

/// Gets what a slow import has so far.
pub type Preview<'a, T> = Option<&'a (dyn Fn(T) + Sync)>;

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

    pub fn read(
        &self,
        opener: &Opener,
        preview: Preview<Trace>,
        progress: &Progress,
    ) -> Result<Opened, Error> {
        match self {
            Self::Files(files) => opener.open(files, preview, progress),
            Self::Demo => tracescape_trace::read(tracescape_assets::DEMO_TRACE, "demo", progress)
                .map(|trace| Opened { trace: opener.corrected(trace), to_cache: None }),
        }
    }
}

/// What takes a pass over every slice, unless the file has it ready.
#[derive(Clone)]
pub struct Overview {
    pub summary: Arc<Summary>,
    /// The minimap: mean stack depth, by band of tracks and bin of 2^`activity_level` ns.
    pub activity: Arc<[Vec<f32>]>,
    pub activity_level: u32,
    /// None while a large trace has yet to be gone through for it.
    pub busy: Option<Arc<Busy>>,
    pub top: Arc<[NameTotal]>,
    pub label_counts: Arc<[u64]>,
    /// Of skeletons.
    pub calls: u64,
    pub has_messages: bool,
    /// It has messages or collectives.
    pub communicates: bool,
}

impl Overview {
    /// The tracks of each of the minimap's bands.
    pub fn bands(tracks: usize) -> Vec<Range<usize>> {
        let count = tracks.clamp(1, MINIMAP_BANDS);
        (0..count).map(|band| band * tracks / count..(band + 1) * tracks / count).collect()
    }

    pub fn of(trace: &Trace, progress: &Progress) -> anyhow::Result<Self> {
        progress.begin("Counting", 1);
        let (summary, label_counts) = (analysis::summarise(trace), analysis::label_counts(trace));
        progress.advance(1)?;
        let bands = Self::bands(trace.tracks().len());
        let activity_level = (trace.duration() / MINIMAP_BINS).checked_ilog2().map_or(0, |level| level + 1);
        Ok(Self {
            summary: summary.into(),
            activity: paging::skyline(trace, &bands, activity_level, progress)?.into(),
            activity_level,
            busy: super::order::busy_at_once(trace).cloned().map(Arc::new),
            top: analysis::top_functions(trace).into(),
            label_counts: label_counts.into(),
            calls: analysis::dataflow::call_count(trace),
            has_messages: tracescape_trace::workbench::communication::has_messages(trace),
            communicates: tracescape_trace::workbench::logical::has_communication(trace),
        })
    }
}

pub struct Document {
    pub origin: Origin,
    pub trace: Arc<Trace>,
    pub store: Store,
    /// Its styling is the store's.
    pub styling_job: StylingJob,
    /// Of a growing trace, it may lag a little.
    pub overview: Overview,
    /// It is only what an import has so far.
    pub is_preview: bool,
    /// For whoever wants to keep up with a file that is still being written.
    pub follower: Option<Follower>,
    /// For whoever has the time to write it.
    pub to_cache: Option<CacheEntry>,
}

impl Document {
    /// May take as long as the trace is large: the window calls it on a thread of its own.
    pub fn open(
        gpu: &Gpu,
        origin: Origin,
        opener: &Opener,
        look: Look,
        preview: Preview<Self>,
        progress: &Progress,
    ) -> anyhow::Result<Self> {
        let show = |trace: Trace| {
            let document = Self::new(gpu, origin.clone(), trace, look, &Progress::default());
            preview
                .zip(document.ok())
                .into_iter()
                .for_each(|(preview, document)| preview(Self { is_preview: true, ..document }));
        };
        let mut follower = if let [file] = origin.files() { opener.follow(file) } else { None };
        let Opened { trace, to_cache } = match &mut follower {
            Some(growing) => {
                let has_ended = growing.read_on(progress)? == Growth::Finished;
                let trace = growing.trace(progress)?;
                follower.take_if(|_| has_ended);
                Opened { trace, to_cache: None }
            }
            None => origin.read(opener, preview.map(|_| &show as _), progress)?,
        };
        Ok(Self { follower, to_cache, ..Self::new(gpu, origin, trace, look, progress)? })
    }

    pub fn new(
        gpu: &Gpu,
        origin: Origin,
        trace: Trace,
        look: Look,
        progress: &Progress,
    ) -> anyhow::Result<Self> {
        let trace = Arc::new(trace);
        let overview = Overview::of(&trace, progress)?;
        let styling_job = StylingJob::new(StyleRequest::plain(trace.clone(), look), progress)?;
        let store = Store::new(gpu, Source::new(trace.clone()), &styling_job.styling.paints);
        Ok(Self {
            overview,
            origin,
            trace,
            store,
            styling_job,
            is_preview: false,
            follower: None,
            to_cache: None,
        })
    }

    /// Tells whether it looks as requested. If not, it is getting there.
    pub fn restyle(&mut self, gpu: &Gpu, request: &StyleRequest, waits: bool) -> bool {
        let before = self.styling_job.styling.clone();
        let is_done = self.styling_job.update(request, &self.overview, waits);
        let styling = &self.styling_job.styling;
        if !Arc::ptr_eq(&before, styling) || !self.store.is_on(gpu) {
            self.store.restyle(gpu, styling.recast.clone(), &styling.paints);
        }
        is_done
    }

    /// Takes on a later state of the trace.
    pub fn grow(&mut self, gpu: &Gpu, source: Source, request: StyleRequest, appends: bool) {
        self.trace = source.trace().clone();
        let before = self.styling_job.styling.clone();
        self.styling_job.grow(request, appends);
        let styling = &self.styling_job.styling;
        let source = source.with(styling.recast.clone());
        if appends
            && (before.request.colouring, before.request.look)
                == (styling.request.colouring, styling.request.look)
        {
            self.store.grow(gpu, source, &styling.paints);
        } else {
            self.store = Store::new(gpu, source, &styling.paints);
        }
    }
}
