use std::marker::PhantomData;

use super::call::Call;
use super::{Options, options};
use crate::arguments::{Prepend, Windowed, plane_of};
use crate::{Arguments, Container, Edge, Element, Error, Function};

/// The further arguments of a function of a window: a tuple for its parameters after the first.
pub trait AfterWindow<'a, T: Element, F: Function> {
    fn with_window(self, window: Windowed<'a, T>) -> impl Arguments<F::Parameters>;
}

impl<'a, T: Element, F: Function, Rest: Prepend<Windowed<'a, T>, Joined: Arguments<F::Parameters>>>
    AfterWindow<'a, T, F> for Rest
{
    fn with_window(self, window: Windowed<'a, T>) -> impl Arguments<F::Parameters> {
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
        rest: impl AfterWindow<'a, T, F>,
    ) -> Result<(), Error> {
        let call = Call::new("MapOverlap", self.options, const { &F::DEFINITION }, None)?;
        call.require_output(out.extents(), input.extents())?;
        let plane = plane_of(input.extents());
        let window = Windowed { storage: &input.storage, size: plane, stride: [1, 1], edge: self.edge };
        call.map::<F, RANK>(out, rest.with_window(window))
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
        rest: impl AfterWindow<'a, T, F>,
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
        call.require_output(out.extents(), &expected)?;
        let plane = plane_of(input.extents());
        let window = Windowed { storage: &input.storage, size: plane, stride, edge: Edge::Duplicate };
        call.map::<F, RANK>(out, rest.with_window(window))
    }
}
