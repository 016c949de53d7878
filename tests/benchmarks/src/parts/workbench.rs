//! Filters, and answers for the whole trace and for random ranges, at 1 and 100 million events.

use anyhow::{Context, Result};

use crate::program::{Bench, Ranges};
use crate::report::table::{Limit, Table, Targets};
use crate::report::{Section, text};
use crate::setup::Setup;

const EVENTS: [u64; 2] = [1_000_000, 100_000_000];
const ANSWERS: [&str; 3] = ["table", "flame graph", "utilisation"];

pub fn measure(setup: &Setup) -> Result<Section> {
    let bench = |events: u64| {
        setup
            .program
            .bench(&setup.program.training(&setup.scratch, setup.scaled(events), &[])?.0, &["--workbench"])
    };
    report(Section::measured_on(&setup.machine), &[bench(EVENTS[0])?, bench(EVENTS[1])?])
}

/// Of the longest last.
pub fn report(section: Section, benches: &[Bench]) -> Result<Section> {
    let mut targets = Targets::new();
    let mut table = Table::new(&[
        "events",
        "median frame",
        "name filter",
        "its longest frame",
        "duration filter",
        "first table",
        "bare pass",
        "longest frame beside a scan",
    ]);
    let (mut of_ranges, mut first) = (Table::new(&[&["a random range of"][..], &ANSWERS].concat()), None);
    for bench in benches {
        let (times, frame) =
            (bench.workbench.as_ref().context("no workbench figures")?, bench.views()[0].p50);
        let (events, Ranges { table_ms, flame_ms, utilisation_ms }) =
            (text::short_count(bench.slices), &times.ranges);
        let what = format!("a name filter's repaint in median 2D frames, at {events}");
        targets.check(&what, Ok(times.name_filter.ms / frame), Limit::AtMost(10.0), text::ratio);
        let what = format!("the whole trace's first table against a bare pass, at {events}");
        let ranges = [*table_ms, *flame_ms, *utilisation_ms];
        if bench.slices >= EVENTS[1] {
            targets.check(&what, Ok(times.table_ms / times.bare_pass_ms), Limit::AtMost(3.0), text::ratio);
        }
        let (fewest, least): &(String, [f64; 3]) = first.get_or_insert((events.clone(), ranges));
        for (nth, answer) in ANSWERS.iter().enumerate().filter(|_| *fewest != events) {
            let what = format!("{answer} of a random range, {events} against {fewest}");
            targets.check(&what, Ok(ranges[nth] / least[nth]), Limit::AtMost(3.0), text::ratio);
        }
        let figures = [
            frame,
            times.name_filter.ms,
            times.name_filter.longest_frame_ms,
            times.duration_filter.ms,
            times.table_ms,
            times.bare_pass_ms,
            times.frame_beside_table_ms,
        ];
        table.row(&Vec::from_iter([events.clone()].into_iter().chain(figures.map(text::time))));
        of_ranges.row(&Vec::from_iter([events].into_iter().chain(ranges.map(text::time))));
    }
    Ok(section.with(targets).with(table).with(of_ranges))
}
