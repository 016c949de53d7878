//! Trace length against open time, frame time and memory.

use std::collections::BTreeMap;

use anyhow::Result;
use plotters::style::RGBColor;

use crate::inputs::size_of_file;
use crate::meter::Cost;
use crate::program::{Bench, VIEW_NAMES};
use crate::report::plot::{BLUE, ORANGE, Plot, Series};
use crate::report::table::Limit::{AtLeast, AtMost};
use crate::report::table::{Table, Targets};
use crate::report::{Section, text};
use crate::setup::Setup;

const SHORTEST: u64 = 10_000;
const MILLION: u64 = 1_000_000;
const HUNDRED_MILLION: u64 = 100_000_000;
const BILLION: u64 = 1_000_000_000;
const LENGTHS: [u64; 6] = [SHORTEST, 100_000, MILLION, 10_000_000, HUNDRED_MILLION, BILLION];
const BUDGET: [&str; 2] = ["--memory", "2GiB"];
const LEFT_OUT: &str = "beyond `--largest`";

/// What was measured on one file.
struct Length {
    file_bytes: f64,
    paged: Bench,
    raw: Option<Bench>,
    /// Of a plain generated trace as long, which has hardly anything but slices.
    in_core: Option<Bench>,
    /// Of generating it, and of its table and findings.
    others: Vec<(&'static str, Cost)>,
}

type Lengths = BTreeMap<u64, Length>;

pub fn measure(setup: &Setup) -> Result<Section> {
    let lengths = LENGTHS
        .into_iter()
        .filter(|&events| events <= setup.options.largest)
        .map(|events| Ok((events, measure_length(setup, events)?)))
        .collect::<Result<Lengths>>()?;
    let section = Section::measured_on(&setup.machine)
        .with(targets(&lengths))
        .with(opening_table(&lengths))
        .with(frame_table(&lengths))
        .with(command_table(&lengths));
    plots(&lengths).iter().try_fold(section, |section, (name, plot)| section.with_plot(name, plot))
}

fn measure_length(setup: &Setup, events: u64) -> Result<Length> {
    eprintln!("lengths: {} events", text::short_count(events));
    let (program, (file, generated)) = (&setup.program, setup.program.training(&setup.scratch, events, &[])?);
    let in_core =
        || program.bench(&program.generate(&setup.scratch, events, &[])?, &["--in-core", "--frames", "2"]);
    let mut length = Length {
        file_bytes: size_of_file(&file)?,
        paged: program.bench(&file, &BUDGET)?,
        raw: (events == MILLION)
            .then(|| program.bench(&file, &["--level", "raw", "--frames", "16"]))
            .transpose()?,
        in_core: [SHORTEST, HUNDRED_MILLION].contains(&events).then(in_core).transpose()?,
        others: vec![("generate", generated)],
    };
    for (what, kind) in [("table", "profile"), ("table again", "profile"), ("findings", "findings")] {
        length.others.push((what, program.run(&[&["analyze", kind][..], &BUDGET].concat(), &file)?.1));
    }
    Ok(length)
}

fn targets(lengths: &Lengths) -> Targets {
    let paged = |events: u64| lengths.get(&events).map(|length| &length.paged).ok_or(LEFT_OUT);
    let extra = |events: u64, pick: fn(&Length) -> Option<&Bench>| {
        lengths.get(&events).and_then(pick).ok_or(LEFT_OUT)
    };
    let against_million =
        |events: u64, figure: &dyn Fn(&Bench) -> f64| Ok(figure(paged(events)?) / figure(paged(MILLION)?));
    let mut targets = Targets::new();

    for (events, limit) in [(HUNDRED_MILLION, 1.5), (BILLION, 1.25)] {
        for (view, name) in VIEW_NAMES.iter().enumerate() {
            let what = format!("median {name} frame, {} events against 1M", text::short_count(events));
            let ratio = against_million(events, &|bench| bench.views()[view].p50);
            targets.check(&what, ratio, AtMost(limit), text::ratio);
        }
    }
    for (view, name) in VIEW_NAMES.iter().enumerate() {
        let complete = paged(BILLION).map(|bench| bench.views()[view].complete);
        targets.check(&format!("complete {name} frames at 1B"), complete, AtLeast(0.9), text::percent);
    }
    for (view, name) in VIEW_NAMES.iter().enumerate() {
        let worst = [MILLION, HUNDRED_MILLION, BILLION].into_iter().try_fold(0.0, |worst: f64, events| {
            paged(events).map(|bench| worst.max(bench.views()[view].p99 / bench.views()[view].p50))
        });
        let what = format!("p99 {name} frame against its median, the worst of 1M, 100M and 1B");
        targets.check(&what, worst, AtMost(3.0), text::ratio);
    }
    for (view, name) in VIEW_NAMES.iter().enumerate() {
        let ratio = extra(MILLION, |length| length.raw.as_ref())
            .and_then(|raw| Ok(raw.views()[view].overview / paged(MILLION)?.views()[view].overview));
        let what = format!("{name} overview frame at 1M, raw against aggregated");
        targets.check(&what, ratio, AtLeast(25.0), text::ratio);
    }

    let first_picture = against_million(BILLION, &|bench| bench.first_picture_ms);
    targets.check("first picture, 1B events against 1M", first_picture, AtMost(3.0), text::ratio);
    let peak = |length: &Length| {
        length.others.iter().map(|own| own.1.peak_bytes).fold(length.paged.peak_rss_bytes, f64::max)
    };
    let peak = lengths.get(&BILLION).map(peak).ok_or(LEFT_OUT);
    targets.check(
        "peak memory at 1B events: generate, fly, table, findings",
        peak,
        AtMost(f64::from(3_u32 << 30)),
        text::gibibytes,
    );
    let in_core = |events: u64| extra(events, |length| length.in_core.as_ref());
    let per_slice = in_core(HUNDRED_MILLION).and_then(|long| {
        let short = in_core(SHORTEST)?;
        Ok((long.peak_rss_bytes - short.peak_rss_bytes) / (long.slices - short.slices) as f64)
    });
    targets.check("memory for a slice in core, at 100M", per_slice, AtMost(24.0), text::bytes);
    targets
}

fn opening_table(lengths: &Lengths) -> Table {
    let mut table = Table::new(&["events", "file", "open", "first picture", "peak memory"]);
    for (&events, Length { file_bytes, paged, .. }) in lengths {
        table.row(&[
            text::short_count(events),
            text::bytes(*file_bytes),
            text::time(paged.open_ms),
            text::time(paged.first_picture_ms),
            text::bytes(paged.peak_rss_bytes),
        ]);
    }
    table
}

fn frame_table(lengths: &Lengths) -> Table {
    let mut table =
        Table::new(&["events", "2D median", "2D p99", "2D complete", "3D median", "3D p99", "3D complete"]);
    for (&events, length) in lengths {
        let views = length
            .paged
            .views()
            .map(|view| [text::time(view.p50), text::time(view.p99), text::percent(view.complete)]);
        table.row(&[&[text::short_count(events)], views.as_flattened()].concat());
    }
    table
}

fn command_table(lengths: &Lengths) -> Table {
    let names = lengths.values().take(1).flat_map(|length| &length.others).map(|own| own.0);
    let mut table = Table::new(&Vec::from_iter(["events"].into_iter().chain(names)));
    for (&events, length) in lengths.range(MILLION..) {
        let costs = length
            .others
            .iter()
            .map(|(_, cost)| format!("{}, {}", text::time(cost.milliseconds), text::bytes(cost.peak_bytes)));
        table.row(&Vec::from_iter([text::short_count(events)].into_iter().chain(costs)));
    }
    table
}

fn plots(lengths: &Lengths) -> [(&'static str, Plot); 3] {
    let solid = |name: &'static str, colour: RGBColor, figure: fn(&Length) -> f64| Series {
        name,
        colour,
        is_dashed: false,
        values: lengths.values().map(figure).collect(),
    };
    let dashed = |name: &'static str, colour: RGBColor, figure: fn(&Length) -> f64| Series {
        is_dashed: true,
        ..solid(name, colour, figure)
    };
    let plot = |title: &'static str, show: fn(f64) -> String, series: Vec<Series>| Plot {
        title,
        show,
        lengths: lengths.keys().copied().collect(),
        series,
    };
    let opening = vec![
        solid("first picture", BLUE, |length| length.paged.first_picture_ms),
        solid("open", ORANGE, |length| length.paged.open_ms),
    ];
    let frames = vec![
        dashed("3D p99", ORANGE, |length| length.paged.views()[1].p99),
        solid("3D median", ORANGE, |length| length.paged.views()[1].p50),
        dashed("2D p99", BLUE, |length| length.paged.views()[0].p99),
        solid("2D median", BLUE, |length| length.paged.views()[0].p50),
    ];
    let memory = vec![
        solid("peak memory", BLUE, |length| length.paged.peak_rss_bytes),
        dashed("file size", ORANGE, |length| length.file_bytes),
    ];
    [
        ("open", plot("Open time", text::time, opening)),
        ("frames", plot("Frame time", text::time, frames)),
        ("memory", plot("Memory", text::bytes, memory)),
    ]
}
