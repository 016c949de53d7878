//! `analyze causes`.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace, text};

use crate::analysis::{Analysis, Subject};
use crate::causes::{Cause, Causes, causes};
use crate::report::Report;
use crate::sheet::Value;

const MAX_LISTED: usize = 15;

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct CausesAnalysis;

impl Analysis for CausesAnalysis {
    const NAME: &str = "causes";
    const ABOUT: &str = "The ranks and the calls whose extra work makes the others wait";
    type Answer = Causes;

    fn run(&self, subject: &Subject, progress: &Progress) -> Result<Causes, Error> {
        causes(&subject.scope, progress)
    }

    fn report(&self, all: &Causes, _: &Trace) -> Report {
        let waiting = format!(
            "{}, {} of the ranks' time",
            text::time(all.wait_ns),
            text::percent(all.share(all.wait_ns))
        );
        let report = if all.rank_time_ns > 0 {
            Report::default().facts([("waiting", waiting)])
        } else {
            Report::default()
        };
        let row = |cause: &Cause| {
            let [cost, direct, indirect] =
                [cause.cost_ns, cause.direct_ns, cause.indirect_ns].map(Value::time);
            let mark = if cause.is_slow { "  (a slow rank)" } else { "" };
            [
                cost,
                Value::Share(all.share(cause.cost_ns)),
                direct,
                indirect,
                Value::Text(all.title(cause) + mark),
            ]
        };
        let rows = Vec::from_iter(all.listed(MAX_LISTED).map(row));
        let more = all.causes.len() - rows.len();
        report.table(["cost", "share", "direct", "indirect", "cause"], rows).rest(more).notes(&all.notes)
    }
}
