use std::hash::Hasher;

use rustc_hash::FxHasher;
use tracescape_core::numbering::Numbering;

/// Numbers each distinct combination of fields. A piece may have one for every event, so they
/// lie end to end in one buffer.
#[derive(Default)]
pub(super) struct Keys {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    numbering: Numbering,
}

impl Keys {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn number(&mut self, parts: &[&[u8]]) -> usize {
        let mut hasher = FxHasher::default();
        parts.iter().for_each(|part| hasher.write(part));
        let hash = hasher.finish();
        if let Some(number) = self.numbering.find(hash, |number| self.holds(number, parts)) {
            return number;
        }
        for part in parts {
            match u8::try_from(part.len()) {
                Ok(len) if len != LONG => self.bytes.push(len),
                _ => self.bytes.extend([LONG].into_iter().chain((part.len() as u32).to_le_bytes())),
            }
            self.bytes.extend_from_slice(part);
        }
        self.ends.push(self.bytes.len());
        self.numbering.add(hash)
    }

    #[inline]
    fn holds(&self, number: usize, parts: &[&[u8]]) -> bool {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before]);
        let mut key = &self.bytes[start..self.ends[number]];
        parts.iter().all(|&part| take_part(&mut key) == Some(part)) && key.is_empty()
    }
}

/// What the keys of the piece being read stand for, by the numbers that its scan gave them.
pub(super) struct Meanings<T>(Vec<Option<T>>);

impl<T> Default for Meanings<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> Meanings<T> {
    /// Forgets all, and makes room for numbers below `len`.
    pub fn reset(&mut self, len: usize) {
        self.0.clear();
        self.0.resize(len, None);
    }

    pub fn get(&self, number: Option<u32>) -> Option<T> {
        *self.0.get(number? as usize)?
    }

    pub fn set(&mut self, number: Option<u32>, meaning: T) -> T {
        if let Some(known) = number.and_then(|number| self.0.get_mut(number as usize)) {
            *known = Some(meaning);
        }
        meaning
    }
}

/// A part begins with its length in one byte, or with this and its length in four.
const LONG: u8 = u8::MAX;

#[inline]
fn take_part<'a>(key: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = match *key.split_off_first()? {
        LONG => u32::from_le_bytes(*key.split_off(..4)?.first_chunk()?) as usize,
        len => len.into(),
    };
    key.split_off(..len)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_parts_share_a_number() {
        let long = [LONG; 300];
        let distinct: [&[&[u8]]; 7] =
            [&[b"ab"], &[b"a", b"b"], &[b"ab", b""], &[], &[&long[..254]], &[&long[..255]], &[&long, b"a"]];
        let mut keys = Keys::default();
        for (number, parts) in distinct.iter().enumerate().cycle().take(14) {
            assert_eq!(keys.number(parts), number);
            assert!((0..keys.ends.len()).all(|other| keys.holds(other, parts) == (other == number)));
        }
    }
}
