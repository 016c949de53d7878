//! What one location or rank sends and receives, in the order that MPI matches it in.

use rustc_hash::FxHashMap;
use tracescape_core::Nanos;
use tracescape_core::builder::Spot;

/// Messages on one channel never overtake one another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Channel {
    /// The rank in the world at the other end.
    pub peer: u32,
    pub communicator: u32,
    pub tag: u32,
}

/// The peer of a send that was cancelled.
const NOBODY: u32 = u32::MAX;

pub struct Send {
    pub channel: Channel,
    pub spot: Spot,
    pub bytes: u64,
}

pub struct Receive {
    pub channel: Channel,
    pub spot: Spot,
    /// When it was posted, and how many of its location's were before it.
    posted: (Nanos, u32),
}

/// An `MPI_Waitall`, and how many receives were posted since the one before.
pub struct Wait {
    pub spot: Spot,
    pub receives: usize,
}

#[derive(Default)]
pub struct Mail {
    pub sends: Vec<Send>,
    /// By channel, and then in the order they were posted.
    pub receives: Vec<Receive>,
    /// How many were posted and have no record of their completion.
    pub incomplete: usize,
    /// Only of a location that records no completion at all.
    pub waits: Vec<Wait>,
}

impl Mail {
    /// Adds that of another thread of its rank.
    pub fn join(&mut self, other: Self) {
        if append(&mut self.sends, other.sends) {
            self.sends.sort_by_key(|send| send.spot.time);
        }
        if append(&mut self.receives, other.receives) {
            self.sort_receives();
        }
        self.incomplete += other.incomplete;
        self.waits.extend(other.waits);
    }

    fn sort_receives(&mut self) {
        // There are few channels, and each is nearly in order. So this is quicker than one sort.
        self.receives.sort_by_key(|receive| receive.channel);
        for receives in self.receives.chunk_by_mut(|a, b| a.channel == b.channel) {
            receives.sort_by_key(|receive| receive.posted);
        }
    }

    /// Those on one channel, as positions in `receives`.
    pub fn receives_on(&self, channel: Channel) -> std::ops::Range<usize> {
        let first = self.receives.partition_point(|receive| receive.channel < channel);
        first..self.receives.partition_point(|receive| receive.channel <= channel)
    }
}

/// Tells whether both had items.
fn append<T>(items: &mut Vec<T>, more: Vec<T>) -> bool {
    let is_mixed = !items.is_empty() && !more.is_empty();
    if items.is_empty() {
        *items = more
    } else {
        items.extend(more)
    }
    is_mixed
}

/// Follows a location's requests while it is read.
#[derive(Default)]
pub struct Postbook {
    mail: Mail,
    sending: FxHashMap<u64, usize>,
    receiving: FxHashMap<u64, (Nanos, u32)>,
    posted: u32,
    since_wait: usize,
    has_completions: bool,
}

impl Postbook {
    #[inline]
    pub fn send(&mut self, channel: Channel, spot: Spot, bytes: u64, request: Option<u64>) {
        if let Some(request) = request {
            self.sending.insert(request, self.mail.sends.len());
        }
        self.mail.sends.push(Send { channel, spot, bytes });
    }

    #[inline]
    pub fn complete_send(&mut self, request: u64) {
        self.sending.remove(&request);
    }

    #[inline]
    pub fn post(&mut self, request: u64, now: Nanos) {
        let turn = self.next_turn(now);
        self.mail.incomplete += usize::from(self.receiving.insert(request, turn).is_some());
        self.since_wait += 1;
    }

    #[inline]
    pub fn receive(&mut self, channel: Channel, spot: Spot, request: Option<u64>) {
        self.has_completions |= request.is_some();
        let posted = request.and_then(|request| self.receiving.remove(&request));
        let posted = posted.unwrap_or_else(|| self.next_turn(spot.time));
        self.mail.receives.push(Receive { channel, spot, posted });
    }

    pub fn cancel(&mut self, request: u64) {
        if self.receiving.remove(&request).is_none()
            && let Some(index) = self.sending.remove(&request)
        {
            self.mail.sends[index].channel.peer = NOBODY;
        }
    }

    pub fn wait_for_all(&mut self, spot: Spot) {
        if !self.has_completions && self.since_wait > 0 {
            self.mail.waits.push(Wait { spot, receives: std::mem::take(&mut self.since_wait) });
        }
    }

    pub fn close(mut self) -> Mail {
        self.mail.incomplete += self.receiving.len();
        self.mail.sends.retain(|send| send.channel.peer != NOBODY);
        self.mail.sort_receives();
        if self.has_completions {
            self.mail.waits.clear();
        }
        self.mail
    }

    fn next_turn(&mut self, now: Nanos) -> (Nanos, u32) {
        self.posted = self.posted.wrapping_add(1);
        (now, self.posted)
    }
}
