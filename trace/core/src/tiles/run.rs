use std::ops::Range;

use crate::Nanos;
use crate::model::LoadedPart;

/// The slices of one block that touch the tile.
pub struct Run {
    pub part: LoadedPart,
    pub slices: Range<usize>,
    /// They are folded away, and only their marks show.
    pub only_marks: bool,
}

impl Run {
    /// None if no slice touches `time`.
    #[inline]
    pub fn within(part: LoadedPart, time: &Range<Nanos>, only_marks: bool) -> Option<Self> {
        Some(Self { slices: part.touching(time), part, only_marks }).filter(|run| !run.slices.is_empty())
    }
}
