//! Writes a whole trace, with the digests and lists that let it open without being read.

use std::io::{self, Write};

use super::payload::{Directory, RowRecord, depth_of, encode};
use super::tree::RowWriter;
use super::{Writer, frame};
use crate::model::{ArgsId, FiledBusy, LabelId, LabelTotal, Nanos, OPEN, Slice};
use crate::sink::{Outline, Point, Sink, Span};
use crate::states::Busy;
use crate::{Progress, Trace};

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
        writer,
        origin: outline.start,
        imported_from: outline.imported_from.clone(),
        queue: 0,
        rows: Default::default(),
        closed: Vec::new(),
        closed_nodes: 0,
        span: (Nanos::MAX, Nanos::MIN),
        totals: vec![LabelTotal::default(); outline.labels.len()],
        flow_slices: Vec::new(),
    }))
}

struct NativeSink<W> {
    writer: Writer<W>,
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
    flow_slices: Vec<[u64; 2]>,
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
        let slice = Slice { start, end, label, unfinished: span.end.is_none(), args: ArgsId::NONE };
        row.push(slice, span.args, &mut self.writer).map(|()| slice)
    }

    fn close_queue(&mut self) -> io::Result<()> {
        for row in std::mem::take(&mut self.rows).into_iter().flatten().flatten() {
            let record = row.finish(&mut self.writer)?;
            self.closed_nodes += record.nodes.len();
            self.closed.push(record);
        }
        if self.closed_nodes >= NODES_A_FRAME { self.write_rows() } else { Ok(()) }
    }

    fn write_rows(&mut self) -> io::Result<()> {
        self.closed_nodes = 0;
        let rows = std::mem::take(&mut self.closed);
        if self.origin.is_some() { self.writer.records(frame::ROWS, &rows) } else { Ok(()) }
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
        self.writer.frame(frame::BUSY, &encode(&FiledBusy { key: Busy::key(trace), busy })?)
    }

    fn samples(&mut self, counter: usize, samples: &[(Nanos, f64)]) -> io::Result<()> {
        samples.iter().try_for_each(|&(time, value)| {
            self.widen(time, time);
            self.writer.sample(counter, time, value)
        })
    }

    fn flow(&mut self, [from, to]: [Point; 2], label: usize, positions: Option<[u64; 2]>) -> io::Result<()> {
        self.writer.flow(from, to, label);
        self.flow_slices.extend(positions);
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.close_queue()?;
        self.write_rows()?;
        if self.origin == Some(self.span.0) {
            self.writer.records(frame::TOTALS, &self.totals)?;
            self.writer.records(frame::FLOW_SLICES, &self.flow_slices)?;
            self.writer.finish_paged(Directory {
                start: self.span.0,
                end: self.span.1,
                imported_from: std::mem::take(&mut self.imported_from),
                unused: Vec::new(),
                frames: Vec::new(),
            })
        } else {
            self.writer.finish()
        }
    }
}
