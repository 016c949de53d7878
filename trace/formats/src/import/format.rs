//! What an input format implements.

use std::any::Any;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use tracescape_core::builder::Builder;
use tracescape_core::input::{Input, Source};
use tracescape_core::{Error, Nanos, Progress, Trace};

use super::TimeUnit;

/// What is wrong with an event, as its warning says it.
pub(super) type Fault = &'static str;

/// A look at the clock for each would show in the time of an import.
pub(super) const EVENTS_BETWEEN_PREVIEWS: u64 = 4096;

/// How much of a file's start decides its format.
pub(super) const HEAD_LEN: usize = 64 << 10;

/// One file to read, and where its events go.
pub(super) struct Import<'r, 'i> {
    pub input: &'r mut Input<'i>,
    pub source: &'r Source<'r>,
    pub builder: &'r mut Builder,
    pub state: &'r mut ImportState,
}

/// Returns the clock reading that the file's times count from, or why the file is refused.
pub(super) type Importer = fn(Import) -> Result<Nanos, String>;

/// Each with whether it was named, and not merely found in a folder.
pub(super) type Files = Vec<(PathBuf, bool)>;

pub(super) struct Format {
    pub name: &'static str,
    pub recognises: fn(head: &[u8]) -> bool,
    pub import: Importer,
    /// Whether each of its files must have one.
    pub has_events: bool,
    /// Whether a subfolder of that name holds further files of a trace.
    pub is_part_folder: fn(&OsStr) -> bool,
    /// Corrects the list of a folder's files that are to be read.
    pub select: fn(folder: &Path, &mut Vec<PathBuf>),
    /// Adds the files that must be read with these, and puts them in order.
    pub with_companions: fn(Files) -> Files,
    /// The further files that `import` opens by itself. The cache watches them too.
    pub parts_of: fn(&Path) -> Vec<PathBuf>,
}

impl Format {
    /// For a format whose every file is a trace by itself.
    pub const fn new(name: &'static str, recognises: fn(&[u8]) -> bool, import: Importer) -> Self {
        Self {
            name,
            recognises,
            import,
            has_events: true,
            is_part_folder: |_| false,
            select: |_, _| {},
            with_companions: |files| files,
            parts_of: |_| Vec::new(),
        }
    }
}

/// What a format keeps from one file of a trace to the next. It gets it from [`ImportState::shared`].
pub(super) trait SharedState: Any {
    /// States finish in this order, which is also that of their warnings.
    fn turn(&self) -> u8;

    /// Reports what has waited for other files, or says why the trace is refused.
    fn finish(self: Box<Self>, builder: Builder, time_unit: Option<TimeUnit>) -> Result<Builder, String>;
}

/// What the files of one trace must know of one another.
pub(super) struct ImportState {
    /// For those whose format has none, if the user gave it.
    pub time_unit: Option<TimeUnit>,
    shared: Vec<Box<dyn SharedState>>,
}

impl ImportState {
    pub fn new(time_unit: Option<TimeUnit>) -> Self {
        Self { time_unit, shared: Vec::new() }
    }

    /// The trace's one `S`, which is made when first asked for.
    pub fn shared<S: SharedState + Default>(&mut self) -> &mut S {
        if !self.shared.iter().any(|state| <dyn Any>::is::<S>(&**state)) {
            self.shared.push(Box::new(S::default()));
        }
        let found = self.shared.iter_mut().find_map(|state| <dyn Any>::downcast_mut(&mut **state));
        found.expect("it was added if it was missing")
    }

    /// Finishes each shared state, and builds the trace.
    pub fn finish(mut self, mut builder: Builder, name: &str, progress: &Progress) -> Result<Trace, Error> {
        self.shared.sort_by_key(|state| state.turn());
        for state in self.shared {
            builder = state.finish(builder, self.time_unit).map_err(|cause| Error::unusable(name, cause))?;
        }
        builder.finish(name, progress)
    }
}
