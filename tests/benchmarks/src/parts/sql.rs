//! SQL, against the peer's engine on PyTorch's JSON, and against DuckDB on Parquet.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::import;
use super::questions::quoted;
use crate::peer;
use crate::report::table::Limit::{AtLeast, AtMost};
use crate::report::table::{Table, Targets};
use crate::report::{Section, text};
use crate::setup::{Setup, fastest};

const EVENTS: u64 = 100_000_000;
/// Each gives rows of a `value`. `ARG` is how an engine gets the argument `stream` of `slice`. The peer drops a
/// few short calls and nests others wrongly, which would change sums.
const QUERIES: [(&str, &str); 5] = [
    ("group by name", "SELECT max(dur) AS value FROM slice WHERE dur > 0 GROUP BY name"),
    (
        "top by duration",
        "SELECT dur AS value FROM slice WHERE category <> 'Trace' ORDER BY dur DESC LIMIT 100",
    ),
    (
        "parent join",
        "SELECT max(c.dur) AS value FROM slice c JOIN slice p ON c.parent_id = p.id GROUP BY p.name ORDER BY value DESC LIMIT 100",
    ),
    (
        "flow join",
        "SELECT max(b.ts - a.ts) AS value FROM flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in \
         WHERE b.category = 'kernel' GROUP BY b.name",
    ),
    ("argument filter", "SELECT dur AS value FROM slice WHERE ARG"),
];
const BY_NAME: &str = "SELECT sum(calls), sum(total) FROM (SELECT count(*) AS calls, sum(dur) AS total FROM ROWS GROUP BY name)";

/// Its first value, and the milliseconds beyond those of a query that reads nothing.
fn ask(setup: &Setup, sql: &str, file: &Path) -> Result<(serde_json::Value, f64)> {
    let time =
        |sql: &str| fastest(|| Ok(setup.program.run(&["sql", sql], file)?.1)).map(|cost| cost.milliseconds);
    let answer = setup.program.run(&["sql", sql], file)?.0["rows"][0][0].take();
    Ok((answer, time(sql)? - time("SELECT 1")?))
}

pub fn measure(setup: &Setup) -> Result<Section> {
    let (mut targets, mut table) = (Targets::new(), Table::new(&["query", "Tracescape", "the other"]));
    let mut speed_up = Err("no peer was given");
    if let Some(peer) = &setup.peer {
        let (file, mut product) = (import::input(setup)?.0, 1.0);
        for (what, rows) in QUERIES {
            eprintln!("sql: {what}");
            let digest = |argument: &str| {
                let rows = rows.replace("ARG", argument);
                format!("SELECT CAST(count(*) AS TEXT) || ' ' || CAST(sum(value) AS TEXT) FROM ({rows})")
            };
            // The peer's time has neither its start nor its load.
            let opening = fastest(|| Ok(setup.program.run(&["info"], &file)?.1))?.milliseconds;
            let ours =
                fastest(|| Ok(setup.program.run(&["sql", &digest("arg(args, 'stream') = '7'")], &file)?.1))?
                    .milliseconds
                    - opening;
            let answer = setup.program.run(&["sql", &digest("arg(args, 'stream') = '7'")], &file)?.0["rows"]
                [0][0]
                .take();
            let (theirs, their_time) =
                peer::query(peer, &file, &digest("extract_arg(arg_set_id, 'args.stream') = 7"))?;
            ensure!(answer == theirs, "{what}: the peer answers {theirs}, and Tracescape {answer}");
            table.row(&[format!("{what}, against the peer"), text::time(ours), text::time(their_time)]);
            product *= their_time / ours;
        }
        speed_up = Ok(product.powf(1.0 / QUERIES.len() as f64));
    }
    targets.check(
        "speed of five queries against the peer, by geometric mean",
        speed_up,
        AtLeast(5.0),
        text::ratio,
    );

    eprintln!("sql: against DuckDB");
    let file = setup.program.training(&setup.scratch, setup.scaled(EVENTS), &[])?.0;
    let (calls, whole) = ask(setup, &BY_NAME.replace("ROWS", "slice"), &file)?;
    let middle = "slice WHERE ts BETWEEN trace_start() + trace_dur() / 2 AND trace_start() + trace_dur() / 2 + trace_dur() / 100";
    let (_, part) = ask(setup, &BY_NAME.replace("ROWS", middle), &file)?;
    let mut theirs = Err("`--duckdb` was not given");
    if let Some(python) = &setup.options.duckdb {
        let parquet = setup.scratch.file(".parquet")?;
        setup.program.convert(&file, &parquet)?;
        let rows = format!(
            "(SELECT name, duration_ns AS dur FROM {} WHERE kind IN ('slice', 'instant'))",
            quoted(&parquet)
        );
        let rounds = (0..3)
            .map(|_| peer::duckdb(python, &BY_NAME.replace("ROWS", &rows)))
            .collect::<Result<Vec<_>>>()?;
        let (counted, time) =
            rounds.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).context("there are rounds")?;
        ensure!(calls.as_u64() == counted, "DuckDB counts {counted:?}, and Tracescape {calls}");
        theirs = Ok(time);
    }
    let events = text::short_count(setup.scaled(EVENTS));
    table.row(&[
        format!("group {events} by name, against DuckDB"),
        text::time(whole),
        theirs.map(text::time).unwrap_or_default(),
    ]);
    table.row(&["the same, in 1% of the range".to_owned(), text::time(part), String::new()]);
    targets.check(
        "time of a group-by against DuckDB's",
        theirs.map(|theirs| whole / theirs),
        AtMost(1.5),
        text::ratio,
    );
    targets.check("1% of the range against the whole", Ok(part / whole), AtMost(0.05), text::percent);
    Ok(Section::measured_on(&setup.machine).with(targets).with(table))
}
