//! The arguments of a paged file's slices, which stay in their blocks until they are asked for.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use super::{Address, ArgsId};
use crate::{Error, Progress};

pub(crate) trait ArgsStore: Debug + Send + Sync + RefUnwindSafe {
    /// None at all if the block cannot be read, which is reported.
    fn args(&self, block: Address) -> BlockArgs;
    /// Reads every frame and checks its sum. The first that fails is among the trace's faults.
    fn verify(&self, progress: &Progress) -> Result<(), Error>;
}

#[derive(Debug)]
pub(crate) struct FiledArgs {
    pub file: Arc<dyn ArgsStore>,
    /// Of the blocks that have any, by their first id.
    pub blocks: Vec<Address>,
}

#[derive(Debug)]
pub(crate) struct BlockArgs {
    pub first: ArgsId,
    /// Where each slice's arguments start, and where the last one's end.
    pub edges: Vec<usize>,
    pub text: Vec<u8>,
}

impl FiledArgs {
    /// Nothing if the block cannot be read.
    pub fn json(&self, id: ArgsId, last_read: &mut Option<BlockArgs>) -> Vec<u8> {
        let Some(block) = self.blocks[..self.blocks.partition_point(|block| block.args.0 <= id.0)].last()
        else {
            return Vec::new();
        };
        last_read.take_if(|read| read.first != block.args);
        let BlockArgs { edges, text, .. } = last_read.get_or_insert_with(|| self.file.args(*block));
        let at = (id.0 - block.args.0) as usize;
        edges.get(at..at + 2).map_or(Vec::new(), |edges| text[edges[0]..edges[1]].to_vec())
    }
}
