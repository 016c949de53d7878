//! Opens a `.tscape` file from its directory, and reads no block.
//!
//! Such a file holds a trace that was built already, so the builder has no part in this. At the
//! first doubt the file is left to the reader that takes it frame by frame, and names the damage.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::frame::{self, FILE_HEADER_LEN, FRAME_HEADER_LEN, MAX_PAYLOAD_LEN, TAIL_LEN};
use super::links::{self, FiledFlows};
use super::paged_file::PagedFile;
use super::payload::{
    Directory, Frame, LabelRecord, NodeRecord, PLACE_KINDS, PageRecord, PlaceRecord, RowRecord, Way,
};
use crate::builder::{MAX_DEPTH, PlaceKind, deep_rows, most_deep_rows};
use crate::compression::decode;
use crate::memory::Memory;
use crate::model::{
    Address, ArgsId, BLOCK_LEN, Block, CLOCK_RANGE, Clock, Counter, Device, Entries, FAN_OUT, Filed,
    FiledArgs, FiledBusy, Head, Host, LabelId, LabelTotal, Labels, LeftOut, NO_DIGEST, Nanos, OPEN,
    PackedSlice, Row, SampleHead, Trace, Track, sample_pages,
};

/// Of a tree of digests. Searches recurse this deep.
const MAX_TIERS: usize = 24;

/// Whether the trace is the file's own, or stands for the files that it was imported from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Itself,
    Cache,
}

pub fn open_paged(path: &Path, purpose: Purpose, memory: &Arc<Memory>) -> Option<Trace> {
    let mut file = PagedFile::open(path, memory)?;
    let directory = directory(&file)?;
    let mut contents = Contents::default();
    let mut read_up_to = 0;
    for &offset in &directory.frames {
        // A frame that is listed again and again would take any amount of memory.
        let offset = Some(offset).filter(|&offset| offset >= read_up_to)?;
        let add = |kind, payload: &[u8]| contents.add(kind, offset, payload).map(|()| payload.len());
        let len = file.frame(offset, None, add).ok()?;
        read_up_to = offset + (FRAME_HEADER_LEN + len) as u64;
    }
    (file.labels, file.clock) = (contents.labels.len(), directory.start..=directory.end);
    let mut trace = contents.into_trace(&directory, Arc::new(file))?;
    if purpose == Purpose::Cache {
        trace.format = directory.imported_from;
    }
    Some(trace)
}

/// It ends where the index begins, or else the tail, and its last bytes say where it starts.
fn directory(file: &PagedFile) -> Option<Directory> {
    let offset = |bytes: &[u8]| bytes.first_chunk().map(|bytes| u64::from_le_bytes(*bytes));
    let is_native = frame::is_known_version(&file.bytes(0, FILE_HEADER_LEN).ok()?);
    let tail = file.len.checked_sub(TAIL_LEN as u64).filter(|_| is_native)?;
    let index = file
        .frame(tail, Some(TAIL_LEN as u32), |kind, payload| offset(payload).filter(|_| kind == frame::TAIL))
        .ok()?;
    let end = if index == 0 { tail } else { index };
    let start = offset(&file.bytes(end.checked_sub(8)?, 8).ok()?)?;
    let directory =
        file.frame(start, None, |kind, payload| (kind == frame::DIRECTORY).then(|| decode(payload))?);
    let on_clock = |directory: &Directory| {
        CLOCK_RANGE.contains(&directory.start) && (directory.start..CLOCK_RANGE.end).contains(&directory.end)
    };
    directory.ok().filter(on_clock)
}

#[derive(Default)]
struct Contents {
    labels: Labels,
    places: Vec<PlaceRecord>,
    rows: FxHashMap<u32, Vec<RowRecord>>,
    samples: FxHashMap<u32, Vec<(Nanos, f64)>>,
    sample_pages: FxHashMap<u32, Vec<PageRecord<SampleHead>>>,
    flows: FiledFlows,
    totals: Vec<LabelTotal>,
    busy: Option<FiledBusy>,
    sources: BTreeMap<String, Arc<str>>,
    views: BTreeSet<Arc<str>>,
    rank_facts: crate::model::RankFacts,
    notes: Vec<String>,
    left_out: LeftOut,
}

impl Contents {
    fn add(&mut self, kind: frame::Kind, offset: u64, payload: &[u8]) -> Option<()> {
        self.flows.loose.extend((kind == frame::FLOWS).then_some(offset));
        self.flows.positions.extend((kind == frame::FLOW_SLICES).then_some(offset));
        match Frame::decode(kind, payload, Way::Paged)? {
            Frame::Labels(labels) => {
                for LabelRecord { id, name, category, args, role } in labels {
                    let label = self.labels.intern(&name, &category, &String::from_utf8_lossy(&args), role);
                    (label == LabelId(id) && id <= PackedSlice::LABEL).then_some(())?;
                }
            }
            Frame::Places(places) => self.places.extend(places),
            Frame::Rows(rows) => {
                rows.into_iter().for_each(|row| self.rows.entry(row.queue).or_default().push(row))
            }
            Frame::Samples(counter, samples, is_whole) => {
                self.samples.entry(counter).or_default().extend(is_whole.then_some(samples)?)
            }
            Frame::SampleIndex(pages) => {
                pages.into_iter().for_each(|page| self.sample_pages.entry(page.of).or_default().push(page))
            }
            Frame::FlowIndex(pages) => self.flows.pages.extend(pages),
            Frame::Totals(totals) => self.totals.extend(totals),
            Frame::Busy(busy) => self.busy = busy,
            Frame::Source((path, text)) => _ = self.sources.insert(path.to_owned(), text.into()),
            Frame::Views(text) => _ = self.views.insert(text.into()),
            Frame::Ranks(facts) => self.rank_facts.absorb(facts),
            Frame::Notes(notes) => self.notes.extend(notes.into_iter().map(String::from)),
            Frame::LeftOut(counts) => {
                counts.into_iter().for_each(|(kind, count)| self.left_out.add(kind, count))
            }
            _ => {}
        }
        Some(())
    }

    /// Places come in display order, each after its parent. Those without events are left out.
    fn into_trace(mut self, directory: &Directory, file: Arc<PagedFile>) -> Option<Trace> {
        let clock = Clock { origin: directory.start, limit: directory.end - directory.start };
        let mut trees = Trees { file: file.clone(), clock, args: Vec::new(), next_args: 1, deep_rows: 0 };
        let (mut hosts, mut devices) = (Vec::<Host>::new(), Vec::<Device>::new());
        let (mut tracks, mut counters, mut queues) = (Vec::new(), Vec::new(), Vec::new());
        let (places, for_pages) = (self.places.len(), file.memory.for_pages());
        let (mut host, mut device) = (None, None);
        for PlaceRecord { id, kind, name, .. } in self.places {
            let kind = *PLACE_KINDS.get(usize::from(kind))?;
            let is_within = |(at, _): &(Nanos, f64)| file.clock.contains(at);
            let samples = match (self.samples.remove(&id), self.sample_pages.remove(&id)) {
                (None, None) => None,
                (None, Some(records)) => Some(links::sample_pages(&file, records)?),
                (Some(loose), None) if loose.iter().all(is_within) => Some(sample_pages(loose, &for_pages)),
                _ => return None,
            };
            let rows = self.rows.remove(&id);
            match kind {
                PlaceKind::Host => host = Some(name),
                PlaceKind::Device => device = Some(name),
                _ if rows.is_none() && samples.is_none() => {}
                _ => {
                    hosts.extend(host.take().map(|name| Host { name, devices: devices.len()..0 }));
                    if let Some(name) = device.take() {
                        let host = hosts.len().checked_sub(1)?;
                        devices.push(Device {
                            name,
                            host,
                            tracks: tracks.len()..0,
                            counters: counters.len()..0,
                        });
                    }
                    let device = devices.len().checked_sub(1)?;
                    if let Some(rows) = rows {
                        queues.push(Some(id as usize).filter(|id| *id < places && Some(id) > queues.last())?);
                        tracks.push(trees.track(name, device, kind, rows)?);
                    } else {
                        counters.push(Counter::new(name, device, samples?, -clock.origin));
                    }
                    (devices[device].tracks.end, devices[device].counters.end) =
                        (tracks.len(), counters.len());
                    hosts.last_mut()?.devices.end = devices.len();
                }
            }
        }
        let is_whole = self.rows.is_empty()
            && self.samples.is_empty()
            && self.sample_pages.is_empty()
            && self.totals.len() == self.labels.len()
            && (file.labels > 0 || tracks.is_empty());
        (is_whole && !hosts.is_empty() && hosts.iter().all(|host| !host.devices.is_empty())).then_some(())?;

        let flows = self.flows.open(&file, &tracks, queues, clock)?;
        let is_sound = |FiledBusy { busy, .. }: &FiledBusy| {
            busy.tracks.len() == tracks.len()
                && 0 <= busy.work.start
                && (busy.work.start..=clock.limit).contains(&busy.work.end)
        };
        let stored_busy = self.busy.filter(is_sound);
        let mut trace = Trace {
            measures: Vec::new(),
            format: "tscape".to_owned(),
            start_ns: clock.origin,
            duration: clock.limit,
            hosts,
            devices,
            tracks,
            counters,
            flows,
            labels: self.labels,
            args: Default::default(),
            sources: self.sources,
            views: self.views,
            rank_facts: self.rank_facts,
            warnings: self.notes,
            left_out: self.left_out,
            memory: file.memory.clone(),
            filed: Filed {
                totals: self.totals.into(),
                stored_busy,
                args: Some(FiledArgs::new(file, trees.args)),
                ..Filed::default()
            },
        };
        trace.renew_warnings();
        Some(trace)
    }
}

/// Makes rows of stored blocks.
struct Trees {
    file: Arc<PagedFile>,
    clock: Clock,
    args: Vec<Address>,
    next_args: u32,
    deep_rows: usize,
}

impl Trees {
    fn track(
        &mut self,
        name: String,
        device: usize,
        kind: PlaceKind,
        records: Vec<RowRecord>,
    ) -> Option<Track> {
        let (mut rows, mut instants, mut overhangs) =
            (Vec::with_capacity(records.len()), Row::new(), Vec::new());
        for RowRecord { depth, is_overhang, nodes, .. } in records {
            let row = self.row(&nodes)?;
            match depth {
                None => instants.is_empty().then(|| instants = row)?,
                Some(depth) if is_overhang => {
                    let is_in_order = (depth as usize) < rows.len()
                        && overhangs.last().is_none_or(|&(last, _)| last < depth);
                    is_in_order.then(|| overhangs.push((depth, row)))?
                }
                Some(depth) => {
                    let depth =
                        Some(depth as usize).filter(|depth| (rows.len()..MAX_DEPTH).contains(depth))?;
                    rows.resize_with(depth, Row::new);
                    rows.push(row);
                }
            }
        }
        self.deep_rows += deep_rows(rows.len());
        (self.deep_rows <= most_deep_rows(self.file.len)).then(|| Track {
            name,
            device,
            is_async: kind.is_async(),
            nests: kind != PlaceKind::AsyncQueue,
            rows,
            instants,
            overhangs: overhangs.into(),
            memory: self.file.memory.clone(),
        })
    }

    /// Each node comes after its children.
    fn row(&mut self, nodes: &[NodeRecord]) -> Option<Row> {
        let mut blocks: Vec<Arc<Block>> = Vec::with_capacity(nodes.len());
        let mut orphans: Vec<(Arc<Block>, usize)> = Vec::new();
        for node in nodes {
            let children = orphans.split_off(orphans.len().checked_sub(node.children.into())?);
            let tiers = 1 + children.iter().map(|child| child.1).max().unwrap_or(0);
            let is_sound = children.len() <= FAN_OUT
                && tiers <= MAX_TIERS
                && node.count as usize <= BLOCK_LEN
                && node.size as usize <= FRAME_HEADER_LEN + MAX_PAYLOAD_LEN
                && (node.level == 0) == children.is_empty()
                && (node.level == NO_DIGEST) == (node.count == 0);
            let children: Vec<_> = is_sound.then(|| children.into_iter().map(|child| child.0).collect())?;
            let head = match children.is_empty() {
                true => self.leaf(node, blocks.last().map(|last| &last.head))?,
                false => {
                    Head::above(children.iter().map(|child| child.head), node.level, node.count as usize)
                }
            };
            let mut address = Address { offset: node.offset, size: node.size, args: ArgsId::NONE };
            if node.has_args {
                (address.args, self.next_args) =
                    (ArgsId(self.next_args), self.next_args.checked_add(node.count)?);
                self.args.push(address);
            }
            let block = match node.level {
                NO_DIGEST => Block::new(head, Entries::default(), children, None),
                _ => Block::stored(head, self.file.clone(), address, children),
            };
            blocks.extend((node.level == 0).then(|| block.clone()));
            orphans.push((block, tiers));
        }
        let [(root, _)] = <[_; 1]>::try_from(orphans).ok()?;
        Some(Row::of_tree(root, blocks, self.clock))
    }

    fn leaf(&self, node: &NodeRecord, before: Option<&Head>) -> Option<Head> {
        let last = node.start.checked_add_unsigned(node.length.unwrap_or(0))?;
        let is_in_order = node.start >= before.map_or(self.clock.origin, |before| before.end)
            && last <= self.clock.origin + self.clock.limit;
        is_in_order.then(|| Head {
            start: node.start,
            end: if node.length.is_some() { last } else { OPEN },
            first: before.map_or(0, |before| before.first + before.slices),
            slices: node.count as usize,
            len: node.count as u16,
            level: 0,
            has_outlier: node.has_outlier,
            lengths: node.lengths.unwrap_or([0, Nanos::MAX]),
        })
    }
}
