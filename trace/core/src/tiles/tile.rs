use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};

use crate::Nanos;

pub const TILE_CELLS: usize = 256;
/// One bin of this level is longer than any clock reading.
pub const MAX_LEVEL: u32 = 62;

/// 256 bins of 2^`level` ns, aligned to the trace's start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, BorshSerialize, BorshDeserialize)]
pub struct Tile {
    pub level: u32,
    pub index: u64,
}

impl Tile {
    #[inline]
    pub fn at(time: Nanos, level: u32) -> Self {
        Self { level, index: (time.max(0) as u64 >> level) / TILE_CELLS as u64 }
    }

    /// Stops where [`Nanos`] does.
    #[inline]
    pub fn time(self) -> Range<Nanos> {
        let edge = |index: u64| {
            ((u128::from(index) * TILE_CELLS as u128) << self.level).min(Nanos::MAX as u128) as Nanos
        };
        edge(self.index)..edge(self.index + 1)
    }

    #[inline]
    pub fn children(self) -> Option<[Self; 2]> {
        let level = self.level.checked_sub(1)?;
        Some([0, 1].map(|half| Self { level, index: 2 * self.index + half }))
    }

    #[inline]
    pub fn ancestor(self, levels: u32) -> Option<Self> {
        (self.level + levels <= MAX_LEVEL)
            .then_some(Self { level: self.level + levels, index: self.index >> levels })
    }
}
