//! How much filling one frame may do. Costs are estimates, so that a frame never waits to learn them.
//!
//! The unit is one read by each cell of a tile, which takes a software adapter about 2.5 µs.

use crate::{Gpu, TILE_CELLS};

/// Some 100 tiles on a software adapter, 4,000 on a real one.
const SOFTWARE_UNITS: f32 = 6_000.0;
const HARDWARE_UNITS: f32 = 250_000.0;
/// A real GPU's frame has about 2 ms of the main thread's time for filling.
const HARDWARE_CPU_UNITS: f32 = 800.0;

const RESTING_FACTOR: f32 = 5.0;
const TYPICAL_TILE: f32 = 64.0;

/// How much of the missing tiles one frame may fill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    Interactive,
    /// The camera stands still, so a longer frame is not felt.
    Resting,
    /// Also waits for the disk.
    Unlimited,
}

#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    left: f32,
    /// An interactive frame's.
    share: f32,
    /// How much dearer the main thread's work is than the GPU's.
    cpu_weight: f32,
}

impl Allowance {
    pub const UNLIMITED: Self = Self::of(f32::INFINITY);

    pub const fn of(units: f32) -> Self {
        Self { left: units, share: units, cpu_weight: 1.0 }
    }

    pub fn new(gpu: &Gpu, budget: Budget) -> Self {
        let factor = match budget {
            Budget::Interactive => 1.0,
            Budget::Resting => RESTING_FACTOR,
            Budget::Unlimited => f32::INFINITY,
        };
        match gpu.is_software() {
            true => Self { left: factor * SOFTWARE_UNITS, ..Self::of(SOFTWARE_UNITS) },
            false => Self {
                left: factor * HARDWARE_UNITS,
                share: HARDWARE_UNITS,
                cpu_weight: HARDWARE_UNITS / HARDWARE_CPU_UNITS,
            },
        }
    }

    pub fn is_spent(self) -> bool {
        self.left <= 0.0
    }

    pub fn likely_covers(self, tiles: usize) -> bool {
        tiles as f32 * TYPICAL_TILE <= self.left
    }

    /// Lets `work` spend `times` an interactive frame's share. It counts against this all the same.
    /// Tells how many shares that went beyond the allowance.
    pub fn stretched(&mut self, times: f32, work: impl FnOnce(&mut Self)) -> f32 {
        let extra = (times * self.share - self.left).max(0.0);
        self.left += extra;
        work(self);
        self.left -= extra;
        (-self.left / self.share).max(0.0)
    }

    fn spend(&mut self, gpu: f32, cpu: f32) {
        self.left -= gpu + cpu * self.cpu_weight;
    }

    pub fn spend_on_row(&mut self) {
        self.spend(0.0, 0.04);
    }

    /// Reading one takes another thread, which a software adapter would have liked to use.
    pub fn spend_on_block(&mut self, slices: usize, is_at_hand: bool) {
        self.spend(if is_at_hand { 0.0 } else { 2.0 + 0.005 * slices as f32 }, 0.06);
    }

    pub fn spend_on_upload(&mut self, slices: usize) {
        self.spend(0.005 * slices as f32, 0.02 + 0.001 * slices as f32);
    }

    pub fn spend_on_search(&mut self, slices: usize) {
        let (searches, pyramid) =
            ((1.0 + slices as f32).log2(), (1.0 + slices as f32 / TILE_CELLS as f32).log2());
        self.spend(6.0 + 2.0 * searches + 4.0 * pyramid, 0.02);
    }

    pub fn spend_on_merge(&mut self, slices: usize) {
        self.spend(12.0 + 0.12 * slices as f32, 0.02);
    }

    pub fn spend_on_shade(&mut self) {
        self.spend(16.0, 0.1);
    }

    pub fn spend_on_band(&mut self, sites: usize) {
        self.spend(4.0 + 1.5 * sites as f32, 0.05);
    }

    pub fn spend_on_plot(&mut self) {
        self.spend(0.0, 30.0);
    }
}
