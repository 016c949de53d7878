//! The command line. Results go to stdout; progress, warnings and errors to stderr.

mod bench;
mod cells;
mod convert;
mod generate;
mod info;
mod render;
mod terminal;

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};
use tracescape_trace::Nanos;

use crate::scene::Origin;
use crate::{text, window};

/// A viewer for huge traces of parallel programs. Without a command, opens the window.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Trace files, or a folder of them, to open as one trace
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Open the built-in demo trace
    #[arg(long, conflicts_with = "files")]
    demo: bool,
    /// Keep the window's state in this file, as JSON, for the window tests
    #[arg(long, hide = true)]
    status_file: Option<PathBuf>,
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
    /// Fly a fixed path through a trace at 1920×1080, and time it
    Bench(bench::Bench),
    /// Write a trace as .tscape or Chrome .json
    Convert(convert::Convert),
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

/// Exits with status 2.
fn bad_usage(message: &str) -> ! {
    Cli::command().error(clap::error::ErrorKind::ValueValidation, message).exit()
}

fn path_ending_in(extensions: &'static [&'static str]) -> impl Fn(&str) -> Result<PathBuf, String> + Clone {
    move |text: &str| {
        let path = PathBuf::from(text);
        let is_known = path
            .extension()
            .is_some_and(|extension| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)));
        if is_known { Ok(path) } else { Err(format!("the name must end in .{}", extensions.join(" or ."))) }
    }
}

const TRACE_EXTENSIONS: &[&str] = &["tscape", "json"];

pub fn run() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.command {
        Some(Command::Info(command)) => command.run(),
        Some(Command::Render(command)) => command.run(),
        Some(Command::Cells(command)) => command.run(),
        Some(Command::Generate(command)) => command.run(),
        Some(Command::Bench(command)) => command.run(),
        Some(Command::Convert(command)) => command.run(),
        None => {
            let input = Input { files: cli.files, demo: cli.demo };
            window::run((input.demo || !input.files.is_empty()).then(|| input.origin()), cli.status_file)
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
            ExitCode::FAILURE
        }
    }
}
