//! Chrome Trace Event JSON, as PyTorch, browsers, node and clang write it.

mod document;
mod events;
mod keys;
mod own;
mod pieces;
mod processes;
mod record;
pub(super) mod rules;
mod times;

use super::{Input, Source, TimeUnit};
use crate::builder::Builder;
use crate::model::Nanos;

pub(super) const NAME: &str = "chrome";

pub(super) fn recognises(head: &[u8]) -> bool {
    matches!(head.trim_ascii_start(), [b'[' | b'{', ..])
}

pub(super) fn import(
    input: &mut Input,
    source: &Source,
    builder: &mut Builder,
    unit: Option<TimeUnit>,
) -> Result<Nanos, String> {
    let mut events = events::Events::new(builder, source, unit.unwrap_or(TimeUnit::Microseconds));
    document::walk(input, &mut events);
    Ok(events.finish())
}
