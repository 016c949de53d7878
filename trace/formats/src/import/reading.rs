//! Has each file read by its format, into one builder.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use tracescape_core::builder::Builder;
use tracescape_core::input::{Input, Meter, Previews, Source};
use tracescape_core::memory::Memory;
use tracescape_core::{Error, Progress, Trace};

use super::files::{files_of, is_standard_input, name_of, stream_of};
use super::format::{HEAD_LEN, Import, ImportState};
use super::formats::format_of;
use super::listing::{Listing, Part};
use super::unpack::input_of;
use super::{TimeUnit, foreign};

/// How much white space may come before a file's start.
const MAX_BLANK_LEN: u64 = 64 << 20;

pub(crate) struct Reading<'a> {
    pub memory: Arc<Memory>,
    pub time_unit: Option<TimeUnit>,
    /// They show what has been read so far, until something is spilled.
    pub previews: Option<&'a Previews<'a>>,
    pub progress: &'a Progress,
}

impl Reading<'_> {
    /// As [`open`](super::open).
    pub fn open(&self, paths: &[impl AsRef<Path>]) -> Result<Trace, Error> {
        let files = files_of(paths)?;
        let name = paths.first().map(|path| name_of(path.as_ref())).unwrap_or_default();
        let [(path, true)] = &files[..] else {
            return self.all(Listing::of(files, self.progress)?, &name, "folder");
        };
        self.progress.begin("Reading", path.metadata().map_or(0, |file| file.len()));
        let stream = stream_of(path).map_err(|cause| Error::read(name.clone(), cause))?;
        self.one(stream, &name, Some(path.as_path()).filter(|path| !is_standard_input(path)))
    }

    /// Reads the stream only once. It may be an archive.
    pub fn one(&self, stream: impl Read, name: &str, path: Option<&Path>) -> Result<Trace, Error> {
        let (mut builder, mut state) =
            (Builder::within(self.memory.clone()), ImportState::new(self.time_unit));
        let input = input_of(stream, Meter::new(self.progress, builder.refusal().clone()));
        let mut input = at_start(input, name, self.progress)?;
        if super::archive::recognises(input.bytes()) {
            return self.all(Listing::of_archive(&mut input, name, path)?, name, "archive");
        }
        let source = Source { index: 0, name, path, fallback_host: "", previews: self.previews };
        import(Import { input: &mut input, source: &source, builder: &mut builder, state: &mut state })?;
        drop(input);
        state.finish(builder, name, self.progress)
    }

    /// `holder` is the word for what holds the files.
    fn all(&self, mut listing: Listing, name: &str, holder: &str) -> Result<Trace, Error> {
        let whole = self.parts(&listing, name, holder)?;
        // A pipe cannot be read again.
        if !listing.parts.iter().all(|part| part.path.is_file()) {
            return Ok(whole);
        }
        let aside = Reading { memory: Arc::new(self.memory.for_passing_data()), previews: None, ..*self };
        let repeats = super::repeats::find(&whole, &listing.parts, |part| {
            aside.parts(&listing.only(part), name, holder).ok()
        });
        self.progress.advance(0)?;
        if repeats.is_empty() {
            return Ok(whole);
        }
        drop((whole, aside));
        for repeat in &repeats {
            let (file, share) =
                (listing.parts[repeat.index].name.display(), if repeat.is_whole { "" } else { "some of " });
            listing.warnings.push(format!(
                "Skipped {file}: it is a converted copy, and other files in the {holder} hold {share}its events"
            ));
        }
        let mut positions = 0..;
        let is_kept = |at: usize| repeats.binary_search_by_key(&at, |repeat| repeat.index).is_err();
        listing.parts.retain(|_| positions.next().is_some_and(is_kept));
        self.parts(&listing, name, holder)
    }

    fn parts(&self, listing: &Listing, name: &str, holder: &str) -> Result<Trace, Error> {
        let (parts, progress) = (&listing.parts, self.progress);
        let files = parts.iter().filter_map(|part| part.path.metadata().ok());
        progress.begin("Reading", files.map(|file| file.len()).sum());
        let folders = parts.first().into_iter().flat_map(|first| first.name.ancestors().skip(1));
        let common_folder = { folders }
            .find(|folder| parts.iter().all(|part| part.name.starts_with(folder)))
            .unwrap_or(Path::new(""));
        let (mut builder, mut state) =
            (Builder::within(self.memory.clone()), ImportState::new(self.time_unit));
        builder.refusal().count_read(listing.packed_len);
        let mut skipped: Vec<Error> = Vec::new();
        for (index, Part { path, name, is_named, within, .. }) in parts.iter().enumerate() {
            if let Some(previews) = self.previews {
                previews.offer(&builder, |_| {});
            }
            let short_name = name.strip_prefix(common_folder).unwrap_or(name).to_string_lossy();
            let (short_name, name) = (Some(&*short_name).filter(|_| parts.len() > 1), name.to_string_lossy());
            let source = &Source {
                index,
                name: &name,
                path: Some(path.as_path()).filter(|path| !is_standard_input(path)),
                fallback_host: short_name.unwrap_or_default(),
                previews: self.previews,
            };
            let meter = Meter {
                progress,
                refusal: builder.refusal().clone(),
                expansion: within.clone().unwrap_or_default(),
            };
            let input = stream_of(path).and_then(|stream| input_of(stream, meter));
            let outcome = at_start(input, &name, progress).and_then(|mut input| {
                import(Import { input: &mut input, source, builder: &mut builder, state: &mut state })
            });
            builder.refusal().check(&name)?;
            match outcome {
                Ok(()) => builder.warnings.settle(short_name),
                Err(error) if *is_named || progress.is_cancelled() => return Err(error),
                Err(error) => skipped.push(error),
            }
        }
        if skipped.len() == parts.len() {
            let causes = listing.warnings.iter().cloned().chain(skipped.iter().map(Error::to_string));
            let examples: String = causes.take(3).map(|cause| format!(" ({cause})")).collect();
            return Err(Error::unusable(name, format!("the {holder} holds no trace{examples}")));
        }
        listing.warnings.iter().for_each(|line| builder.warnings.note(line));
        skipped.iter().for_each(|error| builder.warnings.note(format!("Skipped {error}")));
        state.finish(builder, name, progress)
    }
}

/// Goes to where the file's format can be told.
fn at_start<'a>(input: io::Result<Input<'a>>, name: &str, progress: &Progress) -> Result<Input<'a>, Error> {
    progress.advance(0)?;
    let mut input = input.map_err(|cause| Error::read(name, cause))?;
    while input.fill(HEAD_LEN)
        && input.offset() < MAX_BLANK_LEN
        && input.bytes()[..HEAD_LEN].trim_ascii().is_empty()
    {
        input.consume(HEAD_LEN);
    }
    Ok(input)
}

fn import(Import { input, source, builder, state }: Import) -> Result<(), Error> {
    let head = input.bytes()[..input.bytes().len().min(HEAD_LEN)].to_vec();
    let format = match super::archive::recognises(input.bytes()) {
        true => Err("it is an archive among other files. Open it by itself".to_owned()),
        false => format_of(input),
    };
    let outcome = format.and_then(|format| {
        let offset = (format.import)(Import { input, source, builder, state })?;
        Ok(builder.end_file(format.name, offset) || !format.has_events)
    });
    input.progress().advance(0)?;
    builder.refusal().check(source.name)?;
    if let Some(fault) = input.fault() {
        builder.warnings.note(format!("The rest of the file cannot be read: {fault}"));
    }
    let cause = match outcome {
        Ok(true) => return Ok(()),
        Ok(false) => format!("no usable event in its {} bytes", input.offset()),
        Err(cause) => cause,
    };
    let details = builder.warnings.withdraw().join("; ");
    let cause = if details.is_empty() { cause } else { format!("{cause} ({details})") };
    Err(Error::unusable(source.name, foreign::refusal(&head).unwrap_or(cause)))
}
