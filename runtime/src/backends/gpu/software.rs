//! What Mesa's software adapter gets wrong without a word. Both limits are in its `lp_bld_limits.h`.

use super::Gpu;
use crate::backends::grouping::SHORT_SEGMENT;
use crate::backends::work::Work;
use crate::function::Definition;

/// It ends all loops of a thread once they have taken this many turns together.
const MAX_TURNS: f64 = 65_535.0;
/// It loses track of branches past a depth of 80. The rest is for the passes and `wgsl/rust/`.
const MAX_NESTING: u32 = 60;

/// Whether a thread's loops may take [`MAX_TURNS`]. In no pass has it more values than a short segment.
pub(super) fn runs_long(work: &Work) -> bool {
    let turns = work.whole_function().turns;
    let per_thread = |combine: &Definition| (SHORT_SEGMENT + 1) as f64 * (turns + combine.turns + 2.0);
    work.combiner.map_or(turns, |combiner| per_thread(combiner.definition)) >= MAX_TURNS
}

impl Gpu {
    pub fn is_software(&self) -> bool {
        self.adapter.device_type == wgpu::DeviceType::Cpu
    }

    /// If it does, the kernel notes a fault.
    pub(crate) fn may_cut_short(&self, work: &Work) -> bool {
        self.is_software() && runs_long(work)
    }

    pub(super) fn cannot_nest(&self, work: &Work) -> bool {
        self.is_software() && work.functions().any(|each| each.nesting > MAX_NESTING)
    }
}
