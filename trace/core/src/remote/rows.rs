//! Tracks without the contents of their blocks.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};

use super::serve::{Item, Shelf, Shelves};
use super::store::{RemoteStore, Restock};
use crate::line::Remote;
use crate::memory::Memory;
use crate::model::{Address, ArgsId, Block, Clock, Entries, Head, NO_DIGEST};
use crate::{Nanos, Row, Trace, Track};

/// A block or digest. Its times count from the node before it, which packs better.
#[derive(BorshSerialize, BorshDeserialize)]
struct Node {
    children: u8,
    level: u8,
    len: u16,
    /// Only a block has it: its gap, its length, its shortest and longest slice, and whether it has an outlier.
    own: Option<([Nanos; 4], bool)>,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct RowOutline {
    clock: Clock,
    /// Each after its children. A row's blocks are numbered in turn, and then its digests.
    nodes: Vec<Node>,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct TrackOutline {
    name: String,
    device: usize,
    is_async: bool,
    nests: bool,
    rows: Vec<RowOutline>,
    instants: RowOutline,
    overhangs: Vec<(u32, RowOutline)>,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct TrackOutlines {
    shelf: u64,
    tracks: Vec<TrackOutline>,
}

impl TrackOutlines {
    /// Their blocks go on the shelf with that key.
    pub fn of(tracks: &[Track], key: u64, shelves: &Shelves) -> Self {
        let mut shelf = Shelf::new();
        let mut outline = |track: &Track| TrackOutline {
            name: track.name.clone(),
            device: track.device,
            is_async: track.is_async,
            nests: track.nests,
            rows: track.rows.iter().map(|row| describe(row, &mut shelf)).collect(),
            instants: describe(&track.instants, &mut shelf),
            overhangs: Vec::from_iter(
                track.known_overhangs().iter().map(|(depth, row)| (*depth, describe(row, &mut shelf))),
            ),
        };
        let tracks = tracks.iter().map(&mut outline).collect();
        shelves.stock(key, shelf);
        Self { shelf: key, tracks }
    }

    /// For rows that are drawn in place of those of a trace on another machine.
    pub fn into_recast(self, trace: &Trace, remote: &Arc<Remote>, restock: Restock) -> Vec<Track> {
        self.into_tracks(remote, &trace.memory.for_passing_data().into(), Some(restock), false).0
    }

    /// With the blocks that may have arguments.
    pub(super) fn into_tracks(
        self,
        remote: &Arc<Remote>,
        memory: &Arc<Memory>,
        restock: Option<Restock>,
        has_args: bool,
    ) -> (Vec<Track>, Vec<Address>) {
        let store = RemoteStore::new(remote, memory, Item::Block { shelf: self.shelf, number: 0 }, restock);
        let mut rows = Rows { store, number: 0, next_args: has_args.then_some(1), args: Vec::new() };
        let track = |outline: TrackOutline| Track {
            name: outline.name,
            device: outline.device,
            is_async: outline.is_async,
            nests: outline.nests,
            rows: outline.rows.into_iter().map(|row| rows.row(row)).collect(),
            instants: rows.row(outline.instants),
            overhangs: Vec::from_iter(
                outline.overhangs.into_iter().map(|(depth, row)| (depth, rows.row(row))),
            )
            .into(),
            memory: memory.clone(),
        };
        (self.tracks.into_iter().map(track).collect(), rows.args)
    }
}

fn describe(row: &Row, shelf: &mut Shelf) -> RowOutline {
    fn visit<'a>(node: &'a Arc<Block>, all: &mut Vec<&'a Arc<Block>>) {
        node.children.iter().for_each(|child| visit(child, all));
        all.push(node);
    }
    let (mut all, mut before) = (Vec::new(), row.clock.origin);
    row.root.iter().for_each(|root| visit(root, &mut all));
    let digests = all.iter().copied().filter(|node| !node.children.is_empty());
    shelf.extend(row.blocks.iter().chain(digests).map(|block| (block.clone(), row.clock)));
    let node = |node: &Arc<Block>| {
        let Head { start, end, len, level, has_outlier, lengths: [shortest, longest], .. } = node.head;
        let own = node.children.is_empty().then(|| {
            let gap = start.wrapping_sub(std::mem::replace(&mut before, end));
            ([gap, end.wrapping_sub(start), shortest, longest], has_outlier)
        });
        Node { children: node.children.len() as u8, level, len, own }
    };
    RowOutline { clock: row.clock, nodes: all.into_iter().map(node).collect() }
}

struct Rows {
    store: Arc<RemoteStore>,
    /// Of the next row's first block.
    number: u64,
    next_args: Option<u32>,
    args: Vec<Address>,
}

impl Rows {
    fn row(&mut self, RowOutline { clock, nodes }: RowOutline) -> Row {
        let (mut blocks, mut orphans) = (Vec::<Arc<Block>>::new(), Vec::<Arc<Block>>::new());
        let mut digests = self.number + nodes.iter().filter(|node| node.own.is_some()).count() as u64..;
        for &Node { children, level, len, own } in &nodes {
            let children = orphans.split_off(orphans.len().saturating_sub(children.into()));
            let block = match own {
                Some(own) => self.block(own, len, &blocks, clock),
                None => {
                    let head = Head::above(children.iter().map(|child| child.head), level, len.into());
                    let address =
                        Address { offset: digests.next().unwrap_or(0), size: 0, args: ArgsId::NONE };
                    match level {
                        NO_DIGEST => Block::new(head, Entries::default(), children, None),
                        _ => Block::stored(head, self.store.clone(), address, children),
                    }
                }
            };
            blocks.extend(own.map(|_| block.clone()));
            orphans.push(block);
        }
        self.number += nodes.len() as u64;
        orphans.pop().map_or_else(Row::new, |root| Row::of_tree(root, blocks, clock))
    }

    fn block(
        &mut self,
        ([gap, length, shortest, longest], has_outlier): ([Nanos; 4], bool),
        len: u16,
        earlier: &[Arc<Block>],
        clock: Clock,
    ) -> Arc<Block> {
        let before = earlier.last().map(|last| last.head);
        let start = before.map_or(clock.origin, |before| before.end).wrapping_add(gap);
        let head = Head {
            start,
            end: start.wrapping_add(length),
            first: before.map_or(0, |before| before.first + before.slices),
            slices: len.into(),
            len,
            level: 0,
            has_outlier,
            lengths: [shortest, longest],
        };
        let first_args = self.next_args;
        self.next_args = first_args.and_then(|first| first.checked_add(len.into()));
        let args = self.next_args.and(first_args).map_or(ArgsId::NONE, ArgsId);
        let address = Address { offset: self.number + earlier.len() as u64, size: 0, args };
        self.args.extend((args != ArgsId::NONE).then_some(address));
        Block::stored(head, self.store.clone(), address, Vec::new())
    }
}
