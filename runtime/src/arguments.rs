//! What a call passes for each parameter of its user function.
//!
//! The CPU reads arguments through static types, a run of neighbouring elements at a time, so
//! that its loops vectorise. Everything else sees them as [`Operand`]s.

use std::any::{Any, TypeId};
use std::ops::Range;

use crate::element::for_tuples;
use crate::function::{Parameter, Parameters, SliceOf};
use crate::operand::{Operand, Role};
use crate::{Container, Element, Function, Vector};

/// Passes a `u32`: the element's position in row-major order.
#[derive(Clone, Copy, Debug)]
pub struct Index;

/// Passes a `u32`: the element's coordinate on this axis, 0 being the outermost.
#[derive(Clone, Copy, Debug)]
pub struct Axis(pub usize);

/// Passes the output's own element, as it was before the call.
#[derive(Clone, Copy, Debug)]
pub struct InPlace;

/// Passes the vector's element at the coordinate on this axis: a bias for each column, say.
#[derive(Clone, Copy, Debug)]
pub struct Along<'a, T: Element>(pub usize, pub &'a Vector<T>);

/// Passes another function's value, from its own arguments at the same place. It fuses a [`Map`](crate::Map) into the
/// call that reads its result, which is then never stored.
///
/// ```
/// # use tracescape_runtime::*;
/// # #[function] fn square(x: i32) -> i32 { x * x }
/// # #[function] fn add(a: i32, b: i32) -> i32 { a + b }
/// let (x, mut out) = (Vector::from(vec![1, 2]), Vector::zeros([2]));
/// Map::new(add).run(&mut out, (Fused(square, (&x,)), 10))?;
/// assert_eq!(out.as_slice(), [11, 14]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Fused<F, A>(pub F, pub A);

/// Neighbouring elements of a call. If an argument is `BY_ROW`, they lie in one row.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub shape: &'a [usize],
    pub start: usize,
    /// The start of the run that it is a part of. All parts then share its divisions.
    pub origin: usize,
    pub len: usize,
    /// No window of theirs meets an edge so far along each axis.
    pub margin: Option<[usize; 3]>,
}

impl<'a> Run<'a> {
    #[inline(always)]
    pub(crate) fn new(shape: &'a [usize], start: usize, len: usize) -> Self {
        Self { shape, start, origin: start, len, margin: None }
    }

    #[inline(always)]
    pub(crate) fn part(self, part: Range<usize>) -> Self {
        Self { start: self.start + part.start, len: part.len(), ..self }
    }

    /// The first element's coordinate, and how it changes from one element to the next.
    #[inline(always)]
    fn coordinate(self, axis: usize) -> (usize, usize) {
        let stride: usize = self.shape[axis + 1..].iter().product();
        (self.start / stride % self.shape[axis], usize::from(axis + 1 == self.shape.len()))
    }
}

/// Something that can stand for a parameter of a user function.
///
/// | parameter | argument | the function gets |
/// | --- | --- | --- |
/// | `T` | a container of the call's shape, by reference | its element |
/// | `T` | an element, or a [`Scalar`](crate::Scalar) by reference | that, for every element |
/// | `T` | [`Along`], [`InPlace`], [`Strided`](crate::Strided), [`Fused`] | see there |
/// | `u32` | [`Index`], [`Axis`] | where the element is |
/// | [`Random`](crate::Random) | [`Stream::draws`](crate::Stream::draws) | random numbers of its own |
/// | `&[T]` | any container, by reference | all of it, in row-major order |
///
/// It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the argument for a parameter of the type `{P}`",
    note = "the documentation of `Argument` lists what can"
)]
pub trait Argument<P: Parameter>: Copy + Sync + SealedArgument<P> {}

/// A tuple with one [`Argument`] for each parameter.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not fit the parameters `{P}`",
    note = "pass a tuple with one argument for each, as in `(&x,)`"
)]
pub trait Arguments<P: Parameters>: Copy + Sync + SealedArguments<P> {}

/// The workings of an [`Argument`]. No other crate can name it.
pub trait SealedArgument<P: Parameter> {
    const BY_ROW: bool = false;
    const HAS_WINDOW: bool = false;

    fn operands<'a>(&'a self, all: &mut Vec<Operand<'a>>);

    /// The part of the run in which its window has that margin.
    #[inline(always)]
    fn inner(&self, run: Run, _margin: [usize; 3]) -> Range<usize> {
        0..run.len
    }

    /// The reader gets a position in the run, and the output's element there.
    fn reader<'a, Own: Copy + 'static>(&'a self, run: Run) -> impl Fn(usize, Own) -> P::Value<'a>;
}

pub trait SealedArguments<P: Parameters> {
    const BY_ROW: bool;
    const HAS_WINDOW: bool;
    const COUNT: usize;

    fn operands<'a>(&'a self, all: &mut Vec<Operand<'a>>);

    fn inner(&self, run: Run, margin: [usize; 3]) -> Range<usize>;

    fn reader<'a, Own: Copy + 'static>(&'a self, run: Run) -> impl Fn(usize, Own) -> P::Values<'a>;

    #[inline]
    fn to_operands(&self) -> Vec<Operand<'_>> {
        let mut all = Vec::with_capacity(Self::COUNT);
        self.operands(&mut all);
        all
    }
}

/// Puts an argument of the skeleton's own before the user's.
pub trait Prepend<First> {
    type Joined;

    fn prepend(self, first: First) -> Self::Joined;
}

impl<T: Element> Argument<T> for T {}

impl<T: Element> SealedArgument<T> for T {
    fn operands<'a>(&'a self, all: &mut Vec<Operand<'a>>) {
        all.push(Operand::new::<T>(Role::Uniform(self), None));
    }

    #[inline(always)]
    fn reader<'a, Own: Copy + 'static>(
        &'a self,
        _: Run,
    ) -> impl Fn(usize, Own) -> <T as Parameter>::Value<'a> {
        let value = *self;
        move |_, _| value
    }
}

impl<T: Element, const RANK: usize> Argument<T> for &Container<T, RANK> {}

impl<T: Element, const RANK: usize> SealedArgument<T> for &Container<T, RANK> {
    fn operands<'a>(&'a self, all: &mut Vec<Operand<'a>>) {
        let role = if RANK == 0 { Role::Scalar } else { Role::Elementwise { shape: self.extents() } };
        all.push(Operand::new::<T>(role, Some(&self.storage)));
    }

    #[inline(always)]
    fn reader<'a, Own: Copy + 'static>(
        &'a self,
        run: Run,
    ) -> impl Fn(usize, Own) -> <T as Parameter>::Value<'a> {
        let elements = self.storage.fetched();
        let elements = if RANK == 0 { &elements[..1] } else { &elements[run.start..][..run.len] };
        move |offset, _| elements[if RANK == 0 { 0 } else { offset }]
    }
}

impl<T: Element, const RANK: usize> Argument<SliceOf<T>> for &Container<T, RANK> {}

impl<T: Element, const RANK: usize> SealedArgument<SliceOf<T>> for &Container<T, RANK> {
    fn operands<'a>(&'a self, all: &mut Vec<Operand<'a>>) {
        all.push(Operand::new::<T>(Role::Random, Some(&self.storage)));
    }

    #[inline(always)]
    fn reader<'a, Own: Copy + 'static>(&'a self, _: Run) -> impl Fn(usize, Own) -> &'a [T] {
        let elements = self.storage.fetched();
        move |_, _| elements
    }
}

impl Argument<u32> for Index {}

impl SealedArgument<u32> for Index {
    fn operands<'a>(&'a self, all: &mut Vec<Operand<'a>>) {
        all.push(Operand::new::<u32>(Role::Index, None));
    }

    #[inline(always)]
    fn reader<'a, Own: Copy + 'static>(
        &'a self,
        run: Run,
    ) -> impl Fn(usize, Own) -> <u32 as Parameter>::Value<'a> {
        let start = run.start;
        move |offset, _| (start + offset) as u32
    }
}

impl Argument<u32> for Axis {}

impl SealedArgument<u32> for Axis {
    const BY_ROW: bool = true;

    fn operands<'a>(&'a self, all: &mut Vec<Operand<'a>>) {
        all.push(Operand::new::<u32>(Role::Axis(self.0), None));
    }

    #[inline(always)]
    fn reader<'a, Own: Copy + 'static>(
        &'a self,
        run: Run,
    ) -> impl Fn(usize, Own) -> <u32 as Parameter>::Value<'a> {
        let (first, step) = run.coordinate(self.0);
        move |offset, _| (first + offset * step) as u32
    }
}

impl<T: Element> Argument<T> for InPlace {}

impl<T: Element> SealedArgument<T> for InPlace {
    fn operands<'a>(&'a self, all: &mut Vec<Operand<'a>>) {
        all.push(Operand::new::<T>(Role::InPlace(TypeId::of::<T>()), None));
    }

    #[inline(always)]
    fn reader<'a, Own: Copy + 'static>(
        &'a self,
        _: Run,
    ) -> impl Fn(usize, Own) -> <T as Parameter>::Value<'a> {
        |_, own| *(&own as &dyn Any).downcast_ref::<T>().expect("the call has checked the output's type")
    }
}

impl<T: Element> Argument<T> for Along<'_, T> {}

impl<T: Element> SealedArgument<T> for Along<'_, T> {
    const BY_ROW: bool = true;

    fn operands<'a>(&'a self, all: &mut Vec<Operand<'a>>) {
        all.push(Operand::new::<T>(Role::Along(self.0), Some(&self.1.storage)));
    }

    #[inline(always)]
    fn reader<'a, Own: Copy + 'static>(
        &'a self,
        run: Run,
    ) -> impl Fn(usize, Own) -> <T as Parameter>::Value<'a> {
        let ((first, step), elements) = (run.coordinate(self.0), self.1.storage.fetched());
        move |offset, _| elements[first + offset * step]
    }
}

impl<T: Element, F: Function<Output = T>, A: Arguments<F::Parameters>> Argument<T> for Fused<F, A> {}

impl<T: Element, F: Function<Output = T>, A: Arguments<F::Parameters>> SealedArgument<T> for Fused<F, A> {
    const BY_ROW: bool = A::BY_ROW;

    fn operands<'a>(&'a self, all: &mut Vec<Operand<'a>>) {
        self.1.operands(all);
        all.push(Operand::new::<T>(Role::Fused(const { &F::DEFINITION }, A::COUNT), None));
    }

    #[inline(always)]
    fn reader<'a, Own: Copy + 'static>(
        &'a self,
        run: Run,
    ) -> impl Fn(usize, Own) -> <T as Parameter>::Value<'a> {
        let read = self.1.reader(run);
        #[inline(always)]
        move |offset, own| F::apply(read(offset, own))
    }
}

macro_rules! tuple {
    ($(($P:ident $A:ident $at:tt))*) => {
        impl<$($P: Parameter, $A: Argument<$P>),*> Arguments<($($P,)*)> for ($($A,)*) {}

        // For the empty tuple.
        #[allow(unused_variables, unused_mut, clippy::unused_unit, clippy::needless_lifetimes)]
        impl<$($P: Parameter, $A: Argument<$P>),*> SealedArguments<($($P,)*)> for ($($A,)*) {
            const BY_ROW: bool = false $(|| $A::BY_ROW)*;
            const HAS_WINDOW: bool = false $(|| $A::HAS_WINDOW)*;
            const COUNT: usize = <[usize]>::len(&[$($at),*]);

            fn operands<'a>(&'a self, all: &mut Vec<Operand<'a>>) {
                $(self.$at.operands(all);)*
            }

            #[inline(always)]
            fn inner(&self, run: Run, margin: [usize; 3]) -> Range<usize> {
                $(if $A::HAS_WINDOW {
                    return self.$at.inner(run, margin);
                })*
                0..run.len
            }

            #[inline(always)]
            fn reader<'a, Own: Copy + 'static>(&'a self, run: Run) -> impl Fn(usize, Own) -> ($($P::Value<'a>,)*) {
                let readers = ($(self.$at.reader::<Own>(run),)*);
                #[inline(always)]
                move |offset, own| ($(readers.$at(offset, own),)*)
            }
        }

        impl<First, $($A),*> Prepend<First> for ($($A,)*) {
            type Joined = (First, $($A,)*);

            fn prepend(self, first: First) -> Self::Joined {
                (first, $(self.$at,)*)
            }
        }
    };
}

tuple!();
for_tuples!(tuple);
