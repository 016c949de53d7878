//! Tables, filters and Parquet, against DuckDB on the same rows.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::meter::Cost;
use crate::peer;
use crate::report::table::Limit::{AtLeast, AtMost};
use crate::report::table::{Table, Targets};
use crate::report::{Section, text};
use crate::setup::{Setup, fastest};

const EVENTS: u64 = 100_000_000;
const COPIED: u64 = 20_000_000;
/// Each with its query, DuckDB's condition, and how many times as fast it is to be.
const QUESTIONS: [(&str, &str, &str, f64); 4] = [
    ("by name", "", "true", 10.0),
    ("by name, of slices over 1 ms", "dur>1ms", "duration_ns > 1000000", 2.0),
    ("by name, of one correlation", "arg.correlation=123457", "(args ->> 'correlation') = '123457'", 2.0),
    (
        "by name, of kernels with over 100 registers",
        r#"arg."registers per thread">100"#,
        "(args ->> 'registers per thread')::int > 100",
        2.0,
    ),
];

pub(super) fn quoted(path: &Path) -> String {
    format!("'{}'", path.display().to_string().replace('\'', "''"))
}

pub fn measure(setup: &Setup) -> Result<Section> {
    let Some(python) = &setup.options.duckdb else {
        return Ok(Section::default().with("Not measured: `--duckdb` was not given."));
    };
    let (program, mut targets) = (&setup.program, Targets::new());
    let mut table = Table::new(&["work", "Tracescape", "its peak memory", "DuckDB"]);
    let mut row = |what: &str, ours: Cost, theirs: f64| {
        table.row(&[
            what.to_owned(),
            text::time(ours.milliseconds),
            text::bytes(ours.peak_bytes),
            text::time(theirs),
        ])
    };
    let (file, parquet) =
        (program.training(&setup.scratch, setup.scaled(EVENTS), &[])?.0, setup.scratch.file(".parquet")?);
    program.convert(&file, &parquet)?;
    for (what, query, condition, times) in QUESTIONS {
        eprintln!("questions: {what}");
        let ask = || program.run(&["analyze", "profile", "--filter", query], &file);
        let (answer, first) = ask()?;
        let names = answer["names"].as_array().context("a profile has names")?;
        let groups = format!(
            "select count(*) as calls, sum(duration_ns) as total from {} where kind = 'slice' and {condition} group by name",
            quoted(&parquet)
        );
        let (calls, theirs) =
            peer::duckdb(python, &format!("select coalesce(sum(calls), 0), sum(total) from ({groups})"))?;
        ensure!(
            calls == names.iter().map(|name| name["count"].as_u64()).sum(),
            "{what}: DuckDB counts {calls:?}"
        );
        let ours = fastest(|| Ok(ask()?.1))?;
        if query.is_empty() {
            row("by name, the first time", first, theirs);
        }
        row(what, ours, theirs);
        targets.check(&format!("speed {what}"), Ok(theirs / ours.milliseconds), AtLeast(times), text::ratio);
    }

    eprintln!("questions: Parquet");
    let (file, copy) =
        (program.training(&setup.scratch, setup.scaled(COPIED), &[])?.0, setup.scratch.file(".parquet")?);
    let (written, read) = (program.convert(&file, &parquet)?, program.info(&parquet, &["--no-cache"])?.1);
    let (_, theirs) = peer::duckdb(
        python,
        &format!("copy (from {}) to {} (compression zstd)", quoted(&parquet), quoted(&copy)),
    )?;
    for (way, ours) in [("out", written), ("in", read)] {
        let what = format!("Parquet {way}, {} slices", text::short_count(setup.scaled(COPIED)));
        row(&what, ours, theirs);
        targets.check(
            &format!("{what}: time against a copy"),
            Ok(ours.milliseconds / theirs),
            AtMost(2.0),
            text::ratio,
        );
    }
    Ok(Section::measured_on(&setup.machine).with(targets).with(table))
}
