//! OTF2 archives, as Score-P and EZTrace write them. Each location is read, and its rows are made,
//! on a thread of its own. Messages are matched afterwards.

mod archive;
mod definitions;
mod events;
mod labels;
mod local;
mod mail;
mod matching;
mod places;
mod records;

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use archive::Archive;
pub(super) use archive::{keep_anchors, parts_of, recognises};
use definitions::Definitions;
use events::{Content, Reader};
use labels::Labels;
use local::{Clock, Local};
use mail::Mail;
use places::Seat;
use records::Fault;

use super::{Input, Source};
use crate::Progress;
use crate::builder::{Builder, PlaceKind, Warnings};
use crate::memory::Memory;
use crate::model::Nanos;

pub(super) const NAME: &str = "otf2";

/// The locations share this many labels of collectives, but each may have the least.
const COLLECTIVE_LABELS: (usize, usize) = (64, 1 << 21);

/// What the readers of all locations use.
struct Shared<'a> {
    archive: &'a Archive,
    definitions: &'a Definitions,
    labels: Labels<'a>,
    clock: Clock,
    memory: Arc<Memory>,
    most_collectives: usize,
    /// An archive may do without them, but not for some locations only.
    has_local_definitions: bool,
}

pub(super) fn import(input: &mut Input, source: &Source, builder: &mut Builder) -> Result<Nanos, String> {
    let anchor =
        source.path.ok_or("an OTF2 anchor file can only be read where the rest of its archive lies")?;
    let (archive, progress) = (Archive::new(anchor, input.bytes())?, input.progress());
    let definitions = read_definitions(&archive, &mut builder.warnings, progress)?;
    let clock = Clock::of(&definitions).ok_or("the OTF2 definitions do not say how fast the clock ticks")?;
    let seats = places::seats(&definitions, source.fallback_host, builder);
    let len_of = |seat: &Seat| archive.file_of(seat.location, "evt").metadata().map_or(0, |file| file.len());
    progress.begin("Reading", seats.par_iter().map(len_of).sum());

    let contents: Vec<Content> = {
        let shared = Shared {
            archive: &archive,
            definitions: &definitions,
            clock,
            memory: builder.memory().clone(),
            labels: Labels::new(builder, &definitions),
            most_collectives: COLLECTIVE_LABELS.0.max(COLLECTIVE_LABELS.1 / seats.len().max(1)),
            has_local_definitions: seats.iter().any(|seat| archive.file_of(seat.location, "def").exists()),
        };
        let read = |chunk: &mut Vec<u8>, seat| {
            (!progress.is_cancelled()).then(|| read_location(&shared, seat, chunk, progress))
        };
        seats.par_iter().map_init(Vec::new, read).collect::<Option<_>>().ok_or("cancelled")?
    };

    let mut ranks: Vec<Option<Mail>> = definitions.world.iter().map(|_| None).collect();
    for (seat, Content { stack, mail, samples, warnings }) in seats.iter().zip(contents) {
        builder.warnings.absorb(warnings);
        builder.adopt(stack);
        samples.into_iter().for_each(|(metric, samples)| plot(&definitions, seat, metric, samples, builder));
        if let Some(rank) = seat.rank.map(|rank| &mut ranks[rank as usize]) {
            *rank = Some(if let Some(others) = rank.take() { others.join(mail) } else { mail });
        }
    }
    matching::link(&ranks.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>(), builder);
    Ok(clock.base())
}

fn read_definitions(
    archive: &Archive,
    warnings: &mut Warnings,
    progress: &Progress,
) -> Result<Definitions, String> {
    let (path, mut definitions) = (archive.global_definitions(), Definitions::default());
    match archive
        .definitions
        .read(&path, &mut Vec::new(), progress, |kind, fields| definitions.add(kind, fields))
    {
        Ok(()) => {}
        Err(Fault::Unreadable(cause)) => return Err(format!("{} cannot be read: {cause}", path.display())),
        Err(fault) => note(&path, fault, warnings),
    }
    let what = "Definitions of a later OTF2 version were skipped";
    warnings.count_many(what, definitions.later_records, || path.display().to_string());
    Ok(definitions)
}

fn read_location(shared: &Shared, seat: &Seat, chunk: &mut Vec<u8>, progress: &Progress) -> Content {
    let Shared { archive, .. } = shared;
    let (mut local, mut warnings) = (Local::new(shared.clock), Warnings::default());
    if shared.has_local_definitions {
        let path = archive.file_of(seat.location, "def");
        let outcome =
            archive.definitions.read(&path, chunk, progress, |kind, fields| local.add(kind, fields));
        outcome
            .err()
            .filter(|fault| matters(fault, seat))
            .into_iter()
            .for_each(|fault| note(&path, fault, &mut warnings));
    }
    let (path, mut reader) =
        (archive.file_of(seat.location, "evt"), Reader::new(shared, seat, local, warnings));
    let outcome = archive.events.read(&path, chunk, progress, |kind, fields| reader.add(kind, fields));
    let mut content = reader.finish();
    if let Some(fault) = outcome.err().filter(|fault| matters(fault, seat)) {
        note(&path, fault, &mut content.warnings);
    }
    content
}

/// A location without events need not have files.
fn matters(fault: &Fault, seat: &Seat) -> bool {
    seat.has_events || !matches!(fault, Fault::Unreadable(cause) if cause.kind() == ErrorKind::NotFound)
}

fn note(path: &Path, fault: Fault, warnings: &mut Warnings) {
    let what = match fault {
        Fault::Unreadable(_) => "Files of the archive are missing or cannot be read",
        Fault::Broken(_) => "Files of the archive are cut off or damaged, and were read up to there",
    };
    warnings.count(what, || format!("{} ({fault})", path.display()));
}

fn plot(
    definitions: &Definitions,
    seat: &Seat,
    metric: u32,
    samples: Vec<(Nanos, f64)>,
    builder: &mut Builder,
) {
    let metric = &definitions.metrics[&metric];
    let name = match (definitions.short_text(metric.name), definitions.short_text(metric.unit)) {
        (name, "" | "#") => name.to_owned(),
        (name, unit) => format!("{name} ({unit})"),
    };
    let counter = builder.add_place(PlaceKind::Counter, Some(seat.device), name);
    builder.place(counter).qualifier = builder.place(seat.queue).name.clone();
    samples.into_iter().for_each(|(time, value)| builder.sample(counter, time, value));
}
