use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::path::PathBuf;
use std::time::Instant;

use egui::vec2;
use glam::dvec3;
use serde::Serialize;
use tracescape_analysis::report::Report;
use tracescape_analysis::sheet::Value;
use tracescape_cli::options::Input;
use tracescape_cli::options::parse_recording;
use tracescape_cli::options::parse_size;
use tracescape_cli::terminal;
use tracescape_common::theme::Look;
use tracescape_core::{Nanos, Trace, paging, text};
use tracescape_formats::Opener;
use tracescape_scene::aggregation::TimeLevel;
use tracescape_scene::camera::Moment;
use tracescape_scene::document::Document;
use tracescape_scene::painter::{Quality, ScenePainter};
use tracescape_scene::projection::Room;
use tracescape_scene::self_trace::SelfTrace;
use tracescape_scene::timing::{PHASES, mean_milliseconds};
use tracescape_scene::view::{Move, Preset, ViewAction, ViewMut};
use tracescape_shaders::{Budget, Gpu, PASSES};

use super::bench_dataflow::{self, DataflowTimes};
use super::bench_workbench::{self, WorkbenchTimes};
use super::scene::{LogicalTimes, LogicalView, ReliefView, milliseconds_since};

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
    #[command(flatten)]
    relief: ReliefView,
    /// In 3D, keep the camera still and move the playhead through the run
    #[arg(long)]
    play: bool,
    /// Whether to draw all flows [default: if there are messages]
    #[arg(long, value_name = "true|false")]
    flows: Option<bool>,
    /// Also time filters and the table of statistics
    #[arg(long)]
    workbench: bool,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Measured {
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
        let close_span = ((end - start) as f64).clamp(1.0, duration * OVERVIEW + 1.0);
        Self { duration, close_centre: start, close_span }
    }

    /// `progress` goes from 0 to 1. Tells whether the frame is an overview.
    fn aim(&self, view: &mut ViewMut, progress: f64, in_3d: bool) -> bool {
        let (leg, along) = ((progress * 4.0) as u32, (progress * 4.0).fract());
        let (closeness, pan) = [(0.0, 0.0), (along, 0.0), (1.0, along), (1.0 - along, 1.0)][leg as usize];
        if in_3d {
            view.apply(ViewAction::ViewFrom(Preset::Oblique));
            let turn = vec2(-130.0 * (PI * progress).sin() as f32, -30.0 * closeness as f32);
            view.apply(ViewAction::Move(Move::Orbit(turn)));
            view.apply(ViewAction::Move(Move::Fly(dvec3(0.0, 0.0, 900.0 * closeness))));
        }
        let (wide_span, slack) = (self.duration * OVERVIEW, self.duration * (1.0 - OVERVIEW));
        let wide_centre = wide_span / 2.0 + slack * if leg == 0 { along } else { 1.0 };
        let close_centre = self.close_centre as f64 + 4.0 * self.close_span * pan;
        let span = wide_span * (self.close_span / wide_span).powf(closeness);
        let left_to_go = ((span - self.close_span) / (wide_span - self.close_span)).clamp(0.0, 1.0);
        view.rig.target.centre = Moment::at(0).plus(
            close_centre + (wide_centre - close_centre) * if left_to_go.is_nan() { 1.0 } else { left_to_go },
        );
        view.rig.target.span = span;
        view.arrive();
        leg == 0
    }
}

impl Bench {
    pub fn run(self, opener: &Opener) -> anyhow::Result<()> {
        let gpu = Gpu::headless()?;
        self.record
            .iter()
            .try_for_each(|path| tracescape_common::outputs::spare_named(&self.input.files, path))?;
        let (start, mut recording) = (Instant::now(), SelfTrace::start());
        recording.note_stage(Some("Opening"));
        let trace = terminal::read(&self.input.origin(), opener)?;
        let document =
            terminal::with_progress(|progress| Document::new(self.input.origin(), trace, progress))?;
        let open_ms = milliseconds_since(start);
        let room = Room { pixels: self.size, pixels_per_point: 1.0 };
        let (mut scene, logical) = self.time.open(&gpu, document, Look::default(), room)?;
        recording.note_stage(None);

        let (mut painter, path) =
            (ScenePainter::new(&gpu, opener.gpu_memory()), Path::new(&scene.document.trace));
        scene.view.style.time_level = self.level;
        scene.view.style.shows_flows =
            self.flows.unwrap_or(scene.view.style.shows_flows || scene.document.overview.has_messages);
        painter.set_timed(self.record.is_some());
        let mut frame = |progress: f64, in_3d: bool, budget: Budget| {
            if in_3d && budget == Budget::Unlimited {
                self.relief.aim(&mut scene)?;
            }
            let (start, plays) = (Instant::now(), self.play && in_3d);
            let is_overview = path.aim(&mut scene.view.edit(), if plays { 0.0 } else { progress }, in_3d);
            if plays {
                scene
                    .view
                    .edit()
                    .apply(ViewAction::PlacePlayhead((progress * OVERVIEW * path.duration) as Nanos));
            }
            let quality =
                Quality { budget, raw_cap: usize::MAX, is_still: true, ..Quality::interactive(&gpu, false) };
            let is_complete = scene.paint(&mut painter, quality)?.pending_tiles == 0;
            gpu.wait()?;
            anyhow::Ok(Sample { milliseconds: milliseconds_since(start), is_overview, is_complete })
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
        paging::check(&scene.document.trace)?;
        let timed = painter.timed_frames();
        recording.add_frames(&timed);
        self.record.iter().try_for_each(|path| recording.save(path))?;
        // Without each view's first picture.
        let mut passes = timed
            .chunks(frames as usize + 1)
            .map(|view| mean_milliseconds(view[1..].iter()).into_iter().collect());
        let measured = Measured {
            adapter: gpu.name(),
            slices: scene.document.trace.slice_count(),
            open_ms,
            first_picture_ms,
            peak_rss_bytes: peak_rss_bytes(),
            dataflow: (scene.document.overview.calls > 0)
                .then(|| bench_dataflow::measure(&mut scene, &painter))
                .transpose()?,
            workbench: self
                .workbench
                .then(|| bench_workbench::measure(&gpu, &mut painter, &mut scene, room))
                .transpose()?,
            logical,
            frame_ms: percentiles(flat.iter().chain(&solid)),
            views: Views { flat: view_times(&flat, passes.next()), solid: view_times(&solid, passes.next()) },
        };
        terminal::report(&measured, self.json, table)
    }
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

fn table(measured: &Measured) -> Report {
    let time = |milliseconds: f64| Value::Nanos((milliseconds * 1e6) as i128);
    let views = [("2D", &measured.views.flat), ("3D", &measured.views.solid)];
    let mut report = Report::default()
        .facts([
            ("adapter", measured.adapter.clone()),
            ("slices", text::count(measured.slices)),
            ("open", time(measured.open_ms).text()),
            ("first picture", time(measured.first_picture_ms).text()),
            ("peak memory", format!("{} MiB", text::count(measured.peak_rss_bytes >> 20))),
        ])
        .table(
            ["median", "p99", "overview", "complete", "view"],
            views.map(|(name, view)| {
                let [median, p99, overview] = [view.all.p50, view.all.p99, view.overview].map(time);
                [median, p99, overview, Value::Share(view.complete), Value::Text(name.into())]
            }),
        );
    if let Some(times) = &measured.workbench {
        let [table, bare] = [times.table_ms, times.bare_pass_ms].map(|ms| time(ms).text());
        report = report.facts([
            ("name filter", time(times.name_filter.ms).text()),
            ("duration filter", time(times.duration_filter.ms).text()),
            ("table", format!("{table}, a bare pass {bare}")),
        ]);
    }
    let [Some(flat), Some(solid)] = views.map(|(_, view)| view.pass_ms.as_ref()) else { return report };
    let parts = PHASES
        .into_iter()
        .chain(PASSES)
        .map(|name| [time(flat[name]), time(solid[name]), Value::Text(name.into())]);
    report.table(["2D", "3D", "mean of"], parts.collect::<Vec<_>>())
}
