//! The same number of events on few tracks and on very many.

use anyhow::Result;

use crate::program::{Bench, VIEW_NAMES};
use crate::report::table::{Limit, Table, Targets};
use crate::report::{Section, text};
use crate::setup::Setup;

const EVENTS: u64 = 10_000_000;
const FEW: u64 = 100;
const MANY: u64 = 100_000;

pub fn measure(setup: &Setup) -> Result<Section> {
    let (events, many_tracks) = (setup.scaled(EVENTS), setup.scaled(MANY));
    let mut table = Table::new(&[
        "tracks",
        "events",
        "2D median",
        "2D complete",
        "3D median",
        "3D complete",
        "open",
        "first picture",
        "peak memory",
    ]);
    let mut bench_on = |tracks: u64| -> Result<Bench> {
        eprintln!("tracks: {}", text::count(tracks));
        let file = setup.program.training(&setup.scratch, events, &["--tracks", &tracks.to_string()])?.0;
        let bench = setup.program.bench(&file, &[])?;
        let [flat, solid] = bench.views();
        table.row(&[
            text::count(tracks),
            text::short_count(events),
            text::time(flat.p50),
            text::percent(flat.complete),
            text::time(solid.p50),
            text::percent(solid.complete),
            text::time(bench.open_ms),
            text::time(bench.first_picture_ms),
            text::bytes(bench.peak_rss_bytes),
        ]);
        Ok(bench)
    };
    let (few, many) = (bench_on(FEW)?, bench_on(many_tracks)?);

    let mut targets = Targets::new();
    for (view, name) in VIEW_NAMES.iter().enumerate() {
        let what = format!("median {name} frame, {} tracks against {FEW}", text::count(many_tracks));
        targets.check(
            &what,
            Ok(many.views()[view].p50 / few.views()[view].p50),
            Limit::AtMost(2.0),
            text::ratio,
        );
    }
    let what = format!("complete first picture, {} tracks against {FEW}", text::count(many_tracks));
    targets.check(&what, Ok(many.first_picture_ms / few.first_picture_ms), Limit::AtMost(5.0), text::ratio);
    Ok(Section::measured_on(&setup.machine).with(targets).with(table))
}
