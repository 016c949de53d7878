use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;

use serde::Serialize;

use super::block::{BlockHead, BlockRecord};
use super::frame::{self, FILE_HEADER_LEN, Kind, MAGIC, VERSION, write_frame};
use super::payload::{
    Directory, FlowPoint, FlowRecord, LabelRecord, OpenRecord, PLACE_KINDS, PlaceRecord, depth_of,
    encode_labels,
};
use crate::Role;
use crate::builder::PlaceKind;
use crate::compression::encode;
use crate::model::{BLOCK_LEN, Nanos};
use crate::sink::{Point, Span};

/// A block is closed early once its arguments are this long.
pub(super) const BLOCK_ARGS_LEN: usize = 4 << 20;

#[derive(Default)]
struct OpenBlock {
    block: BlockRecord,
    end: Nanos,
}

/// Writes events as they come. Ids are the caller's own, and small.
pub struct Writer<W> {
    out: W,
    offset: u64,
    /// Definitions wait here until a frame might use them.
    labels: Vec<LabelRecord>,
    places: Vec<PlaceRecord>,
    /// For each place: its instants, then its depths.
    blocks: Vec<Vec<OpenBlock>>,
    samples: BTreeMap<usize, Vec<(Nanos, f64)>>,
    flows: Vec<FlowRecord>,
    last_open: Vec<OpenRecord>,
    /// For a directory: where each frame lies that is no block or page.
    pub(super) listed: Option<Vec<u64>>,
}

impl<W: Write> Writer<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(MAGIC)?;
        out.write_all(&VERSION.to_le_bytes())?;
        Ok(Self {
            out,
            offset: FILE_HEADER_LEN as u64,
            labels: Vec::new(),
            places: Vec::new(),
            blocks: Vec::new(),
            samples: BTreeMap::new(),
            flows: Vec::new(),
            last_open: Vec::new(),
            listed: None,
        })
    }

    /// `args` is the text of a JSON object that all the label's events share, or nothing.
    pub fn label(
        &mut self,
        id: usize,
        name: &str,
        category: &str,
        args: &[u8],
        role: Option<Role>,
    ) -> io::Result<()> {
        self.labels.push(LabelRecord {
            id: id as u32,
            name: name.to_owned(),
            category: category.to_owned(),
            args: args.to_vec(),
            role,
        });
        if self.labels.len() == BLOCK_LEN { self.define() } else { Ok(()) }
    }

    pub fn place(&mut self, id: usize, kind: PlaceKind, parent: Option<usize>, name: &str) -> io::Result<()> {
        let kind = PLACE_KINDS.iter().take_while(|&&known| known != kind).count() as u8;
        self.places.push(PlaceRecord {
            id: id as u32,
            kind,
            parent: parent.map(|parent| parent as u32),
            name: name.to_owned(),
        });
        self.blocks.resize_with(self.blocks.len().max(id + 1), Vec::new);
        if self.places.len() == BLOCK_LEN { self.define() } else { Ok(()) }
    }

    pub fn source(&mut self, path: &str, text: &str) -> io::Result<()> {
        self.record(frame::SOURCE, &(path, text))
    }

    pub fn views(&mut self, text: &str) -> io::Result<()> {
        self.record(frame::VIEWS, &text)
    }

    pub fn rank_facts(&mut self, facts: &crate::model::RankFacts) -> io::Result<()> {
        if facts.is_empty() { Ok(()) } else { self.record(frame::RANKS, facts) }
    }

    /// The slices of a row come in order.
    #[inline(always)]
    pub fn slice(&mut self, span: &Span) -> io::Result<()> {
        let Point { place, layer, time: start } = span.start;
        let (depth, rows) = (depth_of(layer), &mut self.blocks[place]);
        let row = depth.map_or(0, |depth| depth as usize + 1);
        if rows.len() <= row {
            rows.resize_with(row + 1, OpenBlock::default);
        }
        let OpenBlock { block, end } = &mut rows[row];
        if block.gaps.is_empty() {
            (block.head, *end) =
                (BlockHead { queue: place as u32, depth, start, outliers: Vec::new() }, start);
        }
        block.args.set(block.gaps.len(), span.args);
        block.gaps.push(start.abs_diff(*end) as i64);
        block.lengths.push(span.end.map_or(0, |end| end.abs_diff(start) as i64 + 1));
        block.labels.push(span.label as i64);
        *end = span.end.unwrap_or(start);
        if block.gaps.len() == BLOCK_LEN || block.args.text.len() >= BLOCK_ARGS_LEN {
            self.close(place, row)
        } else {
            Ok(())
        }
    }

    pub fn sample(&mut self, counter: usize, time: Nanos, value: f64) -> io::Result<()> {
        let samples = self.samples.entry(counter).or_default();
        samples.push((time, value));
        if samples.len() == BLOCK_LEN { self.write_samples() } else { Ok(()) }
    }

    /// It is written at the next flush, after the slices that it links.
    pub fn flow(&mut self, from: Point, to: Point, label: usize) {
        let [from, to] = [from, to].map(|point| FlowPoint {
            queue: point.place as u32,
            depth: depth_of(point.layer),
            time: point.time,
        });
        self.flows.push(FlowRecord { from, to, label: label as u32 });
    }

    pub(super) fn waiting_flows(&self) -> usize {
        self.flows.len()
    }

    /// Makes the file whole up to now. `open` are the slices that have begun and not ended.
    pub fn flush<'a>(&mut self, open: impl Iterator<Item = Span<'a>>) -> io::Result<()> {
        self.close_all()?;
        let record = |Span { start, label, args, .. }: Span| OpenRecord {
            queue: start.place as u32,
            depth: depth_of(start.layer).unwrap_or_default(),
            start: start.time,
            label: label as u32,
            args: args.to_vec(),
        };
        let open: Vec<OpenRecord> = open.map(record).collect();
        if open != self.last_open {
            self.record(frame::OPEN, &open)?;
            self.last_open = open;
        }
        self.write_flows()?;
        self.out.flush()
    }

    fn write_pending(&mut self) -> io::Result<()> {
        self.close_all()?;
        self.write_flows()?;
        self.define()
    }

    pub(super) fn finish_paged(&mut self, directory: Directory) -> io::Result<()> {
        self.write_pending()?;
        let mut payload = encode(&Directory { frames: self.listed.take().unwrap_or_default(), ..directory });
        payload.extend(self.offset.to_le_bytes());
        self.frame(frame::DIRECTORY, &payload)?;
        self.finish()
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.write_pending()?;
        // Where the index begins, of which there is none.
        self.frame(frame::TAIL, &0_u64.to_le_bytes())?;
        self.out.flush()
    }

    /// Writes all slices and samples, and frees their room.
    fn close_all(&mut self) -> io::Result<()> {
        for place in 0..self.blocks.len() {
            (0..self.blocks[place].len()).try_for_each(|row| self.close(place, row))?;
            self.blocks[place] = Vec::new();
        }
        self.write_samples()
    }

    #[inline(never)]
    fn close(&mut self, place: usize, row: usize) -> io::Result<()> {
        if self.blocks[place][row].block.gaps.is_empty() {
            return Ok(());
        }
        let block = &mut self.blocks[place][row].block;
        let payload = block.encode();
        [&mut block.gaps, &mut block.lengths, &mut block.labels].into_iter().for_each(Vec::clear);
        block.args = Default::default();
        self.frame(frame::BLOCK, &payload).map(drop)
    }

    fn write_samples(&mut self) -> io::Result<()> {
        let mut counters = std::mem::take(&mut self.samples).into_iter();
        counters.try_for_each(|(counter, samples)| self.record(frame::SAMPLES, &(counter, samples)))
    }

    pub(super) fn write_flows(&mut self) -> io::Result<()> {
        let flows = std::mem::take(&mut self.flows);
        self.records(frame::FLOWS, &flows)
    }

    fn define(&mut self) -> io::Result<()> {
        let (labels, places) = (std::mem::take(&mut self.labels), std::mem::take(&mut self.places));
        if !labels.is_empty() {
            self.frame(frame::LABELS, &encode_labels(&labels))?;
        }
        self.records(frame::PLACES, &places)
    }

    pub(super) fn records(&mut self, kind: Kind, records: &[impl Serialize]) -> io::Result<()> {
        records.chunks(BLOCK_LEN).try_for_each(|chunk| self.record(kind, &chunk))
    }

    pub(super) fn record(&mut self, kind: Kind, record: &impl Serialize) -> io::Result<()> {
        self.frame(kind, &encode(record)).map(drop)
    }

    /// Gives its bytes in the file.
    pub(super) fn frame(&mut self, kind: Kind, payload: &[u8]) -> io::Result<Range<u64>> {
        if !(self.labels.is_empty() && self.places.is_empty()) {
            self.define()?;
        }
        let pages_in = [frame::BLOCK, frame::DIGEST, frame::SAMPLE_PAGE].contains(&kind)
            || frame::FLOW_PAGES.contains(&kind);
        let start = self.offset;
        self.listed.iter_mut().filter(|_| !pages_in).for_each(|listed| listed.push(start));
        self.offset += write_frame(&mut self.out, kind, payload)?;
        Ok(start..self.offset)
    }
}
