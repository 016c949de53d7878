//! `analyze lateness`.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace, text};

use crate::analysis::{Analysis, Subject};
use crate::logical::{self, Delays, Late};
use crate::report::Report;
use crate::sheet::Value;

const MAX_EVENTS: usize = 20;

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct LatenessAnalysis {
    /// Merge phases until each holds every rank, as suits bulk-synchronous programs
    #[arg(long)]
    pub merge_phases: bool,
}

impl Analysis for LatenessAnalysis {
    const NAME: &str = "lateness";
    const ABOUT: &str = "Where delay begins in a message-passing program, by its logical steps";

    type Answer = Delays;

    fn run(&self, Subject { scope, .. }: &Subject, progress: &Progress) -> Result<Delays, Error> {
        let options = logical::Options { merges_phases: self.merge_phases };
        Ok(logical::structure_with(scope, options, progress)?.report(&scope.trace, MAX_EVENTS))
    }

    fn report(&self, delays: &Delays, _: &Trace) -> Report {
        if delays.timelines == 0 {
            return Report::default().line("No messages and no collectives, so no logical steps.");
        }
        let counts = [
            ("timelines", delays.timelines as u64),
            ("phases", delays.phases as u64),
            ("steps", delays.steps.into()),
        ];
        let report = Report::default().facts(counts.map(|(name, count)| (name, text::count(count))));
        if delays.worst.is_empty() {
            return report.heading("No event is late for its step.");
        }
        let row = |late: &Late| {
            let [made, lateness, start] =
                [late.differential_ns, late.lateness_ns, late.start_ns].map(Value::time);
            [
                made,
                lateness,
                Value::Count(late.step.into()),
                start,
                Value::Text(late.timeline.clone()),
                Value::Text(late.name.clone()),
            ]
        };
        report.table(
            ["differential", "lateness", "step", "from", "timeline", "event"],
            delays.worst.iter().map(row),
        )
    }

    fn warnings(delays: &Delays) -> Vec<String> {
        delays.warning.iter().cloned().collect()
    }
}
