//! One location's own definitions: what its ids are globally, and how its clock is off.

use rustc_hash::FxHashMap;
use tracescape_core::Nanos;
use tracescape_core::model::CLOCK_RANGE;

use super::definitions::Definitions;
use super::records::Fields;

const MAPPING_TABLE: u8 = 5;
const CLOCK_OFFSET: u8 = 6;
const DENSE: u8 = 0;
/// A sum with it has no fraction. `round_ties_even` would be a call for each event.
const ROUNDER: f64 = (3u64 << 51) as f64;

#[derive(Clone, Copy)]
pub enum Mapped {
    Region = 3,
    Metric = 5,
    Communicator = 6,
    CallingContext = 10,
}

const MAPPED: [Mapped; 4] = [Mapped::Region, Mapped::Metric, Mapped::Communicator, Mapped::CallingContext];

/// Turns ticks into nanoseconds since the archive's first, without a division.
#[derive(Clone, Copy)]
pub struct Clock {
    first_tick: u64,
    /// A tick's nanoseconds, and its further 2^-64ths of one.
    whole: u64,
    fraction: u64,
}

impl Clock {
    pub fn of(definitions: &Definitions) -> Option<Self> {
        const SECOND: u64 = 1_000_000_000;
        let rate = definitions.ticks_a_second;
        let whole = SECOND.checked_div(rate)?;
        let fraction = ((u128::from(SECOND % rate) << 64) / u128::from(rate)) as u64;
        Some(Self { first_tick: definitions.first_tick, whole, fraction })
    }

    /// The reading that times count from, or zero if that is out of range.
    pub fn base(self) -> Nanos {
        Self { first_tick: 0, ..self }.time(self.first_tick).unwrap_or(0)
    }

    #[inline]
    fn time(self, tick: u64) -> Option<Nanos> {
        let ticks = i128::from(tick.wrapping_sub(self.first_tick) as i64);
        let time = ticks * i128::from(self.whole) + ((ticks * i128::from(self.fraction) + (1 << 63)) >> 64);
        Nanos::try_from(time).ok().filter(|time| CLOCK_RANGE.contains(time))
    }
}

/// From this tick on, the offset changes evenly.
struct Offset {
    tick: u64,
    ticks: i64,
    slope: f64,
}

pub struct Local {
    clock: Clock,
    ids: FxHashMap<(u8, u32), u32>,
    offsets: Vec<Offset>,
    /// The offset that the last event came after.
    current: usize,
}

impl Local {
    pub fn new(clock: Clock) -> Self {
        Self { clock, ids: FxHashMap::default(), offsets: Vec::new(), current: 0 }
    }

    pub fn add(&mut self, kind: u8, mut fields: Fields) -> Option<()> {
        if kind == MAPPING_TABLE {
            let (what, len, mode) = (fields.byte()?, fields.number()?, fields.byte()?);
            for index in (0..len).take_while(|_| MAPPED.iter().any(|&mapped| mapped as u8 == what)) {
                let local = if mode == DENSE { index as u32 } else { fields.id()? };
                self.ids.insert((what, local), fields.id()?);
            }
        } else if kind == CLOCK_OFFSET {
            let (tick, ticks) = (fields.full()?, fields.number()? as i64);
            if let Some(last) = self.offsets.last_mut() {
                let span = tick.checked_sub(last.tick).filter(|&span| span > 0)?;
                last.slope = ticks.wrapping_sub(last.ticks) as f64 / span as f64;
            }
            self.offsets.push(Offset { tick, ticks, slope: 0.0 });
        }
        Some(())
    }

    pub fn global(&self, what: Mapped, id: u32) -> u32 {
        self.ids.get(&(what as u8, id)).copied().unwrap_or(id)
    }

    /// As in the OTF2 library, the first and last slopes go on outwards, and a lone offset is unused.
    #[inline]
    pub fn time(&mut self, tick: u64) -> Option<Nanos> {
        if self.offsets.len() < 2 {
            return self.clock.time(tick);
        }
        while self.current + 2 < self.offsets.len() && tick > self.offsets[self.current + 1].tick {
            self.current += 1;
        }
        let offset = &self.offsets[self.current];
        let drift = offset.slope * tick.wrapping_sub(offset.tick) as i64 as f64 + ROUNDER - ROUNDER;
        self.clock.time(tick.wrapping_add_signed(offset.ticks.wrapping_add(drift as i64)))
    }
}
