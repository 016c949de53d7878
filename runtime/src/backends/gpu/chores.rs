//! Kernels of one thread that the back end runs for itself.

use super::Gpu;
use super::buffers::Pooled;
use super::passes::Dispatch;
use crate::ErrorKind;

impl Gpu {
    /// Sets `slot` to the fault of any of the others. The buffer must be held until the submission.
    pub(super) fn inherit(&'static self, slot: u32, from: &[u32]) -> Result<(Dispatch, Pooled), ErrorKind> {
        let source = include_str!("../../../wgsl/inherit.wgsl");
        let pipeline = self.inheritance.get_or_init(|| self.compile("inherit", source.to_owned(), 1, 0));
        let words = self.words([&[slot, from.len() as u32], from].concat())?;
        Ok((self.dispatch(pipeline.clone(), [&words.buffer, &self.fault_buffer], [1; 3]), words))
    }

    /// WGSL lets a GPU take subnormal numbers for zero, and wgpu does not tell which do.
    pub(super) fn keeps_subnormals(&'static self) -> Result<bool, ErrorKind> {
        let operands = [f32::from_bits(1), f32::MIN_POSITIVE, 0.5, 16_777_216.0].map(f32::to_bits);
        self.subnormals
            .get_or_init(|| self.answers_yes(include_str!("../../../wgsl/subnormals.wgsl"), &operands))
            .clone()
    }

    /// Whether that kernel writes a 1.
    pub(super) fn answers_yes(&'static self, source: &str, words: &[u32]) -> Result<bool, ErrorKind> {
        let (words, answer) = (self.words(words.to_vec())?, self.storage(4)?);
        let pipeline =
            self.checked(wgpu::ErrorFilter::Validation, || self.compile("probe", source.to_owned(), 1, 0))?;
        let dispatch = self.dispatch(pipeline, [&words.buffer, &answer.buffer], [1; 3]);
        self.submit(|encoder| dispatch.encode(&mut encoder.begin_compute_pass(&Default::default())));
        Ok(self.read([(&answer.buffer, 0..1)])[0] == [1])
    }
}

#[cfg(test)]
mod tests {
    use std::panic::Location;

    use super::*;
    use crate::arguments::SealedArguments;
    use crate::backends::gpu::Job;
    use crate::backends::work::Work;
    use crate::outputs::SealedOutputs;
    use crate::record::Site;
    use crate::{Backend, Function, Vector, function};

    #[function]
    fn sum_or_product(which: u32, a: f32, b: f32) -> f32 {
        if which == 0 { a + b } else { a * b }
    }

    #[test]
    fn a_gpu_without_subnormal_numbers_gets_them_from_integers() {
        let gpu = Box::leak(Box::new(Gpu { subnormals: Ok(false).into(), ..Gpu::start().unwrap() }));
        let mut rng = fastrand::Rng::with_seed(4);
        let edges = [0.0, -0.0, 1e-45, -f32::MIN_POSITIVE, 0.5, f32::MAX, f32::INFINITY, f32::NAN];
        let masks = [0x807f_ffff, 0x81ff_ffff, 0x8fff_ffff, 0xbfff_ffff, u32::MAX];
        let [a, b] = [(); 2].map(|()| {
            Vector::from_fn([20_000], |_| match masks.get(rng.usize(..=masks.len())) {
                Some(mask) => f32::from_bits(rng.u32(..) & mask),
                None => edges[rng.usize(..edges.len())],
            })
        });
        let (at, function) = (Location::caller(), const { &sum_or_product::DEFINITION });
        let site = Site { pattern: "Map", label: "", backend: Backend::Wgpu, at, function, combine: None };
        for which in 0..2 {
            let (arguments, mut out) = ((which, &a, &b), Vector::<f32>::zeros(a.shape()));
            let (shape, operands) = (a.shape(), SealedArguments::<(u32, f32, f32)>::to_operands(&arguments));
            let (mut output, mut targets) = (&mut out, Vec::new());
            output.targets(&mut targets);
            let mut buffers = [targets[0].storage.gpu_target(gpu, false, false, at).unwrap()];
            let mut job =
                Job::new(gpu, &site, Work::new::<sum_or_product>(&shape, &operands), &targets, &buffers)
                    .unwrap();
            job.map().and_then(|()| job.submit(&mut buffers)).unwrap();
            targets[0].storage.set_on_gpu(buffers[0].clone());
            for ((&a, &b), found) in a.as_slice().iter().zip(b.as_slice()).zip(out.as_slice()) {
                let expected = sum_or_product(which, a, b);
                assert!(
                    found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan(),
                    "{which} of {a:e} and {b:e} is {expected:e}, not {found:e}"
                );
            }
        }
    }
}
