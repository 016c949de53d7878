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
mod options;
mod overview;
mod reference;
mod render;
pub mod terminal;
mod views;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::options::{
    Input, Limits, Narrowing, TimeRange, parse_recording, parse_size, parse_view_file, path_ending_in,
};
use crate::scene::Origin;
use crate::window;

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
    #[command(flatten)]
    reference: reference::Reference,
    #[command(flatten)]
    test_aids: window::TestAids,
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
    /// Write a trace as .tscape, Chrome .json or .parquet
    Convert(convert::Convert),
    /// Explain a trace: profile, call graph, findings, critical path, utilisation, views and more
    Analyze(analyze::Analyze),
    /// Compare two runs, name by name
    Diff(diff::Diff),
    /// Draw a skeleton program's dataflow graph as SVG or DOT
    Graph(graph::Graph),
}

/// Exits with status 2.
fn bad_usage(message: &str) -> ! {
    Cli::command().error(clap::error::ErrorKind::ValueValidation, message).exit()
}

const TRACE_EXTENSIONS: &[&str] = &["tscape", "json", "parquet"];

pub fn run() -> ExitCode {
    // A limit on file sizes is then a failed write, as a full disk is, and not the program's end.
    #[cfg(unix)]
    let _ = nix::sys::signal::SigSet::from(nix::sys::signal::Signal::SIGXFSZ).thread_block();
    // Mesa looks for a Wayland display, and libwayland prints an error if it has nowhere to look.
    #[cfg(target_os = "linux")]
    if ["XDG_RUNTIME_DIR", "WAYLAND_DISPLAY"]
        .iter()
        .all(|name| std::env::var_os(name).is_none_or(|value| value.is_empty()))
    {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var("WAYLAND_DISPLAY", window::NO_WAYLAND) };
    }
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
        _ if cli.reference.is_wanted() => cli.reference.print(Cli::command()),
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
            let inputs = [&cli.files[..], &cli.compare].concat();
            if let Some(Err(error)) =
                cli.record.as_ref().map(|path| crate::outputs::spare_named(&inputs, path))
            {
                bad_usage(&error.to_string());
            }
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
                cli.test_aids,
            )
        }
    };
    match outcome.and_then(|()| terminal::check_traces()) {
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
            terminal::tell("error", &format!("{error:#}"));
            if error.is::<diff::Regressed>() { diff::Regressed::STATUS.into() } else { ExitCode::FAILURE }
        }
    }
}
