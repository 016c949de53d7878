//! Chooses how files become a trace: paged as they are, from the cache, or imported.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use tracescape_core::input::{Pace, Previews};
use tracescape_core::memory::Memory;
use tracescape_core::model::internals;
use tracescape_core::native::{self, Correction, Purpose, open_paged};
use tracescape_core::{Error, Follower, Progress, Trace, private};

use crate::cache::CacheEntry;
use crate::import::{self, Reading, TimeUnit};

/// A file of fewer slices is read whole, if they fit: that checks every frame, and takes no time.
const MIN_PAGED: u64 = 2_000_000;
const BYTES_A_SLICE: u64 = 24;
/// An import of either size is worth caching.
const MIN_CACHED_BYTES: u64 = 64 << 20;
const MIN_CACHED_SLICES: u64 = 500_000;

#[derive(Clone, Default)]
pub struct Opener {
    /// The bytes of slices and arguments held at once. Without it, a trace is read whole.
    pub memory: Option<u64>,
    /// Holds the cache and the scratch file.
    pub folder: Option<PathBuf>,
    pub uses_cache: bool,
    /// Applied to each trace that it opens.
    pub correction: Option<Correction>,
    /// The same, as another machine is told it.
    pub packed_correction: Option<Vec<u8>>,
    /// That of times in Chrome JSON, Paje and tables. Without it, the format or the producer decides.
    pub time_unit: Option<TimeUnit>,
}

impl fmt::Debug for Opener {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Opener")
            .field("memory", &self.memory)
            .field("folder", &self.folder)
            .field("uses_cache", &self.uses_cache)
            .field("time_unit", &self.time_unit)
            .finish_non_exhaustive()
    }
}

pub struct Opened {
    pub trace: Trace,
    /// Set if the trace is worth caching, and is not cached yet.
    pub to_cache: Option<CacheEntry>,
}

impl Opener {
    /// That of the cache, by the system's custom or `TRACESCAPE_CACHE`.
    pub fn usual_folder() -> Option<PathBuf> {
        let own = std::env::var_os("TRACESCAPE_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        own.or_else(|| Some(directories::ProjectDirs::from("", "", "tracescape")?.cache_dir().to_owned()))
    }

    /// The bytes of a trace that the GPU may hold.
    pub fn gpu_memory(&self) -> u64 {
        self.budget().quarter()
    }

    /// For one trace.
    pub fn budget(&self) -> Arc<Memory> {
        Arc::new(Memory::new(self.memory.unwrap_or(u64::MAX), self.folder.clone()))
    }

    /// As [`open`](crate::open). While an import lasts, `preview` now and then gets what it has so far.
    pub fn open(
        &self,
        paths: &[PathBuf],
        preview: Option<&(dyn Fn(Trace) + Sync)>,
        progress: &Progress,
    ) -> Result<Opened, Error> {
        progress.begin("Opening", 0);
        let (memory, sources) = (self.budget(), import::sources_of(paths)?);
        let folder = self.folder.as_ref().filter(|_| self.uses_cache && self.memory.is_some());
        let entry = folder.and_then(|folder| CacheEntry::new(folder, sources, self.time_unit));
        let keeper = entry.clone().map(Arc::new);
        let opened = |mut trace: Trace, to_cache| {
            keeper.iter().for_each(|keeper| internals::keep_sums(&mut trace, keeper.clone()));
            Opened { trace: self.corrected(trace), to_cache }
        };
        let is_large = |trace: &Trace| trace.slice_count() >= MIN_PAGED.min(memory.quarter() / BYTES_A_SLICE);
        if let ([path], Some(_)) = (paths, self.memory)
            && let Some(trace) = open_paged(path, Purpose::Itself, &memory).filter(is_large)
        {
            return Ok(opened(trace, None));
        }
        if let Some(trace) = entry.as_ref().and_then(|entry| entry.open(&memory)) {
            return Ok(opened(trace, None));
        }
        let corrected = preview.map(|show| move |trace: Trace| show(self.corrected(trace)));
        let previews = corrected.as_ref().map(|show| Previews::new(show, Pace::USUAL));
        let (time_unit, previews) = (self.time_unit, previews.as_ref());
        let trace = Reading { memory: memory.clone(), time_unit, previews, progress }.open(paths)?;
        // A small `.tscape` file is as quick to read as its copy would be.
        let is_slow = |entry: &CacheEntry| match (paths, trace.format()) {
            ([_], "tscape") => is_large(&trace),
            _ => {
                entry.source_bytes() >= MIN_CACHED_BYTES
                    || trace.slice_count() >= MIN_CACHED_SLICES
                    || is_large(&trace)
            }
        };
        let to_cache = entry.filter(|_| trace.has_timeline()).filter(is_slow).filter(CacheEntry::is_current);
        Ok(opened(trace, to_cache))
    }

    /// After its [`correction`](Self::correction).
    pub fn corrected(&self, mut trace: Trace) -> Trace {
        self.correction.iter().for_each(|correct| correct(&mut trace));
        trace
    }

    /// A place for a file beside the cache. It keeps for its owner alone what is written over it.
    pub fn private_file(&self, name: &str) -> std::io::Result<PathBuf> {
        let folder =
            self.folder.as_ref().ok_or_else(|| std::io::Error::other("there is no folder for the cache"))?;
        private::create_folder(folder)?;
        let path = folder.join(name);
        private::create(&path)
            .or_else(|_| std::fs::File::open(&path))
            .and_then(|file| private::restrict(&file))?;
        Ok(path)
    }

    /// The files that are read for those paths.
    pub fn sources(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        Ok(import::sources_of(paths)?.into_iter().map(|(path, _)| path).collect())
    }

    /// As [`Follower::new`], within the budget.
    pub fn follow(&self, path: &std::path::Path) -> Option<Follower> {
        native::follow(path, self.budget(), self.correction.clone())
    }
}
