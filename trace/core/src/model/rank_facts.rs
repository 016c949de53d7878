//! What is known of a run's ranks beside their events.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use super::Nanos;

/// The order of fields is that of the `RNKS` frame: change none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct RankFacts {
    /// The sizes of the Cartesian topology that the program declared, if any.
    pub grid: Vec<u32>,
    /// By rank: how much later its events are than its clock said.
    pub shifts: BTreeMap<u32, Nanos>,
    /// The clocks have been compared, and the shifts are what came of it.
    pub is_aligned: bool,
}

pub(super) const MOVED: &str = "The ranks' clocks disagree, and were aligned";

impl RankFacts {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Takes on those of a further file.
    pub(crate) fn absorb(&mut self, more: Self) {
        if self.grid.is_empty() {
            self.grid = more.grid;
        }
        self.shifts.extend(more.shifts);
        self.is_aligned |= more.is_aligned;
    }

    pub(super) fn warning(&self) -> Option<String> {
        let (rank, shift) = self.shifts.iter().max_by_key(|(_, shift)| shift.unsigned_abs())?;
        Some(format!("{MOVED}: rank {rank} moved the most, by {}", crate::text::time(shift.unsigned_abs())))
    }
}
