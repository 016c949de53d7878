//! Every so many elements of a container, to read or to write.

use crate::arguments::{Argument, Run, SealedArgument};
use crate::function::Parameter;
use crate::operand::{Operand, Role, Stride};
use crate::outputs::{Outputs, SealedOutputs, Slots, Target};
use crate::storage::{At, Storage};
use crate::{Container, Element};

/// An argument that passes those elements in turn. It must have as many as the call.
///
/// ```
/// # use tracescape_runtime::*;
/// # #[function] fn add(a: i32, b: i32) -> i32 { a + b }
/// let (x, mut out) = (Vector::from(vec![1, 2, 3, 4]), Vector::zeros([4]));
/// Map::new(add).run_into(out.strided_mut(3, -2), (x.strided(0, 2), x.strided(1, 2)))?;
/// assert_eq!(out.as_slice(), [0, 7, 0, 3]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Strided<'a, T> {
    storage: &'a Storage<T>,
    stride: Stride,
}

/// An output, of one axis, that leaves the container's other elements as they are.
pub struct StridedMut<'a, T> {
    storage: &'a mut Storage<T>,
    stride: Stride,
}

impl<T: Element, const RANK: usize> Container<T, RANK> {
    /// The element at `start` in row-major order, and each `step` on from it up to either end.
    ///
    /// # Panics
    /// If the step is 0.
    #[track_caller]
    pub fn strided(&self, start: usize, step: isize) -> Strided<'_, T> {
        Strided { stride: Stride::new(start, step, self.len()), storage: &self.storage }
    }

    /// As [`strided`](Self::strided), for `run_into`.
    #[track_caller]
    pub fn strided_mut(&mut self, start: usize, step: isize) -> StridedMut<'_, T> {
        StridedMut { stride: Stride::new(start, step, self.len()), storage: &mut self.storage }
    }
}

impl<T> Strided<'_, T> {
    /// Only the first so many.
    pub fn take(mut self, most: usize) -> Self {
        self.stride.len = self.stride.len.min(most);
        self
    }
}

impl<T> StridedMut<'_, T> {
    /// Only the first so many.
    pub fn take(mut self, most: usize) -> Self {
        self.stride.len = self.stride.len.min(most);
        self
    }
}

impl<T: Element> Argument<T> for Strided<'_, T> {}

impl<T: Element> SealedArgument<T> for Strided<'_, T> {
    fn operands<'a>(&'a self, all: &mut Vec<Operand<'a>>) {
        all.push(Operand::new::<T>(Role::Strided(&self.stride), Some(self.storage)));
    }

    #[inline(always)]
    fn reader<'a, Own: Copy + 'static>(
        &'a self,
        run: Run,
    ) -> impl Fn(usize, Own) -> <T as Parameter>::Value<'a> {
        let (elements, stride, start) = (self.storage.fetched(), self.stride, run.start);
        move |offset, _| elements[stride.position(start + offset)]
    }
}

impl<T: Element> Outputs<T, 1> for StridedMut<'_, T> {}

impl<T: Element> SealedOutputs<T> for StridedMut<'_, T> {
    fn targets<'a>(&'a mut self, all: &mut Vec<Target<'a>>) {
        let shape = std::slice::from_ref(&self.stride.len);
        all.push(Target { storage: self.storage, element: T::TYPE, shape, stride: Some(self.stride) });
    }

    fn slots(&mut self, _: bool, at: At) -> impl Slots<T> {
        let (Stride { start, step, .. }, all) = (self.stride, self.storage.write_on_host(true, at));
        Spaced { elements: if step > 0 { &mut all[start..] } else { &mut all[..=start] }, step }
    }
}

/// It begins with its first element or, if it steps back, its last.
struct Spaced<'a, T> {
    elements: &'a mut [T],
    step: isize,
}

impl<T> Spaced<'_, T> {
    #[inline(always)]
    fn position(&self, nth: usize) -> usize {
        let distance = nth * self.step.unsigned_abs();
        if self.step > 0 { distance } else { self.elements.len() - 1 - distance }
    }
}

impl<T: Element> Slots<T> for Spaced<'_, T> {
    #[inline(always)]
    fn divide(self, count: usize) -> (Self, Self) {
        let (len, step) = (self.elements.len(), self.step);
        let taken = count.saturating_mul(step.unsigned_abs()).min(len);
        let (low, high) = self.elements.split_at_mut(if step > 0 { taken } else { len - taken });
        let [first, rest] = if step > 0 { [low, high] } else { [high, low] };
        (Self { elements: first, step }, Self { elements: rest, step })
    }

    #[inline(always)]
    fn read(&self, nth: usize) -> T {
        self.elements[self.position(nth)]
    }

    #[inline(always)]
    fn write(&mut self, nth: usize, value: T) {
        self.elements[self.position(nth)] = value;
    }
}
