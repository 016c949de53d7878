//! Up to 4,096 slices of one row, in main memory or in a store from which they page in.

use std::fmt::Debug;
use std::io;
use std::panic::RefUnwindSafe;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, Weak};

use super::{ArgsId, Nanos, PackedSlice};
use crate::line::{self, Remote};
use crate::memory::{Memory, Resident, Slot};

pub const BLOCK_LEN: usize = 4096;
/// The level of a node that has no digest.
pub(crate) const NO_DIGEST: u8 = u8::MAX;

/// What is known of a block without its slices. Times are on the producer's clock, so that the
/// states of a growing trace can share blocks.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Head {
    pub start: Nanos,
    /// [`OPEN`](super::OPEN) if its last slice is unfinished.
    pub end: Nanos,
    /// The index in its row of the first slice that it holds or stands for, and how many.
    pub first: usize,
    pub slices: usize,
    /// How many it holds itself.
    pub len: u16,
    /// The finest level that it can be drawn at: 0 unless it is a digest.
    pub level: u8,
    pub has_outlier: bool,
    /// None of those slices is shorter than the first, or longer than the second.
    pub lengths: [Nanos; 2],
}

impl Head {
    /// Of a node above `children`, which are not none.
    pub fn above(children: impl IntoIterator<Item = Self>, level: u8, len: usize) -> Self {
        let joined = children.into_iter().reduce(|all, next| Self {
            end: next.end,
            slices: all.slices + next.slices,
            has_outlier: all.has_outlier || next.has_outlier,
            lengths: [all.lengths[0].min(next.lengths[0]), all.lengths[1].max(next.lengths[1])],
            ..all
        });
        Self { level, len: len as u16, ..joined.unwrap_or_default() }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Entries {
    pub packed: Box<[PackedSlice]>,
    /// Stops after the last slice that has arguments.
    pub args: Box<[ArgsId]>,
}

impl Entries {
    fn size(&self) -> usize {
        size_of_val(&*self.packed) + size_of_val(&*self.args)
    }
}

/// Where a block lies in its store.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    pub offset: u64,
    pub size: u32,
    /// The arguments of its first slice. Those of the others follow.
    pub args: ArgsId,
}

pub(crate) trait BlockStore: Debug + Send + Sync + RefUnwindSafe {
    fn name(&self) -> &str;
    fn memory(&self) -> &Memory;
    /// Gives `head.len` slices.
    fn read(&self, head: &Head, address: Address) -> io::Result<Entries>;

    fn remote(&self) -> Option<&Remote> {
        None
    }

    /// Over a line, the far side knows a block by this and its offset.
    fn shelf(&self) -> Option<u64> {
        None
    }

    /// It is about to be read. Over a line, many reads then share one round trip.
    fn announce(&self, _address: Address) {}
}

impl BlockStore for Memory {
    fn name(&self) -> &str {
        "the scratch file"
    }

    fn memory(&self) -> &Memory {
        self
    }

    fn read(&self, head: &Head, address: Address) -> io::Result<Entries> {
        let mut words = vec![0_u32; address.size as usize / size_of::<u32>()];
        self.read_spilled(address.offset, bytemuck::cast_slice_mut(&mut words))?;
        let (packed, args) =
            words.split_at(usize::from(head.len) * size_of::<PackedSlice>() / size_of::<u32>());
        Ok(Entries {
            packed: bytemuck::cast_slice(packed).into(),
            args: args.iter().map(|&id| ArgsId(id)).collect(),
        })
    }
}

#[derive(Debug)]
enum Body {
    Held(Entries),
    Stored(Stored),
}

#[derive(Debug)]
struct Stored {
    store: Arc<dyn BlockStore>,
    address: Address,
    /// Empty entries if they could not be read.
    slot: Slot<Entries>,
    is_requested: AtomicBool,
}

#[derive(Debug)]
pub struct Block {
    /// No two blocks of a process have the same.
    pub(crate) id: u64,
    pub(crate) head: Head,
    /// Of a digest, the blocks that it stands for.
    pub(crate) children: Box<[Arc<Block>]>,
    /// The digest last made of this block and those before it, and for which origin. The next
    /// state of a growing trace takes it over.
    pub(crate) parent: Mutex<(Nanos, Weak<Block>)>,
    body: Body,
}

/// A block whose slices are in main memory for as long as this lives.
#[derive(Clone)]
pub(crate) struct Loaded {
    pub block: Arc<Block>,
    paged_in: Option<Arc<Entries>>,
}

impl Loaded {
    /// None at all if they could not be read.
    #[inline]
    pub fn entries(&self) -> &Entries {
        match (&self.block.body, &self.paged_in) {
            (Body::Held(entries), _) => entries,
            (_, paged_in) => paged_in.as_ref().expect("a stored block is loaded with its entries"),
        }
    }
}

impl Block {
    /// How many slices it holds or stands for.
    #[inline]
    pub fn slice_count(&self) -> usize {
        self.head.slices
    }

    /// It goes to the scratch file if `memory` has no room for it.
    pub(crate) fn new(
        head: Head,
        entries: Entries,
        children: Vec<Arc<Self>>,
        memory: Option<&Arc<Memory>>,
    ) -> Arc<Self> {
        let spilled = memory.filter(|memory| !memory.keeps(entries.size())).and_then(|memory| {
            let args: Vec<u32> = entries.args.iter().map(|id| id.0).collect();
            let bytes =
                [bytemuck::cast_slice(&entries.packed), bytemuck::cast_slice::<_, u8>(&args)].concat();
            let address =
                Address { offset: memory.spill(&bytes)?, size: bytes.len() as u32, args: ArgsId::NONE };
            Some((memory.clone(), address))
        });
        match spilled {
            Some((memory, address)) => Self::stored(head, memory, address, children),
            None => Self::with_body(head, Body::Held(entries), children),
        }
    }

    pub(crate) fn stored(
        head: Head,
        store: Arc<dyn BlockStore>,
        address: Address,
        children: Vec<Arc<Self>>,
    ) -> Arc<Self> {
        let (slot, is_requested) = Default::default();
        Self::with_body(head, Body::Stored(Stored { store, address, slot, is_requested }), children)
    }

    fn with_body(head: Head, body: Body, children: Vec<Arc<Self>>) -> Arc<Self> {
        static IDS: AtomicU64 = AtomicU64::new(1);
        Arc::new(Self {
            id: IDS.fetch_add(1, Relaxed),
            head,
            children: children.into(),
            parent: Mutex::default(),
            body,
        })
    }

    /// Its slices, if they never leave main memory.
    #[inline]
    pub(crate) fn held(&self) -> Option<&Entries> {
        if let Body::Held(entries) = &self.body { Some(entries) } else { None }
    }

    fn as_stored(&self) -> Option<&Stored> {
        if let Body::Stored(stored) = &self.body { Some(stored) } else { None }
    }

    pub(crate) fn address(&self) -> Option<Address> {
        self.as_stored().map(|stored| stored.address)
    }

    /// Its shelf and number, if it comes from another machine.
    pub(crate) fn far_place(&self) -> Option<(u64, u64)> {
        let stored = self.as_stored()?;
        Some((stored.store.shelf()?, stored.address.offset))
    }

    /// None if that would take a read.
    pub(crate) fn at_hand(self: &Arc<Self>) -> Option<Loaded> {
        let paged_in = match self.as_stored() {
            Some(stored) => Some(stored.slot.get()?),
            None => None,
        };
        Some(Loaded { block: self.clone(), paged_in })
    }

    /// At hand, or empty for a thread that must not wait for the line.
    fn without_waiting(self: &Arc<Self>) -> Option<Loaded> {
        self.at_hand().or_else(|| {
            self.as_stored()?.store.remote().filter(|_| line::goes_without())?;
            self.request(&AtomicU64::new(0));
            Some(Loaded { block: self.clone(), paged_in: Some(Arc::default()) })
        })
    }

    /// It is about to be waited for.
    pub(crate) fn announce(&self) {
        let missing =
            self.as_stored().filter(|stored| stored.store.remote().is_some() && stored.slot.get().is_none());
        missing.into_iter().for_each(|stored| stored.store.announce(stored.address));
    }

    /// For one pass: what has to be read pushes nothing else out of memory.
    pub(crate) fn read_through(self: &Arc<Self>) -> Loaded {
        self.without_waiting().unwrap_or_else(|| {
            let read = |Stored { store, address, slot, .. }: &Stored| {
                let lost = |cause: &io::Error| store.memory().report_loss(store.name(), cause);
                slot.share(|| store.read(&self.head, *address).inspect_err(lost).unwrap_or_default())
            };
            Loaded { block: self.clone(), paged_in: self.as_stored().map(read) }
        })
    }

    /// Waits for the read, if it takes one.
    pub(crate) fn load(self: &Arc<Self>) -> Loaded {
        if let Some(loaded) = self.without_waiting() {
            return loaded;
        }
        let loaded = self.read_through();
        if let Some((stored, entries)) = self.as_stored().zip(loaded.paged_in.as_ref())
            && stored.slot.fill(entries)
        {
            stored.store.memory().admit(Arc::<Self>::downgrade(self), entries.size());
        }
        loaded
    }

    /// Has another thread load it, unless too much is being read, or has been `asked` for.
    pub(crate) fn request(self: &Arc<Self>, asked: &AtomicU64) {
        // Not rayon's own pool, where a read would wait behind a walk.
        static READERS: LazyLock<Option<rayon::ThreadPool>> = LazyLock::new(|| {
            let threads =
                std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2).min(8));
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .thread_name(|_| "pager".to_owned())
                .build()
                .ok()
        });
        let Some(readers) = &*READERS else { return drop(self.load()) };
        let Some(stored) = self.as_stored().filter(|stored| !stored.is_requested.load(Relaxed)) else {
            return;
        };
        let size = usize::from(self.head.len) * size_of::<PackedSlice>();
        if stored.store.memory().begins_read(size, asked) {
            stored.is_requested.store(true, Relaxed);
            let (block, store) = (self.clone(), stored.store.clone());
            let read = move || {
                block.load();
                block.as_stored().inspect(|stored| stored.is_requested.store(false, Relaxed));
                store.memory().end_read(size);
            };
            stored.store.announce(stored.address);
            match stored.store.remote() {
                Some(remote) => remote.page_in(read),
                None => readers.spawn(read),
            }
        }
    }
}

impl Resident for Block {
    fn pages_out(&self) -> bool {
        self.as_stored().is_none_or(|stored| stored.slot.pages_out())
    }
}
