//! From files to a [`Trace`]. Formats and compression are told by content, never by name.

mod archive;
mod chrome;
mod files;
mod foreign;
mod format;
mod formats;
mod json;
mod lines;
mod listing;
mod nsight;
mod otf2;
mod paje;
mod perfetto;
mod projections;
mod reading;
mod repeats;
mod seekable;
mod skepu;
mod stack;
mod table;
mod tau;
#[cfg(test)]
mod tests;
mod time_unit;
mod tscape;
mod unpack;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use tracescape_core::input::{Pace, Previews};
use tracescape_core::memory::Memory;
use tracescape_core::{Error, Progress, Trace};

pub(crate) use files::sources_of;
use files::{files_of, is_standard_input, name_of, stream_of};
use listing::Listing;
use reading::Reading;
pub use repeats::are_ranks;
pub use time_unit::TimeUnit;

/// What is wrong with an event, as its warning says it.
type Fault = &'static str;

/// A look at the clock for each would show in the time of an import.
const EVENTS_BETWEEN_PREVIEWS: u64 = 4096;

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
            let stream = stream_of(path).map_err(|cause| Error::read(name.clone(), cause))?;
            reading.one(stream, &name, Some(path.as_path()).filter(|path| !is_standard_input(path)))
        }
        _ => reading.all(Listing::of(files, progress)?, &name, "folder"),
    }
}

/// Reads one trace from a stream. `name` stands for it in messages.
pub fn read(stream: impl Read, name: &str, progress: &Progress) -> Result<Trace, Error> {
    Reading { memory: Arc::default(), time_unit: None, previews: None, progress }.one(stream, name, None)
}
