//! Filters and the table of statistics, at 100 million events.

use anyhow::{Context, Result};

use crate::program::Bench;
use crate::report::table::{Limit, Table, Targets};
use crate::report::{Section, text};
use crate::setup::Setup;

const EVENTS: u64 = 100_000_000;

pub fn measure(setup: &Setup) -> Result<Section> {
    let file = setup.program.generate(&setup.scratch, setup.scaled(EVENTS), &[])?;
    let paged = setup.program.bench(&file, &["--workbench"])?;
    let in_core = setup.program.bench(&file, &["--workbench", "--in-core"])?;
    report(Section::measured_on(&setup.machine), &[("paged", paged), ("in core", in_core)])
}

/// Each bench with the way that its trace was held.
pub fn report(section: Section, benches: &[(&str, Bench)]) -> Result<Section> {
    let mut targets = Targets::new();
    let mut table = Table::new(&[
        "trace",
        "median frame",
        "name filter",
        "its longest frame",
        "duration filter",
        "table",
        "bare pass",
        "longest frame beside the table",
    ]);
    for (held, bench) in benches {
        let (times, frame) =
            (bench.workbench.as_ref().context("no workbench figures")?, bench.views()[0].p50);
        let what = format!("a name filter's repaint in median 2D frames, {held}");
        targets.check(&what, Ok(times.name_filter.ms / frame), Limit::AtMost(10.0), text::ratio);
        let what = format!("the whole trace's table against a bare pass, {held}");
        targets.check(&what, Ok(times.table_ms / times.bare_pass_ms), Limit::AtMost(3.0), text::ratio);
        let figures = [
            frame,
            times.name_filter.ms,
            times.name_filter.longest_frame_ms,
            times.duration_filter.ms,
            times.table_ms,
            times.bare_pass_ms,
            times.frame_beside_table_ms,
        ];
        let what = format!("{}, {held}", text::short_count(bench.slices));
        table.row(&[what].into_iter().chain(figures.map(text::time)).collect::<Vec<_>>());
    }
    Ok(section.with(targets).with(table))
}
