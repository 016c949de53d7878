//! Where a map's values go. As with arguments, the CPU writes through static types, and all else sees [`Target`]s.

use crate::element::for_tuples;
use crate::function::Type;
use crate::operand::Stride;
use crate::storage::{AnyStorage, At};
use crate::{Container, Element};

/// What `run_into` writes: a container by mutable reference, a [`StridedMut`](crate::StridedMut), or a tuple of those,
/// of one shape, for a function that gives a tuple. [`InPlace`](crate::InPlace) passes what they held in the same form.
///
/// ```
/// # use tracescape_runtime::*;
/// let (mut tens, mut is_odd) = (Vector::zeros([3]), Vector::zeros([3]));
/// Map::new(lambda!(|n: u32| -> (u32, bool) { (10 * n, n % 2 == 1) })).run_into((&mut tens, &mut is_odd), (Index,))?;
/// assert_eq!((tens.as_slice()[2], is_odd.as_slice()[1]), (20, true));
/// # Ok::<(), Error>(())
/// ```
///
/// It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot take results of the type `{T}`",
    note = "pass a `&mut` container for each member of the function's tuple, all of one rank"
)]
pub trait Outputs<T, const RANK: usize>: SealedOutputs<T> {}

/// One container that a call writes.
pub struct Target<'a> {
    pub storage: &'a mut dyn AnyStorage,
    pub element: Type,
    pub shape: &'a [usize],
    pub stride: Option<Stride>,
}

pub trait SealedOutputs<T> {
    /// In the order of the words of a `T`.
    fn targets<'a>(&'a mut self, all: &mut Vec<Target<'a>>);

    /// On the host. Unless the call `keeps` them, they hold anything.
    fn slots(&mut self, keeps: bool, at: At) -> impl Slots<T>;
}

/// Places for elements, which threads can share out.
pub trait Slots<T>: Send + Sized {
    /// The first so many, and the rest.
    fn divide(self, count: usize) -> (Self, Self);

    fn read(&self, nth: usize) -> T;

    fn write(&mut self, nth: usize, value: T);
}

impl<T: Element> Slots<T> for &mut [T] {
    #[inline(always)]
    fn divide(self, count: usize) -> (Self, Self) {
        self.split_at_mut(count)
    }

    #[inline(always)]
    fn read(&self, nth: usize) -> T {
        self[nth]
    }

    #[inline(always)]
    fn write(&mut self, nth: usize, value: T) {
        self[nth] = value;
    }
}

impl<T: Element, const RANK: usize> Outputs<T, RANK> for &mut Container<T, RANK> {}

impl<T: Element, const RANK: usize> SealedOutputs<T> for &mut Container<T, RANK> {
    fn targets<'a>(&'a mut self, all: &mut Vec<Target<'a>>) {
        all.push(Target { storage: &mut self.storage, element: T::TYPE, shape: &self.shape, stride: None });
    }

    fn slots(&mut self, keeps: bool, at: At) -> impl Slots<T> {
        self.storage.write_on_host(keeps, at)
    }
}

macro_rules! tuple {
    ($(($T:ident $O:ident $at:tt))*) => {
        impl<$($T, $O: Outputs<$T, RANK>,)* const RANK: usize> Outputs<($($T,)*), RANK> for ($($O,)*) {}

        impl<$($T, $O: SealedOutputs<$T>),*> SealedOutputs<($($T,)*)> for ($($O,)*) {
            fn targets<'a>(&'a mut self, all: &mut Vec<Target<'a>>) {
                $(self.$at.targets(all);)*
            }

            fn slots(&mut self, keeps: bool, at: At) -> impl Slots<($($T,)*)> {
                ($(self.$at.slots(keeps, at),)*)
            }
        }

        impl<$($T, $O: Slots<$T>),*> Slots<($($T,)*)> for ($($O,)*) {
            #[inline(always)]
            fn divide(self, count: usize) -> (Self, Self) {
                let halves = ($(self.$at.divide(count),)*);
                (($(halves.$at.0,)*), ($(halves.$at.1,)*))
            }

            #[inline(always)]
            fn read(&self, nth: usize) -> ($($T,)*) {
                ($(self.$at.read(nth),)*)
            }

            #[inline(always)]
            fn write(&mut self, nth: usize, value: ($($T,)*)) {
                $(self.$at.write(nth, value.$at);)*
            }
        }
    };
}

for_tuples!(tuple);
