use std::marker::PhantomData;

use super::call::Call;
use super::{Options, options};
use crate::arguments::Prepend;
use crate::window::{Windowed, volume_of};
use crate::{Arguments, Container, Edge, Element, Error, Function, Outputs};

/// The further arguments of a function of a window: a tuple for its parameters after the first.
pub trait AfterWindow<'a, T: Element, F: Function, const POOLS: bool> {
    fn with_window(self, window: Windowed<'a, T, POOLS>) -> impl Arguments<F::Parameters>;
}

impl<
    'a,
    T: Element,
    F: Function,
    Rest: Prepend<Windowed<'a, T, POOLS>, Joined: Arguments<F::Parameters>>,
    const POOLS: bool,
> AfterWindow<'a, T, F, POOLS> for Rest
{
    fn with_window(self, window: Windowed<'a, T, POOLS>) -> impl Arguments<F::Parameters> {
        self.prepend(window)
    }
}

/// A stencil: each element is `function(window, rest…)`, with the [`Window`](crate::Window) on
/// the input's element at the same place. The window may look any distance away.
///
/// ```
/// # use tracescape_runtime::*;
/// #[function]
/// fn slope(near: Window<i32>) -> i32 {
///     near.beside(1) - near.beside(-1)
/// }
///
/// let mut out = Vector::zeros([3]);
/// MapOverlap::new(slope, Edge::Cyclic).run(&mut out, &Vector::from(vec![1, 2, 4]), ())?;
/// assert_eq!(out.as_slice(), [-2, 3, -1]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct MapOverlap<F, T> {
    options: Options,
    edge: Edge<T>,
    function: PhantomData<F>,
}

/// Shrinks the last two axes: each element is `function(window, rest…)`, with the
/// [`Window`](crate::Window) on the top left of its pool. Pools that do not fit are left out.
#[derive(Clone, Copy, Debug)]
pub struct MapPool<F> {
    options: Options,
    size: [usize; 2],
    stride: [usize; 2],
    function: PhantomData<F>,
}

impl<F: Function, T: Element> MapOverlap<F, T> {
    pub fn new(_function: F, edge: Edge<T>) -> Self {
        Self { options: Options::default(), edge, function: PhantomData }
    }

    options!();

    #[track_caller]
    pub fn run<'a, const RANK: usize>(
        &self,
        out: &mut Container<F::Output, RANK>,
        input: &'a Container<T, RANK>,
        rest: impl AfterWindow<'a, T, F, false>,
    ) -> Result<(), Error> {
        self.run_into(out, input, rest)
    }

    /// As [`run`](Self::run), into several [`Outputs`].
    #[track_caller]
    pub fn run_into<'a, const RANK: usize>(
        &self,
        out: impl Outputs<F::Output, RANK>,
        input: &'a Container<T, RANK>,
        rest: impl AfterWindow<'a, T, F, false>,
    ) -> Result<(), Error> {
        let call = Call::new("MapOverlap", self.options, const { &F::DEFINITION }, None)?;
        let rim = std::array::from_fn(|axis| match self.edge {
            Edge::Skip(width) if F::DEFINITION.reach[axis] > 0.0 && axis + RANK >= 3 => width,
            _ => 0,
        });
        let size = volume_of(input.extents());
        let window = Windowed { storage: &input.storage, size, stride: [1, 1], edge: self.edge, rim };
        call.map::<F, RANK>(out, Some(input.shape()), rest.with_window(window))
    }
}

impl<F: Function> MapPool<F> {
    /// Pools of `size` rows and columns, side by side. A vector is one row.
    pub fn new(_function: F, size: [usize; 2]) -> Self {
        Self { options: Options::default(), size, stride: size, function: PhantomData }
    }

    /// The rows and columns from one pool to the next.
    pub fn stride(mut self, stride: [usize; 2]) -> Self {
        self.stride = stride;
        self
    }

    options!();

    #[track_caller]
    pub fn run<'a, T: Element, const RANK: usize>(
        &self,
        out: &mut Container<F::Output, RANK>,
        input: &'a Container<T, RANK>,
        rest: impl AfterWindow<'a, T, F, true>,
    ) -> Result<(), Error> {
        self.run_into(out, input, rest)
    }

    /// As [`run`](Self::run), into several [`Outputs`].
    #[track_caller]
    pub fn run_into<'a, T: Element, const RANK: usize>(
        &self,
        out: impl Outputs<F::Output, RANK>,
        input: &'a Container<T, RANK>,
        rest: impl AfterWindow<'a, T, F, true>,
    ) -> Result<(), Error> {
        let (call, Self { size, stride, .. }) =
            (Call::new("MapPool", self.options, const { &F::DEFINITION }, None)?, *self);
        let is_sound = !size.contains(&0) && !stride.contains(&0) && (RANK >= 2 || size[0] == 1);
        call.require(is_sound, || {
            format!(
                "a pool of {size:?} with a stride of {stride:?} cannot cover the shape {:?}",
                input.shape()
            )
        })?;
        let mut expected = input.shape();
        for (extent, axis) in expected.iter_mut().rev().zip([1, 0]) {
            *extent = extent.checked_sub(size[axis]).map_or(0, |spare| spare / stride[axis] + 1);
        }
        let size = volume_of(input.extents());
        let window = Windowed { storage: &input.storage, size, stride, edge: Edge::Duplicate, rim: [0; 3] };
        call.map::<F, RANK>(out, Some(expected), rest.with_window(window))
    }
}
