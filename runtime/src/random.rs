//! Random numbers that are the same on every back end, because each depends only on its seed, call, element and turn.
//! They come from Threefry-2x32 with 20 rounds (Salmon, Moraes, Dror and Shaw, 2011).

use crate::arguments::{Argument, Run, SealedArgument};
use crate::operand::{Operand, Role};
use crate::{Element, function};

/// Hands out the random numbers of one call after another.
///
/// ```
/// # use tracescape_runtime::*;
/// #[function]
/// fn is_in_circle(mut random: Random) -> u32 {
///     let (x, y) = (random.f32(), random.f32());
///     (x * x + y * y < 1.0) as u32
/// }
///
/// let (mut stream, add) = (Stream::new(7), lambda!(|a: u32, b: u32| -> u32 { a + b }));
/// let hits = MapReduce::new(is_in_circle, add, 0).run_over([100_000], (stream.draws(),))?;
/// assert!((78_000..79_000).contains(&hits.get()));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Stream {
    id: u64,
    seed: u64,
    calls: u64,
}

/// The argument for a parameter of the type [`Random`]. Passing the same one again gives the same numbers.
#[derive(Clone, Copy, Debug)]
pub struct Draws {
    stream: u64,
    key: (u32, u32),
}

/// One element's random numbers. Declare the parameter `mut`. A copy goes on with the same numbers as its original.
#[derive(Clone, Copy, Debug, Element)]
pub struct Random {
    key: (u32, u32),
    element: u32,
    /// The macro's WGSL counts it up by name.
    drawn: u32,
}

fn halves(number: u64) -> (u32, u32) {
    (number as u32, (number >> 32) as u32)
}

impl Stream {
    pub fn new(seed: u64) -> Self {
        Self { id: crate::storage::next_id(), seed, calls: 0 }
    }

    /// Fresh numbers for every element of one call.
    pub fn draws(&mut self) -> Draws {
        self.calls += 1;
        Draws { stream: self.id, key: threefry::call(halves(self.seed), halves(self.calls)) }
    }
}

impl Random {
    #[inline(always)]
    fn advance(&mut self) -> Self {
        let now = *self;
        self.drawn = now.drawn.wrapping_add(1);
        now
    }

    #[inline(always)]
    pub fn u32(&mut self) -> u32 {
        random_u32::call(self.advance())
    }

    #[inline(always)]
    pub fn u64(&mut self) -> u64 {
        random_u64::call(self.advance())
    }

    /// From 0 up to 1, without 1.
    #[inline(always)]
    pub fn f32(&mut self) -> f32 {
        random_f32::call(self.advance())
    }

    /// From 0 up to 1, without 1.
    #[inline(always)]
    pub fn f64(&mut self) -> f64 {
        random_f64::call(self.advance())
    }
}

#[function]
pub fn random_u32(random: Random) -> u32 {
    threefry(random.key, (random.element, random.drawn)).0
}

#[function]
pub fn random_u64(random: Random) -> u64 {
    let (low, high) = threefry(random.key, (random.element, random.drawn));
    (high as u64) << 32 | low as u64
}

#[function]
pub fn random_f32(random: Random) -> f32 {
    (random_u32(random) >> 8) as i32 as f32 * ULP_32
}

#[function]
pub fn random_f64(random: Random) -> f64 {
    (random_u64(random) >> 11) as i64 as f64 * ULP_64
}

const ULP_32: f32 = f32::EPSILON / 2.0;
const ULP_64: f64 = f64::EPSILON / 2.0;

#[function]
#[allow(clippy::manual_rotate, reason = "a user function has no such method")]
fn round((a, b): (u32, u32), turn: u32) -> (u32, u32) {
    let sum = a.wrapping_add(b);
    (sum, (b << turn | b >> (32 - turn)) ^ sum)
}

#[function]
fn four_rounds(state: (u32, u32), turns: [u32; 4], key: (u32, u32), nth: u32) -> (u32, u32) {
    let (a, b) = round(round(round(round(state, turns[0]), turns[1]), turns[2]), turns[3]);
    (a.wrapping_add(key.0), b.wrapping_add(key.1).wrapping_add(nth))
}

#[function]
fn threefry((a, b): (u32, u32), counter: (u32, u32)) -> (u32, u32) {
    let (c, odd, even) = (a ^ b ^ 0x1bd1_1bda, [13, 15, 26, 6], [17, 29, 16, 24]);
    let first = four_rounds((counter.0.wrapping_add(a), counter.1.wrapping_add(b)), odd, (b, c), 1);
    let third = four_rounds(four_rounds(first, even, (c, a), 2), odd, (a, b), 3);
    four_rounds(four_rounds(third, even, (b, c), 4), odd, (c, a), 5)
}

impl Argument<Random> for Draws {}

impl SealedArgument<Random> for Draws {
    fn operands<'a>(&'a self, all: &mut Vec<Operand<'a>>) {
        all.push(Operand::new::<Random>(Role::Draws { stream: self.stream, key: self.key }, None));
    }

    #[inline(always)]
    fn reader<'a, Own: Copy + 'static>(
        &'a self,
        run: Run,
    ) -> impl Fn(usize, Own) -> <Random as crate::function::Parameter>::Value<'a> {
        let (key, start) = (self.key, run.start);
        move |offset, _| Random { key, element: (start + offset) as u32, drawn: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generator_gives_the_known_answers_of_random123() {
        let ones = (u32::MAX, u32::MAX);
        assert_eq!(threefry((0, 0), (0, 0)), (0x6b20_0159, 0x99ba_4efe));
        assert_eq!(threefry(ones, ones), (0x1cb9_96fc, 0xbb00_2be7));
        assert_eq!(
            threefry((0x1319_8a2e, 0x0370_7344), (0x243f_6a88, 0x85a3_08d3)),
            (0xc492_3a9c, 0x483d_f7a0)
        );
    }
}
