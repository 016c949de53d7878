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
mod skew;

use std::io::ErrorKind;
use std::mem::take;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use tracescape_core::builder::{Builder, Warnings};
use tracescape_core::memory::Memory;
use tracescape_core::model::RankFacts;
use tracescape_core::{Nanos, Progress};

use archive::{Archive, keep_anchors, parts_of, recognises};
use definitions::Definitions;
use events::{Content, Reader};
use labels::Labels;
use local::{Clock, Local};
use mail::Mail;
use matching::Matching;
use places::Seat;
use records::{Fault, Fields};

use super::format::{Format, Import};

pub(super) const FORMAT: Format =
    Format { select: keep_anchors, parts_of, ..Format::new("otf2", recognises, import) };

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

fn import(Import { input, source, builder, .. }: Import) -> Result<Nanos, String> {
    let anchor =
        source.path.ok_or("an OTF2 anchor file can only be read where the rest of its archive lies")?;
    let (archive, progress) = (Archive::new(anchor, input.bytes())?, input.progress());
    let definitions = read_definitions(&archive, &mut builder.warnings, progress)?;
    let clock = Clock::of(&definitions).ok_or("the OTF2 definitions do not say how fast the clock ticks")?;
    let seats = places::seats(&definitions, source.fallback_host, builder);
    if builder.refusal().is_set() {
        return Ok(0);
    }
    let len_of = |seat: &Seat| archive.file_of(seat.location, "evt").metadata().map_or(0, |file| file.len());
    progress.begin("Reading", seats.par_iter().map(len_of).sum());

    let mut contents: Vec<Content> = {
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

    let mut ranks: Vec<Mail> = definitions.world.iter().map(|_| Mail::default()).collect();
    for (seat, content) in seats.iter().zip(&mut contents) {
        builder.warnings.absorb(take(&mut content.warnings));
        if let Some(rank) = seat.rank {
            ranks[rank as usize].join(take(&mut content.mail));
        }
    }
    let shifts = link(&ranks, definitions.is_from_eztrace(), builder);
    let moved = (0..).zip(shifts.iter().copied()).filter(|&(_, shift)| shift != 0);
    builder.rank_facts(RankFacts { grid: definitions.grid(), shifts: moved.collect(), is_aligned: false });
    for (seat, Content { stack, samples, .. }) in seats.iter().zip(contents) {
        let shift = seat.rank.map_or(0, |rank| shifts[rank as usize]);
        builder.adopt(stack, shift);
        for (metric, samples) in samples {
            let counter = places::counter(&definitions, seat, metric, builder);
            samples.into_iter().for_each(|(time, value)| builder.sample(counter, time + shift, value));
        }
    }
    Ok(clock.base())
}

/// Reports the messages. Returns how much later each rank is to be shown.
fn link(ranks: &[Mail], has_own_clocks: bool, builder: &mut Builder) -> Vec<Nanos> {
    let matching = Matching::new(ranks);
    let shifts = has_own_clocks.then(|| matching.shifts()).flatten().unwrap_or_else(|| vec![0; ranks.len()]);
    matching.link(&shifts, builder);
    shifts
}

fn read_definitions(
    archive: &Archive,
    warnings: &mut Warnings,
    progress: &Progress,
) -> Result<Definitions, String> {
    let (path, mut definitions) = (archive.global_definitions(), Definitions::default());
    let add = |kind: u8, fields: Fields| definitions.add(kind, fields);
    match archive.definitions.read(&path, &mut Vec::new(), progress, add) {
        Err(Fault::Unreadable(cause)) => return Err(format!("{} cannot be read: {cause}", path.display())),
        outcome => note(&path, outcome, true, warnings),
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
        note(&path, outcome, seat.has_events, &mut warnings);
    }
    let (path, mut reader) =
        (archive.file_of(seat.location, "evt"), Reader::new(shared, seat, local, warnings));
    let outcome = archive.events.read(&path, chunk, progress, |kind, fields| reader.add(kind, fields));
    let mut content = reader.finish();
    note(&path, outcome, seat.has_events, &mut content.warnings);
    content
}

/// A location without events need not have files.
fn note(path: &Path, outcome: Result<(), Fault>, must_exist: bool, warnings: &mut Warnings) {
    let Err(fault) = outcome else { return };
    let what = match &fault {
        Fault::Unreadable(cause) if !must_exist && cause.kind() == ErrorKind::NotFound => return,
        Fault::Unreadable(_) => "Files of the archive are missing or cannot be read",
        Fault::Broken(_) => "Files of the archive are cut off or damaged, and were read up to there",
    };
    warnings.count(what, || format!("{} ({fault})", path.display()));
}
