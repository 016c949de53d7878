//! Writes one row as its slices come: the blocks and digests that it would have in memory.

use std::io::{self, Write};

use super::Writer;
use super::frame::{self, Kind};
use super::payload::{Columns, NodeRecord, RowRecord, Summary};
use super::write::BLOCK_ARGS_LEN;
use crate::model::{BLOCK_LEN, Head, Nanos, OPEN, OUTLIER_REACH, PackedSlice, Slice, Tail, Tiers, digest};

type Node = (Head, Box<[PackedSlice]>);

pub(super) struct RowWriter {
    record: RowRecord,
    origin: Option<Nanos>,
    tail: Tail,
    /// Of the slices in `tail`, up to the last that has any.
    args_lens: Vec<u32>,
    args: Vec<u8>,
    tiers: Tiers<Node>,
}

impl RowWriter {
    pub fn new(record: RowRecord, origin: Option<Nanos>) -> Self {
        let mut tail = Tail::default();
        tail.has_no_outliers = record.is_overhang;
        Self { record, origin, tail, args_lens: Vec::new(), args: Vec::new(), tiers: Tiers::default() }
    }

    #[inline]
    pub fn push(&mut self, slice: Slice, args: &[u8], writer: &mut Writer<impl Write>) -> io::Result<()> {
        if !args.is_empty() {
            self.args_lens.resize(self.tail.slices.len(), 0);
            self.args_lens.push(args.len() as u32);
            self.args.extend_from_slice(args);
        }
        self.tail.slices.push(slice);
        while self.tail.is_full() || self.args.len() >= BLOCK_ARGS_LEN {
            self.seal(self.tail.slices.len().saturating_sub(OUTLIER_REACH), writer)?;
        }
        Ok(())
    }

    pub fn finish(mut self, writer: &mut Writer<impl Write>) -> io::Result<RowRecord> {
        while !self.tail.slices.is_empty() {
            self.seal(BLOCK_LEN, writer)?;
        }
        if let Some(origin) = self.origin {
            self.tiers.root(&mut |children| join(children, origin, &mut self.record, writer))?;
        }
        Ok(self.record)
    }

    #[inline(never)]
    fn seal(&mut self, most: usize, writer: &mut Writer<impl Write>) -> io::Result<()> {
        let (head, entries) = self.tail.seal(most);
        let mut columns = columns_of(&head, &entries.packed);
        columns.args_lens.extend(self.args_lens.drain(..head.slices.min(self.args_lens.len())));
        columns
            .args
            .extend(self.args.drain(..columns.args_lens.iter().map(|&len| len as usize).sum::<usize>()));
        columns.args_lens.resize(if columns.args.is_empty() { 0 } else { head.slices }, 0);
        let kind = if self.record.is_overhang { frame::DERIVED } else { frame::SLICES };
        let node = (head, entries.packed);
        write_node(kind, &node, &columns, 0, &mut self.record, writer)?;
        let Some(origin) = self.origin else { return Ok(()) };
        self.tiers.push(node, &mut |children| join(children, origin, &mut self.record, writer))
    }
}

fn join(
    children: Vec<Node>,
    origin: Nanos,
    row: &mut RowRecord,
    writer: &mut Writer<impl Write>,
) -> io::Result<Node> {
    let slices: Vec<_> = children.iter().map(|(head, packed)| (*head, &**packed)).collect();
    let (head, entries) = digest(&slices, origin);
    let (columns, node) = (columns_of(&head, &entries.packed), (head, entries.packed));
    write_node(frame::DERIVED, &node, &columns, children.len(), row, writer).map(|()| node)
}

fn columns_of(head: &Head, packed: &[PackedSlice]) -> Columns {
    let times = packed.iter().map(|slice| slice.times(head.start, head.end));
    let ends_before = [head.start].into_iter().chain(times.clone().map(|(_, end)| end));
    Columns {
        gaps: times.clone().zip(ends_before).map(|((start, _), before)| start.abs_diff(before)).collect(),
        lengths: times.map(|(start, end)| if end == OPEN { 0 } else { end.abs_diff(start) + 1 }).collect(),
        labels: packed.iter().map(|slice| slice.label & PackedSlice::LABEL).collect(),
        ..Columns::default()
    }
}

fn write_node(
    kind: Kind,
    (head, packed): &Node,
    columns: &Columns,
    children: usize,
    row: &mut RowRecord,
    writer: &mut Writer<impl Write>,
) -> io::Result<()> {
    let (start, end) = packed.last().map_or((head.start, head.end), |last| last.times(head.start, head.end));
    let summary = Summary {
        queue: row.queue,
        depth: row.depth,
        start: head.start,
        end: if end == OPEN { start } else { end },
        ..Summary::default()
    };
    let outliers = (0..).zip(packed).filter(|(_, slice)| slice.label & PackedSlice::OUTLIER != 0);
    let outliers: Vec<u32> = outliers.map(|(index, _)| index).collect();
    let frame = if packed.is_empty() { 0..0 } else { writer.block(kind, summary, columns, &outliers)? };
    row.nodes.push(NodeRecord {
        offset: frame.start,
        size: (frame.end - frame.start) as u32,
        start: head.start,
        length: (head.end != OPEN).then(|| head.end.abs_diff(head.start)),
        count: head.len.into(),
        level: head.level,
        children: children as u8,
        has_outlier: head.has_outlier,
        has_args: !columns.args.is_empty(),
    });
    Ok(())
}
