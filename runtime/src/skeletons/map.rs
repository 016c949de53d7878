use std::marker::PhantomData;

use super::call::Call;
use super::{Options, options};
use crate::{Arguments, Container, Error, Function, Outputs};

/// Sets each element of the output to the function's value there.
///
/// ```
/// # use tracescape_runtime::*;
/// #[function]
/// fn axpy(a: f32, x: f32, y: f32) -> f32 {
///     a * x + y
/// }
///
/// let (x, mut y) = (Vector::from(vec![1.0, 2.0]), Vector::from(vec![10.0, 20.0]));
/// Map::new(axpy).run(&mut y, (3.0, &x, InPlace))?;
/// assert_eq!(y.as_slice(), [13.0, 26.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Map<F> {
    options: Options,
    function: PhantomData<F>,
}

impl<F: Function> Map<F> {
    pub fn new(_function: F) -> Self {
        Self { options: Options::default(), function: PhantomData }
    }

    options!();

    #[track_caller]
    pub fn run<const RANK: usize>(
        &self,
        out: &mut Container<F::Output, RANK>,
        arguments: impl Arguments<F::Parameters>,
    ) -> Result<(), Error> {
        self.run_into(out, arguments)
    }

    /// As [`run`](Self::run), into several [`Outputs`] or a strided one.
    #[track_caller]
    pub fn run_into<const RANK: usize>(
        &self,
        out: impl Outputs<F::Output, RANK>,
        arguments: impl Arguments<F::Parameters>,
    ) -> Result<(), Error> {
        Call::new("Map", self.options, const { &F::DEFINITION }, None)?.map::<F, RANK>(out, None, arguments)
    }
}
