//! What is worth a programmer's attention in any trace. A kind is a module, and a line in `KINDS`.

mod exposed;
mod imbalance;
mod outlier;
mod serial;
mod starved;
mod tiny;
mod waiting;
mod words;

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashSet;
use tracescape_core::sampled;
use tracescape_core::states::Roster;
use tracescape_core::{Arguments, Error, LabelId, Nanos, Progress, SliceId, TrackId, text};

use crate::causes::{Cause, Causes, causes};
use crate::communication::{ClockError, Waits};
use crate::dataflow::{Finding, Findings};
use crate::filter::Scope;
use crate::procedure::Procedure;
use crate::room;
use crate::utilisation::{self, Utilisation};
use words::{percent, quoted};

pub(crate) const FINDINGS: Procedure<Vec<Finding>, Findings> = Procedure {
    name: "findings beside dataflow",
    run: |scope, of_dataflow, _, progress| findings(scope, of_dataflow, progress),
};

type Kind = fn(&Survey) -> Result<Vec<Finding>, Error>;

/// Causes come before their symptoms, which [`repeats`] drops. Some need waits or launches to be matched.
const KINDS: [(Kind, bool); 8] = [
    (waiting::blamed, true),
    (outlier::find, false),
    (imbalance::find, false),
    (serial::find, false),
    (tiny::find, false),
    (starved::find, true),
    (exposed::find, true),
    (waiting::blameless, true),
];
const MAX_OF_A_KIND: usize = 3;
/// Of the run, on all ranks together.
const MIN_SHARE: f64 = 0.01;
const BINS: usize = 2048;

/// What every kind starts from.
struct Survey<'a> {
    roster: Roster<'a>,
    /// Its workers are the roster's.
    usage: Utilisation,
    /// The range of work: a profiler may have been on for much longer.
    run: Range<Nanos>,
    causes: &'a Causes,
    /// The causes of each rank that is to blame, and those ranks.
    slow_ranks: Vec<Vec<&'a Cause>>,
    blamed: FxHashSet<u32>,
    clock_error: ClockError,
    progress: &'a Progress,
}

impl Survey<'_> {
    fn share(&self, time: Nanos) -> f64 {
        time as f64 / (self.run.end - self.run.start).max(1) as f64
    }

    /// `12 ms, 4% of the run`.
    fn cost(&self, time: Nanos) -> String {
        format!("{}, {} of the run", text::time(time), percent(self.share(time)))
    }

    fn quoted(&self, label: LabelId) -> String {
        quoted(self.roster.trace.name(label))
    }

    /// Ranks wait for one another, so the causes tell how they differ.
    fn has_causes(&self) -> bool {
        self.causes.wait_ns > 0
    }

    fn is_blamed(&self, track: TrackId) -> bool {
        self.causes.ranks.of_track(track).is_some_and(|rank| self.blamed.contains(&rank))
    }
}

/// A stalled call also leaves its thread behind the others, and then working alone, or its GPU with nothing to run.
fn repeats(survey: &Survey, later: &Finding, earlier: &Finding) -> bool {
    let [own, other] = [later, earlier].map(|finding| survey.roster.trace.slice(finding.example));
    let is_same_call = later.example.track == earlier.example.track
        && (own.start < other.end && other.start < own.end || own.label == other.label);
    let is_same = match (later.kind, earlier.kind) {
        ("gpu-starved", "tiny-kernels") => {
            later.start_ns <= earlier.start_ns
                && earlier.end_ns <= later.end_ns
                && earlier.cost_ns >= later.cost_ns
        }
        ("gpu-starved", "outlier") => is_same_call,
        ("outlier", _) => {
            earlier.rank.is_some() && earlier.rank == survey.causes.ranks.of_track(later.example.track)
        }
        ("imbalance" | "serial-phase", kind) => kind != later.kind && is_same_call && !later.is_structural,
        _ => false,
    };
    is_same && earlier.cost_ns >= later.cost_ns / 2
}

/// Of the scope's time, merged with those `of_dataflow`. Every slice is weighed, for a GPU does not
/// starve by being filtered. The scope's tracks and query then keep the findings that they point at.
pub fn findings(scope: &Scope, of_dataflow: Vec<Finding>, progress: &Progress) -> Result<Findings, Error> {
    if let Some(answer) = FINDINGS.far(scope, || of_dataflow.clone(), progress) {
        return answer;
    }
    let whole = Scope::whole(scope.trace.clone());
    let roster = whole.roster();
    let usage = utilisation::utilisation(&whole.clone().within(scope.time.clone()), BINS, progress)?;
    let run = usage.start_ns..usage.end_ns;
    let note = room::lack_of_room(&scope.trace)
        .map(|cause| format!("Waiting and starved GPUs were not looked for: {cause}."));
    let note = note.or_else(|| {
        sampled::is_all(&scope.trace)
            .then(|| "Findings need measured time, and this trace has only samples.".to_owned())
    });
    let mut findings: Vec<Finding> = Vec::new();
    if usage.workers.iter().any(|worker| worker.active.is_some()) {
        let (causes, clock_error) = &match note {
            None => (
                causes(&whole.clone().within(scope.time.clone()), progress)?,
                Waits::of(&scope.trace, progress)?.clock_error,
            ),
            Some(_) => Default::default(),
        };
        let (slow_ranks, clock_error) = (waiting::slow_ranks(causes), *clock_error);
        let blamed = slow_ranks.iter().filter_map(|own| own[0].rank).collect();
        let survey = Survey { roster, usage, run, causes, slow_ranks, blamed, clock_error, progress };
        for (kind, _) in KINDS.into_iter().filter(|&(_, matches)| !matches || note.is_none()) {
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
    findings.sort_by_key(|finding| {
        (finding.kind == "start-up", Reverse(finding.cost_ns), finding.example, finding.kind)
    });
    if let Some(blaming) = findings.iter().position(|finding| finding.rank.is_some()) {
        findings[..=blaming].sort_by_key(|finding| finding.is_structural);
    }
    Ok(Findings { findings, note })
}
