//! A large trace of PyTorch's profiler, against `serde_json` and the peer.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

use crate::inputs::{pytorch, repeat, size_of_file};
use crate::meter::Cost;
use crate::peer;
use crate::report::table::Limit::{AtLeast, AtMost};
use crate::report::table::{Table, Targets};
use crate::report::{Section, text};
use crate::setup::{ROUNDS, Setup, fastest};

const BYTES: u64 = 500_000_000;
const ANALYSES: [&str; 10] = [
    "profile",
    "profile --filter arg.stream=7",
    "profile --filter arg:float",
    "callgraph",
    "utilisation",
    "gpu",
    "steps",
    "findings",
    "critical-path",
    "views",
];

struct Race {
    ours: Cost,
    serde_json_ms: f64,
    /// Its count of slices and its cost, or why there are none.
    peer: Result<(u64, Cost), &'static str>,
}

pub fn measure(setup: &Setup) -> Result<Section> {
    eprintln!("import: writing the trace");
    let (file, origin) = input(setup)?;
    let (slices, _) = setup.program.info(&file, &["--no-cache"])?;
    let Race { ours, serde_json_ms, peer } = race(setup, &file, slices)?;

    let others = other_ways(setup, &file, slices)?;
    let (mut targets, first) = (Targets::new(), others[2].1);
    let against = |figure: &dyn Fn(Cost) -> f64| peer.map(|(_, theirs)| figure(theirs));
    let what = "a first opening's speed, against `serde_json` skipping the file";
    targets.check(what, Ok(serde_json_ms / first.milliseconds), AtLeast(1.5), text::ratio);
    let speed_up = against(&|theirs| theirs.milliseconds / first.milliseconds);
    targets.check("the same, against the peer", speed_up, AtLeast(15.0), text::ratio);
    let memory = against(&|theirs| first.peak_bytes / theirs.peak_bytes);
    targets.check("its peak memory, against the peer", memory, AtMost(0.2), text::ratio);
    let (command, ratio) = slowest_from_the_cache(setup, &file)?;
    let what = format!("time from the cache against without, at its worst: `{command}`");
    targets.check(&what, Ok(ratio), AtMost(1.0), text::ratio);

    let mut rows = vec![("with `--no-cache`".to_owned(), ours)];
    rows.extend(others);
    if let (Ok((found, theirs)), Some(command)) = (peer, &setup.peer) {
        rows.push((
            format!("the peer, `{}`, which finds {} slices", file_name(command), text::count(found)),
            theirs,
        ));
    }
    let mut table = Table::new(&["reader", "time", "peak memory"]);
    for (reader, cost) in rows {
        table.row(&[reader, text::time(cost.milliseconds), text::bytes(cost.peak_bytes)]);
    }
    table.row(&["`serde_json`, skipping".to_owned(), text::time(serde_json_ms), String::new()]);

    let about = format!(
        "The file is {origin}: {} with {} slices.",
        text::bytes(size_of_file(&file)?),
        text::count(slices)
    );
    Ok(Section::measured_on(&setup.machine).with(about).with(targets).with(table))
}

/// The file, and where its events come from.
pub(super) fn input(setup: &Setup) -> Result<(TempPath, String)> {
    let bytes = setup.scaled(BYTES);
    let Some(real) = &setup.options.pytorch else {
        return Ok((setup.scratch.write(".json", |out| pytorch::write(bytes, out))?, "generated".to_owned()));
    };
    let file = setup.scratch.write(".json", |out| repeat::write(&repeat::read(real)?, bytes, out));
    Ok((
        file.with_context(|| format!("repeating {}", real.display()))?,
        format!("`{}`, repeated", file_name(real)),
    ))
}

/// The three take turns, so that a slow spell of the machine falls on all.
fn race(setup: &Setup, file: &Path, slices: u64) -> Result<Race> {
    let peer = setup.peer.as_ref().map(|_| (0, Cost::WORST)).ok_or("no peer was given");
    let mut race = Race { ours: Cost::WORST, serde_json_ms: f64::INFINITY, peer };
    for round in 1..=ROUNDS {
        eprintln!("import: round {round} of {ROUNDS}");
        race.ours = race.ours.faster(setup.program.import(file, &["--no-cache"], slices)?);
        race.serde_json_ms = race.serde_json_ms.min(peer::skip_with_serde_json(file)?);
        if let (Ok((_, best)), Some(command)) = (race.peer, &setup.peer) {
            race.peer = peer::load(command, file, slices)
                .map(|(found, cost)| (found, best.faster(cost)))
                .inspect_err(|error| eprintln!("warning: {error:#}"))
                .or(Err("the peer failed, or counted otherwise"));
        }
    }
    Ok(race)
}

fn other_ways(setup: &Setup, file: &Path, slices: u64) -> Result<[(String, Cost); 4]> {
    eprintln!("import: gzipped, in little memory, and through the cache");
    let import = |file: &Path, options: &[&str]| setup.program.import(file, options, slices);
    let gzip = setup.scratch.gzip(file)?;
    let gzipped = fastest(|| import(&gzip, &["--no-cache"]))?;
    let bounded = fastest(|| import(file, &["--memory", "64MiB", "--no-cache"]))?;

    let cache = setup.program.cache();
    let first = fastest(|| {
        if cache.exists() {
            fs::remove_dir_all(&cache)?;
        }
        import(file, &[])
    })?;
    let is_cached = fs::read_dir(&cache).is_ok_and(|mut entries| entries.next().is_some());
    let second = fastest(|| import(file, &[]))?;
    let [writing, reading] =
        if is_cached { ["writing the cache", "from the cache"] } else { ["but nothing was cached"; 2] };
    Ok([
        (format!("the same, gzipped to {}", text::bytes(size_of_file(&gzip)?)), gzipped),
        ("the same, with `--memory 64MiB`".to_owned(), bounded),
        (format!("a first opening, {writing}"), first),
        (format!("a second opening, {reading}"), second),
    ])
}

/// The file is in the cache.
fn slowest_from_the_cache(setup: &Setup, file: &Path) -> Result<(&'static str, f64)> {
    let ratio = |command: &'static str| {
        let words = Vec::from_iter(["analyze"].into_iter().chain(command.split(' ')));
        let (cached, imported) = (
            setup.program.run(&words, file)?,
            setup.program.run(&[&words[..], &["--no-cache"]].concat(), file)?,
        );
        ensure!(cached.0 == imported.0, "{command} has another answer from the cache");
        Ok((command, cached.1.milliseconds / imported.1.milliseconds))
    };
    let ratios = ANALYSES.into_iter().map(ratio).collect::<Result<Vec<_>>>()?;
    ratios.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).context("there are analyses")
}

fn file_name(path: &Path) -> impl std::fmt::Display {
    path.file_name().unwrap_or(path.as_os_str()).display()
}
