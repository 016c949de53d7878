//! `track`: threads and streams, and after them the counters.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use arrow::datatypes::DataType::{self, Int64, Utf8View};
use datafusion::common::Result;
use tracescape_analysis::communication::Ranks;
use tracescape_core::model::internals;

use super::scan::{Output, Plan, Scanner, Wanted};
use super::slice_rows::{NULL, numbers};

pub(super) static COLUMNS: [(&str, DataType, &str); 6] = [
    ("id", Int64, "the track's"),
    ("name", Utf8View, "of the thread, stream or counter"),
    ("device", Utf8View, "its process or GPU"),
    ("host", Utf8View, "null if the trace names none"),
    ("rank", Int64, "null if it belongs to none"),
    ("type", Utf8View, "queue, async or counter"),
];

pub(super) const SCANNER: Scanner = Scanner { plan, applies: |_| false };

fn plan(Wanted { source, columns, .. }: &Wanted) -> Result<Plan> {
    let (trace, ranks) = (&source.trace, Ranks::of(&source.trace));
    let of_track = |track| if internals::is_async(track) { "async" } else { "queue" };
    let queues = trace.tracks().iter().map(|track| (track.name(), track.device(), of_track(track)));
    let all = Vec::from_iter(
        queues.chain(trace.counters().iter().map(|own| (own.name(), own.device(), "counter"))),
    );
    let texts = |texts: Vec<Option<&str>>| Arc::new(StringViewArray::from(texts)) as ArrayRef;
    let host = |device: usize| {
        Some(trace.hosts()[trace.devices()[device].host()].name()).filter(|own| !own.is_empty())
    };
    let column = |&column: &usize| match column {
        0 => numbers((0..all.len() as i64).collect()),
        1 => texts(all.iter().map(|own| Some(own.0)).collect()),
        2 => texts(all.iter().map(|own| Some(trace.devices()[own.1].name())).collect()),
        3 => texts(all.iter().map(|own| host(own.1)).collect()),
        4 => numbers(all.iter().map(|own| ranks.of_devices()[own.1].map_or(NULL, i64::from)).collect()),
        _ => texts(all.iter().map(|own| Some(own.2)).collect()),
    };
    let (rows, arrays) = (all.len(), Vec::from_iter(columns.iter().map(column)));
    let produce = move |_, output: &Output| output.send(rows, arrays.clone());
    Ok(Plan { scanned: 0, rows, produce: Arc::new(produce) })
}
