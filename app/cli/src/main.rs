use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use tracescape_cli::Command;

use tracescape_cli::options::{Limits, bad_usage};
use tracescape_cli::reference::Reference;

/// The commands of Tracescape that need no graphics, for a machine such as a cluster's login node.
#[derive(Parser)]
#[command(version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    reference: Reference,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    tracescape_cli::run(|| match cli.command {
        _ if cli.reference.is_wanted() => cli.reference.print(Cli::command()),
        Some(command) => command.run(&cli.limits),
        None => bad_usage("a command is needed; --help lists them"),
    })
}
