//! Remembers the text between the values of an object, such as `, "name": `.
//!
//! A producer writes the same keys in the same order and layout over and over, so one vector
//! comparison with what came here before usually does for the comma, the white space, the key and
//! the colon.

use std::cell::Cell;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wide::u8x16;

const LANES: usize = 16;
const MAX_LEN: usize = 2 * LANES;
const SLOTS: usize = 128;

/// Stands for the key before a joint. Keys may share one, which only costs a miss.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct After(u8);

impl After {
    /// The first joint includes the object's brace, so it has a slot that no key shares.
    pub const START: Self = Self(SLOTS as u8);

    pub fn key(key: &[u8]) -> Self {
        Self((FxBuildHasher.hash_one(key) % SLOTS as u64) as u8)
    }
}

/// The member that a joint leads to, with what its key means. None stands for the object's end.
pub(crate) type Next<T> = Option<(After, T)>;

#[derive(Clone, Copy)]
struct Joint<T> {
    text: [u8x16; 2],
    /// One bit for each byte of it.
    bytes: u32,
    len: u8,
    next: Next<T>,
}

/// The last two joints that followed each key.
pub(crate) struct Joints<T>([[Cell<Joint<T>>; 2]; SLOTS + 1]);

impl<T: Copy> Default for Joints<T> {
    fn default() -> Self {
        let none = Joint { text: Default::default(), bytes: 0, len: 0, next: None };
        Self(std::array::from_fn(|_| [Cell::new(none), Cell::new(none)]))
    }
}

#[inline(always)]
fn vectors(bytes: &[u8]) -> Option<[u8x16; 2]> {
    let head: &[u8; MAX_LEN] = bytes.first_chunk()?;
    Some([head.first_chunk()?, head.last_chunk()?].map(|half| u8x16::new(*half)))
}

impl<T: Copy> Joints<T> {
    /// The length of the known joint that `bytes` begin with, and where it leads.
    #[inline(always)]
    pub fn recall(&self, after: After, bytes: &[u8]) -> Option<(usize, Next<T>)> {
        let [low, high] = vectors(bytes)?;
        self.0[usize::from(after.0)].iter().map(Cell::get).find_map(|joint| {
            let same =
                low.simd_eq(joint.text[0]).to_bitmask() | high.simd_eq(joint.text[1]).to_bitmask() << LANES;
            (same & joint.bytes == joint.bytes && joint.len > 0).then_some((joint.len.into(), joint.next))
        })
    }

    /// The joint is the first `len` of `bytes`.
    pub fn learn(&self, after: After, bytes: &[u8], len: usize, next: Next<T>) {
        if let (Some(text), 1..=MAX_LEN) = (vectors(bytes), len) {
            let [newer, older] = &self.0[usize::from(after.0)];
            let joint = Joint { text, bytes: u32::MAX >> (MAX_LEN - len), len: len as u8, next };
            older.set(newer.replace(joint));
        }
    }
}
