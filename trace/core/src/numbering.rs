use hashbrown::HashTable;

/// Numbers distinct things from 0 up, and finds them again by their hash. The things themselves
/// stay with the caller, who can pack them tighter than a map would.
#[derive(Clone, Debug, Default)]
pub struct Numbering {
    /// Each hash and number. With the hash at hand, the table grows without looking at the things.
    table: HashTable<(u32, u32)>,
}

/// The table looks at both ends of a 64-bit hash.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Numbering {
    #[inline]
    pub fn find(&self, hash: u64, is_same: impl Fn(usize) -> bool) -> Option<usize> {
        let hash = hash as u32;
        let found =
            self.table.find(spread(hash), |&(other, number)| other == hash && is_same(number as usize));
        found.map(|&(_, number)| number as usize)
    }

    /// Gives the next number to a thing that was not found.
    #[inline]
    pub fn add(&mut self, hash: u64) -> usize {
        let (hash, number) = (hash as u32, self.table.len());
        self.table.insert_unique(spread(hash), (hash, number as u32), |&(hash, _)| spread(hash));
        number
    }
}
