//! A query's rows as a filter, or as a track.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::Int64Type;
use arrow::record_batch::RecordBatch;
use tracescape_analysis::filter::{Picks, Query};
use tracescape_core::added::Span;
use tracescape_core::{Error, Nanos, Progress, SliceId, SliceSet, Trace};

use crate::cells::{self, Cell};
use crate::ids::Ids;
use crate::lineage::Meaning;
use crate::run::run;

const MAX_SPANS: usize = 1_000_000;

fn unusable(cause: impl Into<String>) -> Error {
    Error::unusable("the query", cause)
}

/// Those of the first column that has slices' ids.
fn slices<'a>(ids: &'a Ids, batch: &'a RecordBatch) -> Option<impl Iterator<Item = SliceId> + 'a> {
    let at = batch.schema().fields().iter().position(|field| Meaning::of(field) == Some(Meaning::Slice))?;
    Some(batch.column(at).as_primitive_opt::<Int64Type>()?.iter().filter_map(|id| ids.slice(id?)))
}

/// Runs the `sql=` terms of a filter, so that a matcher of it can be made.
pub fn answer_terms(trace: &Arc<Trace>, query: &Query, progress: &Progress) -> Result<(), Error> {
    let picks = Picks::of(trace);
    for sql in query.sql().filter(|sql| picks.get(sql).is_none()) {
        let (ids, mut set) = (Ids::of(trace), SliceSet::default());
        run(trace, sql, None, progress, &mut |batch| {
            let slices = slices(&ids, &batch)
                .ok_or_else(|| unusable("as a filter, it needs a column of slices' ids"))?;
            slices.for_each(|slice| set.insert(trace, slice));
            Ok(())
        })?;
        picks.insert(sql, set);
    }
    Ok(())
}

/// From the columns `ts`, `dur` and `name`, or else from the slices whose ids it has.
pub fn spans(trace: &Arc<Trace>, sql: &str, progress: &Progress) -> Result<Vec<Span>, Error> {
    let (ids, mut spans) = (Ids::of(trace), Vec::new());
    run(trace, sql, Some(MAX_SPANS + 1), progress, &mut |batch| {
        let column = |name: &str| batch.column_by_name(name).map(cells::column).transpose();
        if let (Some(starts), Some(lengths)) = (column("ts")?, column("dur")?) {
            let mut names = column("name")?.unwrap_or_default().into_iter();
            for (start, length) in starts.iter().zip(&lengths) {
                spans.push(span(trace, start, length, names.next())?);
            }
            return Ok(());
        }
        let slices = slices(&ids, &batch)
            .ok_or_else(|| unusable("as a track, it needs ts and dur, or slices' ids"))?;
        spans.extend(slices.map(|id| trace.slice(id)).map(|slice| Span {
            start: slice.start,
            end: (!slice.unfinished).then_some(slice.end),
            name: trace.name(slice.label).to_owned(),
        }));
        Ok(())
    })?;
    if spans.len() > MAX_SPANS { Err(unusable("a track takes a million rows at most")) } else { Ok(spans) }
}

fn span(trace: &Trace, start: &Cell, length: &Cell, name: Option<Cell>) -> Result<Span, Error> {
    let nanos = |cell: &Cell| match *cell {
        Cell::Whole(whole) => Some(whole),
        Cell::Real(real) if real.is_finite() => Some(real.round() as i128),
        _ => None,
    };
    let start = nanos(start)
        .ok_or_else(|| unusable("a row's ts is no number"))?
        .saturating_sub(trace.start_ns().into());
    let end = match length {
        Cell::Null => None,
        _ => Some(
            nanos(length)
                .filter(|&own| own >= 0)
                .ok_or_else(|| unusable("a row's dur is negative, or no number"))?,
        ),
    };
    let (end, last) = (end.map(|length| start.saturating_add(length)), i128::from(trace.duration()));
    if start > last || end.unwrap_or(last) < 0 {
        return Err(unusable("a row lies outside the trace, whose ts go from trace_start() to trace_end()"));
    }
    let name = match name {
        Some(Cell::Text(text)) => text,
        Some(other) => tracescape_analysis::sheet::Value::from(other).text(),
        None => String::new(),
    };
    let within = |time: i128| time.clamp(0, last) as Nanos;
    Ok(Span { start: within(start), end: end.map(within), name })
}
