//! The end of a row that is being made. Slices wait here until enough have followed to tell
//! whether they are outliers, and leave in blocks.

use super::{ArgsId, BLOCK_LEN, Entries, Head, Nanos, PackedSlice, Slice};

/// How many slices on either side decide whether one is an outlier.
pub(crate) const OUTLIER_REACH: usize = 32;
const OUTLIER_FACTOR: u64 = 10;
const OUTLIER_LEAST_NEIGHBOURS: usize = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Tail {
    pub slices: Vec<Slice>,
    /// How many have left, and the lengths of the last of them.
    sealed: usize,
    lengths: Vec<u64>,
    pub has_no_outliers: bool,
}

impl Tail {
    pub fn is_full(&self) -> bool {
        self.slices.len() >= BLOCK_LEN + OUTLIER_REACH
    }

    /// Makes a block of the first slices: one at least, and `most` at most.
    pub fn seal(&mut self, most: usize) -> (Head, Entries) {
        let base = self.slices[0].start;
        let in_reach = |time: Nanos| time.abs_diff(base) < PackedSlice::MAX_OFFSET;
        let candidates = &self.slices[..most.clamp(1, BLOCK_LEN).min(self.slices.len())];
        let slices = &candidates[..candidates.partition_point(|slice| in_reach(slice.start))];

        let (mut lengths, reach) = (std::mem::take(&mut self.lengths), slices.len() + OUTLIER_REACH);
        let before = lengths.len();
        lengths.extend(self.slices.iter().take(reach).map(|slice| slice.end.abs_diff(slice.start)));
        let has_neighbours =
            !self.has_no_outliers && self.sealed + self.slices.len() > OUTLIER_LEAST_NEIGHBOURS;
        let pack = |(index, slice): (usize, &Slice)| {
            let flags = match slice.unfinished {
                true => PackedSlice::UNFINISHED,
                false if has_neighbours && is_outlier(&lengths, before + index) => PackedSlice::OUTLIER,
                false => 0,
            };
            PackedSlice::new(base, slice.start, slice.end, slice.label.0 & PackedSlice::LABEL | flags)
        };
        let packed: Box<[PackedSlice]> = slices.iter().enumerate().map(pack).collect();
        let with_args =
            slices.iter().rposition(|slice| slice.args != ArgsId::NONE).map_or(0, |last| last + 1);
        let args = slices[..with_args].iter().map(|slice| slice.args).collect();
        let own = &lengths[before..before + slices.len()];
        let mut bounds = [own.iter().min(), own.iter().max()].map(|own| own.map_or(0, |&own| own as Nanos));
        if slices[slices.len() - 1].unfinished {
            bounds = [0, Nanos::MAX];
        }
        let head = Head {
            lengths: bounds,
            start: base,
            end: slices[slices.len() - 1].end,
            first: self.sealed,
            slices: slices.len(),
            len: slices.len() as u16,
            level: 0,
            has_outlier: packed.iter().any(|slice| slice.label & PackedSlice::OUTLIER != 0),
        };
        let end = before + head.slices;
        self.lengths = lengths[end.saturating_sub(OUTLIER_REACH)..end].to_vec();
        self.sealed += head.slices;
        self.slices.drain(..head.slices);
        (head, Entries { packed, args })
    }
}

#[inline]
fn is_outlier(lengths: &[u64], index: usize) -> bool {
    let limit = lengths[index] / OUTLIER_FACTOR;
    let (mut rivals, mut measurable) = (0, false);
    // The slice is among them, and counts as one rival.
    for &length in &lengths[index.saturating_sub(OUTLIER_REACH)..lengths.len().min(index + OUTLIER_REACH + 1)]
    {
        rivals += usize::from(length > limit);
        measurable |= length > 0 && length <= limit;
        if rivals > 2 || limit == 0 {
            return false;
        }
    }
    measurable
}
