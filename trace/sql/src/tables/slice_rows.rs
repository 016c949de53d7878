//! Gathers slices into the columns of a batch.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, StringViewBuilder, UInt32Array};
use arrow::buffer::NullBuffer;
use datafusion::common::Result;
use tracescape_core::model::ArgsReader;
use tracescape_core::{Layer, Slice, SliceId, Trace};

use super::labels::Labels;
use super::scan::{BATCH_ROWS, Output};
use crate::ids::Ids;

/// No value of the table is this.
pub(super) const NULL: i64 = i64::MIN;
pub(super) const BATCH_TEXT: usize = 4 << 20;

/// In the table's order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Column {
    Id,
    Parent,
    Track,
    Name,
    Category,
    Role,
    Start,
    Duration,
    SelfTime,
    Depth,
    Args,
    /// Only a query that is grouped by names has it.
    NameNumber,
}

impl Column {
    pub const ALL: [Self; 12] = {
        use Column::*;
        [Id, Parent, Track, Name, Category, Role, Start, Duration, SelfTime, Depth, Args, NameNumber]
    };

    fn of_label(self) -> Option<usize> {
        [Self::Name, Self::Category, Self::Role].iter().position(|&own| own == self)
    }
}

/// What only a sweep through the stack tells.
#[derive(Clone, Copy, Default)]
pub(super) struct Kinship {
    pub parent: i64,
    pub self_time: i64,
}

pub(super) struct Rows<'a> {
    trace: &'a Trace,
    output: &'a Output,
    ids: Arc<Ids>,
    texts: Arc<Labels>,
    /// The wanted ones. Those of text have no numbers.
    columns: Vec<(Column, Vec<i64>)>,
    labels: Option<Vec<u32>>,
    args: Option<(StringViewBuilder, ArgsReader)>,
    len: usize,
    text_len: usize,
}

impl<'a> Rows<'a> {
    pub fn new(trace: &'a Trace, columns: &[Column], output: &'a Output) -> Self {
        Self {
            trace,
            output,
            ids: Ids::of(trace),
            texts: Labels::of(trace),
            columns: columns.iter().map(|&column| (column, Vec::new())).collect(),
            labels: columns.iter().any(|column| column.of_label().is_some()).then(Vec::new),
            args: columns.contains(&Column::Args).then(Default::default),
            len: 0,
            text_len: 0,
        }
    }

    #[inline]
    pub fn id(&self, slice: SliceId) -> i64 {
        self.ids.id(slice)
    }

    /// Slices of one row, each with how many places it lies after the `first`.
    #[inline]
    pub fn add(
        &mut self,
        first: SliceId,
        slices: impl ExactSizeIterator<Item = (usize, Slice)> + Clone,
        kinship: Kinship,
    ) -> Result<()> {
        let (count, first_id, origin) = (slices.len(), self.ids.id(first), self.trace.start_ns());
        for (column, values) in &mut self.columns {
            let (slices, mut fill) = (slices.clone(), None);
            match column {
                Column::Id => values.extend(slices.map(|(at, _)| first_id + at as i64)),
                Column::Start => values.extend(slices.map(|(_, slice)| origin + slice.start)),
                Column::Duration => values
                    .extend(slices.map(|(_, slice)| if slice.unfinished { NULL } else { slice.duration() })),
                Column::NameNumber => {
                    values.extend(slices.map(|(_, slice)| self.texts.name_numbers[slice.label.index()]))
                }
                Column::Parent => fill = Some(kinship.parent),
                Column::SelfTime => fill = Some(kinship.self_time),
                Column::Track => fill = Some(first.track.index() as i64),
                Column::Depth => {
                    fill = Some(if let Layer::Depth(depth) = first.layer { depth.into() } else { NULL })
                }
                Column::Name | Column::Category | Column::Role | Column::Args => {}
            }
            fill.into_iter().for_each(|value| values.resize(values.len() + count, value));
        }
        if let Some(labels) = &mut self.labels {
            labels.extend(slices.clone().map(|(_, slice)| slice.label.index() as u32));
        }
        if let Some((texts, reader)) = &mut self.args {
            for json in slices.map(|(_, slice)| reader.json(self.trace, &slice)) {
                self.text_len += json.len();
                texts.append_option((!json.is_empty()).then(|| String::from_utf8_lossy(&json)));
            }
        }
        self.len += count;
        if self.len >= BATCH_ROWS || self.text_len >= BATCH_TEXT { self.flush() } else { Ok(()) }
    }

    #[inline(never)]
    pub fn flush(&mut self) -> Result<()> {
        if self.len == 0 {
            return Ok(());
        }
        let labels = self.labels.as_mut().map(|own| std::mem::replace(own, Vec::with_capacity(own.len())));
        let labels = UInt32Array::from(labels.unwrap_or_default());
        let array = |(column, values): &mut (Column, Vec<i64>)| match (column.of_label(), &mut self.args) {
            (Some(text), _) => self.texts.column(text, &labels),
            (_, Some((texts, _))) if *column == Column::Args => Ok(Arc::new(texts.finish()) as _),
            _ => Ok(numbers(std::mem::replace(values, Vec::with_capacity(values.len())))),
        };
        let arrays = self.columns.iter_mut().map(array).collect::<Result<_>>()?;
        self.text_len = 0;
        self.output.send(std::mem::take(&mut self.len), arrays)
    }
}

pub(super) fn numbers(values: Vec<i64>) -> ArrayRef {
    let nulls =
        values.contains(&NULL).then(|| NullBuffer::from_iter(values.iter().map(|&value| value != NULL)));
    Arc::new(Int64Array::new(values.into(), nulls))
}
