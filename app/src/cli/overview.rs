//! The analyses that take a skeleton program by its dataflow, and any trace by its slices.

use std::io::{self, Write};

use tracescape_trace::analysis::dataflow::{self, CriticalPath, Dataflow, Findings};
use tracescape_trace::workbench::{self, Scope, Utilisation};
use tracescape_trace::{Error, Nanos, Trace};

use super::terminal;
use crate::scene::diagnosis;
use crate::text::time;
use crate::text::{count, percent, printable, short_name};

const BINS: usize = 100;
const MAX_LINES: usize = 40;

/// None if the trace has no skeleton calls.
fn dataflow_of(trace: &Trace) -> Result<Option<Dataflow>, Error> {
    if dataflow::call_count(trace) == 0 {
        return Ok(None);
    }
    let graph = terminal::with_progress(|progress| Dataflow::of(trace, progress))?;
    graph.warnings().iter().for_each(|warning| terminal::warn(warning));
    Ok(Some(graph))
}

pub fn findings(scope: &Scope, as_json: bool) -> anyhow::Result<()> {
    let graph = dataflow_of(&scope.trace)?;
    let found = terminal::with_progress(|progress| diagnosis::findings(scope, graph.as_ref(), progress))?;
    terminal::report(&found, as_json, findings_table)
}

pub fn critical_path(scope: &Scope, as_json: bool) -> anyhow::Result<()> {
    let graph = dataflow_of(&scope.trace)?;
    let path = terminal::with_progress(|progress| diagnosis::critical_path(scope, graph.as_ref(), progress))?;
    terminal::report(&path, as_json, path_table)
}

pub fn utilisation(scope: &Scope, as_json: bool) -> anyhow::Result<()> {
    let usage = terminal::with_progress(|progress| workbench::utilisation(scope, BINS, progress))?;
    terminal::report(&usage, as_json, utilisation_table)
}

fn findings_table(Findings { findings }: &Findings, out: &mut dyn Write) -> io::Result<()> {
    if findings.is_empty() {
        return writeln!(out, "No findings.");
    }
    findings.iter().try_for_each(|finding| {
        writeln!(out, "{:>9}  {:15}  {}", time(finding.cost_ns), finding.kind, printable(&finding.text))
    })
}

fn path_table(path: &CriticalPath, out: &mut dyn Write) -> io::Result<()> {
    let steps = count(path.steps.len() as u64 + path.omitted_steps);
    writeln!(out, "length    {}, in {steps} steps", time(path.length_ns))?;
    writeln!(out, "work      {}", time(path.work_ns))?;
    path.speed_up_bound.iter().try_for_each(|bound| writeln!(out, "speed-up  {bound:.2}× at most"))?;
    writeln!(out, "\n{:>9}  {:>9}  {:>9}  name", "on path", "slack", "calls")?;
    for line in path.lines.iter().take(MAX_LINES) {
        let (on_path, slack, calls) = (time(line.on_path_ns), time(line.slack_ns), count(line.count));
        let name = format!("{}  {}", short_name(&line.name), printable(&line.place.to_string()));
        writeln!(out, "{on_path:>9}  {slack:>9}  {calls:>9}  {}", name.trim_end())?;
    }
    match path.lines.len().saturating_sub(MAX_LINES) {
        0 => Ok(()),
        more => writeln!(out, "and {} more, which --json lists", count(more as u64)),
    }
}

fn utilisation_table(usage: &Utilisation, out: &mut dyn Write) -> io::Result<()> {
    if usage.devices.is_empty() {
        return writeln!(out, "No thread or GPU does any work.");
    }
    let share = |time: Nanos| time as f64 / (usage.end_ns - usage.start_ns).max(1) as f64;
    writeln!(out, "{:>11}  {:>13}  {:>11}  device", "busy", "communicating", "idle")?;
    let devices = usage.devices.iter().map(|device| {
        ([device.busy_ns, device.communicating_ns, device.idle_ns].map(share), device.name.as_str())
    });
    for (shares, name) in devices.chain([(usage.shares(), "all")]) {
        let [busy, communicating, idle] = shares.map(percent);
        writeln!(out, "{busy:>11}  {communicating:>13}  {idle:>11}  {}", printable(name))?;
    }
    writeln!(out, "\n{:>11}  {:>13}  {:>11}", "busy at once", "time", "share")?;
    let mut levels = (0..).zip(&usage.concurrency_ns).filter(|(_, time)| **time > 0);
    levels.try_for_each(|(busy, &spent)| {
        writeln!(out, "{:>12}  {:>13}  {:>11}", count(busy), time(spent), percent(share(spent)))
    })
}
