//! Keeps the bundles of the flows in view up to date, off the main thread.

use std::time::{Duration, Instant};

use tracescape_trace::Nanos;
use tracescape_trace::paging::{Bundle, Bundler};

use super::job::{Job, MOMENT};
use super::{Viewer, VisibleSet};

/// Flows are bundled in squares of 2^this points or more.
const MIN_SQUARE: u32 = 3;
pub(super) const MAX_BUNDLES: usize = 320;

/// While the view moves, bundling rests this many times as long as it last took.
const REST: u32 = 7;
/// A view that has been asked for this long has stopped.
const STILL: Duration = Duration::from_millis(250);

/// A bundler, and the trace's duration and number of flows.
type Question = (Bundler, Nanos, usize);

#[derive(Default)]
pub struct Bundling {
    /// With the bundles, until when to rest.
    job: Job<Question, (Vec<Bundle>, Instant)>,
    asked_since: Option<(Question, Instant)>,
}

impl Bundling {
    /// Tells whether the bundles are those of what is visible. Till then, the last ones stand in.
    pub fn update(&mut self, viewer: &Viewer, visible: &VisibleSet, waits: bool) -> bool {
        let (level, time, trace) =
            ((visible.level + MIN_SQUARE).min(61), visible.time(), viewer.trace.clone());
        let time = time.start >> level << level..((time.end >> level) + 1).saturating_mul(1 << level);
        let (tracks, height) = (
            if viewer.layout().is_in_order() {
                visible.tracks().unwrap_or_default()
            } else {
                0..trace.tracks().len()
            },
            visible.projection.plot.height(),
        );
        let track_level = (tracks.len().max(1) as f32 / height).log2().round() as i32 + MIN_SQUARE as i32;
        let bundler = Bundler { time, tracks, level, track_level, most: MAX_BUNDLES };
        let question = (bundler.clone(), trace.duration(), trace.flows().len());
        self.asked_since.take_if(|(asked, _)| *asked != question);
        let is_still =
            self.asked_since.get_or_insert((question.clone(), Instant::now())).1.elapsed() >= STILL;
        if let Some((answered, (_, rests_until))) = self.job.latest()
            && !(waits || is_still || *rests_until <= Instant::now() + MOMENT * REST)
        {
            return *answered == question;
        }
        self.job.cancel_unless(|running| !waits || *running == question);
        self.job.ask(&question, if waits { Duration::MAX } else { MOMENT }, move |progress| {
            let start = Instant::now();
            let bundles = bundler.run(&trace, progress).unwrap_or_default();
            (bundles, Instant::now() + start.elapsed() * REST)
        })
    }

    pub fn bundles(&self) -> &[Bundle] {
        self.job.latest().map_or(&[], |(_, (bundles, _))| bundles)
    }
}
