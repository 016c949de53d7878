//! The import of other profilers' files: against a tenth of each, against Chrome's JSON, and against their own readers.

use std::path::Path;

use anyhow::{Result, ensure};

use super::import;
use crate::inputs::formats::{ALL, Format, PARAVER, PARAVER_NAMES, XPLANE};
use crate::inputs::size_of_file;
use crate::meter::Cost;
use crate::peer;
use crate::report::table::Limit::{AtLeast, AtMost};
use crate::report::table::{Table, Targets};
use crate::report::{Section, text};
use crate::setup::{Setup, fastest};

const BUDGET: (&str, f64) = ("512MiB", (512 << 20) as f64);

/// Each reads the file `path`. Its imports are not timed. PyPOP uses a name that NumPy has dropped.
const READERS: [(Format, &str, &str, f64); 2] = [
    (
        XPLANE,
        "from xprof.convert.raw_to_tool_data import xspace_to_tool_data as read",
        "assert read([path], 'trace_viewer', {'use_saved_result': False})[0]",
        5.0,
    ),
    (
        PARAVER,
        "import numpy; numpy.int = int; from pypop.prv import PRV",
        "assert len(PRV(path, ignore_cache=True).state)",
        10.0,
    ),
];

fn import_of(setup: &Setup, file: &Path) -> Result<(u64, Cost)> {
    let (info, cost) = setup.program.run(&["info", "--no-cache", "--memory", BUDGET.0], file)?;
    Ok((["slices", "samples"].iter().filter_map(|&key| info[key].as_u64()).sum(), cost))
}

/// In a folder of its own, since other readers leave files beside it.
fn with_file<T>(
    setup: &Setup,
    format: &Format,
    fewer: u64,
    then: impl FnOnce(&Path, Cost) -> Result<T>,
) -> Result<T> {
    let (mut events, folder) = (0, setup.scratch.folder()?);
    let file = setup.scratch.write(format.suffix, |out| {
        Ok((format.write)(setup.scaled(format.records / fewer), out).map(|own| events = own)?)
    })?;
    let path = folder.path().join(format!("run{}", format.suffix));
    file.persist(&path)?;
    if format.name == PARAVER.name {
        std::fs::write(path.with_extension("pcf"), PARAVER_NAMES)?;
    }
    let cost = fastest(|| {
        let (found, cost) = import_of(setup, &path)?;
        ensure!(found == events, "{}: {found} slices and samples were found, not {events}", format.name);
        Ok(cost)
    })?;
    then(&path, cost)
}

pub fn measure(setup: &Setup) -> Result<Section> {
    let json = import::input(setup)?.0;
    let json_speed = size_of_file(&json)? / fastest(|| Ok(import_of(setup, &json)?.1))?.milliseconds;
    drop(json);
    let (mut targets, mut table) =
        (Targets::new(), Table::new(&["format", "file", "time", "against a tenth", "peak memory"]));
    let (mut growth, mut peak) = (0.0_f64, 0.0_f64);
    for format in &ALL {
        eprintln!("formats: {}", format.name);
        let reader = READERS.iter().find(|reader| reader.0.name == format.name);
        // The other readers would take minutes and gigabytes for the whole.
        let tenth = with_file(setup, format, 10, |file, cost| {
            if let Some(&(_, imports, statement, least)) = reader {
                let theirs = setup
                    .options
                    .readers
                    .as_ref()
                    .map(|python| peer::time_python(python, imports, statement, file))
                    .transpose()?;
                let ratio =
                    theirs.map(|theirs| theirs / cost.milliseconds).ok_or("`--readers` was not given");
                targets.check(
                    &format!("{}, against its own reader", format.name),
                    ratio,
                    AtLeast(least),
                    text::ratio,
                );
            }
            Ok(cost)
        })?;
        let (bytes, whole) = with_file(setup, format, 1, |file, cost| Ok((size_of_file(file)?, cost)))?;
        if format.is_text {
            let what = format!("{}, bytes a second against Chrome's JSON", format.name);
            targets.check(&what, Ok(bytes / whole.milliseconds / json_speed), AtLeast(0.5), text::ratio);
        }
        let ratio = whole.milliseconds / tenth.milliseconds;
        table.row(&[
            format.name.to_owned(),
            text::bytes(bytes),
            text::time(whole.milliseconds),
            text::ratio(ratio),
            text::bytes(whole.peak_bytes),
        ]);
        (growth, peak) = (growth.max(ratio), peak.max(whole.peak_bytes));
    }
    targets.check("ten times the input, the worst", Ok(growth), AtMost(12.0), text::ratio);
    targets.check(
        &format!("peak memory under `--memory {}`, the worst", BUDGET.0),
        Ok(peak),
        AtMost(BUDGET.1),
        text::bytes,
    );
    Ok(Section::measured_on(&setup.machine).with(targets).with(table))
}
