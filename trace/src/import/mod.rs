//! From files to a [`Trace`]. Formats and compression are told by content, never by name.

#[cfg(feature = "importers")]
mod chrome;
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

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use input::Input;
use previews::{Pace, Previews};
pub use time_unit::TimeUnit;

use crate::builder::Builder;
use crate::memory::Memory;
use crate::model::Nanos;
use crate::{Error, Progress, Trace, native};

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

/// What the files of one trace must know of one another.
#[derive(Default)]
struct Kin {
    /// For those whose format has none, if the user gave it.
    time_unit: Option<TimeUnit>,
    #[cfg(feature = "importers")]
    skepu: skepu::Runs,
    #[cfg(feature = "importers")]
    tau: tau::Profiles,
    #[cfg(feature = "importers")]
    projections: projections::Runs,
    #[cfg(feature = "importers")]
    tables: table::Tables,
}

impl Kin {
    /// Reports what has waited for other files, and builds the trace.
    fn finish(self, builder: Builder, name: &str, progress: &Progress) -> Result<Trace, Error> {
        #[cfg(feature = "importers")]
        let builder = self.projections.finish(builder).map_err(|cause| Error::unusable(name, cause))?;
        #[cfg(feature = "importers")]
        let builder = self.tables.finish(builder).map_err(|cause| Error::unusable(name, cause))?;
        #[cfg(feature = "importers")]
        let builder = self.tau.finish(self.skepu.finish(builder));
        builder.finish(name, progress)
    }
}

struct Format {
    name: &'static str,
    has_events: bool,
    recognises: fn(head: &[u8]) -> bool,
    /// Returns the clock reading that the file's times count from, or why the file is refused.
    import: fn(&mut Input, &Source, &mut Builder, &mut Kin) -> Result<Nanos, String>,
}

const FORMATS: &[Format] = &[
    Format {
        name: "tscape",
        has_events: true,
        recognises: native::recognises,
        import: |input, source, builder, _| native::import(input, source, builder),
    },
    #[cfg(feature = "importers")]
    Format {
        name: skepu::NAME,
        has_events: true,
        recognises: skepu::recognises,
        import: |input, source, builder, kin| skepu::import(input, source, builder, &mut kin.skepu),
    },
    #[cfg(feature = "importers")]
    Format {
        name: tau::NAME,
        has_events: false,
        recognises: tau::recognises,
        import: |input, source, builder, kin| tau::import(input, source, builder, &mut kin.tau),
    },
    #[cfg(feature = "importers")]
    Format {
        name: otf2::NAME,
        has_events: true,
        recognises: otf2::recognises,
        import: |input, source, builder, _| otf2::import(input, source, builder),
    },
    #[cfg(feature = "importers")]
    Format {
        name: paje::NAME,
        has_events: true,
        recognises: paje::recognises,
        import: |input, source, builder, kin| paje::import(input, source, builder, kin.time_unit),
    },
    #[cfg(feature = "importers")]
    Format {
        name: projections::NAME,
        has_events: false,
        recognises: projections::recognises,
        import: |input, source, builder, kin| {
            projections::import(input, source, builder, &mut kin.projections)
        },
    },
    #[cfg(feature = "importers")]
    Format {
        name: nsight::NAME,
        has_events: true,
        recognises: nsight::recognises,
        import: |input, source, builder, _| nsight::import(input, source, builder),
    },
    #[cfg(feature = "importers")]
    Format {
        name: table::parquet::NAME,
        has_events: false,
        recognises: table::parquet::recognises,
        import: |input, source, builder, kin| table::parquet::import(input, source, builder, &mut kin.tables, kin.time_unit),
    },
    #[cfg(feature = "importers")]
    Format {
        name: table::csv::NAME,
        has_events: false,
        recognises: table::csv::recognises,
        import: |input, source, builder, kin| table::csv::import(input, source, builder, &mut kin.tables, kin.time_unit),
    },
    #[cfg(feature = "importers")]
    Format {
        name: perfetto::NAME,
        has_events: true,
        recognises: perfetto::recognises,
        import: |input, source, builder, _| perfetto::import(input, source, builder),
    },
    // It takes any JSON, so it comes last.
    #[cfg(feature = "importers")]
    Format {
        name: chrome::NAME,
        has_events: true,
        recognises: chrome::recognises,
        import: |input, source, builder, _| chrome::import(input, source, builder),
    },
];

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

/// The files that the paths stand for, and whether each was named or merely lies in a folder.
fn files_of(paths: &[impl AsRef<Path>]) -> Result<Vec<(PathBuf, bool)>, Error> {
    let mut files = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        if path.is_dir() {
            files.extend(files_in(path)?.into_iter().map(|file| (file, false)));
        } else {
            files.push((path.to_owned(), true));
        }
    }
    #[cfg(feature = "importers")]
    let files = projections::with_companions(files);
    Ok(files)
}

/// As [`files_of`], with the further files that are read because of them.
pub(crate) fn sources_of(paths: &[impl AsRef<Path>]) -> Result<Vec<(PathBuf, bool)>, Error> {
    let files = files_of(paths)?;
    #[cfg(feature = "importers")]
    let files = {
        let parts = files.iter().flat_map(|(file, _)| otf2::parts_of(file)).map(|part| (part, false));
        files.iter().cloned().chain(parts).collect()
    };
    Ok(files)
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
    let (mut builder, mut kin) = (Builder::within(memory), Kin { time_unit, ..Kin::default() });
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

fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-" && !path.exists()
}

fn name_of(path: &Path) -> String {
    if is_standard_input(path) { "stdin".to_owned() } else { path.display().to_string() }
}

fn stream_of(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if is_standard_input(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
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

fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.map_err(|cause| Error::Read { file: folder.display().to_string(), cause })?;
    let mut files: Vec<PathBuf> = (entries.iter())
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(fs::DirEntry::path)
        .filter(|path| path.is_file())
        .collect();
    #[cfg(feature = "importers")]
    for entry in
        entries.iter().filter(|entry| entry.file_name().to_string_lossy().starts_with(tau::METRIC_FOLDER))
    {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            files.extend(files_in(&entry.path())?);
        }
    }
    #[cfg(feature = "importers")]
    otf2::keep_anchors(folder, &mut files);
    #[cfg(feature = "importers")]
    files.retain(|file| !table::is_marker(file));
    // Shorter first puts rank-2 before rank-10.
    files.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    Ok(files)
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
    let outcome = match FORMATS.iter().find(|format| (format.recognises)(input.bytes())) {
        Some(format) => (format.import)(&mut input, source, builder, kin)
            .map(|offset| builder.end_file(format.name, offset) || !format.has_events),
        None => Err(why_unknown(&input)),
    };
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

fn why_unknown(input: &Input) -> String {
    let head = input.bytes();
    let text = head.trim_ascii_start();
    let at = input.offset() + (head.len() - text.len()) as u64;
    let start = &text[..text.len().min(16)];
    match text {
        [] => format!("it is empty up to byte {at}"),
        _ => format!("not a trace of any known format: byte {at} begins \"{}\"", start.escape_ascii()),
    }
}
