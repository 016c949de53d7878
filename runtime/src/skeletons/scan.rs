use super::call::Call;
use super::{Options, options};
use crate::{Container, Element, Error, Function};

/// Running totals in row-major order, by a function and an identity as for [`Reduce`](crate::Reduce).
#[derive(Clone, Copy, Debug)]
pub struct Scan<R: Function> {
    options: Options,
    identity: R::Output,
}

impl<T: Element, R: Function<Parameters = (T, T), Output = T>> Scan<R> {
    pub fn new(_combine: R, identity: T) -> Self {
        Self { options: Options::default(), identity }
    }

    options!();

    /// Each total includes its own element.
    #[track_caller]
    pub fn inclusive<const RANK: usize>(
        &self,
        out: &mut Container<T, RANK>,
        input: &Container<T, RANK>,
    ) -> Result<(), Error> {
        self.call()?.scan::<R, T, RANK>(out, input, true, self.identity)
    }

    /// Each total stops before its own element, so the first is the identity.
    #[track_caller]
    pub fn exclusive<const RANK: usize>(
        &self,
        out: &mut Container<T, RANK>,
        input: &Container<T, RANK>,
    ) -> Result<(), Error> {
        self.call()?.scan::<R, T, RANK>(out, input, false, self.identity)
    }

    #[track_caller]
    fn call(&self) -> Result<Call, Error> {
        Call::new("Scan", self.options, const { &R::DEFINITION }, None)
    }
}
