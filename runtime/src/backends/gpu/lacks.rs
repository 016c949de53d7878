//! What a call may need that the GPU does not have.

use tracescape_core::memory::locked;

use super::{Gpu, OF_F64};
use crate::backends::work::Work;
use crate::function::{Definition, Linker, Needs};

impl Gpu {
    /// Why it cannot run the work, if it cannot.
    pub(crate) fn lack(&'static self, work: &Work) -> Option<String> {
        if self.cannot_nest(work) {
            return Some("its branches nest too deep for the software adapter".to_owned());
        }
        work.functions().find_map(|function| match self.needs_of(function) {
            Needs { f64_method: Some(name), .. } => Some(format!("a GPU has no `{name}` for f64")),
            Needs { f64: true, .. } if !self.has_f64() => Some("the adapter has no f64".to_owned()),
            _ => None,
        })
    }

    fn needs_of(&self, function: &Definition) -> Needs {
        *locked(&self.needs).entry(function.identity).or_insert_with(|| {
            let mut linker = Linker::default();
            linker.link(function);
            linker.needs
        })
    }

    /// One that takes subnormal numbers for zero does not count.
    fn has_f64(&'static self) -> bool {
        let source = include_str!("../../../wgsl/subnormals_f64.wgsl");
        let operands = [f64::from_bits(1), f64::MIN_POSITIVE, 0.5, (1_u64 << 53) as f64];
        let ask = || self.answers_yes(source, bytemuck::cast_slice(&operands)) == Ok(true);
        *self.has_f64.get_or_init(|| self.device.features().contains(OF_F64) && ask())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::function::Unchanged;

    #[test]
    fn an_adapter_without_f64_says_so_also_of_one_within_a_tuple() {
        let gpu = Box::leak(Box::new(Gpu { has_f64: false.into(), ..Gpu::start().unwrap() }));
        assert_eq!(
            gpu.lack(&Work::new::<Unchanged<(u64, [f64; 2])>>(&[1], &[])).unwrap(),
            "the adapter has no f64"
        );
        assert_eq!(gpu.lack(&Work::new::<Unchanged<(u64, [f32; 2])>>(&[1], &[])), None);
    }
}
