//! Measures the built `tracescape` as a subprocess, and writes the figures into the manual.

mod inputs;
mod machine;
mod meter;
mod options;
mod parts;
mod peer;
mod program;
mod report;
mod setup;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};

use crate::options::Options;
use crate::parts::Part;
use crate::report::manual::Manual;
use crate::setup::Setup;

/// Measures Tracescape at scale, and rewrites the marked sections of docs/performance.md
#[derive(Parser)]
#[command(name = "scale")]
struct Cli {
    /// What to measure [default: all]
    #[arg(value_name = "PART")]
    parts: Vec<Part>,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    let outcome = match meter::requested_command() {
        Some(command) => meter::serve(command),
        None => run(Cli::parse()),
    };
    outcome
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(Cli { parts, options }: Cli) -> Result<()> {
    let parts = if parts.is_empty() { Part::value_variants() } else { &parts };
    let manual = (!options.print).then(|| Manual::new(&options.docs));
    if let Some(manual) = &manual {
        parts.iter().try_for_each(|part| manual.check_section(&part.name()))?;
    }
    let setup = Setup::new(&options)?;
    let mut failed = Vec::new();
    for part in parts {
        let name = part.name();
        if !part.suits(&setup) {
            eprintln!("{name}: left as it is, for want of a hardware GPU");
            continue;
        }
        // The other parts' figures are worth having all the same.
        match part.measure(&setup) {
            Ok(section) => {
                println!("### {name}\n\n{}\n", section.markdown());
                manual.iter().try_for_each(|manual| manual.publish(&name, &section))?;
            }
            Err(error) => {
                eprintln!("error: {name}: {error:#}");
                failed.push(name);
            }
        }
    }
    ensure!(failed.is_empty(), "not measured: {}", failed.join(", "));
    Ok(())
}
