//! From files to a [`Trace`]. Formats and compression are told by content, never by name.

#[cfg(feature = "importers")]
mod chrome;
mod files;
mod formats;
mod input;
#[cfg(feature = "importers")]
mod json;
#[cfg(feature = "importers")]
mod lines;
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

use std::fs;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

pub(crate) use files::sources_of;
use files::{files_of, is_standard_input, name_of, stream_of};
use formats::{Kin, format_of};
pub(crate) use input::Input;
use previews::{Pace, Previews};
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
/// How much white space may come before it.
const MAX_BLANK_LEN: u64 = 64 << 20;

/// Opens files, and the files of folders, as one trace.
///
/// A file that is named must hold events. One that merely lies in a folder is skipped with a
/// warning if it holds none. `-` is the standard input, unless a file has that name.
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
    let files = files_of(paths)?;
    progress.begin(
        "Reading",
        files.iter().filter_map(|(path, _)| fs::metadata(path).ok()).map(|file| file.len()).sum(),
    );

    let folders = files.first().into_iter().flat_map(|(first, _)| first.ancestors().skip(1));
    let common_folder = { folders }
        .find(|folder| files.iter().all(|(path, _)| path.starts_with(folder)))
        .unwrap_or(Path::new(""));
    let (mut builder, mut kin) = (Builder::within(memory), Kin::new(time_unit));
    let mut skipped: Vec<Error> = Vec::new();
    for (index, (path, named)) in files.iter().enumerate() {
        if let Some(previews) = previews {
            previews.offer(&builder, |_| {});
        }
        let name = name_of(path);
        let short_name = path.strip_prefix(common_folder).unwrap_or(path).to_string_lossy();
        let short_name = Some(&*short_name).filter(|_| files.len() > 1);
        let source = Source {
            index,
            name: &name,
            path: Some(path.as_path()).filter(|path| !is_standard_input(path)),
            fallback_host: short_name.unwrap_or_default(),
            previews,
        };
        let outcome = (stream_of(path).map_err(|cause| Error::Read { file: name.clone(), cause }))
            .and_then(|stream| import(stream, &name, &source, &mut builder, &mut kin, progress));
        builder.refusal().check(&name)?;
        match outcome {
            Ok(()) => builder.warnings.settle(short_name),
            Err(error) if *named || progress.is_cancelled() => return Err(error),
            Err(error) => skipped.push(error),
        }
    }
    let name = paths.first().map(|path| name_of(path.as_ref())).unwrap_or_default();
    if skipped.len() == files.len() {
        let example = skipped.first().map(|error| format!(" ({error})")).unwrap_or_default();
        return Err(Error::unusable(&name, format!("the folder holds no trace{example}")));
    }
    skipped.iter().for_each(|error| builder.warnings.note(format!("Skipped {error}")));
    kin.finish(builder, &name, progress)
}

/// Reads one trace from a stream. `name` stands for it in messages.
pub fn read(stream: impl Read, name: &str, progress: &Progress) -> Result<Trace, Error> {
    let (mut builder, mut kin) = (Builder::default(), Kin::default());
    import(
        stream,
        name,
        &Source { index: 0, name, path: None, fallback_host: "", previews: None },
        &mut builder,
        &mut kin,
        progress,
    )?;
    kin.finish(builder, name, progress)
}

fn import(
    stream: impl Read,
    name: &str,
    source: &Source,
    builder: &mut Builder,
    kin: &mut Kin,
    progress: &Progress,
) -> Result<(), Error> {
    let input = Input::until(builder.refusal().clone(), stream, progress);
    progress.advance(0)?;
    let mut input = input.map_err(|cause| Error::Read { file: name.to_owned(), cause })?;
    while input.fill(HEAD_LEN)
        && input.offset() < MAX_BLANK_LEN
        && input.bytes()[..HEAD_LEN].trim_ascii().is_empty()
    {
        input.consume(HEAD_LEN);
    }
    let outcome = format_of(&input).and_then(|format| {
        let offset = (format.import)(&mut input, source, builder, kin)?;
        Ok(builder.end_file(format.name, offset) || !format.has_events)
    });
    progress.advance(0)?;
    builder.refusal().check(name)?;
    if let Some(fault) = input.fault() {
        builder.warnings.note(format!("The rest of the file cannot be read: {fault}"));
    }
    let cause = match outcome {
        Ok(true) => return Ok(()),
        Ok(false) => format!("no usable event in its {} bytes", input.offset()),
        Err(cause) => cause,
    };
    let details = builder.warnings.withdraw().join("; ");
    Err(Error::unusable(name, if details.is_empty() { cause } else { format!("{cause} ({details})") }))
}
