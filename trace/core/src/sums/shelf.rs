//! Keeps the nodes of one kind of sums: within the budget, and in the cache folder for the next run.

use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::panic::RefUnwindSafe;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Node;
use crate::Trace;
use crate::compression::{compress, decompress, encode};
use crate::memory::{Memory, locked};
use crate::native::Notebook;
use crate::states::Busy;
use crate::stored::Stored;

const MAX_LEN: usize = 512 << 20;

/// Has a file for each `name` of sums of one trace. One of another `state` takes its place.
pub trait Keeper: Debug + Send + Sync + RefUnwindSafe {
    fn path(&self, name: &str, state: u64) -> PathBuf;
    /// It may fail, and the sums are then made again.
    fn keep(&self, name: &str, state: u64, write: &dyn Fn(&mut dyn Write) -> io::Result<()>);
}

#[derive(Debug, Default)]
pub(crate) struct Shelves {
    pub keeper: Option<Arc<dyn Keeper>>,
    pub all: Mutex<Vec<Arc<Shelf>>>,
}

impl Shelves {
    pub(super) fn of(&self, trace: &Trace, name: &'static str) -> Arc<Shelf> {
        let mut all = locked(&self.all);
        all.iter().find(|shelf| shelf.name == name).cloned().unwrap_or_else(|| {
            let mut state = DefaultHasher::new();
            (Busy::key(trace), &trace.rank_facts.shifts).hash(&mut state);
            let (state, keeper, memory) =
                (state.finish(), self.keeper.clone(), trace.memory.for_passing_data());
            let kept = keeper.as_ref().and_then(|keeper| Notebook::open(&keeper.path(name, state)));
            all.push(Arc::new(Shelf {
                name,
                state,
                keeper,
                kept,
                made: Mutex::default(),
                has_news: false.into(),
                memory,
            }));
            all[all.len() - 1].clone()
        })
    }
}

#[derive(Debug)]
pub(crate) struct Shelf {
    name: &'static str,
    state: u64,
    keeper: Option<Arc<dyn Keeper>>,
    kept: Option<Notebook<Node>>,
    /// Each with its length.
    made: Mutex<FxHashMap<Node, (Stored, usize)>>,
    has_news: AtomicBool,
    memory: Memory,
}

impl Shelf {
    pub fn has(&self, node: Node) -> bool {
        locked(&self.made).contains_key(&node) || self.kept.as_ref().is_some_and(|kept| kept.has(&node))
    }

    fn bytes(&self, node: Node) -> Option<Vec<u8>> {
        let made = locked(&self.made).get(&node).cloned();
        made.and_then(|(bytes, len)| Some(bytes.read(0..len, &self.memory).ok()?.into_owned()))
            .or_else(|| self.kept.as_ref()?.get(&node))
    }

    /// None also if it cannot be read.
    pub fn get<T: DeserializeOwned>(&self, node: Node) -> Option<T> {
        postcard::from_bytes(&decompress(&self.bytes(node)?, MAX_LEN)?).ok()
    }

    pub fn put(&self, node: Node, sums: &impl Serialize) {
        let bytes: Arc<[u8]> = compress(&encode(sums)).into();
        let offset = if self.memory.keeps(bytes.len()) { None } else { self.memory.spill(&bytes) };
        locked(&self.made).insert(node, (Stored::new(&bytes, offset), bytes.len()));
        self.has_news.store(true, Relaxed);
    }

    pub fn keep(&self) {
        if !self.has_news.swap(false, Relaxed) {
            return;
        }
        let mut nodes = Vec::from_iter(locked(&self.made).keys().copied());
        nodes.extend(self.kept.iter().flat_map(Notebook::keys));
        nodes.sort_unstable_by_key(|node| (node.level, node.start));
        nodes.dedup();
        let write = |out: &mut dyn Write| {
            Notebook::write(out, nodes.iter().filter_map(|&node| Some((node, self.bytes(node)?))))
        };
        self.keeper.iter().for_each(|keeper| keeper.keep(self.name, self.state, &write));
    }
}
