//! The command line. Results go to stdout; progress, warnings and errors to stderr.

mod analyze;
mod bench;
mod bench_dataflow;
mod bench_workbench;
mod calls;
mod cells;
mod convert;
mod diff;
mod generate;
mod graph;
mod info;
mod lateness;
mod logical_view;
mod messages;
mod overview;
mod render;
mod terminal;
mod views;

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};
use tracescape_trace::paging::{Opener, TimeUnit};
use tracescape_trace::workbench::{Query, Scope};
use tracescape_trace::{Nanos, Trace};

use crate::scene::Origin;
use crate::{text, window};

/// A viewer for huge traces of parallel programs. Without a command, opens the window.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Trace files, or a folder of them, to open as one trace; or a saved workspace
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Open the built-in demo trace
    #[arg(long, conflicts_with = "files")]
    demo: bool,
    /// Open this run beside it, and compare the two. Repeat it for a run of several files
    #[arg(long, value_name = "FILE")]
    compare: Vec<PathBuf>,
    /// Record a trace of the window itself, and write it to this file on F4 or on quitting
    #[arg(long, value_name = "OUT", value_parser = parse_recording)]
    record: Option<PathBuf>,
    /// The folder that the source browser may read the program's files from
    #[arg(long, value_name = "FOLDER")]
    sources: Option<PathBuf>,
    /// A file of views to show, which is read again whenever it is saved
    #[arg(long = "view", value_name = "FILE.ron", value_parser = parse_view_file)]
    views: Vec<PathBuf>,
    #[command(flatten)]
    limits: Limits,
    /// Keep the window's state in this file, as JSON, for the window tests
    #[arg(long, hide = true)]
    status_file: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Memory")]
struct Limits {
    /// The most trace data to hold at once. The rest is paged from disk
    #[arg(long, global = true, value_name = "SIZE", default_value = "4GiB", value_parser = parse_memory)]
    memory: u64,
    /// Read the whole trace into memory, and use no cache
    #[arg(long, global = true, conflicts_with = "memory")]
    in_core: bool,
    /// Neither read nor write a cached copy of a large import
    #[arg(long, global = true)]
    no_cache: bool,
    /// The unit of a Paje file's times: s, ms, us or ns [default: that of its producer]
    #[arg(long, global = true, value_name = "UNIT", help_heading = "Input")]
    time_unit: Option<TimeUnit>,
}

impl Limits {
    fn opener(&self) -> Opener {
        let own = std::env::var_os("TRACESCAPE_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let usual = || Some(directories::ProjectDirs::from("", "", "tracescape")?.cache_dir().to_owned());
        Opener {
            memory: (!self.in_core).then_some(self.memory),
            folder: own.or_else(usual),
            uses_cache: !self.no_cache,
            time_unit: self.time_unit,
        }
    }
}

fn parse_memory(text: &str) -> Result<u64, &'static str> {
    let size = text.parse::<bytesize::ByteSize>().ok().filter(|&size| size >= bytesize::ByteSize::mb(1));
    size.map(|size| size.as_u64()).ok_or("expected a size of 1MB or more, such as 512MiB or 2GiB")
}

const LARGEST_SIDE: u32 = 8192;

fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=LARGEST_SIDE).contains(side));
    let size =
        text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or_else(|| format!("expected a size such as 1920x1080, each side from 1 to {LARGEST_SIDE}"))
}

#[derive(Subcommand)]
enum Command {
    /// Summarise a trace
    Info(info::Info),
    /// Draw the window's scene to a PNG, without a display
    Render(render::Render),
    /// Read the aggregation back from the GPU
    Cells(cells::Cells),
    /// Write a seeded, lifelike trace of any size
    Generate(generate::Generate),
    /// Fly a fixed path through a trace, and time it
    Bench(bench::Bench),
    /// Write a trace as .tscape or Chrome .json
    Convert(convert::Convert),
    /// Explain a trace: profile, call graph, findings, critical path, utilisation, views and more
    Analyze(analyze::Analyze),
    /// Compare two runs, name by name
    Diff(diff::Diff),
    /// Draw a skeleton program's dataflow graph as SVG or DOT
    Graph(graph::Graph),
}

#[derive(Args)]
struct Input {
    /// Trace files, or a folder of them, to open as one trace
    #[arg(value_name = "FILE", required_unless_present = "demo")]
    files: Vec<PathBuf>,
    /// Use the built-in demo trace
    #[arg(long, conflicts_with = "files")]
    demo: bool,
}

impl Input {
    fn origin(&self) -> Origin {
        if self.demo { Origin::Demo } else { Origin::Files(self.files.clone()) }
    }
}

#[derive(Args)]
struct TimeRange {
    /// From this time after the trace's start, such as 40ns, 250us, 1.5ms or 2s
    #[arg(long, value_name = "TIME", value_parser = text::parse_time)]
    from: Option<Nanos>,
    /// Up to this time; it may lie past the trace's end
    #[arg(long, value_name = "TIME", value_parser = text::parse_time)]
    to: Option<Nanos>,
}

impl TimeRange {
    fn check(&self) {
        if self.to.is_some_and(|to| to <= self.from.unwrap_or(0)) {
            bad_usage("--to must be later than --from");
        }
    }

    /// Without `--to`, up to and including the trace's last nanosecond.
    fn within(&self, duration: Nanos) -> Range<Nanos> {
        let from = self.from.unwrap_or(0);
        from..self.to.unwrap_or(duration.max(from).saturating_add(1))
    }
}

/// The part of a trace that a command is about.
#[derive(Args)]
struct Narrowing {
    #[command(flatten)]
    range: TimeRange,
    /// Only the slices that this query keeps, such as 'cat=kernel dur>1ms'
    #[arg(long, value_name = "QUERY", value_parser = parse_query, allow_hyphen_values = true)]
    filter: Option<Query>,
}

impl Narrowing {
    fn scope(&self, trace: Trace) -> Scope {
        let mut time = self.range.within(trace.duration());
        if !trace.has_timeline() && (self.range.from.is_some() || self.range.to.is_some()) {
            terminal::warn("A profile has no timeline, so --from and --to leave it whole");
            time = 0..1;
        }
        Scope::whole(trace.into()).within(time).matching(&self.filter.clone().unwrap_or_default())
    }
}

fn parse_query(text: &str) -> Result<Query, String> {
    Query::parse(text)
        .map_err(|error| format!("column {}: {error}", text[..error.place.start].chars().count() + 1))
}

/// Exits with status 2.
fn bad_usage(message: &str) -> ! {
    Cli::command().error(clap::error::ErrorKind::ValueValidation, message).exit()
}

fn path_ending_in(extensions: &'static [&'static str]) -> impl Fn(&str) -> Result<PathBuf, String> + Clone {
    move |text: &str| {
        let path = PathBuf::from(text);
        let is_known = crate::text::has_extension(&path, extensions);
        if is_known { Ok(path) } else { Err(format!("the name must end in .{}", extensions.join(" or ."))) }
    }
}

/// It is written last, so a wrong folder should show first.
fn parse_recording(text: &str) -> Result<PathBuf, String> {
    let path = path_ending_in(&["tscape"])(text)?;
    let is_placed = path.parent().is_some_and(|folder| folder.as_os_str().is_empty() || folder.is_dir());
    if is_placed { Ok(path) } else { Err("its folder does not exist".to_owned()) }
}

/// A mistake within it is for the window to show.
fn parse_view_file(text: &str) -> Result<PathBuf, String> {
    crate::views::read_text(text.as_ref())
        .map(|_| text.into())
        .map_err(|error| format!("it cannot be read: {error}"))
}

const TRACE_EXTENSIONS: &[&str] = &["tscape", "json"];

pub fn run() -> ExitCode {
    // A limit on file sizes is then a failed write, as a full disk is, and not the program's end.
    #[cfg(unix)]
    let _ = nix::sys::signal::SigSet::from(nix::sys::signal::Signal::SIGXFSZ).thread_block();
    let cli = Cli::parse();
    if cli.command.is_some()
        && (cli.demo
            || cli.record.is_some()
            || cli.sources.is_some()
            || !cli.views.is_empty()
            || !cli.files.is_empty()
            || !cli.compare.is_empty())
    {
        bad_usage("a command's files and options come after its name");
    }
    if !cli.compare.is_empty() && !cli.demo && cli.files.is_empty() {
        bad_usage("--compare needs a first run too: tracescape A --compare B");
    }
    let opener = cli.limits.opener();
    let outcome = match cli.command {
        Some(Command::Info(command)) => command.run(&opener),
        Some(Command::Render(command)) => command.run(&opener),
        Some(Command::Cells(command)) => command.run(&opener),
        Some(Command::Generate(command)) => command.run(),
        Some(Command::Bench(command)) => command.run(&opener),
        Some(Command::Convert(command)) => command.run(&opener),
        Some(Command::Analyze(command)) => command.run(&opener),
        Some(Command::Diff(command)) => command.run(&opener),
        Some(Command::Graph(command)) => command.run(&opener),
        None => {
            let input = Input { files: cli.files, demo: cli.demo };
            window::run(
                (
                    (input.demo || !input.files.is_empty()).then(|| input.origin()),
                    (!cli.compare.is_empty()).then_some(Origin::Files(cli.compare)),
                ),
                opener,
                cli.record,
                cli.sources,
                cli.views,
                cli.status_file,
            )
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // A reader such as `head` has all it wants.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {}", text::printable(&format!("{error:#}")));
            if error.is::<diff::Regressed>() { diff::Regressed::STATUS.into() } else { ExitCode::FAILURE }
        }
    }
}
