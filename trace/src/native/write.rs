use std::collections::BTreeMap;
use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::frame::{self, FILE_HEADER_LEN, Kind, MAGIC, VERSION, write_frame};
use super::payload::{
    Columns, FlowPoint, FlowRecord, IndexEntry, LabelRecord, PLACE_KINDS, PlaceRecord, Samples, Summary,
    depth_of, encode, encode_block,
};
use crate::export::{Outline, Point, Sink, Span};
use crate::model::{BLOCK_LEN, Nanos};

/// A block is closed early once its arguments are this long.
const BLOCK_ARGS_LEN: usize = 4 << 20;

struct OpenBlock {
    summary: Summary,
    columns: Columns,
}

pub(crate) struct NativeSink<W> {
    out: W,
    offset: u64,
    index: Vec<IndexEntry>,
    /// The unwritten slices of the queue that is being written, by depth.
    blocks: BTreeMap<Option<u32>, OpenBlock>,
    queue: usize,
    flows: Vec<FlowRecord>,
}

impl<W: Write> NativeSink<W> {
    pub fn new(mut out: W, outline: &Outline) -> io::Result<Self> {
        out.write_all(MAGIC)?;
        out.write_all(&VERSION.to_le_bytes())?;
        let mut sink = Self {
            out,
            offset: FILE_HEADER_LEN as u64,
            index: Vec::new(),
            blocks: BTreeMap::new(),
            queue: 0,
            flows: Vec::new(),
        };
        let labels: Vec<_> = (0..)
            .zip(&outline.labels)
            .map(|(id, (name, category))| LabelRecord { id, name, category })
            .collect();
        let places: Vec<_> = (0..)
            .zip(&outline.places)
            .map(|(id, place)| PlaceRecord {
                id,
                kind: PLACE_KINDS.iter().take_while(|&&kind| kind != place.kind).count() as u8,
                parent: place.parent.map(|parent| parent as u32),
                name: &place.name,
            })
            .collect();
        sink.records(frame::LABELS, &labels)?;
        sink.records(frame::PLACES, &places)?;
        sink.records(frame::NOTES, &outline.notes)?;
        Ok(sink)
    }

    fn frame(&mut self, kind: Kind, payload: &[u8], summary: Option<Summary>) -> io::Result<()> {
        self.index.push(IndexEntry { kind, offset: self.offset, summary });
        self.offset += write_frame(&mut self.out, kind, payload)?;
        Ok(())
    }

    fn records(&mut self, kind: Kind, records: &[impl Serialize]) -> io::Result<()> {
        records.chunks(BLOCK_LEN).try_for_each(|chunk| self.frame(kind, &encode(&chunk)?, None))
    }

    fn close(&mut self, OpenBlock { mut summary, mut columns }: OpenBlock) -> io::Result<()> {
        let mut time_by_label: FxHashMap<u32, u64> = FxHashMap::default();
        for (&label, &length) in columns.labels.iter().zip(&columns.lengths) {
            *time_by_label.entry(label).or_default() += length;
        }
        summary.leading_label = time_by_label
            .into_iter()
            .max_by_key(|&(label, time)| (time, label))
            .map_or(0, |(label, _)| label);
        if columns.args.is_empty() {
            columns.args_lens.clear();
        }
        self.frame(frame::SLICES, &encode_block(&summary, &columns)?, Some(summary))
    }

    fn close_all(&mut self) -> io::Result<()> {
        std::mem::take(&mut self.blocks).into_values().try_for_each(|block| self.close(block))
    }

    fn flush_flows(&mut self) -> io::Result<()> {
        let flows = std::mem::take(&mut self.flows);
        self.records(frame::FLOWS, &flows)
    }
}

impl<W: Write> Sink for NativeSink<W> {
    fn slice(&mut self, span: &Span) -> io::Result<()> {
        let Point { place, layer, time: start } = span.start;
        if std::mem::replace(&mut self.queue, place) != place {
            self.close_all()?;
        }
        let depth = depth_of(layer);
        let OpenBlock { summary, columns } = self.blocks.entry(depth).or_insert_with(|| OpenBlock {
            summary: Summary {
                queue: place as u32,
                depth,
                count: 0,
                start,
                end: start,
                busy: 0,
                longest: 0,
                leading_label: 0,
            },
            columns: Columns::default(),
        });
        let duration = span.end.map(|end| end.abs_diff(start));
        columns.gaps.push(start.abs_diff(summary.end));
        columns.lengths.push(duration.map_or(0, |duration| duration + 1));
        columns.labels.push(span.label as u32);
        columns.args_lens.push(span.args.len() as u32);
        columns.args.extend_from_slice(span.args);
        summary.count += 1;
        summary.end = span.end.unwrap_or(start);
        summary.busy += duration.unwrap_or(0);
        summary.longest = summary.longest.max(duration.unwrap_or(0));
        if (columns.gaps.len() == BLOCK_LEN || columns.args.len() >= BLOCK_ARGS_LEN)
            && let Some(block) = self.blocks.remove(&depth)
        {
            self.close(block)?;
        }
        Ok(())
    }

    fn samples(&mut self, counter: usize, samples: &[(Nanos, f64)]) -> io::Result<()> {
        samples.chunks(BLOCK_LEN).try_for_each(|chunk| {
            self.frame(
                frame::SAMPLES,
                &encode(&Samples { counter: counter as u32, samples: chunk.to_vec() })?,
                None,
            )
        })
    }

    fn flow(&mut self, from: Point, to: Point, label: usize) -> io::Result<()> {
        let [from, to] = [from, to].map(|point| FlowPoint {
            queue: point.place as u32,
            depth: depth_of(point.layer),
            time: point.time,
        });
        self.flows.push(FlowRecord { from, to, label: label as u32 });
        if self.flows.len() == BLOCK_LEN { self.flush_flows() } else { Ok(()) }
    }

    fn finish(&mut self) -> io::Result<()> {
        self.close_all()?;
        self.flush_flows()?;
        let index = std::mem::take(&mut self.index);
        let index_offset = self.offset;
        self.records(frame::INDEX, &index)?;
        self.frame(frame::TAIL, &index_offset.to_le_bytes(), None)
    }
}
