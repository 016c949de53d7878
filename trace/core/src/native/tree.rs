//! Writes one row as its slices come: the blocks and digests that it would have in memory.

use std::io::{self, Write};

use super::block::{BlockHead, BlockRecord};
use super::frame::{self, Kind};
use super::packer::Packer;
use super::payload::{NodeRecord, RowRecord};
use super::write::BLOCK_ARGS_LEN;
use crate::model::{
    BLOCK_LEN, BlockArgs, Head, Nanos, OPEN, OUTLIER_REACH, PackedSlice, Slice, Tail, Tiers, digest,
};

type Node = (Head, Box<[PackedSlice]>);

pub(super) struct RowWriter {
    record: RowRecord,
    origin: Option<Nanos>,
    tail: Tail,
    /// Of the slices in `tail`.
    args: BlockArgs,
    tiers: Tiers<Node>,
}

impl RowWriter {
    pub fn new(record: RowRecord, origin: Option<Nanos>) -> Self {
        let mut tail = Tail::default();
        tail.has_no_outliers = record.is_overhang;
        Self { record, origin, tail, args: BlockArgs::default(), tiers: Tiers::default() }
    }

    #[inline]
    pub fn push(&mut self, slice: Slice, args: &[u8], packer: &mut Packer<impl Write>) -> io::Result<()> {
        self.args.set(self.tail.slices.len(), args);
        self.tail.slices.push(slice);
        while self.tail.is_full() || self.args_len() >= BLOCK_ARGS_LEN {
            self.seal_early(packer)?;
        }
        Ok(())
    }

    #[inline]
    pub fn args_len(&self) -> usize {
        self.args.text.len()
    }

    /// If it can, it keeps the slices that tell whether the others are outliers.
    pub fn seal_early(&mut self, packer: &mut Packer<impl Write>) -> io::Result<()> {
        let len = self.tail.slices.len();
        self.seal(if len > 2 * OUTLIER_REACH { len - OUTLIER_REACH } else { len }, packer)
    }

    /// Its nodes have the packer's numbers of their frames for offsets.
    pub fn finish(mut self, packer: &mut Packer<impl Write>) -> io::Result<RowRecord> {
        while !self.tail.slices.is_empty() {
            self.seal(BLOCK_LEN, packer)?;
        }
        if let Some(origin) = self.origin {
            self.tiers.root(&mut |children| join(children, origin, &mut self.record, packer))?;
        }
        Ok(self.record)
    }

    #[inline(never)]
    fn seal(&mut self, most: usize, packer: &mut Packer<impl Write>) -> io::Result<()> {
        let (head, entries) = self.tail.seal(most);
        let kind = if self.record.is_overhang { frame::DIGEST } else { frame::BLOCK };
        let node = (head, entries.packed);
        write_node(kind, &node, self.args.take(head.slices), 0, &mut self.record, packer)?;
        let Some(origin) = self.origin else { return Ok(()) };
        self.tiers.push(node, &mut |children| join(children, origin, &mut self.record, packer))
    }
}

fn join(
    children: Vec<Node>,
    origin: Nanos,
    row: &mut RowRecord,
    packer: &mut Packer<impl Write>,
) -> io::Result<Node> {
    let slices: Vec<_> = children.iter().map(|(head, packed)| (*head, &**packed)).collect();
    let (head, entries) = digest(&slices, origin);
    let node = (head, entries.packed);
    write_node(frame::DIGEST, &node, BlockArgs::default(), children.len(), row, packer).map(|()| node)
}

fn write_node(
    kind: Kind,
    (head, packed): &Node,
    args: BlockArgs,
    children: usize,
    row: &mut RowRecord,
    packer: &mut Packer<impl Write>,
) -> io::Result<()> {
    let times = packed.iter().map(|slice| slice.times(head.start, head.end));
    let ends_before = [head.start].into_iter().chain(times.clone().map(|(_, end)| end));
    let outliers = (0..).zip(packed).filter(|(_, slice)| slice.label & PackedSlice::OUTLIER != 0);
    let (outliers, has_args) = (outliers.map(|(index, _)| index).collect(), !args.text.is_empty());
    let block = BlockRecord {
        head: BlockHead { queue: row.queue, depth: row.depth, start: head.start, outliers },
        gaps: times
            .clone()
            .zip(ends_before)
            .map(|((start, _), before)| start.abs_diff(before) as i64)
            .collect(),
        lengths: times
            .map(|(start, end)| if end == OPEN { 0 } else { end.abs_diff(start) as i64 + 1 })
            .collect(),
        labels: packed.iter().map(|slice| (slice.label & PackedSlice::LABEL).into()).collect(),
        args,
    };
    row.nodes.push(NodeRecord {
        offset: if packed.is_empty() { 0 } else { packer.push(kind, block)? as u64 },
        size: 0,
        start: head.start,
        length: (head.end != OPEN).then(|| head.end.abs_diff(head.start)),
        count: head.len.into(),
        level: head.level,
        children: children as u8,
        has_outlier: head.has_outlier,
        has_args,
        lengths: Some(head.lengths),
    });
    Ok(())
}
