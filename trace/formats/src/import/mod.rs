//! From files to a [`Trace`]. Formats and compression are told by content, never by name.

mod amd;
mod archive;
mod arguments;
mod chrome;
mod database;
mod files;
mod foreign;
mod format;
mod formats;
mod json;
mod keys;
mod lines;
mod listing;
mod nsight;
mod otf2;
mod otlp;
mod paje;
mod paraver;
mod perfetto;
mod places;
mod projections;
mod protobuf;
mod reading;
mod repeats;
mod samples;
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
mod xplane;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use tracescape_core::{Error, Progress, Trace};

pub(crate) use files::sources_of;
pub(crate) use reading::Reading;
pub use repeats::are_ranks;
pub use time_unit::TimeUnit;

/// Opens files, and the files of folders and of zip and tar archives, as one trace.
///
/// A file that is named must hold events. One that merely lies in a folder is skipped with a
/// warning if it holds none, or if Tracescape wrote it from others there.
/// `-` is the standard input, unless a file has that name.
pub fn open(paths: &[impl AsRef<Path>], progress: &Progress) -> Result<Trace, Error> {
    Reading { memory: Arc::default(), time_unit: None, previews: None, progress }.open(paths)
}

/// Reads one trace from a stream. `name` stands for it in messages.
pub fn read(stream: impl Read, name: &str, progress: &Progress) -> Result<Trace, Error> {
    Reading { memory: Arc::default(), time_unit: None, previews: None, progress }.one(stream, name, None)
}
