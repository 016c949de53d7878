use std::io;

use rustc_hash::FxHashMap;

use super::chunk::Plain;

/// Chunks that were decompressed lately, by their numbers.
///
/// Reading track by track passes over the same chunks again and again. Dropping the oldest would
/// then always drop the one needed next, so one goes at random.
#[derive(Debug)]
pub(super) struct Recent {
    chunks: FxHashMap<usize, Plain>,
    numbers: Vec<usize>,
    size: usize,
    rng: fastrand::Rng,
}

impl Default for Recent {
    fn default() -> Self {
        Self { chunks: FxHashMap::default(), numbers: Vec::new(), size: 0, rng: fastrand::Rng::with_seed(0) }
    }
}

impl Recent {
    /// Keeps about `room` bytes.
    pub fn get(
        &mut self,
        number: usize,
        room: usize,
        unpack: impl FnOnce() -> io::Result<Plain>,
    ) -> io::Result<&Plain> {
        if !self.chunks.contains_key(&number) {
            while self.size > room {
                let dropped = self.numbers.swap_remove(self.rng.usize(..self.numbers.len()));
                self.size -= self.chunks.remove(&dropped).map_or(0, |chunk| chunk.size());
            }
            let chunk = unpack()?;
            self.size += chunk.size();
            self.numbers.push(number);
            self.chunks.insert(number, chunk);
        }
        Ok(&self.chunks[&number])
    }
}
