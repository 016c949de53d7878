//! The flight and the workbench on a hardware GPU.

use anyhow::Result;

use super::workbench;
use crate::program::Bench;
use crate::report::table::{Limit, Table, Targets};
use crate::report::{Section, text};
use crate::setup::Setup;

const HUNDRED_MILLION: u64 = 100_000_000;
const LENGTHS: [u64; 3] = [1_000_000, HUNDRED_MILLION, 1_000_000_000];
/// Enough that the p99 is no single frame's.
const FLIGHT: [&str; 4] = ["--memory", "2GiB", "--frames", "2000"];

pub fn measure(setup: &Setup) -> Result<Section> {
    let mut table = Table::new(&["events", "size", "2D median", "2D p99", "3D median", "3D p99", "complete"]);
    let (mut targets, mut workbenches) = (Targets::new(), Vec::new());
    for events in LENGTHS.into_iter().filter(|&events| events <= setup.options.largest) {
        eprintln!("gpu: {} events", text::short_count(events));
        let file = setup.program.training(&setup.scratch, events, &[])?.0;
        let mut fly = |size: &str, options: &[&str]| -> Result<Bench> {
            let bench = setup.program.bench(&file, &[&FLIGHT, &["--size", size][..], options].concat())?;
            let [flat, solid] = bench.views();
            let times = [flat.p50, flat.p99, solid.p50, solid.p99].map(text::time);
            let complete = text::percent(flat.complete.midpoint(solid.complete));
            table.row(
                &[&[text::short_count(events), size.replace('x', "×")][..], &times, &[complete]].concat(),
            );
            Ok(bench)
        };
        if events == HUNDRED_MILLION {
            workbenches.push(fly("1920x1080", &["--workbench"])?);
            let p99 = fly("3840x2160", &[])?.frame_ms.p99;
            targets.check("p99 frame at 100M events and 3840×2160", Ok(p99), Limit::AtMost(4.0), text::time);
        } else {
            fly("1920x1080", &[])?;
        }
    }
    workbench::report(Section::measured_on(&setup.machine).with(targets).with(table), &workbenches)
}
