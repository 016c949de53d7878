use std::io::{self, Write};
use std::path::PathBuf;

use tracescape_trace::Nanos;
use tracescape_trace::paging::Opener;
use tracescape_trace::workbench::calls::{self, Comparison};

use super::calls::{LISTED, print_csv, the_rest};
use super::{Narrowing, terminal};
use crate::calls::sheets::{self, growth};
use crate::scene::Origin;
use crate::sheet::Value;
use crate::text::time;
use crate::text::{self, count, short_name};

const NAMED_REGRESSIONS: usize = 5;

#[derive(clap::Args)]
pub struct Diff {
    /// The run to compare with: a trace file, or a folder of them
    a: PathBuf,
    /// The later run
    b: PathBuf,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Exit with status 3 if a name's total time grew by more than this percentage of its time in A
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

/// The command worked, and found that the second run is slower.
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
        let profile = |path: &PathBuf| {
            let scope = self.narrowing.scope(terminal::read(&Origin::Files(vec![path.clone()]), opener)?);
            let profile = terminal::with_progress(|progress| calls::profile(&scope, progress))?;
            if profile.names.is_empty() {
                terminal::warn(&format!("{}: there is no call to compare", path.display()));
            }
            anyhow::Ok(profile)
        };
        let comparison = calls::compare(&profile(&self.a)?, &profile(&self.b)?);
        let printed = match self.csv {
            true => print_csv(&sheets::of_comparison(&comparison)),
            false => terminal::report(&comparison, self.json, table),
        };
        // A reader that stops early must not hide the verdict.
        self.verdict(&comparison).map_or(printed, |regressed| Err(regressed.into()))
    }

    fn verdict(&self, comparison: &Comparison) -> Option<Regressed> {
        let (percent, floor) =
            (self.fail_above?, self.floor.map_or(comparison.usual_floor_ns(), |floor| floor as u128));
        let mut named: Vec<String> = (comparison.regressions(percent, floor))
            .map(|change| format!("{} ({})", short_name(&change.name), growth(change.a_ns, change.b_ns)))
            .collect();
        let names = text::counted(named.len() as u64, "name");
        if named.len() > NAMED_REGRESSIONS {
            named.splice(NAMED_REGRESSIONS.., ["…".to_owned()]);
        }
        let message =
            format!("{names} grew by over {percent}% and {} or more: {}", time(floor), named.join(", "));
        (!named.is_empty()).then_some(Regressed(message))
    }
}

fn table(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    let Comparison { names, a_work_ns, b_work_ns } = comparison;
    writeln!(out, "work  {} → {}, {}\n", time(*a_work_ns), time(*b_work_ns), growth(*a_work_ns, *b_work_ns))?;
    ["change", "by", "in self", "total A", "total B", "count A", "count B"]
        .iter()
        .try_for_each(|title| write!(out, "{title:>10} "))?;
    writeln!(out, " name")?;
    for change in names.iter().take(LISTED) {
        let [total, own] =
            [change.change_ns(), change.self_change_ns()].map(|more| Value::NanosMore(more).text());
        let by = growth(change.a_ns, change.b_ns);
        let cells = [
            total,
            by,
            own,
            time(change.a_ns),
            time(change.b_ns),
            count(change.a_count),
            count(change.b_count),
        ];
        cells.iter().try_for_each(|cell| write!(out, "{cell:>10} "))?;
        writeln!(out, " {}", short_name(&change.name))?;
    }
    the_rest(names.len(), "--csv or --json", out)
}
