//! `analyze fusion`.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace};

use crate::analysis::{Analysis, Needs, Subject};
use crate::dataflow::{self, Blocked, Fusion, Group};
use crate::report::Report;
use crate::sheet::Value;

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct FusionAnalysis;

impl Analysis for FusionAnalysis {
    const NAME: &str = "fusion";
    const ABOUT: &str = "Calls that could be one, and why others cannot";
    const NEEDS: Needs = Needs::Dataflow;

    type Answer = Fusion;

    fn run(&self, subject: &Subject, progress: &Progress) -> Result<Fusion, Error> {
        Ok(dataflow::fusion(&subject.scope.trace, &*subject.dataflow(progress)?, &subject.scope))
    }

    fn report(&self, Fusion { groups, blocked, .. }: &Fusion, _: &Trace) -> Report {
        let group = |group: &Group| {
            [
                Value::Count(group.count),
                Value::time(group.total_ns),
                Value::time(group.saved_ns),
                Value::Count(group.saved_elements),
                Value::Factor(group.recomputation),
                Value::Text(group.kind.into()),
                Value::Text(format!("{}  {}", group.calls.join(" + "), group.place)),
            ]
        };
        let pair = |pair: &Blocked| {
            [
                Value::Count(pair.count),
                Value::Text(pair.reason.into()),
                Value::Text(format!("{} + {}  {}", pair.producer, pair.consumer, pair.place)),
            ]
        };
        let report = if groups.is_empty() {
            Report::default().line("No calls could be one.")
        } else {
            Report::default()
        };
        report
            .table_of(
                usize::MAX,
                ["count", "time", "time saved", "elements saved", "computed", "kind", "calls"],
                groups.iter().map(group),
            )
            .table_of(usize::MAX, ["count", "blocked by", "calls"], blocked.iter().map(pair))
    }
}
