//! `analyze causes` against `otf2-print --silent` and against a tenth of its input, and `analyze gpu` against the import.

use anyhow::{Result, ensure};

use super::{import, otf2};
use crate::meter::Cost;
use crate::report::table::Limit::AtMost;
use crate::report::table::{Table, Targets};
use crate::report::{Section, text};
use crate::setup::{ROUNDS, Setup};

pub fn measure(setup: &Setup) -> Result<Section> {
    let folders = [setup.scratch.folder()?, setup.scratch.folder()?];
    let (large, _) = otf2::archive(setup, folders[0].path(), 1)?;
    let (small, _) = otf2::archive(setup, folders[1].path(), 10)?;
    let (training, origin) = import::input(setup)?;
    let analyse = |kind: &str, key: &str, file| {
        let (answer, cost) = setup.program.analyse(kind, file)?;
        ensure!(
            answer[key].as_array().is_some_and(|found| !found.is_empty()),
            "analyze {kind} found no {key}"
        );
        Ok(cost)
    };
    let ([mut causes, mut tenth, mut gpu, mut imported], mut peer) = ([Cost::WORST; 4], None);
    for _ in 0..ROUNDS {
        causes = causes.faster(analyse("causes", "causes", &large)?);
        tenth = tenth.faster(analyse("causes", "causes", &small)?);
        peer = otf2::time_otf2_print(&large)?.into_iter().chain(peer).reduce(f64::min);
        gpu = gpu.faster(analyse("gpu", "operators", &training)?);
        imported = imported.faster(setup.program.info(&training, &["--no-cache"])?.1);
    }

    let (mut targets, mut table) = (Targets::new(), Table::new(&["work", "time", "peak memory"]));
    let against_peer = peer.map(|peer| causes.milliseconds / peer).ok_or("no `otf2-print`");
    targets.check("`causes`, against `otf2-print --silent`", against_peer, AtMost(3.0), text::ratio);
    targets.check(
        "`causes`, against a tenth of the events",
        Ok(causes.milliseconds / tenth.milliseconds),
        AtMost(12.0),
        text::ratio,
    );
    targets.check(
        "`gpu`, against the import alone",
        Ok(gpu.milliseconds / imported.milliseconds),
        AtMost(1.5),
        text::ratio,
    );
    for (work, cost) in [
        ("`analyze causes`", causes),
        ("the same, on a tenth", tenth),
        ("`analyze gpu`", gpu),
        ("its import alone", imported),
    ] {
        table.row(&[work.into(), text::time(cost.milliseconds), text::bytes(cost.peak_bytes)]);
    }
    if let Some(peer) = peer {
        table.row(&["`otf2-print --silent`".into(), text::time(peer), String::new()]);
    }
    Ok(Section::measured_on(&setup.machine)
        .with(format!("The PyTorch file is {origin}."))
        .with(targets)
        .with(table))
}
