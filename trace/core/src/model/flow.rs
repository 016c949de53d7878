//! Flows lie in pages twice: sorted by the slices that they leave, and by those that they reach.

use std::io;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::row::Counted;
use super::{LabelId, Layer, Nanos, Page, SliceId, TrackId};
use crate::memory::Memory;
use crate::sorter::Sorter;
use crate::table::Table;

/// Every page but the last has so many.
pub(crate) const FLOWS_A_PAGE: usize = 1024;
/// The row that stands for a queue's instants.
const INSTANTS: i64 = 0xffff;

#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct FlowEnd {
    pub slice: SliceId,
    pub time: Nanos,
}

/// A link from one slice to another: a launch, a message or a dependence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flow {
    pub from: FlowEnd,
    pub to: FlowEnd,
    pub label: LabelId,
}

/// A slice's queue, row and position.
type Key = [i64; 3];
/// The key of the end that it is sorted by and that of the other, the times of leaving and arriving, and the label.
pub(crate) type FlowTable = Table<9>;

fn key(queue: usize, slice: SliceId) -> Key {
    let row = if let Layer::Depth(depth) = slice.layer { depth.into() } else { INSTANTS };
    [queue as i64, row, slice.index as i64]
}

/// With queues in place of tracks.
#[inline]
pub(crate) fn flow_of(record: [i64; 9], is_by_target: bool) -> Flow {
    let end = |at: usize, time: Nanos| {
        let layer =
            if record[at + 1] == INSTANTS { Layer::Instants } else { Layer::Depth(record[at + 1] as u32) };
        FlowEnd {
            slice: SliceId::new(TrackId::new(record[at] as usize), layer, record[at + 2] as usize),
            time,
        }
    };
    let (from, to) = if is_by_target { (3, 0) } else { (0, 3) };
    Flow { from: end(from, record[6]), to: end(to, record[7]), label: LabelId(record[8] as u32) }
}

/// The order of fields is the format: change none.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub(crate) struct FlowHead {
    pub len: u32,
    /// The first and last.
    keys: [Key; 2],
    /// The earliest and latest of any end.
    times: [Nanos; 2],
}

/// Of one side of a [`FlowSorter`].
pub(crate) fn flow_pages(
    sorter: Sorter<9>,
    memory: &Memory,
    mut visit: impl FnMut(FlowHead, FlowTable) -> io::Result<()>,
) -> io::Result<()> {
    let (sorted, mut records) = (sorter.finish(memory), Vec::new());
    let mut sorted = sorted.all()?;
    while sorted.take(FLOWS_A_PAGE, &mut records)? {
        let keys = [records[0], records[records.len() - 1]].map(|[a, b, c, ..]| [a, b, c]);
        let times = records.iter().flat_map(|record| [record[6], record[7]]);
        let times = times.fold([Nanos::MAX, Nanos::MIN], |[a, b], time| [a.min(time), b.max(time)]);
        visit(FlowHead { len: records.len() as u32, keys, times }, Table::of_rows(&records))?;
    }
    Ok(())
}

/// Sorts any number of flows by source and by target, within the budget. Their tracks are queues.
#[derive(Default)]
pub(crate) struct FlowSorter(pub [Sorter<9>; 2]);

impl FlowSorter {
    #[inline]
    pub fn push(&mut self, Flow { from, to, label }: Flow, memory: &Memory) {
        let [first, second] = [from, to].map(|end| key(end.slice.track.index(), end.slice));
        for (sorter, ([a, b, c], [d, e, f])) in self.0.iter_mut().zip([(first, second), (second, first)]) {
            sorter.push([a, b, c, d, e, f, from.time, to.time, label.0.into()], memory);
        }
    }

    /// Each track is its own queue, and times are the trace's.
    pub fn finish(self, tracks: usize, memory: &Memory, for_pages: &Arc<Memory>) -> io::Result<Flows> {
        let of_side = |sorter: Sorter<9>| {
            let mut pages = Vec::new();
            let keep = |head, table| {
                pages.push((head, Page::new(table, for_pages)));
                Ok(())
            };
            flow_pages(sorter, memory, keep).map(|()| pages)
        };
        let [by_source, by_target] = self.0;
        let (by_source, by_target) = rayon::join(|| of_side(by_source), || of_side(by_target));
        Ok(Flows::new([by_source?, by_target?], (0..tracks).collect(), 0))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Flows {
    len: usize,
    /// By source, and by target.
    pages: [Vec<(FlowHead, Page<FlowTable>)>; 2],
    /// By track, and in order.
    queues: Vec<usize>,
    /// By queue: its track, and what is added to its times.
    tracks: Vec<(TrackId, Nanos)>,
    /// The least and greatest of those.
    shifts: [Nanos; 2],
}

/// [`Flows`] without the contents of their pages.
#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct FlowOutline {
    heads: [Vec<FlowHead>; 2],
    queues: Vec<usize>,
    tracks: Vec<(TrackId, Nanos)>,
    shifts: [Nanos; 2],
}

/// Neighbouring flows, which may have to be read.
#[derive(Clone, Copy)]
pub struct FlowPage<'a> {
    flows: &'a Flows,
    page: &'a Page<FlowTable>,
    /// As its own times count.
    near: [Nanos; 2],
}

impl FlowPage<'_> {
    /// Among them is each that is near the time it was asked for. It keeps none.
    pub fn read(self) -> impl Iterator<Item = Flow> {
        let table = self.page.read_through();
        let [from, to] = [6, 7].map(|column| table.column(column));
        let is_near =
            |&at: &usize| from[at].min(to[at]) < self.near[1] && from[at].max(to[at]) >= self.near[0];
        let (first, last) = ((0..table.len()).find(is_near), (0..table.len()).rfind(is_near));
        let rows = table.rows(first.zip(last).map_or(0..0, |(first, last)| first..last + 1));
        rows.into_iter().map(move |record| self.flows.flow(record, false))
    }
}

impl Flows {
    /// The pages must name no other queues than `queues`.
    pub(crate) fn new(
        pages: [Vec<(FlowHead, Page<FlowTable>)>; 2],
        queues: Vec<usize>,
        shift: Nanos,
    ) -> Self {
        if pages[0].is_empty() {
            return Self::default();
        }
        let mut tracks = vec![(TrackId::new(0), shift); queues.last().map_or(0, |last| last + 1)];
        queues.iter().enumerate().for_each(|(track, &queue)| tracks[queue].0 = TrackId::new(track));
        let len = pages[0].iter().map(|(head, _)| head.len as usize).sum();
        Self { len, pages, queues, tracks, shifts: [shift; 2] }
    }

    pub(crate) fn outline(&self) -> FlowOutline {
        let heads = self.pages.each_ref().map(|own| own.iter().map(|(head, _)| *head).collect());
        FlowOutline { heads, queues: self.queues.clone(), tracks: self.tracks.clone(), shifts: self.shifts }
    }

    /// `page` is given a side and a position.
    pub(crate) fn of_outline(outline: FlowOutline, page: impl Fn(usize, u64) -> Page<FlowTable>) -> Self {
        let FlowOutline { heads, queues, tracks, shifts } = outline;
        let pages = [0, 1]
            .map(|side| heads[side].iter().zip(0..).map(|(head, at)| (*head, page(side, at))).collect());
        Self { len: heads[0].iter().map(|head| head.len as usize).sum(), pages, queues, tracks, shifts }
    }

    pub(crate) fn table(&self, side: usize, page: usize) -> Option<Arc<FlowTable>> {
        Some(self.pages.get(side)?.get(page)?.1.read_through())
    }

    /// Each track's ends become that much later.
    pub(crate) fn shift(&mut self, later: impl Fn(TrackId) -> Nanos) {
        self.tracks.iter_mut().for_each(|(track, shift)| *shift = shift.saturating_add(later(*track)));
        let shifts = self.tracks.iter().map(|own| own.1);
        self.shifts = [shifts.clone().min(), shifts.max()].map(Option::unwrap_or_default);
    }

    #[inline]
    fn flow(&self, record: [i64; 9], is_by_target: bool) -> Flow {
        let mut flow = flow_of(record, is_by_target);
        for end in [&mut flow.from, &mut flow.to] {
            let (track, shift) = self.tracks[end.slice.track.index()];
            (end.slice.track, end.time) = (track, end.time.saturating_add(shift));
        }
        flow
    }

    /// They have every flow that is under way within `time`, in the order of the slices that these leave.
    pub fn pages_near(&self, time: &Range<Nanos>) -> impl Iterator<Item = FlowPage<'_>> + use<'_> {
        let near = [time.start.saturating_sub(self.shifts[1]), time.end.saturating_sub(self.shifts[0])];
        let pages =
            self.pages[0].iter().filter(move |(head, _)| head.times[0] < near[1] && head.times[1] >= near[0]);
        pages.map(move |(_, page)| FlowPage { flows: self, page, near })
    }

    fn whole(&self, page: &Page<FlowTable>) -> impl Iterator<Item = Flow> + use<'_> {
        let table = page.read_through();
        table.rows(0..table.len()).into_iter().map(|record| self.flow(record, false))
    }

    /// In the order of the slices that they leave.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Flow> + '_ {
        Counted::new(self.pages[0].iter().flat_map(|(_, page)| self.whole(page)), self.len)
    }

    pub fn par_iter(&self) -> impl ParallelIterator<Item = Flow> + '_ {
        self.pages[0].par_iter().flat_map_iter(|(_, page)| self.whole(page))
    }

    /// The flows that leave the slice, then those that reach it.
    pub fn of(&self, slice: SliceId) -> impl Iterator<Item = Flow> + '_ {
        let key = key(self.queue(slice.track), slice);
        let reaching = self.between(true, key..=key, true).filter(move |flow| flow.from.slice != slice);
        self.between(false, key..=key, true).chain(reaching)
    }

    /// In the order of the slices that they leave.
    pub fn leaving(&self, track: TrackId) -> impl Iterator<Item = Flow> + '_ {
        self.between(false, self.keys_of(track), false)
    }

    /// In the order of the slices that they reach.
    pub fn reaching(&self, track: TrackId) -> impl Iterator<Item = Flow> + '_ {
        self.between(true, self.keys_of(track), false)
    }

    fn queue(&self, track: TrackId) -> usize {
        self.queues.get(track.index()).copied().unwrap_or(usize::MAX)
    }

    fn keys_of(&self, track: TrackId) -> RangeInclusive<Key> {
        [self.queue(track) as i64, 0, 0]..=[self.queue(track) as i64, i64::MAX, i64::MAX]
    }

    fn between(
        &self,
        is_by_target: bool,
        keys: RangeInclusive<Key>,
        keeps: bool,
    ) -> impl Iterator<Item = Flow> + '_ {
        let (pages, (first, last)) = (&self.pages[usize::from(is_by_target)], keys.into_inner());
        let pages = pages[pages.partition_point(|(head, _)| head.keys[1] < first)..].iter();
        pages.take_while(move |(head, _)| head.keys[0] <= last).flat_map(move |(head, page)| {
            // A page that other tracks share is soon asked for again.
            let table = page.get(keeps || head.keys[0][0] != head.keys[1][0]);
            let start = table.partition_point(|key: Key| key < first);
            let is_within = |&at: &usize| [0, 1, 2].map(|column| table.get(at, column)) <= last;
            let end = match head.keys[1] <= last {
                true => table.len(),
                false => start + (start..table.len()).take_while(is_within).count(),
            };
            table.rows(start..end).into_iter().map(move |record| self.flow(record, is_by_target))
        })
    }
}
