//! What is worth a programmer's attention in any trace. A kind is a module, and a line in `KINDS`.

mod imbalance;
mod outlier;
mod serial;
mod starved;
mod tally;
mod tiny;
mod waiting;

use std::cmp::Reverse;
use std::ops::Range;

use tracescape_core::states::Roster;
use tracescape_core::{Arguments, Error, LabelId, Nanos, Progress, SliceId, text};

use crate::communication::{ClockError, Ledger, Ranks, Waits};
use crate::dataflow::{Finding, Findings, Place};
use crate::filter::Scope;
use crate::utilisation::{self, Utilisation};

type Kind = fn(&Survey) -> Result<Vec<Finding>, Error>;

/// Causes come before their symptoms, which [`repeats`] drops.
const KINDS: [Kind; 9] = [
    outlier::find,
    imbalance::find,
    serial::find,
    tiny::find,
    starved::find,
    waiting::late_senders,
    waiting::late_receivers,
    waiting::at_collectives,
    waiting::in_doubt,
];
const MAX_OF_A_KIND: usize = 3;
const BINS: usize = 2048;

/// What every kind starts from.
struct Survey<'a> {
    roster: Roster<'a>,
    /// Its workers are the roster's.
    usage: Utilisation,
    /// The range of work: a profiler may have been on for much longer.
    run: Range<Nanos>,
    ranks: Ranks,
    ledger: Ledger,
    /// The waits that the clocks' error may have made.
    doubtful: Ledger,
    clock_error: ClockError,
    progress: &'a Progress,
}

impl Survey<'_> {
    fn share(&self, time: Nanos) -> f64 {
        time as f64 / (self.run.end - self.run.start).max(1) as f64
    }

    /// `12 ms, 4% of the run`.
    fn cost(&self, time: Nanos) -> String {
        format!("{}, {} of the run", duration(time), percent(self.share(time)))
    }

    fn quoted(&self, label: LabelId) -> String {
        quoted(self.roster.trace.name(label))
    }
}

fn quoted(name: &str) -> String {
    format!("`{}`", text::short_name(name).replace('`', "'"))
}

fn duration(time: Nanos) -> String {
    text::duration(time as f64)
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn finding(
    kind: &'static str,
    text: String,
    cost_ns: Nanos,
    time: Range<Nanos>,
    example: SliceId,
) -> Finding {
    let (start_ns, end_ns) = (time.start, time.end);
    Finding { kind, text, cost_ns, start_ns, end_ns, place: Place::default(), shares: Vec::new(), example }
}

/// A stalled call also leaves its thread behind the others, and then working alone.
fn repeats(survey: &Survey, later: &Finding, earlier: &Finding) -> bool {
    let [own, other] = [later, earlier].map(|finding| survey.roster.trace.slice(finding.example));
    later.kind != earlier.kind
        && matches!(later.kind, "imbalance" | "serial-phase")
        && later.example.track == earlier.example.track
        && (own.start < other.end && other.start < own.end || own.label == other.label)
        && earlier.cost_ns >= later.cost_ns / 2
}

/// Of the scope's time, merged with those `of_dataflow`. Every slice is weighed, for a GPU does not
/// starve by being filtered. The scope's tracks and query then keep the findings that they point at.
pub fn findings(scope: &Scope, of_dataflow: Vec<Finding>, progress: &Progress) -> Result<Findings, Error> {
    let whole = Scope::whole(scope.trace.clone());
    let roster = whole.roster();
    let usage = utilisation::measure(&roster, &scope.time, BINS, progress)?;
    let run = usage.start_ns..usage.end_ns;
    let mut findings: Vec<Finding> = Vec::new();
    if usage.workers.iter().any(|worker| worker.active.is_some()) {
        let waits = Waits::of(&scope.trace, progress)?;
        let [ledger, doubtful] = Ledger::of(&waits, &whole.clone().within(scope.time.clone()), progress)?;
        let survey = Survey {
            roster,
            usage,
            run,
            ranks: waits.ranks,
            ledger,
            doubtful,
            clock_error: waits.clock_error,
            progress,
        };
        for kind in KINDS {
            let mut found = kind(&survey)?;
            found.retain(|later| !findings.iter().any(|earlier| repeats(&survey, later, earlier)));
            found.sort_by_key(|finding| (Reverse(finding.cost_ns), finding.example));
            findings.extend(found.into_iter().take(MAX_OF_A_KIND));
        }
    }
    findings.extend(of_dataflow);
    let is_kept = |id: SliceId| scope.keeps(id, &mut Arguments::default());
    findings.retain(|finding| {
        is_kept(finding.example) || finding.shares.iter().any(|share| is_kept(share.example))
    });
    findings.sort_by_key(|finding| (Reverse(finding.cost_ns), finding.example, finding.kind));
    Ok(Findings { findings })
}
