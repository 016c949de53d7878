//! The logical structure of a halo exchange, and the flight through it in both times.

use anyhow::{Context, Result};

use crate::program::{Bench, VIEW_NAMES};
use crate::report::table::{Limit, Table, Targets};
use crate::report::{Section, text};
use crate::setup::Setup;

const RANKS: u64 = 32_768;
const MESSAGES: u64 = 10_000_000;
const FEW_RANKS: u64 = 64;

pub fn measure(setup: &Setup) -> Result<Section> {
    let mut table = Table::new(&[
        "ranks",
        "messages",
        "structure",
        "staging",
        "physical 2D, 3D",
        "logical 2D, 3D",
        "peak memory",
    ]);
    let mut of = |ranks: u64| -> Result<(f64, [Bench; 2])> {
        eprintln!("steps: {} ranks", text::count(ranks));
        let messages = MESSAGES * ranks / RANKS;
        let options = ["--halo", &ranks.to_string(), "--messages", &messages.to_string()].map(str::to_owned);
        let file = setup.program.generate_with(&setup.scratch, &options.each_ref().map(String::as_str))?;
        let benches = [
            setup.program.bench(&file, &["--frames", "120"])?,
            setup.program.bench(&file, &["--frames", "120", "--logical"])?,
        ];
        let again = || setup.program.bench(&file, &["--frames", "8", "--logical=clusters"]);
        let structures = [benches[1].structure_ms, again()?.structure_ms, again()?.structure_ms];
        let mut structures: Vec<f64> = structures.into_iter().flatten().collect();
        structures.sort_by(f64::total_cmp);
        let (structure, staging) =
            structures.get(1).copied().zip(benches[1].staging_ms).context("no figures of logical time")?;
        let [physical, logical] =
            benches.each_ref().map(|bench| bench.views().map(|view| text::time(view.p50)).join(", "));
        let [ranks, messages] = [ranks, messages].map(text::count);
        table.row(&[
            ranks,
            messages,
            text::time(structure),
            text::time(staging),
            physical,
            logical,
            text::bytes(benches[1].peak_rss_bytes),
        ]);
        Ok((structure, benches))
    };
    let ranks = setup.scaled(RANKS).max(20);
    let (few, tenth, many) = (of(FEW_RANKS)?, of(ranks / 10)?, of(ranks)?);
    let mut targets = Targets::new();
    targets.check(
        "the structure, against that of a tenth the size",
        Ok(many.0 / tenth.0),
        Limit::AtMost(12.0),
        text::ratio,
    );
    let [peak, of_tenth] = [&many, &tenth].map(|own| own.1[1].peak_rss_bytes);
    targets.check(
        "peak memory in logical time",
        Ok(peak),
        Limit::AtMost(f64::from(3_u32 << 29)),
        text::gibibytes,
    );
    targets.check(
        "the same, against a tenth the size",
        Ok(peak / of_tenth),
        Limit::AtMost(12.0),
        text::ratio,
    );
    for (time, title) in ["physical", "logical"].into_iter().enumerate() {
        for (view, name) in VIEW_NAMES.iter().enumerate() {
            let what = format!("median {name} frame in {title} time, against {FEW_RANKS} ranks");
            let [few, many] = [&few, &many].map(|own| own.1[time].views()[view].p50);
            targets.check(&what, Ok(many / few), Limit::AtMost(2.0), text::ratio);
        }
    }
    Ok(Section::measured_on(&setup.machine).with(targets).with(table))
}
