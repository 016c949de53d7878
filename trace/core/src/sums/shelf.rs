//! Keeps the nodes of one kind of sums: within the budget, and in the cache folder for the next run.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::node::Node;
use crate::Trace;
use crate::compression::{compress, decode, decompress, encode};
use crate::keeper::Keeper;
use crate::memory::{Memory, locked};
use crate::native::Notebook;
use crate::states::Busy;
use crate::stored::Stored;

const MAX_LEN: usize = 512 << 20;

#[derive(Default)]
pub(super) struct Shelves(Mutex<Vec<Arc<Shelf>>>);

impl Shelves {
    pub(super) fn of(&self, trace: &Trace, name: &'static str) -> Arc<Shelf> {
        let mut all = locked(&self.0);
        all.iter().find(|shelf| shelf.name == name).cloned().unwrap_or_else(|| {
            let mut state = DefaultHasher::new();
            (Busy::key(trace), &trace.rank_facts.shifts).hash(&mut state);
            let (state, keeper, memory) =
                (state.finish(), trace.filed.keeper.clone(), trace.memory.for_passing_data());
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

pub(super) struct Shelf {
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
        decode(&decompress(&self.bytes(node)?, MAX_LEN)?)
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
