use std::path::PathBuf;

use tracescape_analysis::calls::{self, Comparison, Run, sheets};
use tracescape_common::origin::Origin;
use tracescape_core::Nanos;
use tracescape_core::text;
use tracescape_formats::Opener;

use crate::options::Narrowing;
use crate::terminal;

#[derive(clap::Args)]
pub struct Diff {
    /// The run to compare with: a trace file, or a folder of them
    a: PathBuf,
    /// The later run
    b: PathBuf,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Exit with status 3 if a name's total time grew by more than this percentage of its time in A, or if B
    /// hung, is cut off or lacks A's work
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above: Option<f64>,
    /// Growth by less than this time fails nothing [default: 1% of the work in A]
    #[arg(long, value_name = "TIME", value_parser = text::parse_time, requires = "fail_above")]
    floor: Option<Nanos>,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    /// Print CSV, not a table
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim().trim_end_matches('%').parse().ok();
    percent
        .filter(|percent| (0.0..f64::INFINITY).contains(percent))
        .ok_or("expected a percentage, such as 10")
}

/// The command worked, and found that the second run is worse.
#[derive(Debug)]
pub struct Regressed(String);

impl Regressed {
    pub const STATUS: u8 = 3;
}

impl std::fmt::Display for Regressed {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Regressed {}

impl Diff {
    pub fn run(self, opener: &Opener) -> anyhow::Result<()> {
        self.narrowing.range.check();
        // One after the other, so that each has the whole memory budget.
        let run = |path: &PathBuf| {
            let scope = self.narrowing.scope(terminal::read(&Origin::Files(vec![path.clone()]), opener)?)?;
            let run = terminal::with_progress(|progress| Run::of(&scope, progress))?;
            if run.profile.names.is_empty() {
                terminal::warn(&format!("{}: there is no call to compare", path.display()));
            }
            anyhow::Ok(run)
        };
        let (a, b) = (run(&self.a)?, run(&self.b)?);
        terminal::check_traces()?;
        let comparison = calls::compare(&a.profile, &b.profile);
        let printed = match self.csv {
            true => terminal::print(|out| {
                sheets::of_comparison(&comparison).write_csv(0..comparison.names.len(), out)
            }),
            false => terminal::report(&comparison, self.json, Comparison::report),
        };
        let floor = self.floor.map(|floor| floor as u128);
        let failures = self.fail_above.map(|percent| calls::failures([&a, &b], &comparison, percent, floor));
        // A reader that stops early must not hide the verdict.
        match failures.filter(|failures| !failures.is_empty()) {
            Some(failures) => Err(Regressed(failures.join(". ")).into()),
            None => printed,
        }
    }
}
