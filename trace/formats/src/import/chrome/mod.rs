//! Chrome Trace Event JSON, as PyTorch, browsers, node and clang write it.

mod document;
mod events;
mod own;
mod pieces;
mod processes;
mod record;
pub(super) mod rules;
mod samples;
mod times;

use tracescape_core::Nanos;

use super::TimeUnit;
use super::format::{Format, Import};

pub(super) const FORMAT: Format = Format::new(NAME, recognises, import);

const NAME: &str = "chrome";

fn recognises(head: &[u8]) -> bool {
    matches!(head.trim_ascii_start(), [b'[' | b'{', ..])
}

fn import(Import { input, source, builder, state }: Import) -> Result<Nanos, String> {
    let mut events = events::Events::new(builder, source, state.time_unit.unwrap_or(TimeUnit::Microseconds));
    document::walk(input, &mut events);
    Ok(events.finish())
}
