//! Lays a trace's rows end to end in pages that each fit one storage binding.
//!
//! A slice takes 16 bytes: its start and end as 48-bit offsets from its segment's base, and its
//! label. A row is cut into segments where a page fills up or 78 hours have passed.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use tracescape_trace::{Layer, Nanos, Row, Trace, Track};

use crate::Lane;
use crate::layout::{MAX_OFFSET, OUTLIER, PackedSlice, UNFINISHED};

/// 128 MiB, the least binding size that an adapter may have.
pub(crate) const MAX_PAGE_LEN: usize = 8 << 20;

#[derive(Debug)]
struct Segment {
    page: usize,
    /// Where its first slice lies in the page.
    first: usize,
    /// Which of its row's slices it holds.
    indices: Range<usize>,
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
    lens: Vec<usize>,
}

impl Pages {
    pub fn new(trace: Arc<Trace>) -> Self {
        Self::with_page_len(trace, MAX_PAGE_LEN)
    }

    pub(crate) fn with_page_len(trace: Arc<Trace>, page_len: usize) -> Self {
        let mut rows: Vec<Vec<PagedRow>> = (trace.tracks().par_iter())
            .map(|track| {
                let layers = (0..track.rows().len() as u32).map(Layer::Depth).chain([Layer::Instants]);
                let overhangs =
                    track.overhangs().into_iter().map(|(depth, parts)| RowSource::Overhang { depth, parts });
                layers
                    .map(RowSource::Layer)
                    .chain(overhangs)
                    .map(|source| PagedRow { source, segments: Vec::new() })
                    .collect()
            })
            .collect();
        let mut lens = Vec::new();
        for (track, rows) in trace.tracks().iter().zip(&mut rows) {
            for paged in rows {
                paged.segments = cut(paged.row(track), &mut lens, page_len);
            }
        }
        Self { trace, rows, lens }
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
        self.lens.len()
    }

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
            self.rows[track][wanted].iter().filter_map(move |paged| match paged.source {
                RowSource::Layer(layer) if layer == lane.layer => Some((track, paged, false)),
                RowSource::Layer(Layer::Depth(_)) => Some((track, paged, true)),
                RowSource::Overhang { depth, .. } if depth > own_depth => Some((track, paged, false)),
                _ => None,
            })
        })
    }

    pub(crate) fn pack(&self, page: usize) -> Vec<PackedSlice> {
        let mut packed = vec![PackedSlice::default(); self.lens[page]];
        let mut rest = &mut packed[..];
        let mut work = Vec::new();
        for (track, paged) in self
            .trace
            .tracks()
            .iter()
            .zip(&self.rows)
            .flat_map(|(track, rows)| rows.iter().map(move |paged| (track, paged)))
        {
            for segment in paged.segments.iter().filter(|segment| segment.page == page) {
                work.extend(
                    rest.split_off_mut(..segment.indices.len()).map(|out| (track, paged, segment, out)),
                );
            }
        }
        work.into_par_iter().for_each(|(track, paged, segment, out)| {
            let (row, base) = (paged.row(track), segment.time.start);
            let is_whole = matches!(paged.source, RowSource::Layer(Layer::Depth(_)));
            out.par_iter_mut().zip(segment.indices.clone()).with_min_len(1 << 14).for_each(|(out, index)| {
                let slice = row.get(index);
                let outlier = if is_whole && row.is_outlier(index) { OUTLIER } else { 0 };
                let unfinished = if slice.unfinished { UNFINISHED } else { 0 };
                *out = PackedSlice::new(
                    slice.start - base,
                    slice.end - base,
                    slice.label.index() as u32 | outlier | unfinished,
                );
            });
        });
        packed
    }
}

/// Appends a row to the pages whose lengths are `lens`.
fn cut(row: &Row, lens: &mut Vec<usize>, page_len: usize) -> Vec<Segment> {
    let mut segments = Vec::new();
    let mut next = 0;
    while next < row.len() {
        if lens.last().is_none_or(|&len| len == page_len) {
            lens.push(0);
        }
        let (page, base) = (lens.len() - 1, row.get(next).start);
        let horizon = base.saturating_add(MAX_OFFSET as Nanos - 1);
        let within_reach = row.touching(horizon..Nanos::MAX).start;
        let end = within_reach.clamp(next + 1, next + page_len - lens[page]);
        segments.push(Segment {
            page,
            first: lens[page],
            indices: next..end,
            time: base..row.get(end - 1).end,
        });
        lens[page] += end - next;
        next = end;
    }
    segments
}
