//! The flows and counter samples of a paged file.

use std::io;
use std::sync::Arc;

use rayon::prelude::*;

use super::frame;
use super::paged_file::PagedFile;
use super::payload::{FlowPoint, FlowRecord, PageRecord, layer_at, sample_page};
use crate::compression::decode;
use crate::memory::Memory;
use crate::model::{
    Clock, FLOWS_A_PAGE, Flow, FlowEnd, FlowHead, FlowSorter, FlowTable, Flows, LabelId, Layer, Page,
    PageStore, SAMPLES_A_PAGE, SampleHead, SamplePage, Samples, SliceId, Track, TrackId, flow_of,
};

impl PageStore<Samples> for PagedFile {
    fn memory(&self) -> (&Memory, &str) {
        (&self.memory, &self.name)
    }

    fn read(&self, offset: u64, size: u32) -> io::Result<Samples> {
        let is_sound = |own: &Samples| {
            own.times.is_sorted()
                && own.times.iter().all(|time| self.clock.contains(time))
                && own.values.iter().all(|value| value.is_finite())
        };
        self.frame(offset, Some(size), |_, payload| Some(sample_page(payload)?.1).filter(is_sound))
    }
}

pub(super) fn sample_pages(
    file: &Arc<PagedFile>,
    records: Vec<PageRecord<SampleHead>>,
) -> Option<Vec<SamplePage>> {
    let times = records.iter().flat_map(|record| [record.head.start, record.head.last.0]);
    let is_sound = times.clone().is_sorted()
        && times.into_iter().all(|time| file.clock.contains(&time))
        && are_full(records.iter().map(|record| record.head.len), SAMPLES_A_PAGE);
    let page = |PageRecord { offset, size, head, .. }| (head, Page::stored(file.clone(), offset, size));
    is_sound.then(|| records.into_iter().map(page).collect())
}

/// All but the last.
fn are_full(lens: impl DoubleEndedIterator<Item = u32>, full: usize) -> bool {
    let mut lens = lens.map(|len| len as usize).rev();
    lens.next().is_none_or(|last| (1..=full).contains(&last)) && lens.all(|len| len == full)
}

/// Lets through only flows whose slices there are.
#[derive(Debug)]
struct FlowStore {
    file: Arc<PagedFile>,
    /// By queue: how many instants it has, and how many slices at each depth.
    rows: Vec<Box<[usize]>>,
}

impl PageStore<FlowTable> for FlowStore {
    fn memory(&self) -> (&Memory, &str) {
        (&self.file.memory, &self.file.name)
    }

    fn read(&self, offset: u64, size: u32) -> io::Result<FlowTable> {
        let exists = |FlowEnd { slice, time }: FlowEnd| {
            let row = if let Layer::Depth(depth) = slice.layer { depth as usize + 1 } else { 0 };
            let len = self.rows.get(slice.track.index()).and_then(|rows| rows.get(row));
            len.is_some_and(|&len| slice.index < len) && self.file.clock.contains(&time)
        };
        let is_sound = |table: &FlowTable| {
            let mut flows = table.rows(0..table.len()).into_iter().map(|record| flow_of(record, false));
            flows.all(|flow| exists(flow.from) && exists(flow.to) && flow.label.index() < self.file.labels)
        };
        self.file.frame(offset, Some(size), |_, payload| FlowTable::from_compressed(payload).filter(is_sound))
    }
}

/// What the directory's frames say of the flows.
#[derive(Default)]
pub(super) struct FiledFlows {
    pub pages: Vec<PageRecord<FlowHead>>,
    /// Where the frames of flows that are in no order lie, and those of their slices' positions.
    pub loose: Vec<u64>,
    pub positions: Vec<u64>,
}

impl FiledFlows {
    /// `queues` has each track's, and they are in order.
    pub fn open(
        self,
        file: &Arc<PagedFile>,
        tracks: &[Track],
        queues: Vec<usize>,
        clock: Clock,
    ) -> Option<Flows> {
        if self.pages.is_empty() {
            return self.sort(file, tracks, &queues, clock);
        }
        let mut rows = vec![Box::default(); queues.last()? + 1];
        for (track, &queue) in tracks.iter().zip(&queues) {
            rows[queue] = [&track.instants].into_iter().chain(&track.rows).map(|row| row.len()).collect();
        }
        let (store, mut pages) = (Arc::new(FlowStore { file: file.clone(), rows }), [Vec::new(), Vec::new()]);
        for PageRecord { of, offset, size, head } in self.pages {
            pages.get_mut(of as usize)?.push((head, Page::stored(store.clone(), offset, size)));
        }
        let [first, second] = pages.each_ref().map(|own| own.iter().map(|(head, _)| head.len));
        let is_sound = self.loose.is_empty() && first.clone().eq(second) && are_full(first, FLOWS_A_PAGE);
        is_sound.then(|| Flows::new(pages, queues, -clock.origin))
    }

    fn sort(self, file: &PagedFile, tracks: &[Track], queues: &[usize], clock: Clock) -> Option<Flows> {
        let end = |point: &FlowPoint, index: Option<u64>| {
            let (track, layer) = (queues.binary_search(&(point.queue as usize)).ok()?, layer_at(point.depth));
            let (row, time) = (tracks[track].row(layer), point.time.checked_sub(clock.origin)?);
            let index = index
                .map(|index| index as usize)
                .or_else(|| row.first_from(time.checked_add(1)?).checked_sub(1))?;
            (index < row.len() && (0..=clock.limit).contains(&time))
                .then_some(FlowEnd { slice: SliceId::new(TrackId::new(track), layer, index), time })
        };
        let (mut sorter, mut offsets, mut positions) =
            (FlowSorter::default(), self.positions.iter(), Vec::new());
        for offset in self.loose {
            let records: Vec<FlowRecord> = file.frame(offset, None, |_, payload| decode(payload)).ok()?;
            while positions.len() < records.len()
                && let Some(&offset) = offsets.next()
            {
                let read = |kind, payload: &[u8]| {
                    decode::<Vec<[u64; 2]>>(payload).filter(|_| kind == frame::FLOW_SLICES)
                };
                positions.extend(file.frame(offset, None, read).ok()?);
            }
            let flow = |(nth, flow): (usize, &FlowRecord)| {
                let [from, to] = positions.get(nth).map_or([None; 2], |slices: &[u64; 2]| slices.map(Some));
                let label = Some(LabelId(flow.label)).filter(|label| label.index() < file.labels)?;
                Some(Flow { from: end(&flow.from, from)?, to: end(&flow.to, to)?, label })
            };
            let flows: Vec<Flow> = records.par_iter().enumerate().map(flow).collect::<Option<_>>()?;
            flows.into_iter().for_each(|flow| sorter.push(flow, &file.memory));
            positions.drain(..records.len().min(positions.len()));
        }
        sorter.finish(tracks.len(), &file.memory, &file.memory.for_pages()).ok()
    }
}
