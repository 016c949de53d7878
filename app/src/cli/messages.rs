//! `analyze messages`.

use std::cmp::Reverse;
use std::io::{self, Write};

use tracescape_trace::workbench::Scope;
use tracescape_trace::workbench::communication::{ClockError, Pair, RankWaits, Traffic, traffic};

use super::terminal;
use crate::text::time;
use crate::text::{bytes, count, counted};

const MAX_LINES: usize = 40;

pub fn report(scope: &Scope, as_json: bool) -> anyhow::Result<()> {
    let traffic = terminal::with_progress(|progress| traffic(scope, progress))?;
    if traffic.unranked > 0 {
        terminal::warn(&format!(
            "An end lies on no rank, so the pairs leave out {}",
            counted(traffic.unranked, "message")
        ));
    }
    if traffic.clock_error_ns > 0 {
        terminal::warn(&format!(
            "{}. Each wait may be off by as much",
            ClockError(traffic.clock_error_ns).text()
        ));
    }
    terminal::report(&traffic, as_json, table)
}

fn table(traffic: &Traffic, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "messages         {}, of {}", count(traffic.count), bytes(traffic.bytes as f64))?;
    writeln!(out, "late senders     {}", time(traffic.late_sender_ns))?;
    writeln!(out, "late receivers   {}", time(traffic.late_receiver_ns))?;
    writeln!(out, "at collectives   {}", time(traffic.collective_wait_ns))?;

    let mut ranks: Vec<&RankWaits> = traffic.ranks.iter().collect();
    ranks.sort_by_key(|own| Reverse(own.waited_for_ns));
    let line = |own: &&RankWaits| {
        let times = [own.waited_for_ns, own.late_sender_ns, own.late_receiver_ns, own.collective_wait_ns];
        [own.rank.to_string()].into_iter().chain(times.map(time)).collect()
    };
    lines(
        &["rank", "waited for", "late sender", "late receiver", "collectives"],
        ranks.iter().map(line),
        out,
    )?;

    let mut pairs: Vec<&Pair> = traffic.pairs.iter().collect();
    pairs.sort_by_key(|pair| Reverse((pair.load.wait_ns, pair.load.bytes)));
    let line = |&&Pair { from, to, load }: &&Pair| {
        let (size, waits) =
            (bytes(load.bytes as f64), [load.late_sender_ns, load.late_receiver_ns].map(time));
        [from.to_string(), to.to_string(), count(load.count), size].into_iter().chain(waits).collect()
    };
    lines(&["from", "to", "count", "bytes", "late sender", "late receiver"], pairs.iter().map(line), out)
}

fn lines(
    titles: &[&str],
    rows: impl ExactSizeIterator<Item = Vec<String>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let total = rows.len();
    if total == 0 {
        return Ok(());
    }
    writeln!(out)?;
    for row in
        [titles.iter().map(|&title| title.to_owned()).collect()].into_iter().chain(rows.take(MAX_LINES))
    {
        let cell = |(cell, title): (&String, &&str)| format!("{cell:>width$}", width = title.len().max(9));
        writeln!(out, "{}", row.iter().zip(titles).map(cell).collect::<Vec<_>>().join("  "))?;
    }
    match total.saturating_sub(MAX_LINES) {
        0 => Ok(()),
        more => writeln!(out, "and {} more, which --json lists", count(more as u64)),
    }
}
