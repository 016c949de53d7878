//! Frames of the terrain and the grid, by ranks and by length; playback; and ten million flows.

use std::path::Path;

use anyhow::Result;

use crate::report::table::{Limit, Table, Targets};
use crate::report::{Section, text};
use crate::setup::Setup;

const RANKS: [u64; 2] = [64, 32_768];
const ITERATIONS: u64 = 40;
const EVENTS: [u64; 2] = [1_000_000, 100_000_000];
const FLOWS: u64 = 10_000_000;
const TERRAIN: [&str; 2] = ["--height", "load"];
const GRID: [&str; 4] = ["--height", "load", "--layout", "grid"];

pub fn measure(setup: &Setup) -> Result<Section> {
    // The median frame of the flight in 3D, and that of its pan.
    let frames = |file: &Path, options: &[&[&str]]| -> Result<[f64; 2]> {
        let bench = setup.program.bench(file, &[&["--frames", "240"], &options.concat()[..]].concat())?;
        Ok([bench.views()[1].p50, bench.views()[1].overview])
    };
    let halo = |ranks: u64, messages: u64| {
        setup.program.generate_with(
            &setup.scratch,
            &["--halo", &ranks.to_string(), "--messages", &messages.to_string()],
        )
    };
    let mut table = Table::new(&["trace", "terrain", "grid", "panning the grid", "playing it"]);
    let mut row = |name: String, file: &Path| -> Result<[f64; 4]> {
        eprintln!("relief: {name}");
        let bare = &["--flows", "false"][..];
        let ([terrain, _], [grid, pan]) = (frames(file, &[&TERRAIN, bare])?, frames(file, &[&GRID, bare])?);
        let times = [terrain, grid, pan, frames(file, &[&GRID, bare, &["--play"]])?[0]];
        table.row(&Vec::from_iter([name].into_iter().chain(times.map(text::time))));
        Ok(times)
    };
    let ranks = [RANKS[0], setup.scaled(RANKS[1]).max(RANKS[0])];
    let mut of_ranks =
        |ranks: u64| row(format!("{} ranks", text::count(ranks)), &halo(ranks, 4 * ITERATIONS * ranks)?);
    let by_ranks = [of_ranks(ranks[0])?, of_ranks(ranks[1])?];
    let events = EVENTS.map(|events| setup.scaled(events));
    let mut of_events = |events: u64| {
        row(
            format!("{} events", text::short_count(events)),
            &setup.program.generate(&setup.scratch, events, &[])?,
        )
    };
    let by_events = [of_events(events[0])?, of_events(events[1])?];

    let mut targets = Targets::new();
    let mut check = |what: String, ratio: f64, most: f64| {
        targets.check(&what, Ok(ratio), Limit::AtMost(most), text::ratio)
    };
    for (nth, name) in ["terrain", "grid"].into_iter().enumerate() {
        let ([few, many], [short, long]) = (ranks.map(text::count), events.map(text::short_count));
        check(format!("{name}, {many} ranks against {few}"), by_ranks[1][nth] / by_ranks[0][nth], 2.0);
        check(format!("{name}, {long} events against {short}"), by_events[1][nth] / by_events[0][nth], 1.5);
    }
    check(
        format!("playback against panning, at {} ranks", text::count(ranks[1])),
        by_ranks[1][3] / by_ranks[1][2],
        1.0,
    );
    let (flows, file) = (text::short_count(setup.scaled(FLOWS)), halo(1_024, setup.scaled(FLOWS))?);
    for height in ["stack", "load"] {
        let [none, all] =
            ["false", "true"].map(|shown| frames(&file, &[&["--height", height, "--flows", shown]]));
        check(format!("{flows} flows against none, with `--height {height}`"), all?[0] / none?[0], 1.5);
    }
    Ok(Section::measured_on(&setup.machine).with(targets).with(table))
}
