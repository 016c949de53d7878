//! Paje, as SimGrid and StarPU write it: a header that defines the fields of each kind of line, and
//! then lines that define types, create containers and report what happens in them.

mod containers;
mod events;
mod exchanges;
mod header;
mod links;
mod types;

use tracescape_core::Nanos;

use super::TimeUnit;
use super::format::{EVENTS_BETWEEN_PREVIEWS, Fault, Format, HEAD_LEN, Import};
use super::lines::each_line;
use events::Events;
use header::Header;

pub(super) const FORMAT: Format = Format::new(NAME, recognises, import);

const NAME: &str = "paje";

fn recognises(head: &[u8]) -> bool {
    let mut lines = head.split(|&byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !matches!(line, [] | [b'#', ..]));
    first
        .and_then(|line| line.strip_prefix(b"%"))
        .is_some_and(|line| line.trim_ascii().starts_with(b"EventDef"))
}

/// Tells the producer by its comment, the types that it defines, or its names for ranks.
fn unit_of_producer(head: &[u8]) -> Option<TimeUnit> {
    let head = &head[..head.len().min(HEAD_LEN)];
    let has = |text: &str| memchr::memmem::find(head, text.as_bytes()).is_some();
    if has("\"Memory Node\"") && has("\"Worker") {
        Some(TimeUnit::Milliseconds)
    } else if ["SimGrid", "MPI_STATE", "\"rank-0\"", " rank-0"].into_iter().any(has)
        || (has(" HOST") && has(" LINK") && has(" bandwidth"))
    {
        Some(TimeUnit::Seconds)
    } else {
        None
    }
}

fn import(Import { input, source, builder, state }: Import) -> Result<Nanos, String> {
    let unit = state.time_unit.or_else(|| unit_of_producer(input.bytes())).ok_or(
        "Paje's times have no unit, and the file is not one of SimGrid (seconds) or StarPU (milliseconds). Give --time-unit s, ms, us or ns",
    )?;
    let mut header = Header::default();
    let mut events = Events::new(builder, source, unit);
    let mut lines = 0;
    let cut = each_line(input, |line, input| {
        let outcome = match line {
            [b'#', ..] => Ok(()),
            [b'%', line @ ..] => header.read(line),
            _ => header.record(line).and_then(|record| events.read(&record, input.offset())),
        };
        if let Err(fault) = outcome {
            events.builder.warnings.count(fault, || input.place());
        }
        lines += 1;
        if lines % EVENTS_BETWEEN_PREVIEWS == 0 {
            source.offer_preview(events.builder, NAME, |_| 0);
        }
    });
    // An editor may have left a whole line without its break.
    let cut = cut.filter(|_| {
        let last = header.record(input.bytes()).ok().filter(|_| input.is_whole() && input.fault().is_none());
        !last.is_some_and(|last| events.is_whole(&last) && events.read(&last, input.offset()).is_ok())
    });
    events.finish(input);
    cut.into_iter().for_each(|warning| builder.warnings.note(warning));
    Ok(0)
}
