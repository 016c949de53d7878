//! Work on traces of many names or messages, under a small budget and under none.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::meter::{self, Cost};
use crate::report::table::Table;
use crate::report::{Section, text};
use crate::setup::Setup;

const NAMES: u64 = 2_000_000;
const EVENTS: u64 = 20_000_000;
const BUDGET: [&str; 2] = ["--memory", "128MiB"];

pub fn measure(setup: &Setup) -> Result<Section> {
    let (program, scratch) = (&setup.program, &setup.scratch);
    let (named, _) = program.training(scratch, setup.scaled(NAMES), &["--unique-names"])?;
    let json = scratch.file(".json")?;
    program.convert(&named, &json)?;
    let (training, _) = program.training(scratch, setup.scaled(EVENTS), &[])?;
    let mpi = program.generate(scratch, setup.scaled(EVENTS), &["--like", "mpi"])?;
    let works: [(&str, &Path, &[&str]); 5] = [
        ("importing 2M names from JSON", &json, &["info"]),
        ("`analyze findings` of them", &named, &["analyze", "findings"]),
        ("`analyze gpu` of 20M slices", &training, &["analyze", "gpu"]),
        ("`analyze causes` of 20M slices of MPI", &mpi, &["analyze", "causes"]),
        ("`analyze lateness` of those", &mpi, &["analyze", "lateness"]),
    ];
    let mut table = Table::new(&["work", "`--memory 128MiB`", "`--memory 1TiB`"]);
    for (what, file, words) in works {
        eprintln!("budget: {what}");
        let run = |limit: [&str; 2]| -> Result<(serde_json::Value, Cost)> {
            meter::measure(program.command().args(words).arg(file).args(limit).args(["--json", "--no-cache"]))
        };
        let [within, free] = [run(BUDGET)?, run(["--memory", "1TiB"])?];
        ensure!(within.0 == free.0, "{what} depends on the budget");
        let [within, free] = [within, free]
            .map(|(_, cost)| format!("{}, {}", text::time(cost.milliseconds), text::bytes(cost.peak_bytes)));
        table.row(&[what.to_owned(), within, free]);
    }
    Ok(Section::measured_on(&setup.machine).with(table))
}
