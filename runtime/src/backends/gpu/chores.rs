//! Kernels of one thread that the back end runs for itself.

use super::passes::Dispatch;
use super::{Gpu, buffers::Pooled};
use crate::ErrorKind;

impl Gpu {
    /// Sets `slot` to the fault of any of the others. The buffer must be held until the submission.
    pub(super) fn inherit(&'static self, slot: u32, from: &[u32]) -> Result<(Dispatch, Pooled), ErrorKind> {
        let source = include_str!("../../../wgsl/inherit.wgsl");
        let pipeline = self.inheritance.get_or_init(|| self.compile("inherit", source.to_owned(), 1, 0));
        let words = self.words([&[slot, from.len() as u32], from].concat())?;
        Ok((self.dispatch(pipeline.clone(), [&words.buffer, &self.fault_buffer], 1), words))
    }

    /// WGSL lets a device take subnormal numbers for zero, and wgpu does not tell which do.
    pub(super) fn keeps_subnormals(&'static self) -> Result<bool, ErrorKind> {
        let ask = || {
            let source = include_str!("../../../wgsl/subnormals.wgsl");
            let operands = [f32::from_bits(1), f32::MIN_POSITIVE, 0.5, 16_777_216.0].map(f32::to_bits);
            let (words, answer) = (self.words(operands.to_vec())?, self.storage(1)?);
            let pipeline = self.compile("subnormals", source.to_owned(), 1, 0);
            let dispatch = self.dispatch(pipeline, [&words.buffer, &answer.buffer], 1);
            self.submit(|encoder| dispatch.encode(&mut encoder.begin_compute_pass(&Default::default())));
            Ok(self.read([(&answer.buffer, 0..1)])[0] == [1])
        };
        self.subnormals.get_or_init(ask).clone()
    }
}
