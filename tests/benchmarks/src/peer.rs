//! The yardsticks: another viewer's loader, `serde_json`, and DuckDB.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::meter::{self, Cost};

/// Viewers differ a little in what they keep: Perfetto drops slices that overlap.
const SLICE_TOLERANCE: f64 = 0.05;

#[derive(Deserialize)]
struct Load {
    load_ms: f64,
    peak_rss_bytes: f64,
    slices: u64,
}

/// Returns the peer's count of slices, which must be near `slices`, and the cost by its own account.
/// That leaves out its start-up.
pub fn load(peer: &Path, file: &Path, slices: u64) -> Result<(u64, Cost)> {
    let (load, _): (Load, Cost) = meter::measure(Command::new(peer).arg(file))?;
    ensure!(
        load.slices.abs_diff(slices) as f64 <= SLICE_TOLERANCE * slices as f64,
        "the peer found {} slices, and Tracescape {slices}",
        load.slices
    );
    Ok((load.slices, Cost { milliseconds: load.load_ms, peak_bytes: load.peak_rss_bytes }))
}

/// The one text that the query selects, and the milliseconds that it took once the file was loaded.
pub fn query(peer: &Path, file: &Path, sql: &str) -> Result<(String, f64)> {
    #[derive(Deserialize)]
    struct Answer {
        answer: String,
        query_ms: f64,
    }
    let (Answer { answer, query_ms }, _) = meter::measure(Command::new(peer).arg(file).arg(sql))?;
    Ok((answer, query_ms))
}

/// The milliseconds in which `serde_json` reads and skips a file, by the fastest of its ways.
pub fn skip_with_serde_json(file: &Path) -> Result<f64> {
    let ways: [fn(&Path) -> Result<IgnoredAny>; 3] = [
        |file| Ok(serde_json::from_slice(&fs::read(file)?)?),
        |file| Ok(serde_json::from_str(&fs::read_to_string(file)?)?),
        |file| Ok(serde_json::from_reader(BufReader::with_capacity(1 << 16, File::open(file)?))?),
    ];
    ways.into_iter().try_fold(f64::INFINITY, |best, skip| {
        let start = Instant::now();
        skip(file)?;
        Ok(best.min(meter::milliseconds_since(start)))
    })
}

/// The first value of the query's answer, and the milliseconds that it took without starting Python.
pub fn duckdb(python: &Path, query: &str) -> Result<(Option<u64>, f64)> {
    const SCRIPT: &str = "import duckdb, json, sys, time
duckdb.execute('set enable_progress_bar = false')
start = time.perf_counter()
rows = duckdb.execute(sys.argv[1]).fetchall()
print(json.dumps([rows[0][0], 1000 * (time.perf_counter() - start)]))";
    Ok(meter::measure(Command::new(python).args(["-c", SCRIPT, query]))?.0)
}

/// The milliseconds that a statement takes, which finds the file in `path`.
pub fn time_python(python: &Path, imports: &str, statement: &str, file: &Path) -> Result<f64> {
    let script = format!(
        "import contextlib, sys, time; {imports}
path, start = sys.argv[1], time.perf_counter()
with contextlib.redirect_stdout(sys.stderr): {statement}
print(1000 * (time.perf_counter() - start))"
    );
    Ok(meter::measure(Command::new(python).args(["-c", &script]).arg(file))?.0)
}
