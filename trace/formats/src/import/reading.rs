//! Has each file read by its format, into one builder.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use tracescape_core::builder::Builder;
use tracescape_core::input::{Input, Meter, Previews, Source};
use tracescape_core::memory::Memory;
use tracescape_core::{Error, Progress, Trace};

use super::files::{is_standard_input, stream_of};
use super::format::ImportState;
use super::formats::format_of;
use super::listing::{Listing, Part};
use super::unpack::input_of;
use super::{HEAD_LEN, TimeUnit, foreign};

/// How much white space may come before a file's start.
const MAX_BLANK_LEN: u64 = 64 << 20;

pub(super) struct Reading<'a> {
    pub memory: Arc<Memory>,
    pub time_unit: Option<TimeUnit>,
    pub previews: Option<&'a Previews<'a>>,
    pub progress: &'a Progress,
}

impl Reading<'_> {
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
        import(&mut input, &source, &mut builder, &mut state, self.progress)?;
        drop(input);
        state.finish(builder, name, self.progress)
    }

    /// `holder` is the word for what holds the files.
    pub fn all(&self, listing: Listing, name: &str, holder: &str) -> Result<Trace, Error> {
        let trace = self.parts(&listing, name, holder)?;
        let trace = self.without_repeats(trace, listing, name, holder)?;
        Ok(trace)
    }

    fn without_repeats(
        &self,
        whole: Trace,
        mut listing: Listing,
        name: &str,
        holder: &str,
    ) -> Result<Trace, Error> {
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
        progress.begin(
            "Reading",
            parts.iter().filter_map(|part| part.path.metadata().ok()).map(|file| file.len()).sum(),
        );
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
            let source = Source {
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
            let outcome =
                at_start(stream_of(path).and_then(|stream| input_of(stream, meter)), &name, progress)
                    .and_then(|mut input| import(&mut input, &source, &mut builder, &mut state, progress));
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
fn at_start<'a>(
    input: std::io::Result<Input<'a>>,
    name: &str,
    progress: &Progress,
) -> Result<Input<'a>, Error> {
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

fn import(
    input: &mut Input,
    source: &Source,
    builder: &mut Builder,
    state: &mut ImportState,
    progress: &Progress,
) -> Result<(), Error> {
    let head = input.bytes()[..input.bytes().len().min(HEAD_LEN)].to_vec();
    let outcome = format_of(input).and_then(|format| {
        let offset = (format.import)(input, source, builder, state)?;
        Ok(builder.end_file(format.name, offset) || !format.has_events)
    });
    progress.advance(0)?;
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
