//! Where a frame's time went: on the main thread by phase, and on the GPU by pass.

use std::ops::Range;
use std::time::Instant;

use tracescape_shaders::{PASSES, PassTimes};

/// In the order in which a frame goes through them.
pub const PHASES: [&str; 4] = ["choose tiles", "overlay", "tessellate", "fill and submit"];

#[derive(Clone, Debug)]
pub struct FrameTiming {
    /// When the first phase began, and when each ended.
    pub edges: [Instant; PHASES.len() + 1],
    /// Empty on an adapter without timestamps.
    pub passes: PassTimes,
    pub pending_tiles: usize,
    pub uploaded_slices: u64,
    pub paged_in_bytes: u64,
}

impl FrameTiming {
    pub fn phases(&self) -> impl Iterator<Item = (&'static str, Range<Instant>)> {
        PHASES.into_iter().zip(self.edges.windows(2).map(|edges| edges[0]..edges[1]))
    }

    /// Of each phase, and then of each kind of pass.
    pub fn milliseconds(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let phases = self.phases().map(|(name, time)| (name, (time.end - time.start).as_secs_f64() * 1e3));
        let total = |pass: &'static str| {
            let own = self.passes.iter().filter(|(name, _)| *name == pass);
            (pass, own.map(|(_, time)| time.end - time.start).sum::<u64>() as f64 / 1e6)
        };
        phases.chain(PASSES.map(total))
    }
}

/// As [`FrameTiming::milliseconds`], over several frames.
pub fn mean_milliseconds<'a>(
    frames: impl ExactSizeIterator<Item = &'a FrameTiming>,
) -> Vec<(&'static str, f64)> {
    let (count, mut means) =
        (frames.len() as f64, PHASES.into_iter().chain(PASSES).map(|name| (name, 0.0)).collect::<Vec<_>>());
    for frame in frames {
        means.iter_mut().zip(frame.milliseconds()).for_each(|(mean, (_, time))| mean.1 += time / count);
    }
    means
}
