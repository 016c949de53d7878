use serde::{Deserialize, Serialize};

use crate::Nanos;

/// The time from `start` to 2^`level` ns later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    pub start: Nanos,
    pub level: u32,
}

impl Node {
    pub(super) fn end(self) -> Nanos {
        self.start.saturating_add_unsigned(1 << self.level)
    }

    pub(super) fn children(self) -> [Self; 2] {
        let first = Self { level: self.level - 1, ..self };
        [first, Self { start: first.end(), ..first }]
    }
}
