//! A query's first rows as a sheet, and what a click on each leads to.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tracescape_analysis::sheet::{Sheet, Value};
use tracescape_core::{Error, Nanos, Progress, Trace};
use tracescape_scene::selection::Selection;
use tracescape_sql::{Ids, Meaning, SqlError, cells};

pub const MAX_ROWS: usize = 100_000;

pub enum Target {
    Place(Selection),
    Name(String),
}

pub struct Answer {
    pub sheet: Arc<Sheet>,
    /// By row.
    pub targets: Vec<Option<Target>>,
    pub hint: &'static str,
    pub has_slices: bool,
    /// It has `ts` and `dur`.
    pub has_spans: bool,
    pub is_whole: bool,
    pub took: Duration,
}

impl Answer {
    pub fn of(trace: &Arc<Trace>, sql: &str, progress: &Progress) -> Result<Self, SqlError> {
        let (start, mut sheet, mut meanings) = (Instant::now(), Sheet::default(), Vec::new());
        tracescape_sql::run(trace, sql, Some(MAX_ROWS + 1), progress, &mut |batch| {
            let Sheet { columns, rows } = cells::sheet(&batch)?;
            meanings = batch.schema_ref().fields().iter().map(|field| Meaning::of(field)).collect();
            sheet.columns = columns;
            sheet.rows.extend(rows);
            Ok(())
        })?;
        let (took, is_whole) = (start.elapsed(), sheet.rows.len() <= MAX_ROWS);
        sheet.rows.truncate(MAX_ROWS);

        let meaning = |wanted: Meaning| meanings.iter().position(|&own| own == Some(wanted));
        let titled = |title: &str| sheet.columns.iter().position(|column| column.title == title);
        let (slice, span, name) =
            (meaning(Meaning::Slice), titled("ts").zip(titled("dur")), meaning(Meaning::Name));
        let ids = Ids::of(trace);
        let target = |row: &Vec<Value>| {
            let whole = |at: usize| {
                if let Value::Whole(whole) = row[at] { Nanos::try_from(whole).ok() } else { None }
            };
            match (slice, span) {
                (Some(at), _) => Some(Target::Place(Selection::Slice(ids.slice(whole(at)?)?))),
                (_, Some((ts, dur))) => {
                    let start = whole(ts)?
                        .checked_sub(trace.start_ns())
                        .filter(|own| (0..=trace.duration()).contains(own))?;
                    let end = start.saturating_add(whole(dur)?).min(trace.duration()).max(start + 1);
                    Some(Target::Place(Selection::Range(start..end)))
                }
                _ => Some(Target::Name(row[name?].words()?.to_owned())),
            }
        };
        let targets = sheet.rows.iter().map(target).collect();
        for row in &mut sheet.rows {
            row.iter_mut().zip(&meanings).for_each(|(value, &meaning)| dress(value, meaning));
        }
        let hint = match slice.is_some() || span.is_some() {
            true => "Click to select it, double-click to go there.",
            false => name.map_or("", |_| "Click to mark that name in the scene."),
        };
        let (has_slices, has_spans) = (slice.is_some(), span.is_some());
        Ok(Self { sheet: sheet.into(), targets, hint, has_slices, has_spans, is_whole, took })
    }

    pub fn row_of(&self, selection: &Selection) -> Option<usize> {
        self.targets.iter().position(|target| matches!(target, Some(Target::Place(own)) if own == selection))
    }
}

/// Durations get their unit, names their colour, and fractions fewer digits.
fn dress(value: &mut Value, meaning: Option<Meaning>) {
    *value = match (std::mem::replace(value, Value::None), meaning) {
        (Value::Whole(nanos), Some(Meaning::Duration)) => Value::Nanos(nanos),
        (Value::Text(name), Some(Meaning::Name)) => Value::Name(name),
        (figure @ Value::Figure(_), _) => match figure.size().filter(|own| own.is_finite()) {
            Some(nanos) if meaning == Some(Meaning::Duration) => Value::Nanos(nanos.round() as i128),
            number => number.map_or(figure, Value::Number),
        },
        (other, _) => other,
    }
}

/// All its rows, as `tracescape sql --csv` prints them.
pub fn write_csv(trace: &Arc<Trace>, sql: &str, out: &mut dyn Write, progress: &Progress) -> io::Result<()> {
    let mut is_first = true;
    let mut write = |batch| {
        let sheet = cells::sheet(&batch)?;
        let written = sheet.write_csv_part(std::mem::take(&mut is_first), 0..sheet.rows.len(), out);
        written.map_err(|cause| Error::write("the rows", cause))
    };
    tracescape_sql::run(trace, sql, None, progress, &mut write).map_err(io::Error::other)
}
