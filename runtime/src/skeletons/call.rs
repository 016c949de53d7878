//! What every call goes through: checks, the trace, and the way to its back end.

use std::panic::Location;

use super::Options;
use crate::arguments::{Arguments, Operand, Role};
use crate::backends::cpu;
use crate::backends::gpu::{Combiner, Gpu, GpuBuffer, Job};
use crate::backends::grouping::Segments;
use crate::container::Storage;
use crate::function::{Definition, Unchanged};
use crate::internal::Value;
use crate::record::{self, Site};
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
    fn check(&self, shape: &[usize], operands: &[Operand], own_type: Option<&str>) -> Result<(), Error> {
        let len = shape.iter().try_fold(1_usize, |len, &extent| len.checked_mul(extent));
        let fits = len.is_some_and(|len| len <= u32::MAX as usize)
            && shape.iter().all(|&extent| extent <= i32::MAX as usize);
        self.require(fits, || {
            format!("the shape {shape:?} is past the limit of 2^32 - 1 elements, and 2^31 - 1 on one axis")
        })?;
        for (number, operand) in (1..).zip(operands) {
            let problem = match operand.role {
                Role::Elementwise { shape: own } if own != shape => format!("has the shape {own:?}"),
                Role::Axis(axis) | Role::Along(axis) if axis >= shape.len() => {
                    format!("asks for axis {axis}")
                }
                Role::Along(axis)
                    if let Some(storage) = operand.storage.filter(|storage| storage.len != shape[axis]) =>
                {
                    format!("has {} elements along axis {axis}", storage.len)
                }
                Role::Window { size, .. } if size.iter().any(|&extent| extent > i32::MAX as usize) => {
                    "is past the limit of 2^31 - 1 elements on one axis".to_owned()
                }
                Role::InPlace if own_type != Some(operand.wgsl_type) => {
                    format!("is InPlace, with no output of {} to read", operand.wgsl_type)
                }
                _ => continue,
            };
            return self.require(false, || {
                format!("the argument for parameter {number} {problem}, and the call's shape is {shape:?}")
            });
        }
        Ok(())
    }

    /// Runs one of the two, with the operands where it needs them. An empty output runs neither.
    /// What a software adapter would get wrong runs on rayon.
    fn run<F: Function>(
        &self,
        (shape, operands): (&[usize], &[Operand]),
        combine: Option<&Definition>,
        out: &mut Storage,
        on_cpu: impl FnOnce(&Site, &mut [F::Output]),
        on_gpu: impl FnOnce(Job, &mut GpuBuffer) -> Result<(), ErrorKind>,
    ) -> Result<(), Error> {
        let (site, keeps) =
            (&self.site, operands.iter().any(|operand| matches!(operand.role, Role::InPlace)));
        let _call =
            record::call(site, shape, operands.iter().filter_map(|operand| operand.read(out.id)), out.id);
        if out.len == 0 {
            return Ok(());
        }
        let submit = |gpu: &'static Gpu| {
            if gpu.cannot_nest(&F::DEFINITION, combine) {
                return Ok(false);
            }
            let mut job = Job::new::<F>(gpu, site, shape, operands)?;
            if keeps {
                job.depend_on(out.on_gpu(gpu, site.at)?);
            }
            if gpu.may_cut_short(&F::DEFINITION, combine) {
                return out.try_on_gpu(gpu, keeps, site.at, |buffer| on_gpu(job, buffer));
            }
            out.write_on_gpu(gpu, keeps, site.at, |buffer| on_gpu(job, buffer)).map(|()| true)
        };
        let (site, _instead) = match site.backend {
            Backend::Wgpu => {
                if Gpu::get(site.at).and_then(submit).map_err(|kind| self.error(kind))? {
                    return Ok(());
                }
                (
                    &Site { backend: Backend::Rayon, ..*site },
                    Some(record::runtime_work("run on rayon instead", site.at)),
                )
            }
            _ => (site, None),
        };
        for storage in operands.iter().filter_map(|operand| operand.storage) {
            storage.on_host(site.at);
        }
        on_cpu(site, bytemuck::cast_slice_mut(out.write_on_host(keeps, site.at)));
        Ok(())
    }

    pub fn map<F: Function, const RANK: usize>(
        &self,
        out: &mut Container<F::Output, RANK>,
        arguments: impl Arguments<F::Parameters>,
    ) -> Result<(), Error> {
        let (shape, operands) = (out.shape(), arguments.operands());
        self.check(&shape, operands.as_ref(), Some(F::Output::WGSL))?;
        self.run::<F>(
            (&shape, operands.as_ref()),
            None,
            &mut out.storage,
            |site, out| cpu::map::<F, _>(site, &shape, &arguments, out),
            |job, out| job.map(out),
        )
    }

    pub fn reduce<F: Function<Output = T>, R: Function<Parameters = (T, T), Output = T>, T: Element>(
        &self,
        (shape, segments): (&[usize], Segments),
        arguments: impl Arguments<F::Parameters>,
        identity: T,
        out: &mut Storage,
    ) -> Result<(), Error> {
        let operands = arguments.operands();
        self.check(shape, operands.as_ref(), None)?;
        let combine = |a: T, b: T| R::apply((a, b));
        self.run::<F>(
            (shape, operands.as_ref()),
            Some(&R::DEFINITION),
            out,
            |site, out| cpu::reduce::<F, _>(site, shape, &arguments, segments, (combine, identity), out),
            |job, out| job.reduce(segments, Combiner::new(R::DEFINITION, identity), out),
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
        let operands = [Operand {
            role: Role::Elementwise { shape: input.extents() },
            wgsl_type: T::WGSL,
            storage: Some(&input.storage),
        }];
        self.check(input.extents(), &operands, None)?;
        self.run::<Unchanged<T>>(
            (input.extents(), &operands),
            Some(&R::DEFINITION),
            &mut out.storage,
            |site, out| {
                cpu::scan(site, input.storage.fetched(), inclusive, (&|a, b| R::apply((a, b)), identity), out)
            },
            |job, out| job.scan(inclusive, Combiner::new(R::DEFINITION, identity), out),
        )
    }

    /// Reduces each row of `shape`, or each column, into `out`.
    pub fn reduce_matrix<
        F: Function<Output = T>,
        R: Function<Parameters = (T, T), Output = T>,
        T: Element,
    >(
        &self,
        (shape, are_columns): ([usize; 2], bool),
        arguments: impl Arguments<F::Parameters>,
        identity: T,
        out: &mut Container<T, 1>,
    ) -> Result<(), Error> {
        let (count, len) = if are_columns { (shape[1], shape[0]) } else { (shape[0], shape[1]) };
        self.require_output(out.extents(), &[count])?;
        let segments = Segments { count, len, are_columns };
        self.reduce::<F, R, T>((&shape, segments), arguments, identity, &mut out.storage)
    }
}
