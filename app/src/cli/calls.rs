//! `analyze profile` and `analyze callgraph`.

use std::io::{self, Write};

use tracescape_trace::workbench::Scope;
use tracescape_trace::workbench::calls::{self, CallGraph, Profile};

use super::terminal;
use crate::calls::sheets;
use crate::sheet::{Sheet, Value};
use crate::text::time;
use crate::text::{self, count, short_name};

pub(super) const LISTED: usize = 40;

pub(super) fn print_csv(sheet: &Sheet) -> anyhow::Result<()> {
    terminal::report(&(), false, |(), out| sheet.write_csv(0..sheet.rows.len(), out))
}

pub(super) fn the_rest(len: usize, listed_by: &str, out: &mut dyn Write) -> io::Result<()> {
    match len.saturating_sub(LISTED) {
        0 => Ok(()),
        more => writeln!(out, "and {} more, which {listed_by} lists", count(more as u64)),
    }
}

pub(super) fn profile(scope: &Scope, as_json: bool, as_csv: bool) -> anyhow::Result<()> {
    let profile = terminal::with_progress(|progress| calls::profile(scope, progress))?;
    let sheet = || sheets::of_profile(&profile, scope.trace.has_timeline());
    if as_csv {
        return print_csv(&sheet());
    }
    terminal::report(&profile, as_json, |profile, out| profile_table(profile, &sheet(), out))
}

fn profile_table(profile: &Profile, sheet: &Sheet, out: &mut dyn Write) -> io::Result<()> {
    let titles = sheet.columns.iter().map(|column| column.title.to_lowercase()).collect();
    let rows = sheet.rows.iter().take(LISTED).map(|row| row.iter().map(Value::text).collect());
    for cells in std::iter::once::<Vec<String>>(titles).chain(rows) {
        cells[1..].iter().try_for_each(|cell| write!(out, "{cell:>10} "))?;
        writeln!(out, " {}", cells[0])?;
    }
    the_rest(sheet.rows.len(), "--csv or --json", out)?;
    if profile.percentile_error > 0.0 {
        writeln!(out, "Percentiles are within {}.", text::percent(profile.percentile_error))?;
    }
    Ok(())
}

pub(super) fn call_graph(scope: &Scope, as_json: bool) -> anyhow::Result<()> {
    terminal::report(
        &terminal::with_progress(|progress| calls::call_graph(scope, progress))?,
        as_json,
        graph_table,
    )
}

fn graph_table(graph: &CallGraph, out: &mut dyn Write) -> io::Result<()> {
    let hot_path: Vec<String> = graph.hot_path.iter().take(LISTED).map(|name| short_name(name)).collect();
    writeln!(out, "hot path  {}", hot_path.join(" → "))?;
    the_rest(graph.hot_path.len(), "--json", out)?;
    writeln!(
        out,
        "\n{:>10} {:>10} {:>10} {:>10} {:>10}  name",
        "count", "total", "self", "tracks", "imbalance"
    )?;
    for node in graph.nodes.iter().take(LISTED) {
        let [calls, tracks] = [node.calls.count, node.spread.tracks].map(count);
        let [total, own] = [node.calls.total_ns, node.calls.self_ns].map(time);
        let (imbalance, name) = (node.imbalance(), short_name(&node.name));
        writeln!(out, "{calls:>10} {total:>10} {own:>10} {tracks:>10} {imbalance:>9.2}×  {name}")?;
    }
    the_rest(graph.nodes.len(), "--json", out)?;
    writeln!(out, "\n{:>10} {:>10}  caller → callee", "count", "total")?;
    for edge in graph.edges.iter().take(LISTED) {
        let [caller, callee] = [&edge.caller, &edge.callee].map(|name| short_name(name));
        writeln!(
            out,
            "{:>10} {:>10}  {caller} → {callee}",
            count(edge.calls.count),
            time(edge.calls.total_ns)
        )?;
    }
    the_rest(graph.edges.len(), "--json", out)
}
