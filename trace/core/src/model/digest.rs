//! A digest stands for up to eight blocks, and is a block itself: the same work, with each bin's
//! short slices joined by label. At its level and every coarser one, it has the same busy time
//! for each label in each bin as they have, and the same boxes and marks.

use rustc_hash::FxHashMap;

use super::{BLOCK_LEN, Entries, Head, NO_DIGEST, Nanos, OPEN, PackedSlice};

pub(crate) const FAN_OUT: usize = 8;
/// A block then has room for each of them in four bins.
const MAX_LABELS: usize = BLOCK_LEN / 4;

/// Gathers nodes under parents, eight at a time and tier upon tier, up to one root.
pub(crate) struct Tiers<T>(Vec<Vec<T>>);

impl<T> Default for Tiers<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Tiers<T> {
    pub fn push<E>(&mut self, leaf: T, join: &mut impl FnMut(Vec<T>) -> Result<T, E>) -> Result<(), E> {
        let mut node = leaf;
        for tier in &mut self.0 {
            tier.push(node);
            if tier.len() < FAN_OUT {
                return Ok(());
            }
            node = join(std::mem::take(tier))?;
        }
        self.0.push(vec![node]);
        Ok(())
    }

    pub fn root<E>(self, join: &mut impl FnMut(Vec<T>) -> Result<T, E>) -> Result<Option<T>, E> {
        self.0.into_iter().try_fold(None, |below, mut tier| {
            tier.extend(below);
            if tier.len() > 1 { join(tier).map(Some) } else { Ok(tier.pop()) }
        })
    }
}

/// From the origin of the bins.
#[derive(Clone, Copy)]
struct Work {
    start: Nanos,
    end: Nanos,
    label: u32,
}

/// At the finest level, about, that makes it an eighth as long as full children are. Children
/// with too many labels or hours for that get a node without slices.
pub(crate) fn digest(children: &[(Head, &[PackedSlice])], origin: Nanos) -> (Head, Entries) {
    let (level, packed) = condensed(children, origin).unwrap_or((NO_DIGEST, Box::default()));
    let head = Head::above(children.iter().map(|child| child.0), level, packed.len());
    (head, Entries { packed, args: Box::default() })
}

fn condensed(children: &[(Head, &[PackedSlice])], origin: Nanos) -> Option<(u8, Box<[PackedSlice]>)> {
    let (first, (last, last_slices)) = (children.first()?.0, children.last()?);
    let (last_start, last_end) = last_slices.last()?.times(last.start, last.end);
    let span = (if last_end == OPEN { last_start } else { last_end }).abs_diff(first.start);
    if span >= PackedSlice::MAX_OFFSET
        || first.start < origin
        || children.iter().any(|child| child.1.is_empty())
    {
        return None;
    }
    let most = children.len() * BLOCK_LEN / FAN_OUT;
    let finest = children.iter().map(|child| child.0.level).max()?;
    let mut joiner = Joiner::new((span / most as u64).max(1).ilog2().max(finest.into()).max(1));
    for (head, slices) in children {
        let end = if head.end == OPEN { OPEN } else { head.end - origin };
        for slice in *slices {
            let (start, end) = slice.times(head.start - origin, end);
            joiner.add(Work { start, end, label: slice.label });
        }
        if joiner.slots.len() > MAX_LABELS {
            return None;
        }
    }
    loop {
        joiner.close_bin();
        // Long slices have become short by now, and brought their labels along.
        let most = most.max(4 * Some(joiner.slots.len()).filter(|&labels| labels <= MAX_LABELS)?);
        if joiner.done.len() <= most {
            let pack = |work: &Work| PackedSlice::new(first.start - origin, work.start, work.end, work.label);
            return Some((joiner.level as u8, joiner.done.iter().map(pack).collect()));
        }
        let mut coarser = Joiner::new(joiner.level + (joiner.done.len() / most).ilog2().max(1));
        joiner.done.into_iter().for_each(|work| coarser.add(work));
        joiner = coarser;
    }
}

#[derive(Default)]
struct Joiner {
    level: u32,
    done: Vec<Work>,
    /// Where the open bin's first short slice starts, where the bin ends, and each label's time.
    start: Nanos,
    bin_end: Nanos,
    shares: Vec<(u32, Nanos)>,
    /// Where each label was last seen among `shares`.
    slots: FxHashMap<u32, usize>,
}

impl Joiner {
    fn new(level: u32) -> Self {
        Self { level, ..Self::default() }
    }

    #[inline]
    fn add(&mut self, work: Work) {
        if (work.end - work.start) >> self.level > 0 {
            self.close_bin();
            return self.done.push(work);
        }
        self.share(work.start, work);
        if work.end > self.bin_end {
            self.share(self.bin_end, work);
        }
    }

    #[inline]
    fn share(&mut self, from: Nanos, work: Work) {
        if from >= self.bin_end {
            self.close_bin();
            (self.start, self.bin_end) = (from, ((from >> self.level) + 1) << self.level);
        }
        let (label, time) = (work.label & PackedSlice::LABEL, work.end.min(self.bin_end) - from);
        let slot = self.slots.entry(label).or_default();
        match self.shares.get_mut(*slot).filter(|share| share.0 & PackedSlice::LABEL == label) {
            Some(share) => *share = (share.0 | work.label, share.1 + time),
            None => {
                *slot = self.shares.len();
                self.shares.push((work.label, time));
            }
        }
    }

    fn close_bin(&mut self) {
        // One of no length could otherwise come to stand at the bin's end, which is in the next.
        self.shares.sort_by_key(|share| share.1 > 0);
        for (label, time) in self.shares.drain(..) {
            self.done.push(Work { start: self.start, end: self.start + time, label });
            self.start += time;
        }
        self.bin_end = 0;
    }
}
