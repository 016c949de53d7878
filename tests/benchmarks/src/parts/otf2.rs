//! The import of an OTF2 archive, against `otf2-print --silent`, which only reads it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::inputs::halo;
use crate::meter::{Cost, milliseconds_since};
use crate::report::table::Limit::AtLeast;
use crate::report::table::{Table, Targets};
use crate::report::{Section, text};
use crate::setup::{ROUNDS, Setup};

const EVENTS: u64 = 10_000_000;
const RANKS: u64 = 64;

/// None if it is not installed.
pub(super) fn time_otf2_print(anchor: &Path) -> Result<Option<f64>> {
    let start = Instant::now();
    let output = match Command::new("otf2-print").arg("--silent").arg(anchor).output() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        output => output?,
    };
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success() && complaint.is_empty(), "otf2-print: {complaint}");
    Ok(Some(milliseconds_since(start)))
}

/// With so many times fewer events. Gives its anchor file and its slices.
pub(super) fn archive(setup: &Setup, folder: &Path, fewer: u64) -> Result<(PathBuf, u64)> {
    let rounds = setup.scaled(EVENTS / fewer).div_ceil(RANKS * halo::EVENTS_A_ROUND);
    Ok((halo::write(folder, RANKS, rounds)?, RANKS * (rounds * halo::SLICES_A_ROUND + 1)))
}

pub fn measure(setup: &Setup) -> Result<Section> {
    let folder = setup.scratch.folder()?;
    let (anchor, slices) = archive(setup, folder.path(), 1)?;
    let (mut own, mut peer) = (Cost::WORST, None);
    for _ in 0..ROUNDS {
        own = own.faster(setup.program.import(&anchor, &["--no-cache"], slices)?);
        peer = time_otf2_print(&anchor)?.into_iter().chain(peer).reduce(f64::min);
    }
    let (mut targets, mut table) = (Targets::new(), Table::new(&["reader", "time", "peak memory"]));
    let ratio = peer.map(|peer| peer / own.milliseconds).ok_or("no `otf2-print`");
    targets.check("speed, against `otf2-print --silent`", ratio, AtLeast(2.0), text::ratio);
    table.row(&[
        "`tracescape info --no-cache`".into(),
        text::time(own.milliseconds),
        text::bytes(own.peak_bytes),
    ]);
    if let Some(peer) = peer {
        table.row(&["`otf2-print --silent`".into(), text::time(peer), String::new()]);
    }
    Ok(Section::measured_on(&setup.machine).with(targets).with(table))
}
