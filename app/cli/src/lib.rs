//! The commands that need no graphics adapter. Results go to stdout; progress, warnings and errors to stderr.
//!
//! They are a part of `tracescape`, and a program of their own for a machine without graphics.

mod analyze;
mod convert;
mod diff;
mod generate;
mod graph;
mod info;
pub mod options;
pub mod reference;
pub mod report;
mod sql;
pub mod terminal;

use std::io;
use std::process::ExitCode;

use options::Limits;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Summarise a trace
    Info(info::Info),
    /// Explain a trace: profile, call graph, findings, critical path, utilisation, views and more
    Analyze(analyze::Analyze),
    /// Answer a query in SQL
    Sql(sql::Sql),
    /// Compare two runs, name by name
    Diff(diff::Diff),
    /// Write a page to send, with the summary, the findings and the top tables
    Report(report::Report),
    /// Write a trace as .tscape, Chrome .json or .parquet
    Convert(convert::Convert),
    /// Draw a skeleton program's dataflow graph as SVG or DOT
    Graph(graph::Graph),
    /// Write a seeded, lifelike trace of any size
    Generate(generate::Generate),
    /// Answer another Tracescape on stdin and stdout. That starts it, through ssh, to open HOST:PATH
    Serve,
}

impl Command {
    pub fn run(self, limits: &Limits) -> anyhow::Result<()> {
        let opener = || limits.opener(&limits.corrections());
        match self {
            Self::Sql(command) => command.run(&opener()),
            // The near side's budget and rules hold.
            Self::Serve => Ok(tracescape_remote::serve(io::stdin(), io::stdout(), |memory| {
                limits.opener_within(memory)
            })?),
            Self::Info(command) => command.run(&opener()),
            Self::Analyze(command) => command.run(&opener()),
            Self::Diff(command) => command.run(&opener()),
            Self::Report(command) => command.run(&opener(), None),
            Self::Convert(command) => command.run(&opener()),
            Self::Graph(command) => command.run(&opener()),
            Self::Generate(command) => {
                // It keeps within the budget too.
                opener();
                command.run()
            }
        }
    }
}

/// Runs a program's work, and tells of its failure. No other thread may have been started yet.
pub fn run(work: impl FnOnce() -> anyhow::Result<()>) -> ExitCode {
    // A limit on file sizes is then a failed write, as a full disk is, and not the program's end.
    #[cfg(unix)]
    let _ = nix::sys::signal::SigSet::from(nix::sys::signal::Signal::SIGXFSZ).thread_block();
    match work().and_then(|()| terminal::check_traces()) {
        Ok(()) => ExitCode::SUCCESS,
        // A reader such as `head` has all it wants.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            tracescape_common::tell("error", &format!("{error:#}"));
            if error.is::<diff::Regressed>() { diff::Regressed::STATUS.into() } else { ExitCode::FAILURE }
        }
    }
}
