use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use tracescape_analysis::report::write_json;
use tracescape_cli::options::{Input, TimeRange, bad_usage};
use tracescape_cli::terminal;
use tracescape_core::{Layer, Nanos, Trace, TrackId, paging, text};
use tracescape_formats::Opener;
use tracescape_shaders::{BinReader, Gpu, Lane, MAX_LEVEL, Paint, Source, Store};

/// Of all rows together.
const MAX_CELLS: u64 = 50_000_000;

#[derive(clap::Args)]
pub struct Cells {
    #[command(flatten)]
    input: Input,
    /// Bins of 2^L ns
    #[arg(long, value_name = "L", value_parser = clap::value_parser!(u32).range(0..=i64::from(MAX_LEVEL)))]
    level: u32,
    #[command(flatten)]
    range: TimeRange,
    /// Use the CPU twins of the GPU's passes
    #[arg(long)]
    cpu: bool,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    adapter: String,
    level: u32,
    bin_ns: u64,
    rows: Vec<ReportRow<'a>>,
}

#[derive(Serialize)]
struct ReportRow<'a> {
    track: Vec<&'a str>,
    depth: u32,
    first_bin: u64,
    busy: Vec<f32>,
    name: Vec<Option<&'a str>>,
    longest_ns: Vec<Nanos>,
}

impl Cells {
    pub fn run(self, opener: &Opener) -> anyhow::Result<()> {
        self.range.check();
        let gpu = (!self.cpu).then(Gpu::headless).transpose()?;
        let trace = Arc::new(terminal::read(&self.input.origin(), opener)?);
        let (bins, source) = (self.bins(&trace), Source::new(trace.clone()));
        let (adapter, rows) = match &gpu {
            Some(gpu) => {
                let store = Store::new(gpu, source.clone(), &Paint::by_name(source.trace()));
                (gpu.name(), self.rows(&trace, BinReader::on_gpu(gpu, &store), bins)?)
            }
            None => ("CPU twin".to_owned(), self.rows(&trace, BinReader::on_cpu(&source), bins)?),
        };
        paging::check(&trace)?;
        let report = Report { adapter, level: self.level, bin_ns: 1 << self.level, rows };
        // Millions of cells are written as they come, in columns of a fixed width.
        terminal::print(|out| if self.json { write_json(&report, out) } else { table(&report, out) })
    }

    /// Those that touch the range. A range far past the trace's end stops there if it must.
    fn bins(&self, trace: &Trace) -> Range<u64> {
        let time = self.range.within(trace.duration());
        let rows: u64 = trace.tracks().iter().map(|track| track.rows().len() as u64).sum();
        let up_to = |end: Nanos| time.start as u64 >> self.level..(end as u64).div_ceil(1 << self.level);
        let candidates = [up_to(time.end), up_to(time.end.min(trace.duration() + 1).max(time.start))];
        let fits = |bins: &Range<u64>| (bins.end - bins.start).saturating_mul(rows) <= MAX_CELLS;
        candidates.into_iter().find(fits).unwrap_or_else(|| {
            bad_usage(&format!(
                "that is more than {}: raise --level, or narrow --from and --to",
                text::counted(MAX_CELLS, "cell")
            ))
        })
    }

    fn rows<'a>(
        &self,
        trace: &'a Trace,
        mut reader: BinReader,
        bins: Range<u64>,
    ) -> anyhow::Result<Vec<ReportRow<'a>>> {
        let mut rows = Vec::new();
        for (index, track) in trace.tracks().iter().enumerate() {
            for depth in 0..track.rows().len() as u32 {
                let lane = Lane::new(index..index + 1, Layer::Depth(depth));
                let cells = reader.read(&lane, self.level, bins.clone())?;
                rows.push(ReportRow {
                    track: trace.path(TrackId::new(index)),
                    depth,
                    first_bin: bins.start,
                    busy: cells.iter().map(|cell| cell.busy).collect(),
                    name: cells.iter().map(|cell| cell.name.map(|label| trace.name(label))).collect(),
                    longest_ns: cells.iter().map(|cell| cell.longest).collect(),
                });
            }
        }
        Ok(rows)
    }
}

fn table(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let bin = text::duration(report.bin_ns as f64);
    writeln!(out, "Bins of {bin} on {}; empty ones are left out.", report.adapter)?;
    for row in report.rows.iter().filter(|row| row.name.iter().any(Option::is_some)) {
        writeln!(out, "\n{}, depth {}", text::printable(&row.track.join(" / ")), row.depth)?;
        writeln!(out, "{:>14}  {:>11}  {:>9}  name", "bin", "busy", "longest")?;
        for (index, name) in row.name.iter().enumerate().filter_map(|(index, name)| Some((index, (*name)?))) {
            let (busy, longest) =
                (text::percent(row.busy[index].into()), text::duration(row.longest_ns[index] as f64));
            let bin = row.first_bin + index as u64;
            writeln!(out, "{bin:>14}  {busy:>11}  {longest:>9}  {}", text::short_name(name))?;
        }
    }
    Ok(())
}
