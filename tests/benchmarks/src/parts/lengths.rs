//! Trace length against open time, frame time and memory.

use std::collections::BTreeMap;

use anyhow::Result;
use plotters::style::RGBColor;

use crate::inputs::size_of_file;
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
const LEFT_OUT: &str = "beyond `--largest`";

/// What was measured on one file.
struct Length {
    file_bytes: f64,
    paged: Bench,
    raw: Option<Bench>,
    in_core: Option<Bench>,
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
        .with(frame_table(&lengths));
    plots(&lengths).iter().try_fold(section, |section, (name, plot)| section.with_plot(name, plot))
}

fn measure_length(setup: &Setup, events: u64) -> Result<Length> {
    eprintln!("lengths: {} events", text::short_count(events));
    let file = setup.program.generate(&setup.scratch, events, &[])?;
    let bench_if = |is_wanted: bool, options: &[&str]| {
        is_wanted.then(|| setup.program.bench(&file, options)).transpose()
    };
    Ok(Length {
        file_bytes: size_of_file(&file)?,
        paged: setup.program.bench(&file, &["--memory", "2GiB"])?,
        raw: bench_if(events == MILLION, &["--level", "raw", "--frames", "16"])?,
        in_core: bench_if([SHORTEST, HUNDRED_MILLION].contains(&events), &["--in-core", "--frames", "2"])?,
    })
}

fn targets(lengths: &Lengths) -> Targets {
    let paged = |events: u64| lengths.get(&events).map(|length| &length.paged).ok_or(LEFT_OUT);
    let extra = |events: u64, pick: fn(&Length) -> Option<&Bench>| {
        lengths.get(&events).and_then(pick).ok_or(LEFT_OUT)
    };
    let against_million =
        |events: u64, figure: &dyn Fn(&Bench) -> f64| Ok(figure(paged(events)?) / figure(paged(MILLION)?));
    let mut targets = Targets::new();

    for (events, limit) in [(HUNDRED_MILLION, 1.5), (BILLION, 2.0)] {
        for (view, name) in VIEW_NAMES.iter().enumerate() {
            let what = format!("median {name} frame, {} events against 1M", text::short_count(events));
            let ratio = against_million(events, &|bench| bench.views()[view].p50);
            targets.check(&what, ratio, AtMost(limit), text::ratio);
        }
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
    let peak = paged(BILLION).map(|bench| bench.peak_rss_bytes);
    targets.check("peak memory at 1B events", peak, AtMost(f64::from(3_u32 << 30)), text::gibibytes);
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
