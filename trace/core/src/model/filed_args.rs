//! The arguments of a paged file's slices, which stay in their blocks until they are asked for.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::{Address, ArgsId, BlockArgs, Page, PageStore, Row, ValueTest};
use crate::{Error, Progress, Trace};

pub(crate) trait ArgsStore: PageStore<BlockArgs> {
    /// For each of the block's slices whether it passes, or nothing if none does. None if the block has no columns.
    fn passing(&self, block: Address, test: &dyn ValueTest) -> Option<Vec<bool>>;
    /// Reads every frame and checks its sum. The first that fails is among the trace's faults.
    fn verify(&self, progress: &Progress) -> Result<(), Error>;
}

#[derive(Clone, Debug)]
pub(crate) struct FiledArgs {
    pub file: Arc<dyn ArgsStore>,
    /// Of the blocks that have any, by their first id.
    blocks: Vec<Address>,
    pages: Vec<Page<BlockArgs>>,
}

impl FiledArgs {
    pub fn new(file: Arc<impl ArgsStore + 'static>, blocks: Vec<Address>) -> Self {
        let pages = blocks.iter().map(|block| Page::stored(file.clone(), block.offset, block.size)).collect();
        Self { file, blocks, pages }
    }

    pub fn has_any(&self) -> bool {
        !self.blocks.is_empty()
    }

    /// With its position among them, and the first id after its own.
    pub fn block_of(&self, id: ArgsId) -> Option<(usize, Address, u32)> {
        let at = self.blocks.partition_point(|block| block.args.0 <= id.0).checked_sub(1)?;
        Some((at, self.blocks[at], self.blocks.get(at + 1).map_or(u32::MAX, |next| next.args.0)))
    }

    /// Nothing if the block cannot be read.
    pub fn json<'a>(&self, id: ArgsId, last_read: &'a mut Option<(ArgsId, Arc<BlockArgs>)>) -> &'a [u8] {
        last_read.take_if(|(first, args)| {
            id != ArgsId::NONE && id.0.wrapping_sub(first.0) as usize >= args.ends.len()
        });
        if last_read.is_none() {
            // Whoever begins at a block's start goes through it, and will not be back.
            *last_read =
                self.block_of(id).map(|(at, block, _)| (block.args, self.pages[at].get(id != block.args)));
        }
        // One that has yet to cross the line reads as empty, and is asked for again.
        last_read.take_if(|(_, args)| args.ends.is_empty());
        last_read.as_ref().map_or(&[], |(first, args)| args.get(id.0.wrapping_sub(first.0) as usize))
    }
}

/// The columns of an import's cached copy. Its filters use them in place of its own text.
#[derive(Clone, Debug)]
pub(crate) struct CachedArgs {
    pub filed: FiledArgs,
    /// By the import's id, the copy's.
    ids: Arc<[AtomicU32]>,
}

impl CachedArgs {
    /// None unless the two have the same slices.
    pub fn of(trace: &Trace, mut copy: Trace) -> Option<Self> {
        fn rows(trace: &Trace) -> Vec<&Row> {
            trace.tracks.iter().flat_map(|track| track.rows.iter().chain([&track.instants])).collect()
        }
        let (filed, own, copied) = (copy.filed.args.take()?, rows(trace), rows(&copy));
        own.iter().map(|row| row.len()).eq(copied.iter().map(|row| row.len())).then_some(())?;
        let ids = Arc::<[_]>::from_iter((0..=trace.args.count()).map(|_| AtomicU32::new(0)));
        own.into_par_iter().zip(copied).for_each(|(own, copied)| {
            own.iter()
                .zip(copied.iter())
                .for_each(|(own, copied)| ids[own.args.0 as usize].store(copied.args.0, Relaxed))
        });
        trace.memory.check().is_ok().then_some(Self { filed, ids })
    }

    #[inline]
    pub fn id(&self, own: ArgsId) -> ArgsId {
        ArgsId(self.ids[own.0 as usize].load(Relaxed))
    }
}
