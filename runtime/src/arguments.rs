//! What a call passes for each parameter of its user function.
//!
//! The CPU reads arguments through static types, a run of neighbouring elements at a time, so
//! that its loops vectorise. Everything else sees them as [`Operand`]s.

use crate::container::Storage;
use crate::function::{Parameter, SliceOf, WindowOf};
use crate::record::Access;
use crate::{Container, Edge, Element, Vector, Window};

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

/// A window onto `input`, whose place moves by `stride` for each output element.
#[derive(Clone, Copy)]
pub struct Windowed<'a, T> {
    pub(crate) storage: &'a Storage,
    pub(crate) size: [usize; 2],
    pub(crate) stride: [usize; 2],
    pub(crate) edge: Edge<T>,
}

#[derive(Clone, Copy)]
pub enum Role<'a> {
    Uniform(u32),
    Elementwise {
        shape: &'a [usize],
    },
    Scalar,
    Random,
    Index,
    Axis(usize),
    Along(usize),
    InPlace,
    /// `edge` is its number in the WGSL, and `pad` the padding's bits.
    Window {
        size: [usize; 2],
        stride: [usize; 2],
        edge: u32,
        pad: u32,
    },
}

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub role: Role<'a>,
    pub wgsl_type: &'static str,
    pub storage: Option<&'a Storage>,
}

impl Operand<'_> {
    /// How it reads which container, for the trace.
    pub(crate) fn read(&self, output: u64) -> Option<(Access, u64)> {
        Some(match self.role {
            Role::InPlace => (Access::Elementwise, output),
            Role::Elementwise { .. } => (Access::Elementwise, self.storage?.id),
            Role::Scalar => (Access::Scalar, self.storage?.id),
            _ => (Access::Random, self.storage?.id),
        })
    }
}

fn operand<'a, T: Element>(role: Role<'a>, storage: Option<&'a Storage>) -> Operand<'a> {
    Operand { role, wgsl_type: T::WGSL, storage }
}

/// Neighbouring elements of a call. If an argument is `BY_ROW`, they lie in one row.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub shape: &'a [usize],
    pub start: usize,
    pub len: usize,
}

impl Run<'_> {
    /// The first element's coordinate, and how it changes from one element to the next.
    #[inline(always)]
    fn coordinate(self, axis: usize) -> (usize, usize) {
        let stride: usize = self.shape[axis + 1..].iter().product();
        (self.start / stride % self.shape[axis], usize::from(axis + 1 == self.shape.len()))
    }
}

/// The last two extents; a vector is one row.
pub(crate) fn plane_of(shape: &[usize]) -> [usize; 2] {
    match *shape {
        [.., rows, columns] => [rows, columns],
        [columns] => [1, columns],
        [] => [1, 1],
    }
}

/// Something that can stand for a parameter of a user function.
///
/// | parameter | argument | the function gets |
/// | --- | --- | --- |
/// | `T` | a container of the call's shape, by reference | its element |
/// | `T` | a number, or a [`Scalar`](crate::Scalar) by reference | that, for every element |
/// | `T` | [`Along`], [`InPlace`] | see there |
/// | `u32` | [`Index`], [`Axis`] | where the element is |
/// | `&[T]` | any container, by reference | all of it, in row-major order |
///
/// It cannot be implemented outside this crate.
pub trait Argument<P: Parameter>: Copy + Sync + SealedArgument<P> {}

/// A tuple with one [`Argument`] for each parameter.
pub trait Arguments<P: Parameter>: Copy + Sync + SealedArguments<P> {}

/// The workings of an [`Argument`]. No other crate can name it.
pub trait SealedArgument<P: Parameter> {
    const BY_ROW: bool = false;

    fn operand(&self) -> Operand<'_>;

    /// The reader gets a position in the run, and the bits of the output's element there.
    fn reader<'a>(&'a self, run: Run) -> impl Fn(usize, u32) -> P::Value<'a>;
}

pub trait SealedArguments<P: Parameter> {
    const BY_ROW: bool;

    fn operands(&self) -> impl AsRef<[Operand<'_>]>;

    fn reader<'a>(&'a self, run: Run) -> impl Fn(usize, u32) -> P::Value<'a>;
}

/// Puts an argument of the skeleton's own before the user's.
pub trait Prepend<First> {
    type Joined;

    fn prepend(self, first: First) -> Self::Joined;
}

impl<T: Element> Argument<T> for T {}

impl<T: Element> SealedArgument<T> for T {
    fn operand(&self) -> Operand<'_> {
        operand::<T>(Role::Uniform(bytemuck::cast(*self)), None)
    }

    #[inline(always)]
    fn reader<'a>(&'a self, _: Run) -> impl Fn(usize, u32) -> <T as Parameter>::Value<'a> {
        let value = *self;
        move |_, _| value
    }
}

impl<T: Element, const RANK: usize> Argument<T> for &Container<T, RANK> {}

impl<T: Element, const RANK: usize> SealedArgument<T> for &Container<T, RANK> {
    fn operand(&self) -> Operand<'_> {
        operand::<T>(
            if RANK == 0 { Role::Scalar } else { Role::Elementwise { shape: self.extents() } },
            Some(&self.storage),
        )
    }

    #[inline(always)]
    fn reader<'a>(&'a self, run: Run) -> impl Fn(usize, u32) -> <T as Parameter>::Value<'a> {
        let elements = self.storage.fetched::<T>();
        let elements = if RANK == 0 { &elements[..1] } else { &elements[run.start..][..run.len] };
        move |offset, _| elements[if RANK == 0 { 0 } else { offset }]
    }
}

impl<T: Element, const RANK: usize> Argument<SliceOf<T>> for &Container<T, RANK> {}

impl<T: Element, const RANK: usize> SealedArgument<SliceOf<T>> for &Container<T, RANK> {
    fn operand(&self) -> Operand<'_> {
        operand::<T>(Role::Random, Some(&self.storage))
    }

    #[inline(always)]
    fn reader<'a>(&'a self, _: Run) -> impl Fn(usize, u32) -> &'a [T] {
        let elements = self.storage.fetched();
        move |_, _| elements
    }
}

impl Argument<u32> for Index {}

impl SealedArgument<u32> for Index {
    fn operand(&self) -> Operand<'_> {
        operand::<u32>(Role::Index, None)
    }

    #[inline(always)]
    fn reader<'a>(&'a self, run: Run) -> impl Fn(usize, u32) -> <u32 as Parameter>::Value<'a> {
        let start = run.start;
        move |offset, _| (start + offset) as u32
    }
}

impl Argument<u32> for Axis {}

impl SealedArgument<u32> for Axis {
    const BY_ROW: bool = true;

    fn operand(&self) -> Operand<'_> {
        operand::<u32>(Role::Axis(self.0), None)
    }

    #[inline(always)]
    fn reader<'a>(&'a self, run: Run) -> impl Fn(usize, u32) -> <u32 as Parameter>::Value<'a> {
        let (first, step) = run.coordinate(self.0);
        move |offset, _| (first + offset * step) as u32
    }
}

impl<T: Element> Argument<T> for InPlace {}

impl<T: Element> SealedArgument<T> for InPlace {
    fn operand(&self) -> Operand<'_> {
        operand::<T>(Role::InPlace, None)
    }

    #[inline(always)]
    fn reader<'a>(&'a self, _: Run) -> impl Fn(usize, u32) -> <T as Parameter>::Value<'a> {
        |_, own| bytemuck::cast(own)
    }
}

impl<T: Element> Argument<T> for Along<'_, T> {}

impl<T: Element> SealedArgument<T> for Along<'_, T> {
    const BY_ROW: bool = true;

    fn operand(&self) -> Operand<'_> {
        operand::<T>(Role::Along(self.0), Some(&self.1.storage))
    }

    #[inline(always)]
    fn reader<'a>(&'a self, run: Run) -> impl Fn(usize, u32) -> <T as Parameter>::Value<'a> {
        let ((first, step), elements) = (run.coordinate(self.0), self.1.storage.fetched::<T>());
        move |offset, _| elements[first + offset * step]
    }
}

impl<T: Element> Argument<WindowOf<T>> for Windowed<'_, T> {}

impl<T: Element> SealedArgument<WindowOf<T>> for Windowed<'_, T> {
    const BY_ROW: bool = true;

    fn operand(&self) -> Operand<'_> {
        let (edge, pad) = match self.edge {
            Edge::Pad(pad) => (0, bytemuck::cast(pad)),
            Edge::Duplicate => (1, 0),
            Edge::Cyclic => (2, 0),
        };
        operand::<T>(Role::Window { size: self.size, stride: self.stride, edge, pad }, Some(self.storage))
    }

    #[inline(always)]
    fn reader<'a>(&'a self, run: Run) -> impl Fn(usize, u32) -> Window<'a, T> {
        let (Self { size, stride, edge, .. }, [rows, columns]) = (*self, plane_of(run.shape));
        let plane =
            &self.storage.fetched()[run.start / (rows * columns) * size[0] * size[1]..][..size[0] * size[1]];
        let (row, column) = (run.start / columns % rows * stride[0], run.start % columns);
        let size = size.map(|extent| extent as i32);
        move |offset, _| Window {
            plane,
            size,
            origin: [row as i32, ((column + offset) * stride[1]) as i32],
            edge,
        }
    }
}

/// Implements the traits for the tuple, and for each shorter one.
macro_rules! tuples {
    () => {
        tuple!();
    };
    ($first:tt $($rest:tt)*) => {
        tuple!($first $($rest)*);
        tuples!($($rest)*);
    };
}

macro_rules! tuple {
    ($(($P:ident $A:ident $a:ident))*) => {
        impl<$($P: Parameter),*> Parameter for ($($P,)*) {
            type Value<'a> = ($($P::Value<'a>,)*);
        }

        impl<$($P: Parameter, $A: Argument<$P>),*> Arguments<($($P,)*)> for ($($A,)*) {}

        // For the empty tuple.
        #[allow(unused_variables, clippy::unused_unit, clippy::needless_lifetimes)]
        impl<$($P: Parameter, $A: Argument<$P>),*> SealedArguments<($($P,)*)> for ($($A,)*) {
            const BY_ROW: bool = false $(|| $A::BY_ROW)*;

            fn operands(&self) -> impl AsRef<[Operand<'_>]> {
                let ($($a,)*) = self;
                [$($a.operand()),*]
            }

            #[inline(always)]
            fn reader<'a>(&'a self, run: Run) -> impl Fn(usize, u32) -> ($($P::Value<'a>,)*) {
                let ($($a,)*) = self;
                $(let $a = $a.reader(run);)*
                #[inline(always)]
                move |offset, own| ($($a(offset, own),)*)
            }
        }

        impl<First, $($A),*> Prepend<First> for ($($A,)*) {
            type Joined = (First, $($A,)*);

            fn prepend(self, first: First) -> Self::Joined {
                let ($($a,)*) = self;
                (first, $($a,)*)
            }
        }
    };
}

tuples!((P0 A0 a0) (P1 A1 a1) (P2 A2 a2) (P3 A3 a3) (P4 A4 a4) (P5 A5 a5) (P6 A6 a6) (P7 A7 a7) (P8 A8 a8) (P9 A9 a9));
