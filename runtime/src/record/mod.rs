//! The recorder. A thread pushes small events into a ring of its own, with no lock and, for a
//! region, no allocation. A background thread names, pairs and writes them.

mod describe;
mod event;
mod event_writer;
mod layer;
mod ring;
mod session;
mod sources;

use std::marker::PhantomData;
use std::panic::Location;

pub(crate) use event::{Access, Call, Choice, ContainerEvent, Direction, GpuSpan, Site, Subject};
pub use layer::TraceLayer;
pub(crate) use ring::{is_on, now};
pub use session::{Recorder, Recording};

use tracescape_core::snapshot::Snapshot;

use event::{Detail, Event, Kind};

/// A slice on the current thread's track, which ends when this is dropped.
#[must_use = "the region ends when this is dropped: bind it, as in `let _step = region(\"step\")`"]
#[derive(Debug)]
pub struct Region {
    /// 0 when nothing was being recorded.
    session: u64,
    on_one_thread: PhantomData<*const ()>,
}

impl Region {
    #[inline(always)]
    fn begin(event: impl FnOnce(u64) -> Event) -> Self {
        Self { session: ring::record(event), on_one_thread: PhantomData }
    }

    #[inline(always)]
    fn plain(kind: Kind, name: &'static str, at: &'static Location<'static>) -> Self {
        Self::begin(|time| Event::Begin { time, kind, name, at })
    }

    fn detailed(detail: impl FnOnce() -> Detail) -> Self {
        Self::begin(|time| Event::Detailed { time, detail: Box::new(detail()) })
    }
}

impl Drop for Region {
    #[inline(always)]
    fn drop(&mut self) {
        if self.session != 0 {
            ring::end(self.session);
        }
    }
}

/// Marks a part of the program in the trace. Regions nest, and hold the calls made within them.
#[inline(always)]
#[track_caller]
pub fn region(name: &'static str) -> Region {
    Region::plain(Kind::Region, name, Location::caller())
}

/// A [`region`] that is one turn of a loop.
#[inline]
#[track_caller]
pub fn iteration(name: &'static str, index: usize) -> Region {
    let region = Region::plain(Kind::Iteration, name, Location::caller());
    ring::record_untimed(|| Event::Index(index));
    region
}

/// Adds a point to the plot of that name.
pub fn plot(name: &'static str, value: f64) {
    ring::record(|time| Event::Sample { time, name, value });
}

pub(crate) fn runtime_work(name: &'static str, at: &'static Location<'static>) -> Region {
    Region::plain(Kind::Runtime, name, at)
}

#[inline]
pub(crate) fn chunk(site: &Site) -> Region {
    Region::plain(Kind::Chunk, site.label, site.at)
}

pub(crate) fn compile(site: &Site) -> Region {
    Region::plain(Kind::Compile, site.label, site.at)
}

pub(crate) fn call(describe: impl FnOnce() -> Call) -> Region {
    Region::detailed(|| Detail::Call(describe()))
}

pub(crate) fn snapshot(
    name: &'static str,
    subject: Subject,
    at: &'static Location<'static>,
    take: impl FnOnce() -> Snapshot,
) {
    let _taking = Region::plain(Kind::Snapshot, name, at);
    let cells = serde_json::to_string(&take()).unwrap_or_default();
    let fields = format!(r#"{{"reads_at_random":[{}],"snapshot":{cells}}}"#, subject.id);
    ring::record_untimed(|| Event::Fields(fields.into()));
}

pub(crate) fn transfer(direction: Direction, subject: Subject, at: &'static Location<'static>) -> Region {
    Region::detailed(|| Detail::Transfer { direction, subject, at })
}

#[inline]
pub(crate) fn container(event: ContainerEvent, subject: Subject, at: &'static Location<'static>) {
    ring::record(|time| Event::Detailed { time, detail: Box::new(Detail::Container { event, subject, at }) });
}

/// The open call has gone to the GPU under this ticket.
pub(crate) fn submitted(ticket: u64) {
    ring::record_untimed(|| Event::Submitted(ticket));
}
