use std::marker::PhantomData;

use super::call::Call;
use super::{Options, options};
use crate::function::Unchanged;
use crate::operand::Role;
use crate::{Arguments, Container, Element, Error, ErrorKind, Function, Matrix, Scalar, Vector};

/// Combines elements with an associative function, which need not commute.
///
/// `identity` must change nothing that it is combined with; it is the result for no elements.
/// Every back end groups the elements in the same way, so sums of floats are equal to the bit.
#[derive(Clone, Copy, Debug)]
pub struct Reduce<R: Function> {
    options: Options,
    identity: R::Output,
}

/// [`Reduce`]s the values of a function, without storing them.
#[derive(Clone, Copy, Debug)]
pub struct MapReduce<F, R: Function> {
    options: Options,
    identity: R::Output,
    function: PhantomData<F>,
}

#[track_caller]
fn reduce_whole<F: Function<Output = T>, R: Function<Parameters = (T, T), Output = T>, T: Element>(
    call: &Call,
    shape: &[usize],
    arguments: impl Arguments<F::Parameters>,
    identity: T,
) -> Result<Scalar<T>, Error> {
    let mut result = Scalar::zeros([]).named(call.label());
    call.reduce::<F, R, T, 0>((shape, None), arguments, identity, &mut result).map(|()| result)
}

impl<T: Element, R: Function<Parameters = (T, T), Output = T>> Reduce<R> {
    pub fn new(_combine: R, identity: T) -> Self {
        Self { options: Options::default(), identity }
    }

    options!();

    #[track_caller]
    pub fn run<const RANK: usize>(&self, input: &Container<T, RANK>) -> Result<Scalar<T>, Error> {
        reduce_whole::<Unchanged<T>, R, T>(&self.call()?, input.extents(), (input,), self.identity)
    }

    /// One result for each row.
    #[track_caller]
    pub fn rows(&self, out: &mut Vector<T>, input: &Matrix<T>) -> Result<(), Error> {
        self.call()?.reduce::<Unchanged<T>, R, T, 1>((input.extents(), Some(1)), (input,), self.identity, out)
    }

    /// One result for each column.
    #[track_caller]
    pub fn columns(&self, out: &mut Vector<T>, input: &Matrix<T>) -> Result<(), Error> {
        self.call()?.reduce::<Unchanged<T>, R, T, 1>((input.extents(), Some(0)), (input,), self.identity, out)
    }

    #[track_caller]
    fn call(&self) -> Result<Call, Error> {
        Call::new("Reduce", self.options, const { &R::DEFINITION }, None)
    }
}

impl<T: Element, F: Function<Output = T>, R: Function<Parameters = (T, T), Output = T>> MapReduce<F, R> {
    pub fn new(_function: F, _combine: R, identity: T) -> Self {
        Self { options: Options::default(), identity, function: PhantomData }
    }

    options!();

    /// Over the shape of the element-wise arguments.
    #[track_caller]
    pub fn run(&self, arguments: impl Arguments<F::Parameters>) -> Result<Scalar<T>, Error> {
        let (call, operands) = (self.call()?, arguments.to_operands());
        let whole = operands.iter().find_map(|operand| {
            if let Role::Elementwise { shape } = operand.role { Some(shape) } else { None }
        });
        let strided = operands.iter().find_map(|operand| {
            if let Role::Strided(stride) = operand.role {
                Some(std::slice::from_ref(&stride.len))
            } else {
                None
            }
        });
        let shape = whole.or(strided);
        let shape = shape.ok_or_else(|| {
            call.error(ErrorKind::Mismatch(
                "no argument is element-wise, so give the shape with `run_over`".to_owned(),
            ))
        })?;
        reduce_whole::<F, R, T>(&call, shape, arguments, self.identity)
    }

    /// Over a shape that no argument need have.
    #[track_caller]
    pub fn run_over<const RANK: usize>(
        &self,
        shape: [usize; RANK],
        arguments: impl Arguments<F::Parameters>,
    ) -> Result<Scalar<T>, Error> {
        reduce_whole::<F, R, T>(&self.call()?, &shape, arguments, self.identity)
    }

    /// One result for each row of `out.len()` rows and `columns` columns.
    #[track_caller]
    pub fn rows(
        &self,
        out: &mut Vector<T>,
        columns: usize,
        arguments: impl Arguments<F::Parameters>,
    ) -> Result<(), Error> {
        self.call()?.reduce::<F, R, T, 1>((&[out.len(), columns], Some(1)), arguments, self.identity, out)
    }

    /// One result for each column of `rows` rows and `out.len()` columns.
    #[track_caller]
    pub fn columns(
        &self,
        out: &mut Vector<T>,
        rows: usize,
        arguments: impl Arguments<F::Parameters>,
    ) -> Result<(), Error> {
        self.call()?.reduce::<F, R, T, 1>((&[rows, out.len()], Some(0)), arguments, self.identity, out)
    }

    #[track_caller]
    fn call(&self) -> Result<Call, Error> {
        Call::new("MapReduce", self.options, const { &F::DEFINITION }, Some(const { &R::DEFINITION }))
    }
}
