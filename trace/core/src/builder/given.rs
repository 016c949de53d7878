//! Rows for slices that come with their depths, but out of order.

use std::sync::Arc;

use crate::memory::Memory;
use crate::model::{Row, Slice};

/// Each row with its latest slice, which waits since one of no length may yet come before it.
#[derive(Default)]
pub(super) struct GivenRows(Vec<(Row, Option<Slice>)>);

impl GivenRows {
    /// Takes slices by start, the longer first. Tells whether its row was free.
    #[inline]
    pub fn push(&mut self, slice: Slice, depth: usize, memory: &Arc<Memory>) -> bool {
        self.0.resize_with(self.0.len().max(depth + 1), || (Row::within(memory), None));
        let (row, latest) = &mut self.0[depth];
        match *latest {
            Some(longer) if longer.end > slice.start && longer.start != slice.end => return false,
            Some(longer) if longer.end > slice.start => row.push(slice),
            _ => latest.replace(slice).into_iter().for_each(|before| row.push(before)),
        }
        true
    }

    /// None if it got no slice.
    pub fn into_rows(self) -> Option<Vec<Row>> {
        let finish = |(mut row, latest): (Row, Option<Slice>)| {
            latest.into_iter().for_each(|last| row.push(last));
            row
        };
        Some(Vec::from_iter(self.0.into_iter().map(finish))).filter(|rows| !rows.is_empty())
    }
}
