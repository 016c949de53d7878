//! From a packet's timestamp to the trace's clock.
//!
//! A snapshot reads several clocks at once. It links each of them to the one among them that is nearest
//! to the trace's clock, from that reading on, and a timestamp follows the links.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tracescape_core::Nanos;
use tracescape_core::model::CLOCK_RANGE;

use super::messages::Snapshot;

pub(super) const MONOTONIC: u32 = 3;
pub(super) const BOOTTIME: u32 = 6;
/// Each sequence has its own clocks of these ids.
const SCOPED: Range<u32> = 64..128;
const MAX_HOPS: usize = 16;

/// A machine and a sequence.
type Writer = (u32, u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ClockId {
    machine: u32,
    sequence: Option<u32>,
    id: u32,
}

impl ClockId {
    fn new(id: u32, (machine, sequence): Writer) -> Self {
        Self { machine, sequence: SCOPED.contains(&id).then_some(sequence), id }
    }
}

struct Link {
    from: Nanos,
    to: ClockId,
    offset: Nanos,
}

#[derive(Default)]
struct Clock {
    unit_ns: u64,
    /// The latest reading, if timestamps count from it.
    latest: Option<u64>,
    /// In the order of `from`.
    links: Vec<Link>,
}

/// Where the links from a reading end.
struct Root {
    clock: ClockId,
    time: Nanos,
    hops: usize,
}

#[derive(Default)]
pub(super) struct Clocks {
    clocks: FxHashMap<ClockId, Clock>,
    primary: Option<u32>,
    /// The first root that a timestamp has reached.
    root: Option<ClockId>,
    pub are_unrelated: bool,
}

fn nanos(timestamp: u64, unit_ns: u64) -> Option<Nanos> {
    timestamp.checked_mul(unit_ns.max(1))?.try_into().ok()
}

impl Clocks {
    pub fn synchronise(&mut self, snapshot: &Snapshot, writer: Writer) {
        // The clock of the times that have been given out must stay.
        if self.root.is_none() {
            self.primary = self.primary.or(snapshot.primary.filter(|&id| id != 0));
        }
        let mut readings = Vec::new();
        for reading in &snapshot.readings {
            let id = ClockId::new(reading.clock, writer);
            let clock = self.clocks.entry(id).or_default();
            (clock.unit_ns, clock.latest) =
                (reading.unit_ns, reading.is_incremental.then_some(reading.timestamp));
            readings.extend(nanos(reading.timestamp, reading.unit_ns).map(|time| (id, time)));
        }
        let distance = |&&(id, time): &&(ClockId, Nanos)| {
            let root = self.follow(id, time);
            (!self.is_primary(root.clock), id.sequence.is_some(), root.hops)
        };
        let Some(&(hub, hub_time)) = readings.iter().min_by_key(distance) else { return };
        let hub_root = self.follow(hub, hub_time).clock;
        for (id, time) in readings.into_iter().filter(|&(id, _)| id != hub) {
            // The clocks that were linked with this one come along.
            let root = self.follow(id, time);
            if ![hub_root, hub, id].contains(&root.clock) {
                self.link(root.clock, root.time, hub, hub_time);
            }
            self.link(id, time, hub, hub_time);
        }
    }

    fn link(&mut self, id: ClockId, from: Nanos, to: ClockId, time_there: Nanos) {
        let (links, offset) =
            (&mut self.clocks.entry(id).or_default().links, time_there.saturating_sub(from));
        // The clock has been set back.
        while links.pop_if(|last| last.from >= from).is_some() {}
        if links.last().is_none_or(|last| (last.to, last.offset) != (to, offset)) {
            links.push(Link { from, to, offset });
        }
    }

    fn is_primary(&self, clock: ClockId) -> bool {
        clock.id == self.primary.unwrap_or(BOOTTIME)
    }

    fn follow(&self, clock: ClockId, time: Nanos) -> Root {
        let mut root = Root { clock, time, hops: 0 };
        while !self.is_primary(root.clock)
            && root.hops < MAX_HOPS
            && let Some(Clock { links, .. }) = self.clocks.get(&root.clock)
            && let Some(link) =
                links.get(links.partition_point(|link| link.from <= root.time).saturating_sub(1))
        {
            root = Root { clock: link.to, time: root.time.saturating_add(link.offset), hops: root.hops + 1 };
        }
        root
    }

    /// A timestamp without a clock is on the trace's own.
    pub fn time(&mut self, clock: Option<u32>, mut timestamp: u64, writer: Writer) -> Option<Nanos> {
        let id = ClockId::new(clock.filter(|&id| id != 0).or(self.primary).unwrap_or(BOOTTIME), writer);
        let unit_ns = match self.clocks.get_mut(&id) {
            Some(Clock { unit_ns, latest: Some(latest), .. }) => {
                timestamp = latest.wrapping_add(timestamp);
                *latest = timestamp;
                *unit_ns
            }
            Some(clock) => clock.unit_ns,
            // It may be incremental, or in any unit.
            None if id.sequence.is_some() => return None,
            None => 1,
        };
        let root = self.follow(id, nanos(timestamp, unit_ns)?);
        self.are_unrelated |= *self.root.get_or_insert(root.clock) != root.clock;
        Some(root.time).filter(|time| CLOCK_RANGE.contains(time))
    }
}
