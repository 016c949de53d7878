//! From files to a [`Trace`]. Formats and compression are told by content, never by name.

#[cfg(feature = "importers")]
mod archive;
#[cfg(feature = "importers")]
mod chrome;
mod files;
mod foreign;
mod formats;
mod input;
#[cfg(feature = "importers")]
mod json;
#[cfg(feature = "importers")]
mod lines;
mod listing;
mod meter;
#[cfg(feature = "importers")]
mod nsight;
#[cfg(feature = "importers")]
mod otf2;
#[cfg(feature = "importers")]
mod paje;
#[cfg(feature = "importers")]
mod perfetto;
mod piece;
mod previews;
#[cfg(feature = "importers")]
mod projections;
mod reading;
#[cfg(feature = "importers")]
mod repeats;
#[cfg(feature = "importers")]
mod seekable;
#[cfg(feature = "importers")]
mod skepu;
#[cfg(feature = "importers")]
mod stack;
#[cfg(feature = "importers")]
mod table;
#[cfg(feature = "importers")]
mod tau;
#[cfg(all(test, feature = "importers"))]
mod tests;
mod time_unit;
mod unpack;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

pub(crate) use files::sources_of;
use files::{files_of, is_standard_input, name_of, stream_of};
pub(crate) use input::Input;
use listing::Listing;
use previews::{Pace, Previews};
use reading::Reading;
#[cfg(feature = "importers")]
pub use repeats::are_ranks;
pub use time_unit::TimeUnit;

use crate::builder::Builder;
use crate::memory::Memory;
use crate::model::Nanos;
use crate::{Error, Progress, Trace};

/// What is wrong with an event, as its warning says it.
type Fault = &'static str;

/// A look at the clock for each would show in the time of an import.
const EVENTS_BETWEEN_PREVIEWS: u64 = 4096;

/// One of the files that make up a trace.
pub(crate) struct Source<'a> {
    /// Its position among them.
    pub index: usize,
    pub name: &'a str,
    /// None for a stream.
    pub path: Option<&'a Path>,
    /// What to call its host if it names none. Empty when it is the only file.
    pub fallback_host: &'a str,
    pub previews: Option<&'a Previews<'a>>,
}

impl Source<'_> {
    /// Shows what has been read so far, if a preview is wanted and due. Otherwise it costs one look
    /// at the clock. `conclude` gets a copy of the builder, does to it what the importer does at the
    /// file's end, and returns the clock reading that the file's times count from.
    pub fn offer_preview(
        &self,
        builder: &Builder,
        format: &'static str,
        conclude: impl FnOnce(&mut Builder) -> Nanos,
    ) {
        if let Some(previews) = self.previews {
            previews.offer(builder, |copy| {
                let clock_offset = conclude(copy);
                copy.end_file(format, clock_offset);
            });
        }
    }
}

/// How much of a file's start decides its format.
const HEAD_LEN: usize = 64 << 10;

/// Opens files, and the files of folders and of zip and tar archives, as one trace.
///
/// A file that is named must hold events. One that merely lies in a folder is skipped with a
/// warning if it holds none, or if Tracescape wrote it from others there.
/// `-` is the standard input, unless a file has that name.
pub fn open(paths: &[impl AsRef<Path>], progress: &Progress) -> Result<Trace, Error> {
    open_within(paths, Arc::default(), None, None, progress)
}

/// As [`open`], within a budget. `preview` is called now and then with what has been read so far,
/// until something is spilled.
pub(crate) fn open_within(
    paths: &[impl AsRef<Path>],
    memory: Arc<Memory>,
    time_unit: Option<TimeUnit>,
    preview: Option<&(dyn Fn(Trace) + Sync)>,
    progress: &Progress,
) -> Result<Trace, Error> {
    let previews = preview.map(|show| Previews::new(show, Pace::USUAL));
    open_paced(paths, memory, time_unit, previews.as_ref(), progress)
}

fn open_paced(
    paths: &[impl AsRef<Path>],
    memory: Arc<Memory>,
    time_unit: Option<TimeUnit>,
    previews: Option<&Previews>,
    progress: &Progress,
) -> Result<Trace, Error> {
    let (files, reading) = (files_of(paths)?, Reading { memory, time_unit, previews, progress });
    let name = paths.first().map(|path| name_of(path.as_ref())).unwrap_or_default();
    match &files[..] {
        [(path, true)] => {
            progress.begin("Reading", path.metadata().map_or(0, |file| file.len()));
            let stream = stream_of(path).map_err(|cause| Error::Read { file: name.clone(), cause })?;
            reading.one(stream, &name, Some(path.as_path()).filter(|path| !is_standard_input(path)))
        }
        _ => reading.all(Listing::of(files, progress)?, &name, "folder"),
    }
}

/// Reads one trace from a stream. `name` stands for it in messages.
pub fn read(stream: impl Read, name: &str, progress: &Progress) -> Result<Trace, Error> {
    Reading { memory: Arc::default(), time_unit: None, previews: None, progress }.one(stream, name, None)
}
