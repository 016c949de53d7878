//! `analyze views`: the data of the views that apply.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use tracescape_trace::workbench::Scope;
use tracescape_trace::workbench::views::{Cell, Column, Mark, ViewData};

use super::terminal;
use crate::sheet::{Sheet, Value};
use crate::text;
use crate::views::{Catalogue, Offer, Source, sheet};

/// Of a view that the user did not ask for by its file.
const MAX_LINES: usize = 15;
const WIDEST_TEXT: usize = 70;

#[derive(Serialize)]
struct Report {
    views: Vec<Answer>,
}

#[derive(Serialize)]
struct Answer {
    title: String,
    kind: String,
    mark: Mark,
    groups: Vec<String>,
    measures: Vec<Column>,
    rows: Vec<Row>,
    #[serde(skip)]
    sheet: Sheet,
}

#[derive(Serialize)]
struct Row {
    group: Vec<serde_json::Value>,
    values: Vec<serde_json::Value>,
}

/// A mistake in one fails the command, before the trace is read.
pub fn read(files: &[PathBuf]) -> anyhow::Result<Vec<Source>> {
    let checked = |path: &PathBuf| {
        let source = Source::of_user(path);
        let Some(problem) = source.problem else { return Ok(source) };
        problem.excerpt.lines().for_each(|line| _ = writeln!(io::stderr(), "    {line}"));
        Err(anyhow::anyhow!(problem.message))
    };
    files.iter().map(checked).collect()
}

pub fn report(scope: &Scope, users: &[Source], as_json: bool) -> anyhow::Result<()> {
    let catalogue = terminal::with_progress(|progress| match users {
        [] => Catalogue::of(&scope.trace, &[], progress),
        _ => Catalogue::offering(&scope.trace, users, progress),
    })?;
    catalogue.problems.iter().for_each(|(_, problem)| terminal::warn(&problem.message));
    let mut views = Vec::new();
    for offer @ Offer { view, lack, .. } in &catalogue.offers {
        if let Some(lack) = lack {
            terminal::warn(&format!("\"{}\" does not apply: it needs {lack}", view.title));
            continue;
        }
        match terminal::with_progress(|progress| view.evaluate(scope, progress)) {
            Ok(data) => views.push(answer(offer, &data)),
            Err(error) if users.is_empty() => {
                terminal::warn(&format!("\"{}\" is left out: {error}", view.title))
            }
            Err(error) => anyhow::bail!("\"{}\": {error}", view.title),
        }
    }
    let most_lines = if users.is_empty() { MAX_LINES } else { usize::MAX };
    terminal::report(&Report { views }, as_json, |report, out| {
        if report.views.is_empty() {
            writeln!(out, "No view applies.")?;
        }
        report.views.iter().try_for_each(|answer| table(answer, most_lines, out))
    })
}

fn answer(offer: &Offer, data: &ViewData) -> Answer {
    let number = |value: &Option<f64>| match *value {
        Some(whole) if whole.fract() == 0.0 && whole.abs() < i64::MAX as f64 => (whole as i64).into(),
        other => other.into(),
    };
    let row = |cell: &Cell| Row {
        group: (0..data.axes.len())
            .map(|axis| data.tick(cell, axis))
            .map(|tick| tick.time.as_ref().map_or(tick.text.clone().into(), |bin| bin.start.into()))
            .collect(),
        values: cell.values.iter().map(number).collect(),
    };
    Answer {
        title: offer.view.title.clone(),
        kind: offer.kind.clone(),
        mark: data.mark,
        groups: data.axes.iter().map(|axis| axis.title.clone()).collect(),
        measures: data.columns.clone(),
        rows: data.cells.iter().map(row).collect(),
        sheet: sheet(data),
    }
}

/// The figures come first, since names are of any length.
fn table(answer: &Answer, most_lines: usize, out: &mut dyn Write) -> io::Result<()> {
    let Sheet { columns, rows } = &answer.sheet;
    let titles = columns.iter().map(|column| text::printable(&column.title)).collect();
    let shown = rows.iter().take(most_lines).map(|row| row.iter().map(Value::text).collect());
    let lines: Vec<Vec<String>> = [titles].into_iter().chain(shown).collect();
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..columns.len()).map(|column| width(column).min(WIDEST_TEXT)).collect();
    writeln!(out, "{}", text::printable(&format!("{}: {}", answer.kind, answer.title)))?;
    for line in &lines {
        let figures =
            (answer.groups.len()..columns.len()).map(|at| format!("{:>1$}", line[at], widths[at].max(9)));
        let groups = (0..answer.groups.len()).map(|at| format!("{:1$}", line[at], widths[at]));
        writeln!(out, "{}", figures.chain(groups).collect::<Vec<_>>().join("  ").trim_end())?;
    }
    if rows.len() > most_lines {
        writeln!(
            out,
            "and {}, which --json has",
            text::counted((rows.len() - most_lines) as u64, "more row")
        )?;
    }
    writeln!(out)
}
