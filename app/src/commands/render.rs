use std::ops::Range;
use std::path::PathBuf;

use anyhow::Context;
use tracescape_analysis::analyses::findings::FindingsAnalysis;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::dataflow::Findings;
use tracescape_analysis::filter::{Matcher, Query};
use tracescape_cli::options::parse_size;
use tracescape_cli::options::{Input, TimeRange, bad_usage, parse_query, path_ending_in};
use tracescape_cli::terminal;
use tracescape_common::origin::Origin;
use tracescape_common::theme::Look;
use tracescape_core::model::Busy;
use tracescape_core::{Nanos, Trace, text};
use tracescape_formats::Opener;
use tracescape_scene::aggregation::{Grouping, Stack, TimeLevel};
use tracescape_scene::arrangement::{Sorting, TrackChange};
use tracescape_scene::colouring::Colouring;
use tracescape_scene::document::Document;
use tracescape_scene::film::{Film, Scene};
use tracescape_scene::projection::Room;
use tracescape_scene::relief::{Height, Placement};
use tracescape_scene::view::{Preset, Sight, ViewAction, ViewMut};
use tracescape_shaders::Gpu;

use super::scene::{LogicalView, ReliefView};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ViewName {
    #[value(name = "2d")]
    Flat,
    #[value(name = "3d")]
    Solid,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ThemeName {
    Dark,
    Light,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Animation {
    /// From finding to finding
    Tour,
    /// The playhead through the time in view
    Playback,
}

#[derive(clap::Args)]
pub struct Render {
    #[command(flatten)]
    input: Input,
    /// The picture to write
    #[arg(short, long, value_name = "OUT.png", value_parser = path_ending_in(&["png"]))]
    output: PathBuf,
    /// [default: 2d, or 3d for an option that needs it]
    #[arg(long, value_enum)]
    view: Option<ViewName>,
    #[command(flatten)]
    relief: ReliefView,
    /// Put the playhead at this time. The grid shows the time around it
    #[arg(long, value_name = "TIME", value_parser = text::parse_time)]
    at: Option<Nanos>,
    /// The second run for --height change. Repeat it for a run of several files
    #[arg(long, value_name = "FILE")]
    compare: Vec<PathBuf>,
    /// Draw the view that shows this finding of `analyze findings`; 1 is the first
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), conflicts_with = "logical")]
    finding: Option<u32>,
    /// Write an animated PNG
    #[arg(long, value_enum, value_name = "WHAT", conflicts_with = "logical")]
    animate: Option<Animation>,
    /// In pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = parse_size)]
    size: [u32; 2],
    #[command(flatten)]
    range: TimeRange,
    #[command(flatten)]
    time: LogicalView,
    /// auto, raw, or L for bins of 2^L ns
    #[arg(long, default_value = "auto")]
    level: TimeLevel,
    /// What one skyline stands for
    #[arg(long, value_enum, default_value = "auto")]
    group: Grouping,
    /// Show the stack down to this depth; 0 is outermost
    #[arg(long, value_name = "DEPTH")]
    fold: Option<u32>,
    /// Show only the first host or device of this name ("GPU 0", "node 1/CPU")
    #[arg(long, value_name = "NAME")]
    only: Option<String>,
    /// Mark the slices whose names hold this text, and dim the rest
    #[arg(long, value_name = "TEXT")]
    find: Option<String>,
    /// The same, for the slices that a query keeps, such as 'cat=kernel dur>1ms'
    #[arg(long, value_name = "QUERY", value_parser = |text: &str| parse_query(text).map(|_| text.to_owned()))]
    #[arg(allow_hyphen_values = true)]
    filter: Option<String>,
    /// Leave the rest out, and do not dim it
    #[arg(long)]
    hide: bool,
    /// What a slice's colour says [default: name, or with --logical its lateness]
    #[arg(long, value_enum, requires_if("differential", "logical"))]
    colour_by: Option<Colouring>,
    /// The order of hosts, devices and tracks
    #[arg(long, value_enum, default_value = "recorded")]
    sort: Sorting,
    /// Draw all flows in view, in bundles
    #[arg(long)]
    flows: bool,
    /// Where the 3D camera stands
    #[arg(long, value_enum, default_value = "oblique")]
    camera: Preset,
    #[arg(long, value_enum, default_value = "dark")]
    theme: ThemeName,
    /// Use the palette that is safe for colour-blind readers
    #[arg(long)]
    colour_blind: bool,
    /// Pixels for each point: 2 draws as on a HiDPI screen
    #[arg(long, default_value_t = 1.0, value_parser = parse_scale)]
    scale: f32,
}

fn parse_scale(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|scale| (0.5..=4.0).contains(scale)).ok_or("expected a number from 0.5 to 4")
}

fn devices_named(trace: &Trace, name: &str) -> Option<Range<usize>> {
    let host = trace.hosts().iter().find(|host| host.name() == name).map(|host| host.devices());
    let full_name = |index: usize| {
        format!("{}/{}", trace.hosts()[trace.devices()[index].host()].name(), trace.devices()[index].name())
    };
    host.or_else(|| {
        (0..trace.devices().len())
            .find(|&index| full_name(index).contains(name))
            .map(|index| index..index + 1)
    })
}

/// In the order of `analyze findings`.
fn sights(Scene { document, .. }: &Scene) -> anyhow::Result<Vec<Sight>> {
    terminal::with_progress(|progress| {
        let subject = Subject::whole(document.trace.clone(), progress)?;
        let findings = &subject.answer(&FindingsAnalysis, progress)?.findings;
        Ok(findings.iter().map(|finding| Sight::of(finding, &document.trace, &document.overview)).collect())
    })
}

impl Render {
    pub fn run(self, opener: &Opener) -> anyhow::Result<()> {
        self.range.check();
        if self.view == Some(ViewName::Flat) && self.needs_3d() {
            bad_usage("--height, --layout grid and --finding are for --view 3d");
        }
        if self.relief.height == Some(Height::Change) && self.compare.is_empty() {
            bad_usage("--height change needs a second run: --compare FILE");
        }
        if self.relief.height == Some(Height::Stack) && self.relief.layout == Some(Placement::Grid) {
            bad_usage("the grid's columns show a measure, and not --height stack");
        }
        tracescape_common::outputs::spare_named(
            &[&self.input.files[..], &self.compare].concat(),
            &self.output,
        )?;
        let gpu = Gpu::headless()?;
        let look = Look::new(self.theme == ThemeName::Light, self.colour_blind);
        let trace = terminal::read(&self.input.origin(), opener)?;
        anyhow::ensure!(
            trace.has_timeline(),
            "{}: a profile has no timeline to draw",
            self.input.origin().name()
        );
        let document = terminal::with_progress(|progress| {
            if matches!(self.sort, Sorting::Busiest | Sorting::Idlest) {
                Busy::of(&trace, progress)?;
            }
            Document::new(self.input.origin(), trace, progress)
        })?;
        let (mut scene, _) =
            self.time.open(&gpu, document, look, Room { pixels: self.size, pixels_per_point: self.scale })?;
        if !self.compare.is_empty() {
            scene.view.marking.second =
                Some(terminal::read(&Origin::Files(self.compare.clone()), opener)?.into());
        }
        if let Some(filter) = &self.filter {
            terminal::answer_terms(&scene.document.trace, &Query::parse(filter)?)?;
        }
        scene.view.edit().hide_summaries();
        scene.view.rig.frame_work();
        self.arrange(&mut scene.view.edit());
        if let Some(nth) = self.finding {
            let sights = sights(&scene)?;
            let count = text::counted(sights.len() as u64, "finding");
            let sight = sights
                .get(nth as usize - 1)
                .with_context(|| format!("--finding {nth}: the run has {count}"))?;
            scene.view.edit().show_at_end(sight.clone());
        }
        self.relief.aim(&mut scene)?;
        self.aim(&mut scene.view.edit());
        let film = match self.animate {
            None => Film::Still,
            Some(Animation::Playback) => Film::Playback,
            Some(Animation::Tour) => {
                let sights = sights(&scene)?;
                anyhow::ensure!(
                    !sights.is_empty(),
                    "a tour goes through the findings, and this run has none"
                );
                Film::Tour(sights.into_iter().take(Findings::FIRST).collect())
            }
        };

        let painted = terminal::with_progress(|progress| {
            scene.save((&gpu, opener.gpu_memory()), film, &self.output, progress)
        })?;
        if let Some(caveat) = painted.readout.caveat() {
            terminal::warn(&caveat);
        }
        tracescape_scene::fonts::take_advice().iter().for_each(|advice| terminal::warn(advice));
        if scene.styled.hits().is_some_and(|hits| hits.count == 0) {
            terminal::warn("--filter keeps no slice");
        }
        Ok(())
    }

    fn needs_3d(&self) -> bool {
        let has_measure = self.relief.height.and_then(Height::measure).is_some();
        has_measure || self.relief.layout == Some(Placement::Grid) || self.finding.is_some()
    }

    fn arrange(&self, view: &mut ViewMut) {
        let isolated = self.only.as_ref().map(|name| {
            devices_named(&view.rig.trace, name).unwrap_or_else(|| {
                bad_usage(&format!("--only: no host or device is named {name:?}; `info` lists them"))
            })
        });
        view.style.shows_flows |= self.flows;
        view.apply(ViewAction::Isolate(isolated));
        view.apply(ViewAction::SetGrouping(self.group));
        view.apply(ViewAction::SetStack(self.fold.map_or(Stack::Auto, Stack::Folded)));
        view.apply(ViewAction::SetTime(self.level));
        view.apply(ViewAction::Tracks(TrackChange::Sort(self.sort)));
        let is_held = |text: &&String| {
            let matcher =
                Matcher::new(&view.rig.trace, &Query::parse(&Query::holding(text)).unwrap_or_default());
            !text.is_empty() && view.rig.trace.labels().any(|label| matcher.accepts_label(label))
        };
        let find = self.find.as_ref().filter(is_held);
        if find.is_none() && self.find.is_some() {
            terminal::warn("--find: no name holds that text");
        }
        let terms = find.map(|text| Query::holding(text)).into_iter().chain(self.filter.clone());
        view.apply(ViewAction::Search(terms.collect::<Vec<_>>().join(" ")));
        (view.search.hides, view.style.colouring) =
            (self.hide, self.colour_by.unwrap_or(view.style.colouring));
    }

    fn aim(&self, view: &mut ViewMut) {
        let is_solid =
            self.view.map_or(self.needs_3d() || self.relief.height.is_some(), |own| own == ViewName::Solid);
        if !is_solid && view.rig.target.is_3d() {
            view.apply(ViewAction::SwitchView);
        } else if is_solid && (self.finding.is_none() || self.camera != Preset::Oblique) {
            view.apply(ViewAction::ViewFrom(self.camera));
        }
        if let Some(at) = self.at {
            if at > view.rig.trace.duration() {
                terminal::warn("--at lies past the end of the trace");
            }
            view.apply(ViewAction::PlacePlayhead(at));
            view.style.shows_flows |= view.rig.target.is_grid();
        }
        let (duration, mut time) = (view.rig.trace.duration(), self.range.within(view.rig.trace.duration()));
        if time.start > duration {
            terminal::warn("--from lies past the end of the trace");
        } else if is_solid {
            // The stage never reaches past the trace, and would slide back onto it.
            time.end = time.end.min(duration + 1);
        }
        if self.range.is_given() {
            view.rig.show_time(time);
        }
        view.arrive();
    }
}
