//! The traces that SkePU writes, in the words of `docs/runtime.md`.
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

use tracescape_core::Nanos;

use document::recognises;
use ranks::Runs;

use super::format::{Format, Import};
use super::json;

pub(super) const FORMAT: Format = Format::new(NAME, recognises, import);

const NAME: &str = "skepu";

fn import(Import { input, source, builder, state }: Import) -> Result<Nanos, String> {
    let runs = state.shared::<Runs>();
    let mut events = events::Events::new(builder);
    json::walk(input, &mut events);
    runs.add(events.finish(source), builder);
    // A rank's clock drifts, so its times are corrected one by one.
    Ok(0)
}
