//! A trace's rows with a class in place of each label.
//!
//! The GPU and the digests know a slice by its label alone. So to filter or colour by anything
//! else, they are given rows in which that *is* the label. The blocks of a large trace are recast
//! only when they are read.

use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

use rayon::prelude::*;

use crate::memory::Memory;
use crate::model::{Address, ArgsId, Block, BlockStore, Entries, Head, NO_DIGEST, PackedSlice, Part, digest};
use crate::paging::RowView;
use crate::{Arguments, Error, LabelId, Layer, Nanos, Progress, Row, Slice, Trace, Track, TrackId};

/// Up to this many slices, all are recast at once, and a picture never waits for one.
const MAX_HELD: u64 = 1 << 20;

pub trait Classifier: Send + Sync + 'static {
    /// If not, a slice's row and label decide, and the trace's own digests serve.
    fn looks_at_slices(&self) -> bool;

    /// True if the block's summaries tell that no slice of it is a hit, and that their labels decide the rest.
    fn misses(&self, part: &Part) -> bool;

    /// What gives the class of each slice of that row, or of a block of it that it [`misses`](Self::misses).
    fn of_row(
        &self,
        track: TrackId,
        layer: Layer,
        is_missed: bool,
    ) -> impl FnMut(&Slice, &mut Arguments) -> u32;

    fn is_hit(&self, class: u32) -> bool;
}

pub struct Recast {
    /// As the trace's, slice for slice.
    pub tracks: Vec<Track>,
    /// None unless every slice was looked at.
    pub hits: Option<u64>,
}

impl Recast {
    pub fn of(trace: &Arc<Trace>, classifier: impl Classifier, progress: &Progress) -> Result<Self, Error> {
        Self::of_tracks_from(0, trace, classifier, progress)
    }

    /// Without the tracks before the `first`.
    pub fn of_tracks_from(
        first: usize,
        trace: &Arc<Trace>,
        classifier: impl Classifier,
        progress: &Progress,
    ) -> Result<Self, Error> {
        progress.begin("Filtering", trace.slice_count());
        let (classifier, memory) = (Arc::new(classifier), Arc::new(trace.memory.for_passing_data()));
        let pass = &Pass { holds: trace.slice_count() <= MAX_HELD, hits: AtomicU64::new(0), progress };
        let recast_track = |(index, track): (usize, &Track)| {
            let row = |layer: Layer| {
                let (trace, classifier) = (trace.clone(), AssertUnwindSafe(classifier.clone()));
                let store =
                    Recaster { trace, track: TrackId::new(index), layer, classifier, memory: memory.clone() };
                Arc::new(store).row(pass)
            };
            let mut rows = track.layers().map(row).collect::<Result<Vec<_>, _>>()?;
            let has_overhangs = !track.known_overhangs().is_empty();
            let recast = Track {
                name: String::new(),
                instants: rows.pop().unwrap_or_default(),
                rows,
                overhangs: if has_overhangs { OnceLock::new() } else { Vec::new().into() },
                memory: memory.clone(),
                ..*track
            };
            recast.known_overhangs();
            Ok(recast)
        };
        let tracks =
            trace.tracks().par_iter().enumerate().skip(first).map(recast_track).collect::<Result<_, _>>()?;
        Ok(Self {
            tracks,
            hits: (pass.holds || classifier.looks_at_slices()).then(|| pass.hits.load(Relaxed)),
        })
    }
}

/// With its slices, if its parent needs them. None if the classifier misses it, and it has not been read.
type Node = (Arc<Block>, Option<Box<[PackedSlice]>>);

struct Pass<'a> {
    holds: bool,
    hits: AtomicU64,
    progress: &'a Progress,
}

/// The store of one row's recast blocks. An address is a level of the row's tree, from its root, and has
/// a size if the classifier misses the block.
struct Recaster<C> {
    trace: Arc<Trace>,
    track: TrackId,
    layer: Layer,
    classifier: AssertUnwindSafe<Arc<C>>,
    memory: Arc<Memory>,
}

impl<C: Classifier> Recaster<C> {
    fn original(&self) -> &Row {
        self.trace.track(self.track).row(self.layer)
    }

    fn row(self: &Arc<Self>, pass: &Pass) -> Result<Row, Error> {
        let Some(root) = &self.original().root else { return Ok(Row::default()) };
        let (root, mut blocks) = (self.node(root, 0, pass)?.0, Vec::new());
        gather_leaves(&root, &mut blocks);
        Ok(Row::of_tree(root, blocks, self.original().clock))
    }

    fn node(self: &Arc<Self>, original: &Arc<Block>, tier: u64, pass: &Pass) -> Result<Node, Error> {
        let below = |child: &Arc<Block>| self.node(child, tier + 1, pass);
        let children: Vec<_> = original.children.par_iter().map(below).collect::<Result<_, _>>()?;
        let (children, slices): (Vec<_>, Vec<_>) = children.into_iter().unzip();
        let (looks, &Pass { holds, progress, .. }) = (self.classifier.looks_at_slices(), pass);
        progress.advance(if children.is_empty() { original.head.slices as u64 } else { 0 })?;
        let block = |head: Head, packed: &[PackedSlice], children: Vec<Arc<Block>>| {
            let entries = Entries { packed: packed.into(), args: Box::default() };
            Block::new(head, entries, children, (!holds).then_some(&self.memory))
        };
        let address = |is_missed: bool| Address { offset: tier, size: is_missed.into(), args: ArgsId::NONE };
        let is_missed = || match children.is_empty() {
            true => self.classifier.misses(&Part { block: original.clone(), clock: self.original().clock }),
            false => slices.iter().all(Option::is_none) && original.head.level != NO_DIGEST,
        };
        if looks && !holds && is_missed() {
            return Ok((Block::stored(original.head, self.clone(), address(true), children), None));
        }
        if looks && !children.is_empty() {
            let read = |(own, child): (Option<_>, _)| own.unwrap_or_else(|| self.recast(child, true));
            let slices = Vec::from_iter(slices.into_iter().zip(&original.children).map(read));
            let parts: Vec<_> =
                children.iter().zip(&slices).map(|(child, own)| (child.head, &**own)).collect();
            let (head, Entries { packed, .. }) = digest(&parts, self.original().clock.origin);
            return Ok((block(head, &packed, children), Some(packed)));
        }
        let packed = if holds || looks { self.recast(original, false) } else { Box::default() };
        if children.is_empty() {
            let hits = packed.iter().filter(|slice| self.classifier.is_hit(slice.label & PackedSlice::LABEL));
            pass.hits.fetch_add(hits.count() as u64, Relaxed);
        }
        Ok(match holds {
            true => (block(original.head, &packed, children), Some(packed)),
            false => (Block::stored(original.head, self.clone(), address(false), children), Some(packed)),
        })
    }

    fn recast(&self, block: &Arc<Block>, is_missed: bool) -> Box<[PackedSlice]> {
        let (loaded, clock, mut arguments) =
            (block.read_through(), self.original().clock, Arguments::default());
        let (entries, mut class_of) =
            (loaded.entries(), self.classifier.of_row(self.track, self.layer, is_missed));
        let mut packed = entries.packed.clone();
        for (at, slice) in packed.iter_mut().enumerate() {
            let class = class_of(&clock.slice(block, entries, at), &mut arguments);
            slice.label = slice.label & !PackedSlice::LABEL | class;
        }
        packed
    }
}

fn gather_leaves(node: &Arc<Block>, leaves: &mut Vec<Arc<Block>>) {
    leaves.extend(node.children.is_empty().then(|| node.clone()));
    node.children.iter().for_each(|child| gather_leaves(child, leaves));
}

impl<C> fmt::Debug for Recaster<C> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Recaster({:?}, {:?})", self.track, self.layer)
    }
}

impl<C: Classifier> BlockStore for Recaster<C> {
    fn name(&self) -> &str {
        "the filtered trace"
    }

    fn memory(&self) -> &Memory {
        &self.memory
    }

    fn read(&self, head: &Head, address: Address) -> io::Result<Entries> {
        let holds_head = |node: &&Arc<Block>| head.first < node.head.first + node.head.slices;
        let original = (0..address.offset)
            .fold(self.original().root.as_ref(), |node, _| node?.children.iter().find(holds_head));
        Ok(Entries {
            packed: self.recast(original.ok_or(io::ErrorKind::NotFound)?, address.size > 0),
            args: Box::default(),
        })
    }
}

/// For each band of tracks and each of `bins` bins of 2^`level` ns, whether a hit touches it.
pub fn hit_map(
    tracks: &[Track],
    bands: &[Range<usize>],
    (level, bins): (u32, usize),
    is_hit: impl Fn(LabelId) -> bool + Sync,
    progress: &Progress,
) -> Result<Vec<Vec<bool>>, Error> {
    let of_band = |band: &Range<usize>| {
        let mut hits = vec![false; bins];
        for track in &tracks[band.clone()] {
            progress.advance(0)?;
            for layer in track.layers() {
                RowView::new(track.row(layer), level).parts(&(0..Nanos::MAX), |part| {
                    let part = part.read_through();
                    for hit in
                        (0..part.packed().len()).map(|at| part.get(at)).filter(|slice| is_hit(slice.label))
                    {
                        let [first, last] = [hit.start, (hit.end - 1).max(hit.start)]
                            .map(|time| ((time >> level) as usize).min(bins - 1));
                        hits[first..=last].fill(true);
                    }
                });
            }
        }
        Ok(hits)
    };
    bands.par_iter().map(of_band).collect()
}
