//! The traces that SkePU writes, in the words of `docs/runtime-traces.md`.
//!
//! The header comes last, and has the user functions, the hashes and the clock. So events wait as
//! short records, with their arguments already packed, and are reported at the file's end.

mod arguments;
mod document;
mod events;
mod fields;
mod header;
mod objects;
mod ranks;
mod recording;
mod regions;
mod sites;

pub(super) use document::recognises;
pub(super) use ranks::Runs;

use super::{Input, Source, json};
use crate::builder::Builder;
use crate::model::Nanos;

pub(super) const NAME: &str = "skepu";

pub(super) fn import(
    input: &mut Input,
    source: &Source,
    builder: &mut Builder,
    runs: &mut Runs,
) -> Result<Nanos, String> {
    let mut events = events::Events::new(builder);
    json::walk(input, &mut events);
    runs.add(events.finish(source), builder);
    // A rank's clock drifts, so its times are corrected one by one.
    Ok(0)
}
