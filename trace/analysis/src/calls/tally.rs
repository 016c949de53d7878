//! The sums that a sweep keeps.

use serde::{Deserialize, Serialize};
use tracescape_core::{LabelId, Layer, Nanos, SliceId, TrackId};

use super::Calls;

/// The tally of what has no caller, and of time that is nobody's.
pub(super) const NOBODY: u32 = 0;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub count: u64,
    pub time: u128,
    /// What the calls that are counted last beyond that, less the time of those that are not.
    pub outside: i128,
    /// Of calls within one of the same name.
    pub recursive: u128,
    pub in_callees: u128,
    /// A nanosecond more than the longest call, which leaves 0 for none.
    pub beaten_by: Nanos,
    longest: Option<Place>,
}

/// A call's track, depth and index.
pub(super) type Place = (u32, u32, usize);

impl Tally {
    pub fn add(&mut self, more: &Self) {
        self.count = self.count.saturating_add(more.count);
        self.time += more.time;
        self.outside += more.outside;
        self.recursive += more.recursive;
        self.in_callees += more.in_callees;
        if more.longest.is_some() {
            self.offer(more.beaten_by, more.longest);
        }
    }

    /// Of equally long calls the least id stays, so that the order of threads changes nothing.
    #[cold]
    pub fn offer(&mut self, beaten_by: Nanos, slice: Option<Place>) {
        if beaten_by > self.beaten_by
            || self.longest.is_none()
            || (beaten_by == self.beaten_by && slice < self.longest)
        {
            (self.beaten_by, self.longest) = (beaten_by, slice);
        }
    }

    pub fn measured(count: u64, time: u128, self_time: u128) -> Self {
        Self { count, time, in_callees: time.saturating_sub(self_time), ..Self::default() }
    }

    /// With the time of every call.
    pub fn all(&self) -> Calls {
        Calls {
            count: self.count,
            total_ns: self.time,
            self_ns: self.time.saturating_sub(self.in_callees),
            longest: self.longest.map(|(track, depth, index)| {
                (self.beaten_by - 1, SliceId::new(TrackId::new(track as usize), Layer::Depth(depth), index))
            }),
            ..Calls::default()
        }
    }

    /// With the time of the outermost calls.
    pub fn outermost(&self) -> Calls {
        Calls { total_ns: self.time - self.recursive, ..self.all() }
    }
}

/// Says which calls are summed together.
pub(super) trait Ledger {
    /// The number of the tally for a call of that name, from a call with the number `caller`.
    fn number(&mut self, caller: u32, name: LabelId) -> u32;
    fn tally(&mut self, number: u32) -> &mut Tally;
    fn finished(&mut self, _number: u32, _duration: Nanos) {}
}
