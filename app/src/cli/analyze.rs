use std::io::{self, Write};

use tracescape_trace::analysis::dataflow::{self, Dataflow, Fusion, Ranks, Transfers};
use tracescape_trace::paging::Opener;
use tracescape_trace::workbench::Scope;

use super::{Input, Narrowing, bad_usage, calls, overview, terminal};
use crate::text::time;
use crate::text::{count, printable, short_name};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Kind {
    /// Each name's count, total and self time, and percentiles
    Profile,
    /// Who calls whom, and the hot path
    Callgraph,
    /// What is worth attention, most costly first
    Findings,
    /// The chain of work that decides how long the run takes
    CriticalPath,
    /// How busy each thread and GPU is, and how many are busy at once
    Utilisation,
    /// What each rank sends to each other, and who waits for whom
    Messages,
    /// Where delay begins in a message-passing program, by its logical steps
    Lateness,
    /// Calls that could be one, and why others cannot
    Fusion,
    /// What crossed between host and GPU
    Transfers,
    /// How evenly the ranks of an MPI run share each call
    Ranks,
    /// The data of the views that apply, or of those of --view
    Views,
}

#[derive(clap::Args)]
pub struct Analyze {
    #[arg(value_enum)]
    kind: Kind,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    narrowing: Narrowing,
    /// For `views`: a file of views to answer in place of the built-in ones and the trace's own
    #[arg(long = "view", value_name = "FILE.ron")]
    views: Vec<std::path::PathBuf>,
    /// For `lateness`: merge phases until each holds every rank, as suits bulk-synchronous programs
    #[arg(long)]
    merge_phases: bool,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    /// Print CSV, not a table. Only for `profile`
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

impl Analyze {
    pub fn run(self, opener: &Opener) -> anyhow::Result<()> {
        self.narrowing.range.check();
        if self.kind != Kind::Views && !self.views.is_empty() {
            bad_usage("--view goes with `analyze views`");
        }
        if self.merge_phases && self.kind != Kind::Lateness {
            bad_usage("--merge-phases goes with `analyze lateness`");
        }
        let users = super::views::read(&self.views)?;
        if self.csv && self.kind != Kind::Profile {
            bad_usage("--csv is only for `analyze profile`");
        }
        let scope = &self.narrowing.scope(terminal::read(&self.input.origin(), opener)?);
        if !scope.trace.has_timeline() && !matches!(self.kind, Kind::Profile | Kind::Callgraph) {
            terminal::warn("The trace is a profile, and this analysis needs a timeline");
        }
        match self.kind {
            Kind::Profile => calls::profile(scope, self.json, self.csv),
            Kind::Callgraph => calls::call_graph(scope, self.json),
            Kind::Findings => overview::findings(scope, self.json),
            Kind::CriticalPath => overview::critical_path(scope, self.json),
            Kind::Utilisation => overview::utilisation(scope, self.json),
            Kind::Messages => super::messages::report(scope, self.json),
            Kind::Lateness => super::lateness::report(scope, self.merge_phases, self.json),
            Kind::Views => super::views::report(scope, &users, self.json),
            Kind::Fusion | Kind::Transfers | Kind::Ranks => self.of_dataflow(scope),
        }
    }

    fn of_dataflow(&self, scope: &Scope) -> anyhow::Result<()> {
        let trace = &*scope.trace;
        if dataflow::call_count(trace) == 0 {
            terminal::warn("The trace has no skeleton calls, which this analysis is of");
        }
        let graph = &terminal::with_progress(|progress| Dataflow::of(trace, progress))?;
        graph.warnings().iter().for_each(|warning| terminal::warn(warning));
        match self.kind {
            Kind::Fusion => terminal::report(&dataflow::fusion(trace, graph, scope), self.json, fusion_table),
            Kind::Transfers => {
                terminal::report(&dataflow::transfers(graph, scope), self.json, transfers_table)
            }
            _ => terminal::report(&dataflow::ranks(trace, graph, scope), self.json, ranks_table),
        }
    }
}

fn fusion_table(fusion: &Fusion, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "{:8}  {:>9}  {:>9}  {:>15}  {:>8}  calls",
        "kind", "count", "time", "elements saved", "computed"
    )?;
    for group in &fusion.groups {
        let (calls, saved) = (
            printable(&format!("{}  {}", group.calls.join(" + "), group.place)),
            count(group.saved_elements),
        );
        writeln!(
            out,
            "{:8}  {:>9}  {:>9}  {saved:>15}  {:>7.1}×  {calls}",
            group.kind,
            count(group.count),
            time(group.total_ns),
            group.recomputation
        )?;
    }
    writeln!(out, "\n{:16}  {:>9}  calls", "blocked by", "count")?;
    fusion.blocked.iter().try_for_each(|pair| {
        let calls = printable(&format!("{} + {}  {}", pair.producer, pair.consumer, pair.place));
        writeln!(out, "{:16}  {:>9}  {calls}", pair.reason, count(pair.count))
    })
}

fn transfers_table(Transfers { containers, .. }: &Transfers, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "{:>9}  {:>9}  {:>9}  {:>11}  {:>9}  container",
        "time", "to device", "to host", "round trips", "unused"
    )?;
    containers.iter().try_for_each(|moved| {
        let [up, down, trips, unused] =
            [moved.to_device, moved.to_host, moved.round_trips, moved.unused].map(count);
        writeln!(
            out,
            "{:>9}  {up:>9}  {down:>9}  {trips:>11}  {unused:>9}  {}",
            time(moved.total_ns),
            short_name(&moved.name)
        )
    })
}

fn ranks_table(Ranks { ranks, lines }: &Ranks, out: &mut dyn Write) -> io::Result<()> {
    if ranks.is_empty() {
        return writeln!(out, "No call is shared by several ranks.");
    }
    writeln!(out, "{:>9}  {:>9}  rank", "work", "slowest")?;
    for rank in ranks {
        writeln!(
            out,
            "{:>9}  {:>9}  {}",
            time(rank.work_ns),
            count(rank.times_slowest),
            printable(&rank.name)
        )?;
    }
    writeln!(out, "\n{:>9}  {:>9}  {:>9}  name", "lost", "imbalance", "calls")?;
    lines.iter().try_for_each(|line| {
        let (lost, name) =
            (time(line.longest_ns - line.mean_ns), printable(&format!("{}  {}", line.name, line.place)));
        writeln!(out, "{lost:>9}  {:>8.2}×  {:>9}  {name}", line.factor(), count(line.count))
    })
}
