use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Nanos, Row, Slice};
use crate::memory::Memory;

static EMPTY: Row = Row::new();

/// A position in [`Trace::tracks`](crate::Trace::tracks).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize)]
pub struct TrackId(u32);

impl TrackId {
    #[inline]
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Which row of a track.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Layer {
    /// Depth 0 is outermost.
    Depth(u32),
    Instants,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct SliceId {
    pub track: TrackId,
    pub layer: Layer,
    pub index: usize,
}

impl SliceId {
    #[inline]
    pub fn new(track: TrackId, layer: Layer, index: usize) -> Self {
        Self { track, layer, index }
    }
}

/// The number of a host or device named `rank N` or `PE N`. What follows it may tell the rank from a namesake.
pub fn rank_in(name: &str) -> Option<u32> {
    name.strip_prefix("rank ").or_else(|| name.strip_prefix("PE "))?.split(' ').next()?.parse().ok()
}

/// A machine, or one rank's file.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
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
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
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
#[derive(Clone, Debug)]
pub struct Track {
    pub(crate) name: String,
    pub(crate) device: usize,
    /// Its slices are under way, and are no thread's work.
    pub(crate) is_async: bool,
    /// Its rows are a stack of calls. Otherwise its slices only share them.
    pub(crate) nests: bool,
    pub(crate) rows: Vec<Row>,
    pub(crate) instants: Row,
    pub(crate) overhangs: OnceLock<Vec<(u32, Row)>>,
    /// The budget that its overhangs count against.
    pub(crate) memory: Arc<Memory>,
}

impl Track {
    pub fn name(&self) -> &str {
        &self.name
    }

    #[inline]
    pub fn device(&self) -> usize {
        self.device
    }

    /// One row per depth, outermost first.
    #[inline]
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// Instants are slices of no length. A depth that the track does not reach is an empty row.
    #[inline]
    pub fn row(&self, layer: Layer) -> &Row {
        match layer {
            Layer::Depth(depth) => self.rows.get(depth as usize).unwrap_or(&EMPTY),
            Layer::Instants => &self.instants,
        }
    }

    /// Each depth, outermost first, then the instants.
    pub fn layers(&self) -> impl DoubleEndedIterator<Item = Layer> + use<> {
        (0..self.rows.len() as u32).map(Layer::Depth).chain([Layer::Instants])
    }

    pub fn slice_count(&self) -> u64 {
        self.rows.iter().map(|row| row.len() as u64).sum()
    }

    /// For each depth, the parts of its slices during which every shallower row is idle.
    ///
    /// Only slices that overlap without nesting have such parts. They are the work that would go
    /// missing if the stack were cut off above them. Depths without any are left out.
    pub fn overhangs(&self) -> Vec<(u32, Row)> {
        self.known_overhangs().to_vec()
    }

    pub(crate) fn known_overhangs(&self) -> &[(u32, Row)] {
        self.overhangs.get_or_init(|| self.find_overhangs())
    }

    fn find_overhangs(&self) -> Vec<(u32, Row)> {
        let Some((outermost, deeper)) = self.rows.split_first() else { return Vec::new() };
        // What the overhangs so far cover: each stretch's start, by its end.
        let mut covered: BTreeMap<Nanos, Nanos> = BTreeMap::new();
        let overhanging = |row: &Row| {
            let (mut parts, mut parent) = (Row::without_outliers(&self.memory), 0..0);
            let blocks = row.blocks.iter().filter(|block| !outermost.encloses(&row.clock.time(block)));
            for slice in
                blocks.flat_map(|block| row.range(block.head.first..block.head.first + block.head.slices))
            {
                // Nearly every slice lies inside the same outermost one as the slice before it.
                if parent.start <= slice.start && slice.end <= parent.end {
                    continue;
                }
                let above = outermost
                    .touching(slice.start..slice.end)
                    .map(|index| outermost.get(index))
                    .map(|outer| outer.start..outer.end);
                parent = above.clone().next_back().unwrap_or(0..0);
                for bare in gaps(slice.start..slice.end, above) {
                    let earlier: Vec<_> = covered
                        .range(bare.start..)
                        .map(|(&end, &start)| start..end)
                        .take_while(|span| span.start <= bare.end)
                        .collect();
                    for Range { start, end } in gaps(bare.clone(), earlier.iter().cloned()) {
                        let unfinished = slice.unfinished && end == slice.end;
                        parts.push(Slice { start, end, unfinished, ..slice });
                    }
                    earlier.iter().for_each(|span| _ = covered.remove(&span.end));
                    let joined = earlier
                        .iter()
                        .fold(bare, |all, span| all.start.min(span.start)..all.end.max(span.end));
                    covered.insert(joined.end, joined.start);
                }
            }
            parts.rebase(0, row.clock.limit);
            parts
        };
        (1..).zip(deeper.iter().map(overhanging)).filter(|(_, parts)| !parts.is_empty()).collect()
    }
}

/// The slices that touch `time`, each with its depth: by start, and the outer one first.
/// By a heap, since a [`sweep`](crate::sweep) is slow on thousands of rows that do not nest.
pub fn in_time_order<'t>(
    track: &'t Track,
    time: &Range<Nanos>,
) -> impl Iterator<Item = (u32, Slice)> + use<'t> {
    let mut rows: Vec<_> =
        track.rows.iter().map(|row| row.range(row.touching(time.clone())).peekable()).collect();
    let starts =
        rows.iter_mut().enumerate().filter_map(|(depth, row)| Some(Reverse((row.peek()?.start, depth))));
    let mut next: BinaryHeap<_> = starts.collect();
    std::iter::from_fn(move || {
        let Reverse((_, depth)) = next.pop()?;
        let slice = rows[depth].next()?;
        next.extend(rows[depth].peek().map(|later| Reverse((later.start, depth))));
        Some((depth as u32, slice))
    })
}

/// The parts of `time` outside `spans`, which are in order.
fn gaps(time: Range<Nanos>, spans: impl Iterator<Item = Range<Nanos>>) -> impl Iterator<Item = Range<Nanos>> {
    let between = spans.chain(std::iter::once(time.end..time.end)).scan(time.start, move |start, span| {
        let gap = *start..span.start.min(time.end);
        *start = span.end.max(*start);
        Some(gap)
    });
    between.filter(|gap| !gap.is_empty())
}
