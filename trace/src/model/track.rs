use std::ops::Range;

use super::{Nanos, Row, Slice};

static EMPTY: Row = Row::new();

/// A position in [`Trace::tracks`](crate::Trace::tracks).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TrackId(u32);

impl TrackId {
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Which row of a track.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Layer {
    /// Depth 0 is outermost.
    Depth(u32),
    Instants,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct SliceId {
    pub track: TrackId,
    pub layer: Layer,
    pub index: usize,
}

impl SliceId {
    pub fn new(track: TrackId, layer: Layer, index: usize) -> Self {
        Self { track, layer, index }
    }
}

/// A machine, or one rank's file.
#[derive(Debug)]
pub struct Host {
    pub(crate) name: String,
    pub(crate) devices: Range<usize>,
}

impl Host {
    /// Empty when the trace names no host.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn devices(&self) -> Range<usize> {
        self.devices.clone()
    }
}

/// A process or a GPU.
#[derive(Debug)]
pub struct Device {
    pub(crate) name: String,
    pub(crate) host: usize,
    pub(crate) tracks: Range<usize>,
    pub(crate) counters: Range<usize>,
}

impl Device {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn host(&self) -> usize {
        self.host
    }

    pub fn tracks(&self) -> Range<usize> {
        self.tracks.clone()
    }

    pub fn counters(&self) -> Range<usize> {
        self.counters.clone()
    }
}

/// A queue of work: a thread, a stream, or a process's async slices.
#[derive(Debug)]
pub struct Track {
    pub(crate) name: String,
    pub(crate) device: usize,
    pub(crate) is_async: bool,
    pub(crate) rows: Vec<Row>,
    pub(crate) instants: Row,
}

impl Track {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn device(&self) -> usize {
        self.device
    }

    /// One row per depth, outermost first.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// Instants are slices of no length. A depth that the track does not reach is an empty row.
    pub fn row(&self, layer: Layer) -> &Row {
        match layer {
            Layer::Depth(depth) => self.rows.get(depth as usize).unwrap_or(&EMPTY),
            Layer::Instants => &self.instants,
        }
    }

    pub fn slice_count(&self) -> u64 {
        self.rows.iter().map(|row| row.len() as u64).sum()
    }

    /// For each depth, the parts of its slices during which every shallower row is idle.
    ///
    /// Only slices that overlap without nesting have such parts. They are the work that would go
    /// missing if the stack were cut off above them. Depths without any are left out.
    pub fn overhangs(&self) -> Vec<(u32, Row)> {
        let mut found: Vec<(u32, Row)> = Vec::new();
        let Some((outermost, deeper)) = self.rows.split_first() else { return found };
        let mut covered: Vec<Range<Nanos>> = Vec::new();
        if !deeper.is_empty() {
            cover(&mut covered, outermost);
        }
        for (depth, row) in (1..).zip(deeper) {
            let parts = uncovered(row, &covered);
            if !parts.is_empty() {
                cover(&mut covered, &parts);
                found.push((depth, parts));
            }
        }
        found
    }
}

fn cover(covered: &mut Vec<Range<Nanos>>, row: &Row) {
    covered.extend(row.iter().map(|slice| slice.start..slice.end));
    covered.sort_by_key(|span| span.start);
    covered.dedup_by(|next, last| {
        let joins = next.start <= last.end;
        if joins {
            last.end = last.end.max(next.end);
        }
        joins
    });
}

fn uncovered(row: &Row, mut covered: &[Range<Nanos>]) -> Row {
    let mut parts = Row::new();
    for slice in row.iter() {
        let mut start = slice.start;
        while start < slice.end {
            if covered.first().is_some_and(|span| span.end <= start) {
                covered = &covered[covered.partition_point(|span| span.end <= start)..];
            }
            let next = covered.first().map_or(slice.end..slice.end, Range::clone);
            if next.start > start {
                parts.push(Slice { start, end: next.start.min(slice.end), ..slice });
            }
            start = next.end;
        }
    }
    parts
}
