//! Writing traces. An output format is a module with a [`Sink`], and a line in [`FORMATS`].

mod chrome;
mod parquet;
mod skepu;
mod tscape;

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use tracescape_core::sink::{Outline, Sink, replay};
use tracescape_core::whole::{self, Readers};
use tracescape_core::{Error, Nanos, Progress, Trace, paging};

pub(crate) use skepu::REGION_SUFFIX;
pub use skepu::{lost_in_skepu, save_skepu, skepu_files};

const FORMATS: &[OutputFormat] = &[tscape::FORMAT, chrome::FORMAT, parquet::FORMAT];

struct OutputFormat {
    /// In lower case.
    extension: &'static str,
    sink: for<'a> fn(&'a mut dyn Write, &'a Outline) -> io::Result<Box<dyn Sink + 'a>>,
}

/// The extensions by which [`save`] and the generators choose a format, without their dots.
pub fn output_extensions() -> Vec<&'static str> {
    FORMATS.iter().map(|format| format.extension).collect()
}

fn unknown_extension() -> io::Error {
    let mut others = output_extensions();
    let last = others.pop().unwrap_or_default();
    io::Error::other(format!("its name must end in .{} or .{last}", others.join(", .")))
}

/// Writes the events that touch `time`, whole, as `.tscape`, Chrome `.json` or `.parquet` by the
/// extension.
pub fn save(trace: &Trace, path: &Path, time: Range<Nanos>, progress: &Progress) -> Result<(), Error> {
    let name = path.display().to_string();
    if !trace.has_timeline() {
        let cause = "not written, because a profile has no events. `analyze profile --csv` exports its table";
        return Err(Error::unusable(&name, cause));
    }
    let has_events = replay::has_events(trace, &time);
    paging::check(trace).map_err(|cause| Error::write(&name, cause))?;
    if !has_events {
        return Err(Error::unusable(&name, "not written, because no event lies in that range"));
    }
    let (outline, places) = replay::outline(trace, &time);
    stream_to(Readers::Usual, path, &outline, progress, |sink| {
        replay::replay(trace, &places, time, sink, progress)
    })
}

pub(crate) fn save_as_cache(trace: &Trace, path: &Path, progress: &Progress) -> Result<(), Error> {
    let (outline, places) = replay::outline_for_cache(trace);
    stream_to(Readers::Owner, path, &outline, progress, |sink| {
        replay::replay(trace, &places, 0..Nanos::MAX, sink, progress)
    })
}

pub(crate) fn stream_to(
    readers: Readers,
    path: &Path,
    outline: &Outline,
    progress: &Progress,
    produce: impl FnOnce(&mut dyn Sink) -> io::Result<()>,
) -> Result<(), Error> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let written = whole::write_for(readers, path, |out| {
        let format = FORMATS.iter().find(|format| extension == format.extension);
        let mut sink = (format.ok_or_else(unknown_extension)?.sink)(out, outline)?;
        produce(&mut *sink)?;
        sink.finish()
    });
    written.map_err(|error| if progress.is_cancelled() { Error::Cancelled } else { error })
}
