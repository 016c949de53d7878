//! Whether an import's time and memory grow linearly, whatever the trace's shape.

use anyhow::Result;

use crate::inputs::shapes::Shape;
use crate::meter::Cost;
use crate::report::table::{Limit, Measured, Table, Targets};
use crate::report::{Section, text};
use crate::setup::{Setup, fastest};

const EVENTS: u64 = 500_000;
const FACTOR: u64 = 10;
/// Leaves room for a sort and for noise. Quadratic growth would be 100.
const LINEAR: Limit = Limit::AtMost(1.5 * FACTOR as f64);

pub fn measure(setup: &Setup) -> Result<Section> {
    let sizes = [setup.scaled(EVENTS), FACTOR * setup.scaled(EVENTS)];
    let [few, many] = sizes.map(text::short_count);
    let footprint = import(setup, Shape::Ordered, 1)?;
    let mut targets = Targets::new();
    let mut table = Table::new(&[
        "events",
        &format!("time, {few}"),
        &format!("time, {many}"),
        &format!("memory, {few}"),
        &format!("memory, {many}"),
    ]);
    for shape in Shape::ALL {
        let label = shape.label();
        eprintln!("growth: {label}");
        let costs = [import(setup, shape, sizes[0])?, import(setup, shape, sizes[1])?];
        let times = costs.map(|cost| cost.milliseconds);
        let memories = costs.map(|cost| (cost.peak_bytes - footprint.peak_bytes).max(0.0));
        for (figure, pair) in [("time", times), ("memory", memories)] {
            targets.check(
                &format!("{label}: {figure}, {many} against {few}"),
                growth(pair),
                LINEAR,
                text::ratio,
            );
        }
        table.row(&[&[label.to_owned()][..], &times.map(text::time), &memories.map(text::bytes)].concat());
    }
    let note = format!(
        "A file of one event takes {} and {}. That memory is taken off; the time is not.",
        text::time(footprint.milliseconds),
        text::bytes(footprint.peak_bytes)
    );
    Ok(Section::measured_on(&setup.machine).with(targets).with(table).with(note))
}

fn import(setup: &Setup, shape: Shape, events: u64) -> Result<Cost> {
    let file = setup.scratch.write(".json", |out| shape.write(events, out))?;
    fastest(|| setup.program.import(&file, &["--no-cache"], events))
}

fn growth([small, large]: [f64; 2]) -> Measured {
    if small > 0.0 { Ok(large / small) } else { Err("too small to tell") }
}
