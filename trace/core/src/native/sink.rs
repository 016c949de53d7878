//! Writes a whole trace, with the digests and lists that let it open without being read.

use std::io::{self, Write};
use std::sync::Arc;

use super::packer::Packer;
use super::payload::{Directory, PageRecord, RowRecord, depth_of, encode_rows};
use super::tree::RowWriter;
use super::{Writer, frame};
use crate::compression::encode;
use crate::memory::Memory;
use crate::model::{
    ArgsId, BLOCK_LEN, FiledBusy, Flow, FlowEnd, FlowSorter, LabelId, LabelTotal, Nanos, OPEN,
    SAMPLES_A_PAGE, SampleHead, Samples, Slice, SliceId, TrackId, flow_pages,
};
use crate::sink::{Outline, Point, Sink, Span};
use crate::states::Busy;
use crate::{Progress, Trace};

/// The arguments that wait in a queue's rows get a quarter of the budget, within these bounds.
const WAITING_ARGS: (u64, u64) = (8 << 20, 64 << 20);
/// A frame of rows is written once they have this many nodes.
const NODES_A_FRAME: usize = 1 << 14;

/// Not generic, so that the work for each slice is compiled together with this crate's rows and digests.
pub fn sink<'a>(out: &'a mut dyn Write, outline: &Outline) -> io::Result<Box<dyn Sink + 'a>> {
    let mut writer = Writer::new(out)?;
    writer.listed = outline.start.map(|_| Vec::new());
    for (id, label) in outline.labels.iter().enumerate() {
        writer.label(id, &label.name, &label.category, &label.args, label.role)?;
    }
    for (id, place) in outline.places.iter().enumerate() {
        writer.place(id, place.kind, place.parent, &place.name)?;
    }
    outline.sources.iter().try_for_each(|(path, text)| writer.source(path, text))?;
    outline.views.iter().try_for_each(|text| writer.views(text))?;
    writer.rank_facts(&outline.rank_facts)?;
    writer.records(frame::NOTES, &outline.notes)?;
    writer.records(frame::LEFT_OUT, &outline.left_out.iter().collect::<Vec<_>>())?;
    Ok(Box::new(NativeSink {
        packer: Packer::new(writer),
        memory: outline.memory.clone(),
        origin: outline.start,
        imported_from: outline.imported_from.clone(),
        queue: 0,
        rows: Default::default(),
        closed: Vec::new(),
        closed_nodes: 0,
        span: (Nanos::MAX, Nanos::MIN),
        totals: vec![LabelTotal::default(); outline.labels.len()],
        args_len: 0,
        flows: FlowSorter::default(),
        samples: (0, Vec::new()),
        sample_pages: Vec::new(),
    }))
}

struct NativeSink<W> {
    packer: Packer<W>,
    memory: Arc<Memory>,
    /// Where bins start. Without it, the file gets no digests.
    origin: Option<Nanos>,
    imported_from: String,
    /// Events come one queue after another, so only this one has rows open: its instants and
    /// then its depths, and its overhangs.
    queue: usize,
    rows: [Vec<Option<RowWriter>>; 2],
    closed: Vec<RowRecord>,
    closed_nodes: usize,
    span: (Nanos, Nanos),
    totals: Vec<LabelTotal>,
    /// What waits in those rows.
    args_len: usize,
    flows: FlowSorter,
    /// A counter, and its samples that are in no page yet.
    samples: (usize, Vec<(Nanos, f64)>),
    sample_pages: Vec<PageRecord<SampleHead>>,
}

impl<W: Write> NativeSink<W> {
    #[inline]
    fn push(&mut self, span: &Span, is_overhang: bool) -> io::Result<Slice> {
        let Point { place, layer, time: start } = span.start;
        if place != self.queue {
            self.close_queue()?;
            self.queue = place;
        }
        let (rows, depth) = (&mut self.rows[usize::from(is_overhang)], depth_of(layer));
        let index = depth.map_or(0, |depth| depth as usize + 1);
        if rows.len() <= index {
            rows.resize_with(index + 1, || None);
        }
        let record = || RowRecord { queue: place as u32, depth, is_overhang, nodes: Vec::new() };
        let row = rows[index].get_or_insert_with(|| RowWriter::new(record(), self.origin));
        let (end, label) = (span.end.unwrap_or(OPEN), LabelId(span.label as u32));
        let slice = Slice {
            start,
            end,
            label,
            unfinished: span.end.is_none(),
            args: ArgsId::NONE,
            seat: Default::default(),
        };
        self.args_len -= row.args_len();
        row.push(slice, span.args, &mut self.packer)?;
        self.args_len += row.args_len();
        if self.args_len as u64 > self.memory.quarter().clamp(WAITING_ARGS.0, WAITING_ARGS.1) {
            self.shed_args()?;
        }
        Ok(slice)
    }

    /// Ends the blocks of the rows that have more than their share.
    #[cold]
    fn shed_args(&mut self) -> io::Result<()> {
        let share =
            self.args_len / self.rows[0].iter().flatten().filter(|row| row.args_len() > 0).count().max(1);
        for row in self.rows[0].iter_mut().flatten() {
            self.args_len -= row.args_len();
            while row.args_len() > share / 2 {
                row.seal_early(&mut self.packer)?;
            }
            self.args_len += row.args_len();
        }
        Ok(())
    }

    fn close_queue(&mut self) -> io::Result<()> {
        self.args_len = 0;
        for row in std::mem::take(&mut self.rows).into_iter().flatten().flatten() {
            let record = row.finish(&mut self.packer)?;
            self.closed_nodes += record.nodes.len();
            self.closed.push(record);
        }
        if self.closed_nodes >= NODES_A_FRAME { self.write_rows() } else { Ok(()) }
    }

    fn write_rows(&mut self) -> io::Result<()> {
        self.closed_nodes = 0;
        let (mut rows, frames) = (std::mem::take(&mut self.closed), self.packer.drain()?);
        for node in rows.iter_mut().flat_map(|row| &mut row.nodes).filter(|node| node.count > 0) {
            let frame = &frames[node.offset as usize];
            (node.offset, node.size) = (frame.start, (frame.end - frame.start) as u32);
        }
        let mut chunks = rows.chunks(BLOCK_LEN).filter(|_| self.origin.is_some());
        chunks.try_for_each(|rows| self.packer.writer.frame(frame::ROWS, &encode_rows(rows)).map(drop))
    }

    fn write_samples(&mut self) -> io::Result<()> {
        let (counter, samples) = &mut self.samples;
        if !samples.is_empty() {
            let page = Samples::new(samples.drain(..));
            let frame = self
                .packer
                .writer
                .frame(frame::SAMPLE_PAGE, &[encode(counter), page.table().compressed()].concat())?;
            let (of, size) = (*counter as u32, (frame.end - frame.start) as u32);
            self.sample_pages.push(PageRecord { of, offset: frame.start, size, head: page.head() });
        }
        Ok(())
    }

    fn write_flows(&mut self) -> io::Result<()> {
        let (flows, memory, writer) =
            (std::mem::take(&mut self.flows), &self.memory, &mut self.packer.writer);
        for ((pages, kind), of) in flows.0.into_iter().zip(frame::FLOW_PAGES).zip(0..) {
            let mut index = Vec::new();
            flow_pages(pages, memory, |head, table| {
                let frame = writer.frame(kind, &table.compressed())?;
                index.push(PageRecord {
                    of,
                    offset: frame.start,
                    size: (frame.end - frame.start) as u32,
                    head,
                });
                Ok(())
            })?;
            writer.records(frame::FLOW_INDEX, &index)?;
        }
        Ok(())
    }

    fn widen(&mut self, from: Nanos, to: Nanos) {
        self.span = (self.span.0.min(from), self.span.1.max(to));
    }
}

impl<W: Write> Sink for NativeSink<W> {
    fn slice(&mut self, span: &Span) -> io::Result<()> {
        let slice = self.push(span, false)?;
        self.widen(slice.start, span.end.unwrap_or(slice.start));
        self.totals[span.label].add(span.start.layer, &slice);
        Ok(())
    }

    fn overhang(&mut self, span: &Span) -> io::Result<()> {
        self.push(span, true).map(drop)
    }

    fn busy(&mut self, trace: &Trace, progress: &Progress) -> io::Result<()> {
        let busy = Busy::of(trace, progress).map_err(io::Error::other)?.clone();
        self.packer.writer.record(frame::BUSY, &FiledBusy { key: Busy::key(trace), busy })
    }

    fn samples(&mut self, counter: usize, samples: &[(Nanos, f64)]) -> io::Result<()> {
        for &(time, value) in samples {
            self.widen(time, time);
            if self.samples.0 != counter || self.samples.1.len() == SAMPLES_A_PAGE {
                self.write_samples()?;
                self.samples.0 = counter;
            }
            self.samples.1.push((time, value));
        }
        Ok(())
    }

    fn flow(&mut self, ends: [Point; 2], label: usize, positions: Option<[u64; 2]>) -> io::Result<()> {
        let Some(positions) = positions.filter(|_| self.origin.is_some()) else {
            let writer = &mut self.packer.writer;
            writer.flow(ends[0], ends[1], label);
            return if writer.waiting_flows() == BLOCK_LEN { writer.write_flows() } else { Ok(()) };
        };
        let [from, to] = [0, 1].map(|at| {
            let Point { place, layer, time } = ends[at];
            FlowEnd { slice: SliceId::new(TrackId::new(place), layer, positions[at] as usize), time }
        });
        self.flows.push(Flow { from, to, label: LabelId(label as u32) }, &self.memory);
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.close_queue()?;
        self.write_rows()?;
        self.write_samples()?;
        self.write_flows()?;
        let writer = &mut self.packer.writer;
        if self.origin == Some(self.span.0) {
            writer.records(frame::SAMPLE_INDEX, &self.sample_pages)?;
            writer.records(frame::TOTALS, &self.totals)?;
            writer.finish_paged(Directory {
                start: self.span.0,
                end: self.span.1,
                imported_from: std::mem::take(&mut self.imported_from),
                unused: Vec::new(),
                frames: Vec::new(),
            })
        } else {
            writer.finish()
        }
    }
}
