//! The near side's part: blocks and pages that are read over the line, many of them under way at once.

use std::collections::VecDeque;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};
use std::{fmt, io};

use rustc_hash::FxHashMap;

use super::serve::{Item, Question, READ, unpack_slices};
use crate::line::Remote;
use crate::memory::{Memory, locked};
use crate::model::{
    Address, ArgsId, ArgsStore, BlockArgs, BlockStore, Entries, FlowTable, Head, PageStore, Samples,
    ValueTest,
};
use crate::table::Table;
use crate::{Error, Progress, wire};

/// Of items that have been sent for and not taken: some tens of megabytes.
const MAX_UNDER_WAY: usize = 2048;
/// One that nobody has taken for so long makes room.
const ABANDONED_AFTER: Duration = Duration::from_secs(120);
/// A pass in order has so many items under way.
const READ_AHEAD: u64 = 16;
/// Passes that go on side by side, as through the rows of a stack.
const MAX_PASSES: usize = 256;

/// Whoever comes first waits for it, and the others wait for them.
type Delivery = Arc<LazyLock<Result<Vec<u8>, String>, Box<dyn FnOnce() -> Result<Vec<u8>, String> + Send>>>;

/// Has the far side make a shelf again that it no longer has, as after a dropped link.
pub type Restock = Box<dyn Fn() -> Result<(), Error> + Send + Sync>;

#[derive(Default)]
struct Traffic {
    /// Each with when it was sent for, and whether only because a pass is near.
    under_way: FxHashMap<Item, (Delivery, Instant, bool)>,
    /// What would go on with each pass.
    expected: VecDeque<Item>,
}

/// Of one kind of item. An address is its distance from the first.
pub(super) struct RemoteStore {
    remote: Arc<Remote>,
    memory: Arc<Memory>,
    first: Item,
    traffic: AssertUnwindSafe<Mutex<Traffic>>,
    restock: AssertUnwindSafe<Mutex<Option<Restock>>>,
}

impl RemoteStore {
    pub fn new(
        remote: &Arc<Remote>,
        memory: &Arc<Memory>,
        first: Item,
        restock: Option<Restock>,
    ) -> Arc<Self> {
        Arc::new(Self {
            remote: remote.clone(),
            memory: memory.clone(),
            first,
            traffic: AssertUnwindSafe(Mutex::default()),
            restock: AssertUnwindSafe(restock.into()),
        })
    }

    fn send(&self, item: Item) -> Delivery {
        let call = wire::pack(&Question::Item(item)).map(|question| self.remote.line.call(READ, question));
        let wait = || call?.wait(&Progress::default(), |_| Ok(()));
        Arc::new(LazyLock::new(Box::new(|| wait().map_err(|error| error.to_string()))))
    }

    /// Tells whether that is news.
    fn send_for(&self, traffic: &mut Traffic, item: Item, is_guess: bool) -> bool {
        if let Some((.., was_guess)) = traffic.under_way.get_mut(&item) {
            return !is_guess && std::mem::take(was_guess);
        }
        if traffic.under_way.len() >= MAX_UNDER_WAY {
            traffic.under_way.retain(|_, (_, sent, _)| sent.elapsed() < ABANDONED_AFTER);
        }
        let has_room = traffic.under_way.len() < MAX_UNDER_WAY;
        if has_room {
            traffic.under_way.insert(item, (self.send(item), Instant::now(), is_guess));
        }
        has_room
    }

    fn announce(&self, offset: u64) -> bool {
        self.send_for(&mut locked(&self.traffic), self.first.later(offset), false)
    }

    fn fetch(&self, offset: u64) -> io::Result<Vec<u8>> {
        let (item, mut traffic) = (self.first.later(offset), locked(&self.traffic));
        let known = traffic.under_way.get(&item).map(|(delivery, _, is_guess)| (delivery.clone(), *is_guess));
        let (delivery, is_unannounced) = known.unwrap_or_else(|| (self.send(item), true));
        if is_unannounced {
            if let Some(pass) = traffic.expected.iter().position(|&own| own == item) {
                traffic.expected.remove(pass);
                (1..=READ_AHEAD).for_each(|steps| _ = self.send_for(&mut traffic, item.later(steps), true));
            }
            traffic.expected.push_front(item.later(1));
            traffic.expected.truncate(MAX_PASSES);
        }
        drop(traffic);
        let mut bytes = LazyLock::force(&delivery).clone();
        locked(&self.traffic).under_way.remove(&item);
        if bytes.as_ref().is_ok_and(Vec::is_empty)
            && let Some(restock) = &*locked(&self.restock)
        {
            // Another reader may have had it made meanwhile.
            bytes = LazyLock::force(&self.send(item)).clone();
            if bytes.as_ref().is_ok_and(Vec::is_empty) {
                restock().map_err(io::Error::other)?;
                bytes = LazyLock::force(&self.send(item)).clone();
            }
        }
        bytes.map_err(io::Error::other)
    }
}

impl fmt::Debug for RemoteStore {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "RemoteStore({:?})", self.first)
    }
}

impl BlockStore for RemoteStore {
    fn name(&self) -> &str {
        &self.remote.host
    }

    fn memory(&self) -> &Memory {
        &self.memory
    }

    fn read(&self, head: &Head, Address { offset, args, .. }: Address) -> io::Result<Entries> {
        let packed = unpack_slices(&self.fetch(offset)?).filter(|own| own.len() == usize::from(head.len));
        let with_args = if args == ArgsId::NONE { 0 } else { head.len.into() };
        Ok(Entries {
            packed: packed.ok_or(io::ErrorKind::InvalidData)?,
            args: (0..with_args).map(|at| ArgsId(args.0 + at)).collect(),
        })
    }

    fn remote(&self) -> Option<&Remote> {
        Some(&self.remote)
    }

    fn shelf(&self) -> Option<u64> {
        if let Item::Block { shelf, .. } = self.first { Some(shelf) } else { None }
    }

    fn announce(&self, address: Address) {
        self.announce(address.offset);
    }
}

trait Sent: Sized {
    fn unpack(bytes: &[u8]) -> Option<Self>;
}

impl Sent for BlockArgs {
    fn unpack(bytes: &[u8]) -> Option<Self> {
        wire::unpack(bytes).ok()
    }
}

impl Sent for FlowTable {
    fn unpack(bytes: &[u8]) -> Option<Self> {
        Self::from_compressed(bytes)
    }
}

impl Sent for Samples {
    fn unpack(bytes: &[u8]) -> Option<Self> {
        Table::from_compressed(bytes).as_ref().map(Self::of_table)
    }
}

impl<T: Sent> PageStore<T> for RemoteStore {
    fn memory(&self) -> (&Memory, &str) {
        (&self.memory, &self.remote.host)
    }

    fn read(&self, offset: u64, _: u32) -> io::Result<T> {
        Ok(T::unpack(&self.fetch(offset)?).ok_or(io::ErrorKind::InvalidData)?)
    }

    fn remote(&self) -> Option<&Remote> {
        Some(&self.remote)
    }

    fn announce(&self, offset: u64) -> bool {
        self.announce(offset)
    }
}

impl ArgsStore for RemoteStore {
    fn passing(&self, _: Address, _: &dyn ValueTest) -> Option<Vec<bool>> {
        None
    }

    fn verify(&self, progress: &Progress) -> Result<(), Error> {
        let faults: Vec<String> = self.remote.ask(super::outline::VERIFY, &(), progress)?;
        faults.into_iter().for_each(|fault| self.memory.report(fault));
        Ok(())
    }
}
