//! `counter`: the samples of all counters. Filters on name, track and time spare pages.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, StringViewArray, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::DataType::{self, Float64, Int64, Utf8View};
use arrow::record_batch::RecordBatch;
use datafusion::common::Result;
use tracescape_core::Nanos;
use tracescape_core::model::internals;

use super::scan::{BATCH_ROWS, Output, Plan, Scanner, Wanted};
use super::slice_rows::numbers;
use super::{bounds, labels};

pub(super) static COLUMNS: [(&str, DataType, &str); 4] = [
    ("track_id", Int64, "of its track"),
    ("name", Utf8View, "the counter's"),
    ("ts", Int64, "on the trace's clock, in ns"),
    ("value", Float64, "it holds until the next sample"),
];

pub(super) const SCANNER: Scanner = Scanner { plan, applies: |_| false };

fn plan(Wanted { source, session, columns, filters }: &Wanted) -> Result<Plan> {
    let (trace, columns) = (source.trace.clone(), columns.clone());
    let (first, counters) = (trace.tracks().len() as i64, trace.counters());
    let names: ArrayRef =
        Arc::new(StringViewArray::from_iter_values(counters.iter().map(|counter| counter.name())));
    let tracks = numbers((first..).take(counters.len()).collect());
    let all = RecordBatch::try_from_iter_with_nullable([
        ("track_id", tracks, true),
        ("name", names.clone(), true),
    ])?;
    let passing = labels::passing(*session, filters, &all)?;
    let wanted = Vec::from_iter((0..counters.len()).filter(|&at| passing.as_ref().is_none_or(|own| own[at])));
    let time = bounds::times(&bounds::of_column(filters, "ts"), &trace);
    let rows = wanted.iter().map(|&at| counters[at].samples().len()).sum();
    let produce = move |[nth, shares]: [usize; 2], output: &Output| {
        let of_counter = |&at: &usize| {
            internals::samples_during(&trace.counters()[at], &time)
                .map(move |(time, value)| (at, time, value))
        };
        let mut samples = wanted.iter().skip(nth).step_by(shares).flat_map(of_counter).peekable();
        while samples.peek().is_some() {
            let batch: Vec<(usize, Nanos, f64)> = samples.by_ref().take(BATCH_ROWS).collect();
            let each = batch.iter();
            let column = |&column: &usize| {
                Ok(match column {
                    0 => numbers(each.clone().map(|own| first + own.0 as i64).collect()),
                    1 => take(
                        &names,
                        &UInt32Array::from_iter_values(each.clone().map(|own| own.0 as u32)),
                        None,
                    )?,
                    2 => numbers(each.clone().map(|own| trace.start_ns() + own.1).collect()),
                    _ => Arc::new(Float64Array::from_iter_values(each.clone().map(|own| own.2))),
                })
            };
            output.send(batch.len(), columns.iter().map(column).collect::<Result<_>>()?)?;
            output.advance(batch.len())?;
        }
        Ok(())
    };
    Ok(Plan { scanned: rows, rows, produce: Arc::new(produce) })
}
