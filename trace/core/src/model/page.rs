//! Flows, counter samples or arguments, in main memory or in a store from which they page in.

use std::fmt::Debug;
use std::io;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use crate::line::{self, Remote};
use crate::memory::{Memory, Slot};
use crate::table::Table;

/// The default stands for what could not be read.
pub(crate) trait Contents: Debug + Default + Send + Sync + RefUnwindSafe + 'static {
    /// In main memory.
    fn size(&self) -> usize;
}

pub(crate) trait Spillable: Contents {
    fn to_bytes(&self) -> Vec<u8>;
    fn from_bytes(bytes: Vec<u8>) -> Option<Self>;
}

pub(crate) trait PageStore<T>: Debug + Send + Sync + RefUnwindSafe {
    /// With its name.
    fn memory(&self) -> (&Memory, &str);
    fn read(&self, offset: u64, size: u32) -> io::Result<T>;

    fn remote(&self) -> Option<&Remote> {
        None
    }

    /// It is about to be read. Tells whether that is news.
    fn announce(&self, _offset: u64) -> bool {
        true
    }
}

impl<T: Spillable> PageStore<T> for Memory {
    fn memory(&self) -> (&Memory, &str) {
        (self, "the scratch file")
    }

    fn read(&self, offset: u64, size: u32) -> io::Result<T> {
        let mut bytes = vec![0; size as usize];
        self.read_spilled(offset, &mut bytes)?;
        Ok(T::from_bytes(bytes).ok_or(io::ErrorKind::InvalidData)?)
    }
}

#[derive(Debug)]
pub(crate) enum Page<T> {
    Held(Arc<T>),
    Stored { store: Arc<dyn PageStore<T>>, offset: u64, size: u32, slot: Arc<Slot<T>> },
}

impl<T> Clone for Page<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Held(contents) => Self::Held(contents.clone()),
            &Self::Stored { ref store, offset, size, ref slot } => {
                Self::Stored { store: store.clone(), offset, size, slot: slot.clone() }
            }
        }
    }
}

impl<T: Spillable> Page<T> {
    /// It goes to the scratch file if `memory` has no room for it.
    pub fn new(contents: T, memory: &Arc<Memory>) -> Self {
        let bytes = (!memory.keeps(contents.size())).then(|| contents.to_bytes());
        match bytes.and_then(|bytes| Some((memory.spill(&bytes)?, bytes.len() as u32))) {
            Some((offset, size)) => Self::stored(memory.clone(), offset, size),
            None => Self::Held(contents.into()),
        }
    }
}

impl<T: Contents> Page<T> {
    pub fn stored(store: Arc<dyn PageStore<T>>, offset: u64, size: u32) -> Self {
        Self::Stored { store, offset, size, slot: Arc::default() }
    }

    /// For one pass: what has to be read pushes nothing else out of memory.
    pub fn read_through(&self) -> Arc<T> {
        self.get(false)
    }

    /// What it `keeps` stays in memory while there is room.
    #[inline]
    pub fn get(&self, keeps: bool) -> Arc<T> {
        let (store, offset, size, slot) = match self {
            Self::Held(contents) => return contents.clone(),
            Self::Stored { store, offset, size, slot } => (store, *offset, *size, slot),
        };
        slot.get().unwrap_or_else(|| {
            if let Some(remote) = store.remote().filter(|_| line::goes_without()) {
                if store.announce(offset) {
                    let page = self.clone();
                    remote.page_in(move || drop(page.get(true)));
                }
                return Arc::default();
            }
            let (memory, name) = store.memory();
            let lost = |cause: &io::Error| memory.report_loss(name, cause);
            let contents = slot.share(|| store.read(offset, size).inspect_err(lost).unwrap_or_default());
            if keeps && slot.fill(&contents) {
                memory.admit(Arc::<Slot<T>>::downgrade(slot), contents.size());
            }
            contents
        })
    }
}

impl<const N: usize> Contents for Table<N> {
    fn size(&self) -> usize {
        size_of::<Self>() + self.bytes().len()
    }
}

impl<const N: usize> Spillable for Table<N> {
    fn to_bytes(&self) -> Vec<u8> {
        self.bytes().to_vec()
    }

    fn from_bytes(bytes: Vec<u8>) -> Option<Self> {
        Self::from_bytes(bytes)
    }
}
