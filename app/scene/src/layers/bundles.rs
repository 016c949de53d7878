//! All flows in view, in bundles that are kept up to date off the main thread.

use std::time::{Duration, Instant};

use tracescape_analysis::bundles::{Bundle, Bundler};
use tracescape_common::job::MOMENT;
use tracescape_common::memo::Memo;
use tracescape_core::Nanos;

use super::canvas::{Canvas, Stage};
use super::flows::ends;
use super::layer::SceneLayer;
use super::ribbon::{Ribbon, width_for};
use crate::readout::Readout;

/// Flows are bundled in squares of 2^this points or more.
const MIN_SQUARE: u32 = 3;
/// Of the largest bundle.
const WIDEST_BUNDLE: f32 = 3.5;
pub const MAX_BUNDLES: usize = 320;
/// More would hide a terrain.
const MAX_ON_TERRAIN: usize = 48;

/// While the view moves, bundling rests this many times as long as it last took.
const REST: u32 = 7;
/// A view that has been asked for this long has stopped.
const STILL: Duration = Duration::from_millis(250);

/// A bundler, and the trace's duration and number of flows.
type Question = (Bundler, Nanos, usize);

#[derive(Default)]
pub(super) struct Bundles {
    /// With the bundles, until when to rest.
    job: Memo<Question, (Vec<Bundle>, Instant)>,
    asked_since: Option<(Question, Instant)>,
}

impl Bundles {
    /// Tells whether the bundles are those of what is visible. Till then, the last ones stand in.
    fn update(&mut self, stage: &Stage) -> bool {
        let Stage { view, visible, waits, .. } = *stage;
        let (level, time, trace) =
            ((visible.level + MIN_SQUARE).min(61), visible.time(), view.trace().clone());
        let time = time.start >> level << level..((time.end >> level) + 1).saturating_mul(1 << level);
        let tracks = match view.layout().is_in_order() {
            true => visible.tracks().unwrap_or_default(),
            false => 0..trace.tracks().len(),
        };
        let height = visible.projection.plot.height();
        let track_level = (tracks.len().max(1) as f32 / height).log2().round() as i32 + MIN_SQUARE as i32;
        let most = if visible.relief.is_some() { MAX_ON_TERRAIN } else { MAX_BUNDLES };
        let bundler = Bundler { time, tracks, level, track_level, most };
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
        self.job.ask(&question, stage.patience(), move |progress| {
            let start = Instant::now();
            let bundles = bundler.run(&trace, progress)?;
            Ok((bundles, Instant::now() + start.elapsed() * REST))
        })
    }

    fn bundles(&self) -> &[Bundle] {
        self.job.answer().map_or(&[], |(bundles, _)| bundles)
    }
}

impl SceneLayer for Bundles {
    fn prepare(&mut self, stage: &Stage, readout: &mut Readout) -> bool {
        if !stage.view.style.shows_flows || stage.visible.is_grid() {
            return true;
        }
        let is_current = self.update(stage);
        readout.flows = Some((self.bundles().iter().map(|bundle| bundle.flows).sum(), self.bundles().len()));
        is_current
    }

    /// Width is for bytes, or for the number of flows where none tells its size.
    fn draw(&mut self, canvas: &mut Canvas) {
        let bundles = if canvas.readout.flows.is_some() { self.bundles() } else { &[] };
        let most_flows = bundles.last().map_or(1, |largest| largest.flows).max(25);
        let most_bytes = bundles.iter().map(|bundle| bundle.bytes).max().unwrap_or(0);
        let widest =
            width_for(bundles.last().map_or(1, |largest| largest.flows), most_flows, WIDEST_BUNDLE).max(2.0);
        for bundle in bundles {
            let Some(ends) = ends(canvas, [bundle.from, bundle.to].map(|end| (end.example, end.time))) else {
                continue;
            };
            let width = match most_bytes {
                0 => width_for(bundle.flows, most_flows, WIDEST_BUNDLE),
                _ => width_for(bundle.bytes, most_bytes, widest),
            };
            let strength = if canvas.visible.relief.is_some() { 0.4 } else { 0.7 };
            canvas.ribbon(Ribbon::arrow(ends, width, canvas.theme.text.0.gamma_multiply(strength)));
        }
    }
}
