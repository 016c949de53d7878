//! `sample`: sampled stacks. Filters on time and track spare blocks.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewBuilder, UInt32Array};
use arrow::datatypes::DataType::{self, Int64, Utf8View};
use datafusion::common::Result;
use tracescape_core::sampled::{self, Sample};
use tracescape_core::{Trace, TrackId};

use super::bounds;
use super::labels::Labels;
use super::scan::{BATCH_ROWS, Output, Plan, Scanner, Wanted};
use super::slice_rows::{BATCH_TEXT, NULL, numbers};

pub(super) static COLUMNS: [(&str, DataType, &str); 6] = [
    ("name", Utf8View, "of its innermost frame"),
    ("category", Utf8View, "that frame's library or script"),
    ("track_id", Int64, "of its thread's samples"),
    ("ts", Int64, "on the trace's clock, in ns; null in a profile without times"),
    ("count", Int64, "how many samples the row stands for"),
    ("stack", Utf8View, "the names from the outermost on, parted by semicolons"),
];
const FIRST_NUMBER: usize = 2;
const STACK: usize = 5;

pub(super) const SCANNER: Scanner = Scanner { plan, applies: |_| false };

#[derive(Default)]
struct Rows {
    labels: Vec<u32>,
    numbers: [Vec<i64>; STACK - FIRST_NUMBER],
    stacks: StringViewBuilder,
    text_len: usize,
}

impl Rows {
    fn add(&mut self, trace: &Trace, track: TrackId, sample: &Sample, has_stack: bool) {
        self.labels.extend(sample.frames.last().map(|frame| frame.label.index() as u32));
        let own = [
            track.index() as i64,
            sample.time.map_or(NULL, |time| trace.start_ns() + time),
            sample.count as i64,
        ];
        self.numbers.iter_mut().zip(own).for_each(|(column, value)| column.push(value));
        if has_stack {
            let stack = Vec::from_iter(sample.frames.iter().map(|frame| trace.name(frame.label))).join(";");
            self.text_len += stack.len();
            self.stacks.append_value(stack);
        }
    }

    fn send(mut self, trace: &Trace, columns: &[usize], output: &Output) -> Result<()> {
        let labels = UInt32Array::from(self.labels);
        let column = |&column: &usize| match column {
            ..FIRST_NUMBER => Labels::of(trace).column(column, &labels),
            STACK => Ok(Arc::new(self.stacks.finish()) as ArrayRef),
            _ => Ok(numbers(std::mem::take(&mut self.numbers[column - FIRST_NUMBER]))),
        };
        output.send(labels.len(), columns.iter().map(column).collect::<Result<_>>()?)?;
        output.advance(labels.len())
    }
}

fn plan(Wanted { source, columns, filters, .. }: &Wanted) -> Result<Plan> {
    let (trace, columns, ids) =
        (source.trace.clone(), columns.clone(), bounds::of_column(filters, "track_id"));
    let tracks = Vec::from_iter(
        sampled::all_tracks(&trace).into_iter().filter(|track| ids.contains(&(track.index() as i64))),
    );
    let time = bounds::times(&bounds::of_column(filters, "ts"), &trace);
    let rows = tracks.iter().map(|&track| sampled::len(&trace, track)).sum();
    let produce = move |[nth, shares]: [usize; 2], output: &Output| {
        let mut rows = Rows::default();
        for &track in tracks.iter().skip(nth).step_by(shares) {
            sampled::each(&trace, track, &time, |sample| {
                rows.add(&trace, track, &sample, columns.contains(&STACK));
                let is_full = rows.labels.len() >= BATCH_ROWS || rows.text_len >= BATCH_TEXT;
                if is_full { std::mem::take(&mut rows).send(&trace, &columns, output) } else { Ok(()) }
            })?;
        }
        rows.send(&trace, &columns, output)
    };
    Ok(Plan { scanned: rows, rows, produce: Arc::new(produce) })
}
