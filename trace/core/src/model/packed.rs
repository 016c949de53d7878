use bytemuck::{Pod, Zeroable};

use super::Nanos;

/// The end of a slice that has none.
pub(crate) const OPEN: Nanos = Nanos::MAX;

/// A slice as a block has it, in main memory and on the GPU alike: its start and end as 48-bit
/// offsets from the block's start, and its label with flags.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct PackedSlice {
    start_low: u32,
    end_low: u32,
    high: [u16; 2],
    pub label: u32,
}

impl PackedSlice {
    /// 78 hours. As an end it stands for the block's own, so only a block's last slice has it.
    pub const MAX_OFFSET: u64 = (1 << 48) - 1;
    pub const LABEL: u32 = 0xff_ffff;
    pub const OUTLIER: u32 = 1 << 30;
    pub const UNFINISHED: u32 = 1 << 29;

    #[inline]
    pub(crate) fn new(base: Nanos, start: Nanos, end: Nanos, label: u32) -> Self {
        Self::at_offsets(start.abs_diff(base), end.abs_diff(base).min(Self::MAX_OFFSET), label)
    }

    #[inline]
    pub(crate) fn at_offsets(start: u64, end: u64, label: u32) -> Self {
        Self {
            start_low: start as u32,
            end_low: end as u32,
            high: [(start >> 32) as u16, (end >> 32) as u16],
            label,
        }
    }

    #[inline]
    pub fn start_offset(self) -> u64 {
        u64::from(self.high[0]) << 32 | u64::from(self.start_low)
    }

    #[inline]
    pub fn end_offset(self) -> u64 {
        u64::from(self.high[1]) << 32 | u64::from(self.end_low)
    }

    /// Its start and end, given those of its block.
    #[inline]
    pub fn times(self, block_start: Nanos, block_end: Nanos) -> (Nanos, Nanos) {
        let end = match self.end_offset() {
            Self::MAX_OFFSET => block_end,
            offset => block_start + offset as Nanos,
        };
        (block_start + self.start_offset() as Nanos, end)
    }
}
