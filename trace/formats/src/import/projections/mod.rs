//! Charm++'s Projections: `NAME.sts` names the chares and entry methods, and each processor has a
//! `NAME.<pe>.log`.

mod files;
mod log;
mod messages;
mod summary;
mod user;

use std::collections::BTreeSet;
use std::path::Path;

use tracescape_core::Nanos;
use tracescape_core::builder::{Builder, PlaceId, PlaceKind};

use files::with_companions;

use super::TimeUnit;
use super::format::{Fault, Format, Import, SharedState};
use messages::Messages;
use summary::Summary;

pub(super) const FORMAT: Format =
    Format { has_events: false, with_companions, ..Format::new(NAME, recognises, import) };

const NAME: &str = "projections";

fn is_summary(head: &[u8]) -> bool {
    head.trim_ascii_start().starts_with(b"PROJECTIONS_ID")
}

fn recognises(head: &[u8]) -> bool {
    is_summary(head) || head.trim_ascii_start().starts_with(log::HEADER)
}

struct Run {
    name: String,
    summary: Summary,
    host: PlaceId,
    /// The processors whose logs were read.
    logged: BTreeSet<u32>,
    messages: Messages,
}

/// A run's logs must follow its summary, as [`with_companions`] orders them.
#[derive(Default)]
struct Runs(Vec<Run>);

fn import(Import { input, source, builder, state }: Import) -> Result<Nanos, String> {
    let runs = state.shared::<Runs>();
    let path = Path::new(source.name);
    if is_summary(input.bytes()) {
        let name = files::run_of_summary(path).unwrap_or_default().to_owned();
        let host = builder.add_place(PlaceKind::Host, None, String::new());
        builder.place(host).order = (source.index as i64, 0);
        builder.place(host).qualifier = source.fallback_host.to_owned();
        let summary = Summary::read(input, builder);
        runs.0.push(Run { name, summary, host, logged: BTreeSet::new(), messages: Messages::default() });
        return Ok(0);
    }
    let (name, processor) = files::run_of_log(path)
        .ok_or("it is a Projections log by its line 1, but is not named NAME.<processor>.log")?;
    let run = runs.0.last_mut().filter(|run| run.name == name);
    let run = run.ok_or_else(|| format!("it is a Projections log by its line 1, and needs {name}.sts"))?;
    if !run.logged.insert(processor) {
        return Err(format!("processor {processor} has another log"));
    }
    log::read(input, processor, run, builder);
    Ok(0)
}

impl SharedState for Runs {
    fn turn(&self) -> u8 {
        0
    }

    /// Matches the messages, and reports missing logs. Fails if there is nothing to show.
    fn finish(self: Box<Self>, mut builder: Builder, _: Option<TimeUnit>) -> Result<Builder, String> {
        if let Some(Run { name, .. }) = self.0.first().filter(|_| !builder.has_events()) {
            let details: String =
                builder.warnings.into_lines().iter().take(3).map(|line| format!(" ({line})")).collect();
            return Err(format!(
                "line 1 begins a Projections summary, but no {name}.<processor>.log beside it has an event{details}"
            ));
        }
        for Run { name, summary, logged, messages, .. } in self.0 {
            let expected = 0..summary.processors;
            if let Some(first) = expected.clone().find(|processor| !logged.contains(processor)) {
                let missing = expected.len() - logged.range(expected.clone()).count();
                builder.warnings.note(format!(
                    "Processors without a log: {missing} of {}, the first {name}.{first}.log",
                    expected.end
                ));
            }
            messages.finish(&mut builder);
            builder.warnings.settle(None);
        }
        Ok(builder)
    }
}
