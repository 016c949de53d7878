use tracescape_analysis::report::Report;
use tracescape_analysis::sheet::Value;
use tracescape_analysis::summary::{Summary, summarise};
use tracescape_core::paging;
use tracescape_core::text::{count, counted, duration};
use tracescape_formats::Opener;

use crate::options::Input;
use crate::terminal;

const LISTED_TRACKS: usize = 64;
const LISTED_NAMES: usize = 20;

#[derive(clap::Args)]
pub struct Info {
    #[command(flatten)]
    input: Input,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(self, opener: &Opener) -> anyhow::Result<()> {
        let trace = terminal::read_unchecked(&self.input.origin(), opener)?;
        // A paged file has its counts ready, so nothing else here would meet its damage.
        let told = paging::faults(&trace).len();
        terminal::with_progress(|progress| paging::verify(&trace, progress))?;
        paging::faults(&trace)[told..].iter().for_each(|fault| terminal::warn(fault));
        terminal::report(&summarise(&trace), self.json, |summary| table(summary, trace.has_timeline()))
    }
}

fn table(summary: &Summary, has_timeline: bool) -> Report {
    let report = match has_timeline {
        true => timeline(summary),
        false => Report::default().facts([
            ("format", format!("{}, a profile without a timeline", summary.format)),
            ("threads", count(summary.tracks.len() as u64)),
        ]),
    };
    let report = match summary.samples {
        0 => report,
        samples => report
            .line(format!("It has {}. `analyze profile` lists them by name.", counted(samples, "sample"))),
    };
    let names = summary
        .top
        .iter()
        .take(LISTED_NAMES)
        .map(|top| [Value::Count(top.count), Value::time(top.total_ns), Value::Name(top.name.clone())]);
    let left_out =
        summary.left_out.iter().map(|(kind, &number)| [Value::Count(number), Value::Text(kind.clone())]);
    let sources = summary.sources.iter().map(|path| [Value::Text(path.clone())]);
    report
        .table(["count", "total", "name"], names)
        .table_of(usize::MAX, ["count", "not shown"], left_out)
        .table_of(usize::MAX, ["It holds the text of these source files:"], sources)
}

fn timeline(summary: &Summary) -> Report {
    let facts = [
        ("format", summary.format.clone()),
        ("duration", duration(summary.end_ns.abs_diff(summary.start_ns) as f64)),
        ("slices", count(summary.slices)),
        ("unfinished", count(summary.unfinished)),
        ("instants", count(summary.instants)),
        ("flows", count(summary.flows)),
        ("counter samples", count(summary.counter_samples)),
        ("deepest depth", summary.max_depth.to_string()),
    ];
    let tracks = summary
        .tracks
        .iter()
        .map(|track| [Value::Count(track.slices.max(track.samples)), Value::Text(track.path.join(" / "))]);
    Report::default().facts(facts).table_of(
        LISTED_TRACKS,
        [if summary.samples > 0 { "slices or samples" } else { "slices" }, "track"],
        tracks,
    )
}
