use std::marker::PhantomData;

use super::call::Call;
use super::{Options, options};
use crate::arguments::Prepend;
use crate::{Along, Arguments, Element, Error, Function, Matrix, Outputs, Vector};

/// The further arguments of a function of pairs: a tuple for its parameters after the first two.
pub trait AfterPair<'a, V: Element, H: Element, F: Function> {
    fn with_pair(self, vertical: &'a Vector<V>, horizontal: &'a Vector<H>) -> impl Arguments<F::Parameters>;
}

impl<'a, V: Element, H: Element, F: Function, Rest> AfterPair<'a, V, H, F> for Rest
where
    Rest: Prepend<Along<'a, H>, Joined: Prepend<Along<'a, V>, Joined: Arguments<F::Parameters>>>,
{
    fn with_pair(self, vertical: &'a Vector<V>, horizontal: &'a Vector<H>) -> impl Arguments<F::Parameters> {
        self.prepend(Along(1, horizontal)).prepend(Along(0, vertical))
    }
}

/// Fills a matrix with `function(vertical[row], horizontal[column], rest…)`.
///
/// Further vectors join either side as [`Along(0, …)`](Along) or `Along(1, …)` in `rest`.
#[derive(Clone, Copy, Debug)]
pub struct MapPairs<F> {
    options: Options,
    function: PhantomData<F>,
}

/// Reduces the rows or columns of a [`MapPairs`], without storing the matrix.
#[derive(Clone, Copy, Debug)]
pub struct MapPairsReduce<F, R: Function> {
    options: Options,
    identity: R::Output,
    function: PhantomData<F>,
}

impl<F: Function> MapPairs<F> {
    pub fn new(_function: F) -> Self {
        Self { options: Options::default(), function: PhantomData }
    }

    options!();

    #[track_caller]
    pub fn run<'a, V: Element, H: Element>(
        &self,
        out: &mut Matrix<F::Output>,
        vertical: &'a Vector<V>,
        horizontal: &'a Vector<H>,
        rest: impl AfterPair<'a, V, H, F>,
    ) -> Result<(), Error> {
        self.run_into(out, vertical, horizontal, rest)
    }

    /// As [`run`](Self::run), into several [`Outputs`].
    #[track_caller]
    pub fn run_into<'a, V: Element, H: Element>(
        &self,
        out: impl Outputs<F::Output, 2>,
        vertical: &'a Vector<V>,
        horizontal: &'a Vector<H>,
        rest: impl AfterPair<'a, V, H, F>,
    ) -> Result<(), Error> {
        let call = Call::new("MapPairs", self.options, const { &F::DEFINITION }, None)?;
        call.map::<F, 2>(out, Some([vertical.len(), horizontal.len()]), rest.with_pair(vertical, horizontal))
    }
}

impl<T: Element, F: Function<Output = T>, R: Function<Parameters = (T, T), Output = T>> MapPairsReduce<F, R> {
    pub fn new(_function: F, _combine: R, identity: T) -> Self {
        Self { options: Options::default(), identity, function: PhantomData }
    }

    options!();

    /// One result for each element of `vertical`.
    #[track_caller]
    pub fn rows<'a, V: Element, H: Element>(
        &self,
        out: &mut Vector<T>,
        vertical: &'a Vector<V>,
        horizontal: &'a Vector<H>,
        rest: impl AfterPair<'a, V, H, F>,
    ) -> Result<(), Error> {
        self.reduce(out, ([vertical.len(), horizontal.len()], 1), rest.with_pair(vertical, horizontal))
    }

    /// One result for each element of `horizontal`.
    #[track_caller]
    pub fn columns<'a, V: Element, H: Element>(
        &self,
        out: &mut Vector<T>,
        vertical: &'a Vector<V>,
        horizontal: &'a Vector<H>,
        rest: impl AfterPair<'a, V, H, F>,
    ) -> Result<(), Error> {
        self.reduce(out, ([vertical.len(), horizontal.len()], 0), rest.with_pair(vertical, horizontal))
    }

    #[track_caller]
    fn reduce(
        &self,
        out: &mut Vector<T>,
        (shape, axis): ([usize; 2], usize),
        arguments: impl Arguments<F::Parameters>,
    ) -> Result<(), Error> {
        let call = Call::new(
            "MapPairsReduce",
            self.options,
            const { &F::DEFINITION },
            Some(const { &R::DEFINITION }),
        )?;
        call.reduce::<F, R, T, 1>((&shape, Some(axis)), arguments, self.identity, out)
    }
}
