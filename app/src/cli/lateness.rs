//! `analyze lateness`: the events at which delay begins.

use std::io::{self, Write};

use tracescape_trace::Nanos;
use tracescape_trace::workbench::Scope;
use tracescape_trace::workbench::logical::{self, Options, Report};

use super::terminal;
use crate::text::{count, duration, printable};

const MAX_LINES: usize = 20;

pub fn report(scope: &Scope, merges_phases: bool, as_json: bool) -> anyhow::Result<()> {
    let options = Options { merges_phases };
    let structure = terminal::with_progress(|progress| logical::structure_with(scope, options, progress))?;
    structure.warning().iter().for_each(|warning| terminal::warn(warning));
    terminal::report(&structure.report(&scope.trace, MAX_LINES), as_json, table)
}

fn table(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    if report.timelines == 0 {
        return writeln!(out, "No messages and no collectives, so no logical steps.");
    }
    writeln!(out, "timelines  {}", count(report.timelines as u64))?;
    writeln!(out, "phases     {}", count(report.phases as u64))?;
    writeln!(out, "steps      {}\n", count(report.steps.into()))?;
    if report.worst.is_empty() {
        return writeln!(out, "No event is late for its step.");
    }
    let names: Vec<String> = report.worst.iter().map(|late| printable(&late.timeline)).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).clamp(8, 40);
    writeln!(
        out,
        "{:>12}  {:>9}  {:>7}  {:>9}  {:width$}  event",
        "differential", "lateness", "step", "from", "timeline"
    )?;
    report.worst.iter().zip(names).try_for_each(|(late, timeline)| {
        let [made, lateness, start] =
            [late.differential_ns, late.lateness_ns, late.start_ns].map(|time: Nanos| duration(time as f64));
        let (step, name) = (count(late.step.into()), printable(&late.name));
        writeln!(out, "{made:>12}  {lateness:>9}  {step:>7}  {start:>9}  {timeline:width$}  {name}")
    })
}
