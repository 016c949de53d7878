//! Keeps the bundles of the flows in view up to date, off the main thread.

use std::time::Duration;

use tracescape_trace::Nanos;
use tracescape_trace::paging::{Bundle, Bundler};

use super::errand::{Errand, MOMENT};
use super::{Sight, Viewer};

/// Flows are bundled in squares of 2^this points or more.
const LEAST_SQUARE: u32 = 3;
pub(super) const MOST_BUNDLES: usize = 320;

/// Its question is a bundler, and the trace's duration and number of flows.
#[derive(Default)]
pub struct Bundling(Errand<(Bundler, Nanos, usize), Vec<Bundle>>);

impl Bundling {
    /// Tells whether the bundles are those of this sight. Till then, the last ones stand in.
    pub fn update(&mut self, viewer: &Viewer, sight: &Sight, waits: bool) -> bool {
        let (level, time, trace) = ((sight.level + LEAST_SQUARE).min(61), sight.time(), viewer.trace.clone());
        let time = time.start >> level << level..((time.end >> level) + 1).saturating_mul(1 << level);
        let (tracks, height) = (
            if viewer.layout().is_in_order() {
                sight.tracks().unwrap_or_default()
            } else {
                0..trace.tracks().len()
            },
            sight.projection.plot.height(),
        );
        let track_level = (tracks.len().max(1) as f32 / height).log2().round() as i32 + LEAST_SQUARE as i32;
        let bundler = Bundler { time, tracks, level, track_level, most: MOST_BUNDLES };
        let question = (bundler.clone(), trace.duration(), trace.flows().len());
        self.0.cancel_unless(|running| !waits || *running == question);
        let patience = if waits { Duration::MAX } else { MOMENT };
        self.0.ask(&question, patience, move |progress| bundler.run(&trace, progress).unwrap_or_default())
    }

    pub fn bundles(&self) -> &[Bundle] {
        self.0.latest().map_or(&[], |(_, bundles)| bundles)
    }
}
