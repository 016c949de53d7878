//! Lays a trace's rows end to end in pages that each fit one storage binding.
//!
//! A slice takes 16 bytes: its start and end as 48-bit offsets from its segment's base, and its
//! label. A row is cut into segments where a page fills up or 78 hours have passed.

mod growth;

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use tracescape_trace::{Layer, Nanos, Row, Trace, Track};

use crate::Lane;
use crate::layout::{MAX_OFFSET, OUTLIER, PackedSlice, UNFINISHED};

/// 128 MiB, the least binding size that an adapter may have.
pub(crate) const MAX_PAGE_LEN: usize = 8 << 20;

const LEAST_SPARE: usize = 64;

#[derive(Debug)]
struct Segment {
    page: usize,
    /// Where its first slice lies in the page.
    first: usize,
    /// Which of its row's slices it holds.
    indices: Range<usize>,
    /// How many it could hold.
    room: usize,
    time: Range<Nanos>,
}

#[derive(Debug)]
enum RowSource {
    Layer(Layer),
    /// See [`Track::overhangs`].
    Overhang {
        depth: u32,
        parts: Row,
    },
}

#[derive(Debug)]
struct PagedRow {
    source: RowSource,
    segments: Vec<Segment>,
}

impl PagedRow {
    fn row<'a>(&'a self, track: &'a Track) -> &'a Row {
        match &self.source {
            RowSource::Layer(layer) => track.row(*layer),
            RowSource::Overhang { parts, .. } => parts,
        }
    }
}

/// Slices of one row that lie together in one page.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub track: usize,
    pub page: usize,
    pub slices: Range<usize>,
    /// The segment's: its start is the base of the slices' offsets.
    pub time: Range<Nanos>,
    /// The slices are folded away, and only their marks show.
    pub only_marks: bool,
}

#[derive(Debug)]
pub struct Pages {
    trace: Arc<Trace>,
    /// For each track: its depths, its instants, then its overhangs.
    rows: Vec<Vec<PagedRow>>,
    space: Space,
}

/// Hands out room in the pages.
#[derive(Debug)]
struct Space {
    /// How much of each page is taken.
    lens: Vec<usize>,
    page_len: usize,
    /// Rows get room to spare, and pages their full length.
    grows: bool,
}

impl Pages {
    pub fn new(trace: Arc<Trace>) -> Self {
        Self::with_page_len(trace, MAX_PAGE_LEN, false)
    }

    pub(crate) fn with_page_len(trace: Arc<Trace>, page_len: usize, grows: bool) -> Self {
        let mut rows: Vec<Vec<PagedRow>> = (trace.tracks().par_iter())
            .map(|track| {
                let layers = track.layers();
                let overhangs =
                    track.overhangs().into_iter().map(|(depth, parts)| RowSource::Overhang { depth, parts });
                layers
                    .map(RowSource::Layer)
                    .chain(overhangs)
                    .map(|source| PagedRow { source, segments: Vec::new() })
                    .collect()
            })
            .collect();
        let mut space = Space { lens: Vec::new(), page_len, grows };
        for (track, rows) in trace.tracks().iter().zip(&mut rows) {
            for paged in rows {
                let mut segments = Vec::new();
                space.append(paged.row(track), &mut segments);
                paged.segments = segments;
            }
        }
        Self { trace, rows, space }
    }

    pub fn trace(&self) -> &Arc<Trace> {
        &self.trace
    }

    /// How many of the lane's slices touch `time`.
    pub fn count(&self, lane: &Lane, time: Range<Nanos>) -> usize {
        let shown = self.rows_of(lane).filter(|(.., only_marks)| !only_marks);
        shown
            .map(|(track, paged, _)| paged.row(&self.trace.tracks()[track]).touching(time.clone()).len())
            .sum()
    }

    pub(crate) fn len(&self) -> usize {
        self.space.lens.len()
    }

    pub(crate) fn page_len(&self, page: usize) -> usize {
        if self.space.grows { self.space.page_len } else { self.space.lens[page] }
    }

    /// In the order of their pages.
    pub(crate) fn runs(&self, lane: &Lane, time: Range<Nanos>) -> Vec<Run> {
        let mut runs = Vec::new();
        for (track, paged, only_marks) in self.rows_of(lane) {
            let touching = paged.row(&self.trace.tracks()[track]).touching(time.clone());
            for segment in &paged.segments {
                let (first, end) =
                    (touching.start.max(segment.indices.start), touching.end.min(segment.indices.end));
                if first < end {
                    let in_page = |index: usize| segment.first + index - segment.indices.start;
                    runs.push(Run {
                        track,
                        page: segment.page,
                        slices: in_page(first)..in_page(end),
                        time: segment.time.clone(),
                        only_marks,
                    });
                }
            }
        }
        runs.sort_by_key(|run| run.page);
        runs
    }

    /// Each row that feeds the lane, with its track and whether only its marks do.
    fn rows_of<'a>(&'a self, lane: &'a Lane) -> impl Iterator<Item = (usize, &'a PagedRow, bool)> {
        lane.tracks.clone().flat_map(move |track| {
            let depths = self.trace.tracks()[track].rows().len();
            let (wanted, own_depth) = match lane.layer {
                Layer::Depth(depth) if depth as usize >= depths => (0..0, depth),
                Layer::Depth(depth) if lane.folded => (depth as usize..self.rows[track].len(), depth),
                Layer::Depth(depth) => (depth as usize..depth as usize + 1, depth),
                _ => (depths..depths + 1, 0),
            };
            let instants =
                (lane.marks_instants && !wanted.contains(&depths)).then(|| &self.rows[track][depths]);
            self.rows[track][wanted].iter().chain(instants).filter_map(move |paged| match paged.source {
                RowSource::Layer(Layer::Instants) if lane.marks_instants => Some((track, paged, true)),
                RowSource::Layer(layer) if layer == lane.layer => Some((track, paged, false)),
                RowSource::Layer(Layer::Depth(_)) => Some((track, paged, true)),
                RowSource::Overhang { depth, .. } if depth > own_depth => Some((track, paged, false)),
                _ => None,
            })
        })
    }

    pub(crate) fn pack(&self, page: usize) -> Vec<PackedSlice> {
        let rows = self
            .trace
            .tracks()
            .iter()
            .zip(&self.rows)
            .flat_map(|(track, rows)| rows.iter().map(move |paged| (paged, paged.row(track))));
        let segments =
            rows.flat_map(|(paged, row)| paged.segments.iter().map(move |segment| (paged, row, segment)));
        let mut segments: Vec<_> = segments.filter(|(.., segment)| segment.page == page).collect();
        segments.sort_by_key(|(.., segment)| segment.first);
        let mut packed = vec![PackedSlice::default(); self.page_len(page)];
        let mut rest = &mut packed[..];
        let work: Vec<_> = segments
            .into_iter()
            .filter_map(|found| Some((found, rest.split_off_mut(..found.2.room)?)))
            .collect();
        work.into_par_iter().for_each(|((paged, row, segment), out)| {
            pack_into(out, paged, row, segment, segment.indices.clone())
        });
        packed
    }
}

fn pack_into(out: &mut [PackedSlice], paged: &PagedRow, row: &Row, segment: &Segment, indices: Range<usize>) {
    let (base, is_whole) = (segment.time.start, matches!(paged.source, RowSource::Layer(Layer::Depth(_))));
    out.par_iter_mut().zip(indices).with_min_len(1 << 14).for_each(|(out, index)| {
        let slice = row.get(index);
        let outlier = if is_whole && row.is_outlier(index) { OUTLIER } else { 0 };
        let unfinished = if slice.unfinished { UNFINISHED } else { 0 };
        *out = PackedSlice::new(
            slice.start - base,
            slice.end - base,
            slice.label.index() as u32 | outlier | unfinished,
        );
    });
}

/// The first slice that ends too long after `base` for an offset.
fn out_of_reach(row: &Row, base: Nanos) -> usize {
    row.touching(base.saturating_add(MAX_OFFSET as Nanos - 1)..Nanos::MAX).start
}

impl Space {
    /// Finds room for the slices of `row` that its segments lack.
    fn append(&mut self, row: &Row, segments: &mut Vec<Segment>) {
        if let Some(last) = segments.last_mut() {
            last.indices.end =
                out_of_reach(row, last.time.start).clamp(last.indices.end, last.indices.start + last.room);
            last.time.end =
                last.indices.clone().next_back().map_or(last.time.start, |index| row.get(index).end);
        }
        let mut next = segments.last().map_or(0, |last| last.indices.end);
        while next < row.len() {
            if self.lens.last().is_none_or(|&len| len == self.page_len) {
                self.lens.push(0);
            }
            let (page, base) = (self.lens.len() - 1, row.get(next).start);
            let free = self.page_len - self.lens[page];
            let end = out_of_reach(row, base).clamp(next + 1, next + free);
            let room = if self.grows && end == row.len() {
                (end - next + row.len().max(LEAST_SPARE)).min(free)
            } else {
                end - next
            };
            segments.push(Segment {
                page,
                first: self.lens[page],
                indices: next..end,
                room,
                time: base..row.get(end - 1).end,
            });
            self.lens[page] += room;
            next = end;
        }
    }
}
