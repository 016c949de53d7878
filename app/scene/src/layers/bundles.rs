//! All flows in view, in bundles that are kept up to date off the main thread.

use std::time::{Duration, Instant};

use egui::{Shape, Stroke};
use tracescape_analysis::bundles::{Bundle, Bundler};
use tracescape_common::job::MOMENT;
use tracescape_common::memo::Memo;
use tracescape_core::Nanos;

use super::canvas::{Canvas, Stage};
use super::flows::arc;
use super::layer::SceneLayer;
use crate::readout::Readout;

/// Flows are bundled in squares of 2^this points or more.
const MIN_SQUARE: u32 = 3;
const BUNDLE_SEGMENTS: u32 = 14;
/// Of the largest bundle. One of a quarter of its flows is half as wide.
const WIDEST_BUNDLE: f32 = 3.5;
pub const MAX_BUNDLES: usize = 320;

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
    fn update(&mut self, &Stage { view, visible, waits, .. }: &Stage) -> bool {
        let (level, time, trace) =
            ((visible.level + MIN_SQUARE).min(61), visible.time(), view.trace().clone());
        let time = time.start >> level << level..((time.end >> level) + 1).saturating_mul(1 << level);
        let tracks = match view.layout().is_in_order() {
            true => visible.tracks().unwrap_or_default(),
            false => 0..trace.tracks().len(),
        };
        let height = visible.projection.plot.height();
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
        if !stage.view.style.shows_flows {
            return true;
        }
        let is_current = self.update(stage);
        readout.flows = Some((self.bundles().iter().map(|bundle| bundle.flows).sum(), self.bundles().len()));
        is_current
    }

    /// The largest comes last. Each ends in a dot.
    fn draw(&mut self, canvas: &mut Canvas) {
        let bundles = if canvas.view.style.shows_flows { self.bundles() } else { &[] };
        let (theme, most) = (canvas.theme, bundles.last().map_or(1, |largest| largest.flows).max(25) as f32);
        for bundle in bundles {
            let ends = [bundle.from, bundle.to].map(|end| (end.example, end.time));
            let Some(points) = arc(canvas, ends, BUNDLE_SEGMENTS) else { continue };
            let Some(&last) = points.last() else { continue };
            let weight = (bundle.flows as f32 / most).sqrt();
            let (width, colour) =
                ((WIDEST_BUNDLE * weight).max(1.0), theme.text.0.gamma_multiply(0.35 + 0.2 * weight));
            canvas.over_plot(Shape::line(points, Stroke::new(width, colour)));
            canvas.over_plot(Shape::circle_filled(last, width / 2.0 + 0.9, theme.text.0));
        }
    }
}
