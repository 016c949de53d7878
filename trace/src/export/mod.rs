//! Writing traces. Whatever produces events streams them into a [`Sink`], one per format.

mod annex;
mod chrome;
#[cfg(feature = "importers")]
mod parquet;
mod replay;
mod skepu;
mod whole;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

pub(crate) use annex::Annex;
#[cfg(feature = "importers")]
pub(crate) use annex::AnnexPlace;
pub(crate) use replay::NOTE;
pub(crate) use skepu::REGION_SUFFIX;
pub use skepu::{lost_in_skepu, save_skepu, skepu_files};
pub(crate) use whole::Readers;
pub use whole::write_whole;

use crate::builder::PlaceKind;
use crate::model::{Layer, LeftOut, Nanos};
use crate::native::NativeSink;
use crate::{Error, Progress, Role, Trace};

const UNKNOWN_EXTENSION: &str = if cfg!(feature = "importers") {
    "its name must end in .tscape, .json or .parquet"
} else {
    "its name must end in .tscape or .json"
};

/// What a sink must know before the events come. Ids are positions in these lists.
#[derive(Default)]
pub(crate) struct Outline {
    pub labels: Vec<OutlineLabel>,
    /// In display order, each after its parent.
    pub places: Vec<OutlinePlace>,
    pub notes: Vec<String>,
    pub left_out: LeftOut,
    pub sources: BTreeMap<String, Arc<str>>,
    pub views: BTreeSet<Arc<str>>,
    /// The clock reading of the first event, if it is known.
    pub start: Option<Nanos>,
    /// The depths may be other than nesting by time would give.
    pub has_own_depths: bool,
    /// For a cached copy, the format of its source.
    pub imported_from: String,
}

pub(crate) struct OutlineLabel {
    pub name: String,
    pub category: String,
    pub args: Vec<u8>,
    /// Where name and category do not tell it.
    pub role: Option<Role>,
}

pub(crate) struct OutlinePlace {
    pub kind: PlaceKind,
    pub parent: Option<usize>,
    pub name: String,
}

impl Outline {
    pub fn add(&mut self, kind: PlaceKind, parent: Option<usize>, name: impl Into<String>) -> usize {
        self.places.push(OutlinePlace { kind, parent, name: name.into() });
        self.places.len() - 1
    }
}

/// A time on a row, by the producer's clock.
#[derive(Clone, Copy)]
pub struct Point {
    pub place: usize,
    pub layer: Layer,
    pub time: Nanos,
}

pub struct Span<'a> {
    pub start: Point,
    pub end: Option<Nanos>,
    pub label: usize,
    pub args: &'a [u8],
}

pub(crate) trait Sink {
    /// The slices of a row come in order, and a parent before a child with the same times.
    fn slice(&mut self, span: &Span) -> io::Result<()>;
    fn samples(&mut self, counter: usize, samples: &[(Nanos, f64)]) -> io::Result<()>;
    /// `positions` are those of its slices in their rows, known for all flows or for none.
    fn flow(&mut self, ends: [Point; 2], label: usize, positions: Option<[u64; 2]>) -> io::Result<()>;
    fn finish(&mut self) -> io::Result<()>;

    // What spares a reader the work of finding it out. A queue whose slices all nest needs none.
    fn overhang(&mut self, _part: &Span) -> io::Result<()> {
        Ok(())
    }
    /// Of a trace that is written whole.
    fn busy(&mut self, _trace: &Trace, _progress: &Progress) -> io::Result<()> {
        Ok(())
    }
}

/// Writes the events that touch `time`, whole, as `.tscape`, Chrome `.json` or `.parquet` by the
/// extension. Parquet needs the feature `importers`.
pub fn save(trace: &Trace, path: &Path, time: Range<Nanos>, progress: &Progress) -> Result<(), Error> {
    if !trace.has_timeline() {
        let cause = "not written, because a profile has no events. `analyze profile --csv` exports its table";
        return Err(Error::unusable(&path.display().to_string(), cause));
    }
    let has_events = replay::has_events(trace, &time);
    trace.memory.check().map_err(|cause| Error::Write { file: path.display().to_string(), cause })?;
    if !has_events {
        return Err(Error::unusable(
            &path.display().to_string(),
            "not written, because no event lies in that range",
        ));
    }
    let (outline, places) = replay::outline(trace, &time);
    stream_to(path, &outline, progress, |sink| replay::replay(trace, &places, time, sink, progress))
}

/// So that it opens as the trace is now, with its format and its warnings.
pub(crate) fn save_as_cache(trace: &Trace, path: &Path, progress: &Progress) -> Result<(), Error> {
    let (mut outline, places) = replay::outline(trace, &(0..Nanos::MAX));
    // The user's rules may be others by the next time.
    outline
        .labels
        .iter_mut()
        .zip(trace.labels())
        .for_each(|(label, id)| label.role = trace.labels.declared_role(id));
    let outline = Outline { notes: trace.warnings.clone(), imported_from: trace.format.clone(), ..outline };
    stream_for(Readers::Owner, path, &outline, progress, |sink| {
        replay::replay(trace, &places, 0..Nanos::MAX, sink, progress)
    })
}

pub(crate) fn stream_to(
    path: &Path,
    outline: &Outline,
    progress: &Progress,
    produce: impl FnOnce(&mut dyn Sink) -> io::Result<()>,
) -> Result<(), Error> {
    stream_for(Readers::Usual, path, outline, progress, produce)
}

fn stream_for(
    readers: Readers,
    path: &Path,
    outline: &Outline,
    progress: &Progress,
    produce: impl FnOnce(&mut dyn Sink) -> io::Result<()>,
) -> Result<(), Error> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let written = whole::write_for(readers, path, |out| {
        let mut sink: Box<dyn Sink> = match extension.to_str() {
            Some("tscape") => Box::new(NativeSink::new(out, outline)?),
            Some("json") => Box::new(chrome::ChromeSink::new(out, outline)?),
            #[cfg(feature = "importers")]
            Some("parquet") => Box::new(parquet::ParquetSink::new(out, outline)?),
            _ => return Err(io::Error::other(UNKNOWN_EXTENSION)),
        };
        produce(&mut *sink)?;
        sink.finish()
    });
    written.map_err(|error| if progress.is_cancelled() { Error::Cancelled } else { error })
}
