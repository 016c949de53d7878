//! What every call goes through: its checks, and the way to its back end.

use std::any::TypeId;
use std::panic::Location;

use super::Options;
use super::placement::{OnGpu, Placement};
use crate::arguments::Arguments;
use crate::backends::grouping::Segments;
use crate::backends::work::{Combiner, Work};
use crate::backends::{cpu, cpu_scan};
use crate::function::{Definition, Unchanged};
use crate::operand::{Operand, Role};
use crate::outputs::{Outputs, SealedOutputs};
use crate::record::Site;
use crate::{Backend, Container, Element, Error, ErrorKind, Function};

pub(super) struct Call {
    site: Site,
}

impl Call {
    #[track_caller]
    pub fn new(
        pattern: &'static str,
        options: Options,
        function: &'static Definition,
        combine: Option<&'static Definition>,
    ) -> Result<Self, Error> {
        let (label, at) = (options.label.unwrap_or(function.name), Location::caller());
        let backend =
            Backend::resolve(options.backend).map_err(|kind| Error { pattern, label, location: at, kind })?;
        Ok(Self { site: Site { pattern, label, backend, at, function, combine } })
    }

    pub fn label(&self) -> &'static str {
        self.site.label
    }

    pub fn error(&self, kind: ErrorKind) -> Error {
        Error { pattern: self.site.pattern, label: self.site.label, location: self.site.at, kind }
    }

    pub fn require(&self, holds: bool, problem: impl FnOnce() -> String) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(self.error(ErrorKind::Mismatch(problem()))) }
    }

    pub fn require_output(&self, found: &[usize], expected: &[usize]) -> Result<(), Error> {
        self.require(found == expected, || {
            format!("the output has the shape {found:?}, and must have {expected:?}")
        })
    }

    /// `own_type` is the output's, if the call has an element of it for `InPlace`.
    fn check(&self, shape: &[usize], operands: &[Operand], own_type: Option<TypeId>) -> Result<(), Error> {
        let len = shape.iter().try_fold(1_usize, |len, &extent| len.checked_mul(extent));
        let fits = len.is_some_and(|len| len <= u32::MAX as usize)
            && shape.iter().all(|&extent| extent <= i32::MAX as usize);
        self.require(fits, || {
            format!("the shape {shape:?} is past the limit of 2^32 - 1 elements, and 2^31 - 1 on one axis")
        })?;
        for (at, operand) in operands.iter().enumerate() {
            let problem = match operand.role {
                Role::Elementwise { shape: own } if own != shape => format!("has the shape {own:?}"),
                Role::Strided(stride) if Some(stride.len) != len => format!("has {} elements", stride.len),
                Role::Axis(axis) | Role::Along(axis) if axis >= shape.len() => {
                    format!("asks for axis {axis}")
                }
                Role::Along(axis)
                    if let Some(own) =
                        operand.storage.map(|own| own.subject().len).filter(|&own| own != shape[axis]) =>
                {
                    format!("has {own} elements along axis {axis}")
                }
                Role::Window(window) if window.size.iter().any(|&extent| extent > i32::MAX as usize) => {
                    "is past the limit of 2^31 - 1 elements on one axis".to_owned()
                }
                Role::InPlace(wanted) if own_type != Some(wanted) => {
                    "is InPlace, with no output of its type to read".to_owned()
                }
                _ => continue,
            };
            return self.require(false, || {
                format!(
                    "the argument for {} {problem}, and the call's shape is {shape:?}",
                    parameter(operands, at)
                )
            });
        }
        Ok(())
    }

    /// Runs one of the two, with the operands where it needs them. An empty output runs neither.
    fn run<T, O: SealedOutputs<T>>(
        &self,
        work: &Work,
        mut out: O,
        on_cpu: impl FnOnce(&Placement, O),
        on_gpu: OnGpu,
    ) -> Result<(), Error> {
        let mut targets = Vec::new();
        out.targets(&mut targets);
        let placement =
            Placement::new(self.site, work, &mut targets, on_gpu).map_err(|kind| self.error(kind))?;
        if !placement.is_done {
            on_cpu(&placement, out);
        }
        placement.finish();
        Ok(())
    }

    /// Without a `shape`, it has that of the first output.
    pub fn map<F: Function, const RANK: usize>(
        &self,
        mut out: impl Outputs<F::Output, RANK>,
        shape: Option<[usize; RANK]>,
        arguments: impl Arguments<F::Parameters>,
    ) -> Result<(), Error> {
        let (mut targets, operands) = (Vec::new(), arguments.to_operands());
        out.targets(&mut targets);
        let shape = shape.unwrap_or_else(|| std::array::from_fn(|axis| targets[0].shape[axis]));
        targets.iter().try_for_each(|target| self.require_output(target.shape, &shape))?;
        self.check(&shape, &operands, Some(TypeId::of::<F::Output>()))?;
        let work = Work::new::<F>(&shape, &operands);
        self.run(
            &work,
            out,
            |Placement { site, keeps, .. }, mut out| {
                cpu::map::<F, _>(site, (&shape, work.rim()), &arguments, out.slots(*keeps, site.at))
            },
            &|job| job.map(),
        )
    }

    /// Reduces all of `shape`, or else one `axis` of a matrix.
    pub fn reduce<F, R, T: Element, const RANK: usize>(
        &self,
        (shape, axis): (&[usize], Option<usize>),
        arguments: impl Arguments<F::Parameters>,
        identity: T,
        out: &mut Container<T, RANK>,
    ) -> Result<(), Error>
    where
        F: Function<Output = T>,
        R: Function<Parameters = (T, T), Output = T>,
    {
        let operands = arguments.to_operands();
        axis.map_or(Ok(()), |axis| self.require_output(out.extents(), &[shape[1 - axis]]))?;
        self.check(shape, &operands, None)?;
        let work =
            Work { combiner: Some(Combiner::new::<R>(&identity)), axis, ..Work::new::<F>(shape, &operands) };
        let segments = Segments {
            count: out.len(),
            len: axis.map_or(work.len(), |axis| shape[axis]),
            are_columns: axis == Some(0),
        };
        let combine = |a: T, b: T| R::apply((a, b));
        self.run(
            &work,
            out,
            |Placement { site, .. }, out| {
                let out = out.storage.write_on_host(false, site.at);
                cpu::reduce::<F, _>(site, shape, &arguments, segments, (combine, identity), out)
            },
            &|job| job.reduce(segments),
        )
    }

    pub fn scan<R: Function<Parameters = (T, T), Output = T>, T: Element, const RANK: usize>(
        &self,
        out: &mut Container<T, RANK>,
        input: &Container<T, RANK>,
        inclusive: bool,
        identity: T,
    ) -> Result<(), Error> {
        self.require_output(out.extents(), input.extents())?;
        let operands =
            [Operand::new::<T>(Role::Elementwise { shape: input.extents() }, Some(&input.storage))];
        self.check(input.extents(), &operands, None)?;
        let work = Work::new::<Unchanged<T>>(input.extents(), &operands);
        self.run(
            &Work { combiner: Some(Combiner::new::<R>(&identity)), ..work },
            out,
            |Placement { site, .. }, out| {
                let (combine, out) = (&|a, b| R::apply((a, b)), out.storage.write_on_host(false, site.at));
                cpu_scan::scan(site, input.storage.fetched(), inclusive, (combine, identity), out)
            },
            &|job| job.scan(inclusive),
        )
    }
}

/// `parameter 2`, with its function if that is a fused one.
fn parameter(operands: &[Operand], at: usize) -> String {
    let mut stack = Vec::new();
    for (own, operand) in operands.iter().enumerate() {
        if let Role::Fused(function, count) = operand.role
            && let Some(nth) = stack.split_off(stack.len() - count).iter().position(|&taken| taken == at)
        {
            return format!("parameter {} of `{}`", nth + 1, function.name);
        }
        stack.push(own);
    }
    format!("parameter {}", stack.partition_point(|&own| own <= at))
}
