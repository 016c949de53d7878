//! Gives each slice of a queue its depth.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Refusal, deep_rows};
use crate::memory::Memory;
use crate::model::{Nanos, Row, Slice};

/// Rows of one track. Slices that need more go on in a further track.
pub const MAX_DEPTH: usize = 16_384;

/// What the nesting of all queues shares.
pub(super) struct Room<'a> {
    pub memory: &'a Arc<Memory>,
    pub refusal: &'a Refusal,
    pub deep_rows: AtomicUsize,
    pub lanes: AtomicUsize,
}

/// Takes slices by start, and of those with the same start the outer first.
pub(super) struct Nesting<'a> {
    room: &'a Room<'a>,
    is_async: bool,
    rounding: Nanos,
    tracks: Vec<Vec<Row>>,
    open: OpenRows,
}

impl<'a> Nesting<'a> {
    /// A slice that passes another's end by no more than `rounding` is cut to fit in it.
    pub fn of_calls(rounding: Nanos, room: &'a Room) -> Self {
        Self { room, is_async: false, rounding, tracks: Vec::new(), open: OpenRows::default() }
    }

    pub fn of_unrelated(room: &'a Room) -> Self {
        Self { is_async: true, ..Self::of_calls(0, room) }
    }

    pub fn push(&mut self, mut slice: Slice) {
        self.open.advance(slice.start);
        let shallowest = if self.is_async { 0 } else { self.fit(&mut slice) };
        let depth = self.open.place(&slice, shallowest);
        if depth / MAX_DEPTH == self.tracks.len() {
            self.tracks.push(Vec::with_capacity(1));
        }
        let is_deep = deep_rows(depth + 1) > 0;
        let (rows, depth) = (&mut self.tracks[depth / MAX_DEPTH], depth % MAX_DEPTH);
        if depth == rows.len() {
            rows.push(Row::within(self.room.memory));
            if is_deep {
                self.room.refusal.allows_deep_rows(self.room.deep_rows.fetch_add(1, Relaxed) + 1);
            }
        }
        rows[depth].push(slice);
    }

    /// Gives the depth below its container.
    fn fit(&self, slice: &mut Slice) -> usize {
        // One that lies mostly past the other's end follows it.
        let slack = if slice.unfinished { 0 } else { self.rounding.min((slice.duration() - 1).max(0) / 2) };
        let depth = self.open.below_container((slice.end - slack).max(slice.start + 1));
        if let Some(container) = depth.checked_sub(1) {
            slice.end = slice.end.min(self.open.ends[container]);
        }
        depth
    }

    /// The rows of one track, or of several when the slices pile up past [`MAX_DEPTH`].
    pub fn into_tracks(self) -> Vec<Vec<Row>> {
        self.tracks
    }
}

/// The end of each row's last slice, up to the deepest row that is still busy.
///
/// `levels` has the least and greatest end of each whole 16 rows, then of each 256, and so on, so
/// that a million slices which all overlap do not cost a million squared.
#[derive(Default)]
struct OpenRows {
    ends: Vec<Nanos>,
    levels: Vec<Vec<Bounds>>,
}

type Bounds = (Nanos, Nanos);

const FAN_OUT: usize = 16;

/// How many rows one group of that level spans.
fn span(level: usize) -> usize {
    FAN_OUT << (FAN_OUT.ilog2() as usize * level)
}

fn enclose(bounds: impl Iterator<Item = Bounds>) -> Bounds {
    bounds.fold((Nanos::MAX, Nanos::MIN), |all, one| (all.0.min(one.0), all.1.max(one.1)))
}

impl OpenRows {
    fn advance(&mut self, now: Nanos) {
        while self.ends.pop_if(|end| *end <= now).is_some() {}
        for (level, groups) in self.levels.iter_mut().enumerate() {
            groups.truncate(self.ends.len() / span(level));
        }
    }

    fn place(&mut self, slice: &Slice, shallowest: usize) -> usize {
        let depth = self.first_free(shallowest, slice.start);
        match self.ends.get_mut(depth) {
            Some(end) => *end = slice.end,
            None => self.ends.push(slice.end),
        }
        self.update_groups(depth);
        depth
    }

    fn update_groups(&mut self, depth: usize) {
        for level in 0.. {
            let group = depth / span(level);
            if (group + 1) * span(level) > self.ends.len() {
                return;
            }
            let members = group * FAN_OUT..(group + 1) * FAN_OUT;
            let bounds = match level {
                0 => enclose(self.ends[members].iter().map(|&end| (end, end))),
                _ => enclose(self.levels[level - 1][members].iter().copied()),
            };
            if level == self.levels.len() {
                self.levels.push(Vec::new());
            }
            match self.levels[level].get_mut(group) {
                Some(known) => *known = bounds,
                None => self.levels[level].push(bounds),
            }
        }
    }

    /// The span of the widest group that holds `row`, has an edge at `edge` and `can_skip`, or 1.
    fn stride(&self, row: usize, edge: usize, can_skip: impl Fn(Bounds) -> bool) -> usize {
        let skippable = self.levels.iter().enumerate().take_while(|(level, groups)| {
            edge.is_multiple_of(span(*level))
                && groups.get(row / span(*level)).is_some_and(|&group| can_skip(group))
        });
        skippable.last().map_or(1, |(level, _)| span(level))
    }

    fn below_container(&self, until: Nanos) -> usize {
        let contains = |end: Nanos| end >= until;
        let mut depth = self.ends.len();
        while depth > 0 && !contains(self.ends[depth - 1]) {
            depth -= self.stride(depth - 1, depth, |(_, greatest)| !contains(greatest));
        }
        depth
    }

    fn first_free(&self, mut depth: usize, time: Nanos) -> usize {
        while self.ends.get(depth).is_some_and(|&end| end > time) {
            depth += self.stride(depth, depth, |(least, _)| least > time);
        }
        depth
    }
}
