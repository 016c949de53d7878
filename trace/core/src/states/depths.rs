//! A set of a stack's depths. Slices that overlap close in any order, so it has a bit for each.

#[derive(Default)]
pub(super) struct Depths {
    /// The first 64, and the others.
    shallow: u64,
    deep: Vec<u64>,
}

impl Depths {
    #[inline(always)]
    pub fn set(&mut self, depth: u32, is_member: bool) {
        if depth < 64 {
            self.shallow = self.shallow & !(1 << depth) | u64::from(is_member) << depth;
        } else {
            self.set_deep(depth as usize - 64, is_member);
        }
    }

    /// The last word is never empty.
    fn set_deep(&mut self, bit: usize, is_member: bool) {
        self.deep.resize(self.deep.len().max(bit / 64 + 1), 0);
        self.deep[bit / 64] = self.deep[bit / 64] & !(1 << (bit % 64)) | u64::from(is_member) << (bit % 64);
        while self.deep.pop_if(|word| *word == 0).is_some() {}
    }

    #[inline]
    pub fn first(&self) -> Option<u32> {
        let (nth, word) = (0..).zip([&self.shallow].into_iter().chain(&self.deep)).find(|own| *own.1 != 0)?;
        Some(64 * nth + word.trailing_zeros())
    }

    #[inline]
    pub fn last(&self) -> Option<u32> {
        Some(64 * self.deep.len() as u32 + self.deep.last().unwrap_or(&self.shallow).checked_ilog2()?)
    }
}

#[test]
fn it_is_a_sorted_set() {
    let (mut rng, mut depths, mut expected) =
        (fastrand::Rng::with_seed(1), Depths::default(), std::collections::BTreeSet::new());
    for _ in 0..5_000 {
        let (depth, is_member) = (rng.u32(..9) * 31 + 1, rng.u8(..4) == 0);
        depths.set(depth, is_member);
        _ = if is_member { expected.insert(depth) } else { expected.remove(&depth) };
        assert_eq!([depths.first(), depths.last()], [expected.first().copied(), expected.last().copied()]);
    }
}
