use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use bevy_egui::egui::vec2;
use glam::dvec3;
use serde::Serialize;
use tracescape_shaders::{Budget, Gpu, PASSES};
use tracescape_trace::paging::{self, Opener};
use tracescape_trace::{Nanos, Trace};

use super::bench_dataflow::{self, DataflowTimes};
use super::bench_workbench::{self, WorkbenchTimes};
use super::logical_view::{LogicalTimes, LogicalView};
use super::{Input, parse_recording, parse_size, terminal};
use crate::scene::aggregation::TimeLevel;
use crate::scene::camera::Moment;
use crate::scene::self_trace::SelfTrace;
use crate::scene::timing::{PHASES, mean_milliseconds};
use crate::scene::{Document, Move, Preset, Quality, ScenePainter, ViewAction, Viewer};
use crate::text;
use crate::theme::Look;

/// The share of the run that an overview frame shows.
const OVERVIEW: f64 = 0.9;
/// The closest view holds this many slices of the densest row.
const CLOSE_SLICES: usize = 40;

#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    input: Input,
    /// How many frames in all, half of them in each view
    #[arg(long, value_name = "N", default_value_t = 400, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    frames: u32,
    /// auto, L, or raw, which draws every visible event with no cap
    #[arg(long, default_value = "auto")]
    level: TimeLevel,
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = parse_size)]
    size: [u32; 2],
    /// Also time each pass, and write a trace of the flight to this file
    #[arg(long, value_name = "OUT", value_parser = parse_recording)]
    record: Option<PathBuf>,
    #[command(flatten)]
    time: LogicalView,
    /// Also time filters and the table of statistics
    #[arg(long)]
    workbench: bool,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    adapter: String,
    slices: u64,
    open_ms: f64,
    first_picture_ms: f64,
    peak_rss_bytes: u64,
    frame_ms: Percentiles,
    views: Views,
    #[serde(flatten)]
    dataflow: Option<DataflowTimes>,
    #[serde(flatten)]
    logical: Option<LogicalTimes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    workbench: Option<WorkbenchTimes>,
}

#[derive(Serialize)]
struct Views {
    #[serde(rename = "2d")]
    flat: ViewTimes,
    #[serde(rename = "3d")]
    solid: ViewTimes,
}

#[derive(Serialize)]
struct ViewTimes {
    #[serde(flatten)]
    all: Percentiles,
    overview: f64,
    /// The share of the frames in which no coarser tile stood in.
    complete: f64,
    /// The mean of each phase and pass, if they were timed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pass_ms: Option<BTreeMap<&'static str, f64>>,
}

#[derive(Serialize)]
struct Percentiles {
    p50: f64,
    p99: f64,
}

#[derive(Clone, Copy)]
struct Sample {
    milliseconds: f64,
    is_overview: bool,
    is_complete: bool,
}

fn percentiles<'a>(samples: impl Iterator<Item = &'a Sample>) -> Percentiles {
    let mut times: Vec<f64> = samples.map(|sample| sample.milliseconds).collect();
    times.sort_by(f64::total_cmp);
    let at = |share: f64| times[((times.len() as f64 * share).ceil() as usize).max(1) - 1];
    Percentiles { p50: at(0.5), p99: at(0.99) }
}

fn view_times(samples: &[Sample], pass_ms: Option<BTreeMap<&'static str, f64>>) -> ViewTimes {
    ViewTimes {
        pass_ms,
        all: percentiles(samples.iter()),
        overview: percentiles(samples.iter().filter(|sample| sample.is_overview)).p50,
        complete: samples.iter().filter(|sample| sample.is_complete).count() as f64 / samples.len() as f64,
    }
}

/// A quarter each: pan the overview, zoom in to single events, pan there, and zoom out.
/// In 3D the camera also circles and flies in among the towers.
struct Path {
    duration: f64,
    close_centre: Nanos,
    close_span: f64,
}

impl Path {
    fn new(trace: &Trace) -> Self {
        let densest = trace.tracks().iter().flat_map(|track| track.rows()).max_by_key(|row| row.len());
        let duration = trace.duration() as f64 + 1.0;
        let close = densest.map(|row| {
            (row.get(row.len() / 2).start, row.get((row.len() / 2 + CLOSE_SLICES).min(row.len() - 1)).end)
        });
        let (start, end) = close.unwrap_or((0, trace.duration()));
        Self {
            duration,
            close_centre: start,
            close_span: ((end - start) as f64).clamp(1.0, duration * OVERVIEW + 1.0),
        }
    }

    /// `progress` goes from 0 to 1. Tells whether the frame is an overview.
    fn aim(&self, viewer: &mut Viewer, progress: f64, in_3d: bool) -> bool {
        let (leg, along) = ((progress * 4.0) as u32, (progress * 4.0).fract());
        let (closeness, pan) = [(0.0, 0.0), (along, 0.0), (1.0, along), (1.0 - along, 1.0)][leg as usize];
        if in_3d {
            viewer.apply(ViewAction::ViewFrom(Preset::Oblique));
            viewer.apply(ViewAction::Move(Move::Orbit(vec2(
                -130.0 * (PI * progress).sin() as f32,
                -30.0 * closeness as f32,
            ))));
            viewer.apply(ViewAction::Move(Move::Fly(dvec3(0.0, 0.0, 900.0 * closeness))));
        }
        let (wide_span, slack) = (self.duration * OVERVIEW, self.duration * (1.0 - OVERVIEW));
        let wide_centre = wide_span / 2.0 + slack * if leg == 0 { along } else { 1.0 };
        let close_centre = self.close_centre as f64 + 4.0 * self.close_span * pan;
        let span = wide_span * (self.close_span / wide_span).powf(closeness);
        let left_to_go = ((span - self.close_span) / (wide_span - self.close_span)).clamp(0.0, 1.0);
        viewer.target.centre = Moment::at(0).plus(
            close_centre + (wide_centre - close_centre) * if left_to_go.is_nan() { 1.0 } else { left_to_go },
        );
        viewer.target.span = span;
        viewer.arrive();
        leg == 0
    }
}

impl Bench {
    pub fn run(self, opener: &Opener) -> anyhow::Result<()> {
        let gpu = Gpu::headless()?;
        self.record.iter().try_for_each(|path| crate::outputs::spare_named(&self.input.files, path))?;
        let (start, mut recording) = (Instant::now(), SelfTrace::start());
        recording.note_stage(Some("Opening"));
        let trace = terminal::read(&self.input.origin(), opener)?;
        let document = terminal::with_progress(|progress| {
            Document::new(&gpu, self.input.origin(), trace, Look::default(), progress)
        })?;
        let open_ms = milliseconds_since(start);
        let (mut document, mut viewer, logical) =
            self.time.open(&gpu, document, Look::default(), (self.size, 1.0))?;
        recording.note_stage(None);

        let (mut painter, path) = (ScenePainter::new(&gpu, opener.gpu_memory()), Path::new(&document.trace));
        viewer.time_level = self.level;
        viewer.shows_flows |= document.overview.has_messages;
        painter.set_timed(self.record.is_some());
        let mut frame = |progress: f64, in_3d: bool, budget: Budget| {
            let start = Instant::now();
            let is_overview = path.aim(&mut viewer, progress, in_3d);
            let quality = Quality { budget, raw_cap: usize::MAX, ..Quality::interactive(&gpu, false) };
            let is_complete = painter.paint(&mut document, &mut viewer, quality)?.pending_tiles == 0;
            gpu.wait().map(|()| Sample { milliseconds: milliseconds_since(start), is_overview, is_complete })
        };
        let frames = self.frames.div_ceil(2);
        let mut first_picture_ms = 0.0;
        let mut fly = |in_3d: bool| {
            // A view's first picture compiles its shaders and fills all its tiles.
            frame(0.0, in_3d, Budget::Unlimited)?;
            first_picture_ms = if in_3d { first_picture_ms } else { milliseconds_since(start) };
            terminal::with_progress(|progress| {
                progress.begin(if in_3d { "Flying in 3D" } else { "Flying in 2D" }, frames.into());
                let mut step = |index: u32| {
                    progress.advance(1)?;
                    frame((f64::from(index) + 0.2) / f64::from(frames), in_3d, Budget::Interactive)
                };
                (0..frames).map(&mut step).collect::<Result<Vec<Sample>, _>>()
            })
        };
        let (flat, solid) = (fly(false)?, fly(true)?);
        paging::check(&document.trace)?;
        let timed = painter.timed_frames();
        recording.add_frames(&timed);
        self.record.iter().try_for_each(|path| recording.save(path))?;
        // Without each view's first picture.
        let mut passes = timed
            .chunks(frames as usize + 1)
            .map(|view| mean_milliseconds(view[1..].iter()).into_iter().collect());
        let report = Report {
            adapter: gpu.name(),
            slices: document.trace.slice_count(),
            open_ms,
            first_picture_ms,
            peak_rss_bytes: peak_rss_bytes(),
            dataflow: (document.overview.calls > 0).then(|| bench_dataflow::measure(&viewer)).transpose()?,
            workbench: self
                .workbench
                .then(|| bench_workbench::measure(&gpu, &mut painter, &mut document, self.size))
                .transpose()?,
            logical,
            frame_ms: percentiles(flat.iter().chain(&solid)),
            views: Views { flat: view_times(&flat, passes.next()), solid: view_times(&solid, passes.next()) },
        };
        terminal::report(&report, self.json, table)
    }
}

pub(super) fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_micros() as f64 / 1000.0
}

#[cfg(unix)]
fn peak_rss_bytes() -> u64 {
    use nix::sys::resource::{UsageWho, getrusage};
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    getrusage(UsageWho::RUSAGE_SELF).map_or(0, |usage| usage.max_rss() as u64 * unit)
}

/// Not measured.
#[cfg(not(unix))]
fn peak_rss_bytes() -> u64 {
    0
}

fn table(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let time = |milliseconds: f64| text::duration(milliseconds * 1e6);
    writeln!(out, "adapter        {}", report.adapter)?;
    writeln!(out, "slices         {}", text::count(report.slices))?;
    writeln!(out, "open           {}", time(report.open_ms))?;
    writeln!(out, "first picture  {}", time(report.first_picture_ms))?;
    writeln!(out, "peak memory    {} MiB", text::count(report.peak_rss_bytes >> 20))?;
    writeln!(out, "\nview  {:>9}  {:>9}  {:>9}  {:>9}", "median", "p99", "overview", "complete")?;
    for (name, view) in [("2D", &report.views.flat), ("3D", &report.views.solid)] {
        let [p50, p99, overview] = [view.all.p50, view.all.p99, view.overview].map(time);
        writeln!(out, "{name:4}  {p50:>9}  {p99:>9}  {overview:>9}  {:>9}", text::percent(view.complete))?;
    }
    if let Some(times) = &report.workbench {
        writeln!(out, "\nname filter      {}", time(times.name_filter.ms))?;
        writeln!(out, "duration filter  {}", time(times.duration_filter.ms))?;
        writeln!(out, "table            {}, a bare pass {}", time(times.table_ms), time(times.bare_pass_ms))?;
    }
    if let Some((flat, solid)) = report.views.flat.pass_ms.as_ref().zip(report.views.solid.pass_ms.as_ref()) {
        writeln!(out, "\n{:16}  {:>9}  {:>9}", "mean of", "2D", "3D")?;
        for name in PHASES.into_iter().chain(PASSES) {
            writeln!(out, "{name:16}  {:>9}  {:>9}", time(flat[name]), time(solid[name]))?;
        }
    }
    Ok(())
}
