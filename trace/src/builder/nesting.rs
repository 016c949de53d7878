//! Gives each slice of a queue its depth.

use std::cmp::Reverse;

use crate::model::{Nanos, Row, Slice};

/// Rows of one track. Slices that need more go on in a further track.
pub(crate) const MAX_DEPTH: usize = 16_384;

/// The rows of one track, or of several when the slices pile up past [`MAX_DEPTH`].
pub(super) fn nest(mut slices: Vec<Slice>, is_async: bool) -> Vec<Vec<Row>> {
    // Stable: of two slices with the same times, the first reported is the outer.
    slices.sort_by_key(|slice| (slice.start, Reverse(slice.end)));
    let mut rows: Vec<Row> = Vec::new();
    let mut open = OpenRows::default();
    for slice in slices {
        let depth = open.place(&slice, is_async);
        if depth == rows.len() {
            rows.push(Row::new());
        }
        rows[depth].push(slice);
    }
    let mut rows = rows.into_iter().peekable();
    std::iter::from_fn(|| rows.peek().is_some().then(|| rows.by_ref().take(MAX_DEPTH).collect())).collect()
}

/// The end of each row's last slice, up to the deepest row that is still busy.
///
/// `groups` has the least and greatest end of each 256 rows, so that a million slices which all
/// overlap do not cost a million squared.
#[derive(Default)]
struct OpenRows {
    ends: Vec<Nanos>,
    groups: Vec<(Nanos, Nanos)>,
}

const GROUP: usize = 256;

impl OpenRows {
    fn place(&mut self, slice: &Slice, is_async: bool) -> usize {
        while self.ends.pop_if(|end| *end <= slice.start).is_some() {}
        self.groups.truncate(self.ends.len() / GROUP);
        let shallowest = if is_async { 0 } else { self.below_container(slice) };
        let depth = self.first_free(shallowest, slice.start);
        match self.ends.get_mut(depth) {
            Some(end) => *end = slice.end,
            None => self.ends.push(slice.end),
        }
        let group = depth / GROUP;
        if let Some(ends) = self.ends.get(group * GROUP..(group + 1) * GROUP) {
            let bounds =
                ends.iter().fold((Nanos::MAX, Nanos::MIN), |(low, high), &end| (low.min(end), high.max(end)));
            match self.groups.get_mut(group) {
                Some(known) => *known = bounds,
                None => self.groups.push(bounds),
            }
        }
        depth
    }

    fn below_container(&self, slice: &Slice) -> usize {
        let contains = |end: Nanos| end >= slice.end && end > slice.start;
        let mut depth = self.ends.len();
        while depth > 0 && !contains(self.ends[depth - 1]) {
            let skip = depth.is_multiple_of(GROUP) && !contains(self.groups[depth / GROUP - 1].1);
            depth -= if skip { GROUP } else { 1 };
        }
        depth
    }

    fn first_free(&self, mut depth: usize, time: Nanos) -> usize {
        while self.ends.get(depth).is_some_and(|&end| end > time) {
            let skip = depth.is_multiple_of(GROUP)
                && self.groups.get(depth / GROUP).is_some_and(|group| group.0 > time);
            depth += if skip { GROUP } else { 1 };
        }
        depth
    }
}
