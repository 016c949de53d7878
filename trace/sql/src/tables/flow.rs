//! `flow`: launches, messages and dependences. Filters on time spare pages.

use std::sync::Arc;

use arrow::array::UInt32Array;
use arrow::datatypes::DataType::{self, Int64, Utf8View};
use datafusion::common::Result;
use tracescape_analysis::communication::message_bytes;
use tracescape_core::model::internals;
use tracescape_core::{Flow, Nanos};

use super::bounds;
use super::labels::Labels;
use super::scan::{BATCH_ROWS, Output, Plan, Scanner, Wanted};
use super::slice_rows::{NULL, numbers};
use crate::ids::Ids;

pub(super) static COLUMNS: [(&str, DataType, &str); 6] = [
    ("slice_out", Int64, "the slice that it leaves"),
    ("slice_in", Int64, "the slice that it reaches"),
    ("bytes", Int64, "of a message; null for any other flow"),
    ("name", Utf8View, ""),
    ("ts_out", Int64, "when it leaves"),
    ("ts_in", Int64, "when it arrives"),
];

pub(super) const SCANNER: Scanner = Scanner { plan, applies: |_| false };

fn plan(Wanted { source, columns, filters, .. }: &Wanted) -> Result<Plan> {
    let (trace, columns) = (source.trace.clone(), columns.clone());
    let narrowed = ["ts_out", "ts_in"]
        .map(|column| bounds::of_column(filters, column))
        .into_iter()
        .find(|own| *own != bounds::ANY);
    // A flow's end may lie outside the trace.
    let own = |time: i64| time.saturating_sub(trace.start_ns());
    let time = narrowed
        .map_or(Nanos::MIN..Nanos::MAX, |bounds| own(*bounds.start())..own(*bounds.end()).saturating_add(1));
    let size =
        |label| message_bytes(&trace, label).map_or(NULL, |bytes| bytes.try_into().unwrap_or(i64::MAX));
    let (rows, sizes) = (trace.flows().len(), Vec::from_iter(trace.labels().map(size)));
    let produce = move |[nth, shares]: [usize; 2], output: &Output| {
        let (ids, labels, origin) = (Ids::of(&trace), Labels::of(&trace), trace.start_ns());
        let pages = internals::flows(&trace).pages_near(&time).skip(nth).step_by(shares);
        let mut flows = pages.flat_map(|page| page.read()).peekable();
        while flows.peek().is_some() {
            let batch: Vec<Flow> = flows.by_ref().take(BATCH_ROWS).collect();
            let each = batch.iter();
            let column = |&column: &usize| {
                Ok(numbers(match column {
                    0 => each.clone().map(|flow| ids.id(flow.from.slice)).collect(),
                    1 => each.clone().map(|flow| ids.id(flow.to.slice)).collect(),
                    2 => each.clone().map(|flow| sizes[flow.label.index()]).collect(),
                    3 => {
                        return labels.column(
                            0,
                            &UInt32Array::from_iter_values(
                                each.clone().map(|flow| flow.label.index() as u32),
                            ),
                        );
                    }
                    4 => each.clone().map(|flow| origin + flow.from.time).collect(),
                    _ => each.clone().map(|flow| origin + flow.to.time).collect(),
                }))
            };
            output.send(batch.len(), columns.iter().map(column).collect::<Result<_>>()?)?;
            output.advance(batch.len())?;
        }
        Ok(())
    };
    Ok(Plan { scanned: rows, rows, produce: Arc::new(produce) })
}
