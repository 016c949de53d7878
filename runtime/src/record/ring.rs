//! The hot path: the clock, the switch, and each thread's ring.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{LazyLock, Mutex};
use std::thread::{self, Thread};
use std::time::SystemTime;

use rtrb::{Consumer, Producer, PushError, RingBuffer};
use tracescape_core::memory::locked;

use super::event::Event;

/// 2.5 MiB. A thread that fills its ring waits for the writer: nothing is dropped.
const RING_LEN: usize = 1 << 16;

/// The number of the recording in progress, or 0.
static SESSION: AtomicU64 = AtomicU64::new(0);
/// Where a thread hands in its new ring. Each thread locks it once a recording.
static REGISTRY: Mutex<Option<Registry>> = Mutex::new(None);
static CLOCK: LazyLock<Clock> = LazyLock::new(Clock::new);

struct Registry {
    session: u64,
    arrivals: Sender<Arrival>,
    writer: Thread,
}

pub(super) struct Arrival {
    pub name: String,
    /// Its index, if it is one of rayon's.
    pub worker: Option<usize>,
    pub events: Consumer<Event>,
}

struct Local {
    session: u64,
    events: Producer<Event>,
    clock: quanta::Clock,
    writer: Thread,
}

thread_local! {
    static LOCAL: RefCell<Option<Local>> = const { RefCell::new(None) };
}

/// Nanoseconds since the Unix epoch, so that the traces of several processes line up.
pub(super) struct Clock {
    counter: quanta::Clock,
    first_reading: u64,
    first_time: i64,
}

impl Clock {
    fn new() -> Self {
        let counter = quanta::Clock::new();
        let first_time = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as i64);
        Self { first_reading: counter.raw(), counter, first_time }
    }

    pub fn get() -> &'static Self {
        &CLOCK
    }

    #[inline]
    pub fn time_of(&self, reading: u64) -> i64 {
        self.first_time + self.counter.delta_as_nanos(self.first_reading, reading) as i64
    }
}

pub(crate) fn now() -> i64 {
    CLOCK.time_of(CLOCK.counter.raw())
}

#[inline(always)]
pub(crate) fn is_on() -> bool {
    SESSION.load(Ordering::Relaxed) != 0
}

pub(super) fn open(arrivals: Sender<Arrival>, writer: Thread) {
    static SESSIONS: AtomicU64 = AtomicU64::new(1);
    let session = SESSIONS.fetch_add(1, Ordering::Relaxed);
    *locked(&REGISTRY) = Some(Registry { session, arrivals, writer });
    SESSION.store(session, Ordering::Relaxed);
}

pub(super) fn close() {
    SESSION.store(0, Ordering::Relaxed);
    locked(&REGISTRY).take();
}

/// Makes the event from the clock's reading, if a recording is on. Returns its number, or 0.
#[inline(always)]
pub(super) fn record(event: impl FnOnce(u64) -> Event) -> u64 {
    let session = SESSION.load(Ordering::Relaxed);
    if session != 0 {
        push(session, |clock| event(clock.raw()));
    }
    session
}

#[inline(always)]
pub(super) fn record_untimed(event: impl FnOnce() -> Event) {
    let session = SESSION.load(Ordering::Relaxed);
    if session != 0 {
        push(session, |_| event());
    }
}

/// Ends a slice in the recording that began it, and in no later one.
#[inline]
pub(super) fn end(session: u64) {
    if session == SESSION.load(Ordering::Relaxed) {
        push(session, |clock| Event::End { time: clock.raw() });
    }
}

#[inline]
fn push(session: u64, event: impl FnOnce(&quanta::Clock) -> Event) {
    // It fails only while the thread is being torn down.
    let _ = LOCAL.try_with(|local| {
        let local = &mut *local.borrow_mut();
        if local.as_ref().is_none_or(|local| local.session != session) {
            *local = arrive();
        }
        if let Some(local) = local
            && let Err(PushError::Full(event)) = local.events.push(event(&local.clock))
        {
            wait_for_room(local, event);
        }
    });
}

#[cold]
fn arrive() -> Option<Local> {
    let registry = locked(&REGISTRY);
    let (registry, (events, consumer), thread) =
        (registry.as_ref()?, RingBuffer::new(RING_LEN), thread::current());
    let name = thread.name().unwrap_or("thread").to_owned();
    registry.arrivals.send(Arrival { name, worker: rayon::current_thread_index(), events: consumer }).ok()?;
    Some(Local {
        session: registry.session,
        events,
        clock: CLOCK.counter.clone(),
        writer: registry.writer.clone(),
    })
}

#[cold]
fn wait_for_room(local: &mut Local, event: Event) {
    local.writer.unpark();
    while local.events.is_full() && !local.events.is_abandoned() {
        thread::yield_now();
    }
    // With the writer gone, so is the recording.
    let _ = local.events.push(event);
}
