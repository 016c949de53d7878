//! Counts bytes before and after decompression, and refuses what was made to exhaust its reader.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use crate::Progress;
use crate::builder::Refusal;

/// Traces of any size unpack to some hundred times their length, unless their events repeat long texts.
const GREATEST_RATIO: u64 = 1_000;
/// So many bytes may come of however few.
const ALWAYS_ALLOWED: u64 = 256 << 20;

/// Past those limits, JSON goes on while it is made of events, each known by this key.
const EVENT_KEY: &[u8] = b"\"ts\"";
const BYTES_AN_EVENT: u64 = 1 << 20;
const BYTES_BEFORE_AN_EVENT: u64 = 16 << 20;
const MAX_BYTES_OF_EVENTS: u64 = 4 << 30;
/// Events that differ take some bits each, even when they are packed.
const EVENTS_A_BYTE: u64 = 16;
const ALWAYS_ALLOWED_EVENTS: u64 = 1 << 22;

fn is_past_ratio(packed: u64, plain: u64) -> bool {
    plain > ALWAYS_ALLOWED.max(packed.saturating_mul(GREATEST_RATIO))
}

/// Refuses the trace if so few bytes stand for too many.
pub fn refuse_bomb(refusal: &Refusal, packed: u64, plain: u64, advice: &str) {
    if is_past_ratio(packed, plain) {
        refusal.set(|| {
            format!(
                "its first {packed} bytes unpack to more than the limit of {GREATEST_RATIO} times as many{advice}")
        });
    }
}

#[derive(Default)]
struct Counts {
    packed: Cell<u64>,
    plain: Cell<u64>,
    /// Those that came past the ratio.
    surplus: Cell<u64>,
    events: Cell<u64>,
}

/// What one file has unpacked to. An archive shares it with its members, so that layers do not multiply.
#[derive(Clone, Default)]
pub struct Expansion {
    counts: Rc<Counts>,
    is_of_member: bool,
}

impl Expansion {
    pub fn of_member(&self) -> Self {
        Self { counts: self.counts.clone(), is_of_member: true }
    }

    pub fn packed_len(&self) -> u64 {
        self.counts.packed.get()
    }
}

#[derive(Clone)]
pub struct Meter<'a> {
    pub progress: &'a Progress,
    pub refusal: Refusal,
    pub expansion: Expansion,
}

impl<'a> Meter<'a> {
    /// For a file that lies in no archive.
    pub fn new(progress: &'a Progress, refusal: Refusal) -> Self {
        Self { progress, refusal, expansion: Expansion::default() }
    }

    /// For the bytes as they are stored.
    pub fn packed<R: Read>(&self, mut stream: R) -> impl Read + use<'a, R> {
        let Self { progress, refusal, expansion } = self.clone();
        ReadWith(move |buffer: &mut [u8]| {
            let len = stream.read(buffer)?;
            if !expansion.is_of_member {
                expansion.counts.packed.set(expansion.packed_len() + len as u64);
                refusal.count_read(len as u64);
            }
            progress.advance(len as u64).map_err(io::Error::other)?;
            Ok(len)
        })
    }

    /// For what they unpack to. It ends once the trace is refused, for its ratio or for any other cause.
    pub fn plain<R: Read>(&self, mut stream: R, is_unpacked: bool) -> impl Read + use<'a, R> {
        // A member was counted when it left its archive.
        let (meter, counts) = (self.clone(), is_unpacked || !self.expansion.is_of_member);
        ReadWith(move |buffer: &mut [u8]| {
            let len = if meter.refusal.is_set() { 0 } else { stream.read(buffer)? };
            if counts {
                meter.count(len as u64, &buffer[..len]);
            }
            Ok(len)
        })
    }

    /// For a file that is read once more, unless it has come out of another.
    pub fn rewind(&mut self) {
        let Counts { packed, plain, .. } = &*self.expansion.counts;
        if !self.expansion.is_of_member && plain.get() <= packed.get() {
            self.expansion = Expansion::default();
        }
    }

    /// Counts what takes as much room as `len` bytes, and holds `text`.
    pub fn count(&self, len: u64, text: &[u8]) {
        let Counts { packed, plain, surplus, events } = &*self.expansion.counts;
        plain.set(plain.get() + len);
        if !is_past_ratio(packed.get(), plain.get()) {
            return;
        }
        surplus.set(surplus.get() + len);
        events.set(events.get() + memchr::memmem::find_iter(text, EVENT_KEY).count() as u64);
        if surplus.get() > MAX_BYTES_OF_EVENTS.min(BYTES_BEFORE_AN_EVENT + events.get() * BYTES_AN_EVENT)
            || events.get() > ALWAYS_ALLOWED_EVENTS + packed.get() * EVENTS_A_BYTE
        {
            refuse_bomb(&self.refusal, packed.get(), plain.get(), ". If it is a trace, unpack it first");
        }
    }
}

struct ReadWith<F: FnMut(&mut [u8]) -> io::Result<usize>>(F);

impl<F: FnMut(&mut [u8]) -> io::Result<usize>> Read for ReadWith<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.0)(buffer)
    }
}
