use std::io::{self, Write};

use tracescape_trace::analysis::{Summary, summarise};
use tracescape_trace::paging::{self, Opener};

use super::{Input, terminal};
use crate::text::{count, duration, printable, short_name};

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
        terminal::report(&summarise(&trace), self.json, |summary, out| {
            if trace.has_timeline() { timeline(summary, out) } else { profile(summary, out) }?;
            top_names(summary, out)?;
            beside_the_events(summary, out)
        })
    }
}

fn profile(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{:16}{}, a profile without a timeline", "format", summary.format)?;
    writeln!(out, "{:16}{}", "threads", count(summary.tracks.len() as u64))
}

fn timeline(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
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
    facts.iter().try_for_each(|(name, value)| writeln!(out, "{name:16}{value}"))?;
    writeln!(out, "\n{:>13}  track", "slices")?;
    for track in summary.tracks.iter().take(LISTED_TRACKS) {
        writeln!(out, "{:>13}  {}", count(track.slices), printable(&track.path.join(" / ")))?;
    }
    if summary.tracks.len() > LISTED_TRACKS {
        writeln!(
            out,
            "{:13}  and {} more, which --json lists",
            "",
            count((summary.tracks.len() - LISTED_TRACKS) as u64)
        )?;
    }
    Ok(())
}

fn beside_the_events(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    if !summary.left_out.is_empty() {
        writeln!(out, "\n{:>13}  not shown", "count")?;
    }
    for (kind, &number) in &summary.left_out {
        writeln!(out, "{:>13}  {}", count(number), printable(kind))?;
    }
    if !summary.sources.is_empty() {
        writeln!(out, "\nIt holds the text of these source files:")?;
    }
    summary.sources.iter().try_for_each(|path| writeln!(out, "  {}", printable(path)))
}

fn top_names(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n{:>13}  {:>9}  name", "count", "total")?;
    for name in summary.top.iter().take(LISTED_NAMES) {
        writeln!(
            out,
            "{:>13}  {:>9}  {}",
            count(name.count),
            duration(name.total_ns as f64),
            short_name(&name.name)
        )?;
    }
    Ok(())
}
