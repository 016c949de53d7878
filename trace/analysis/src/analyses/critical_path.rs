//! `analyze critical-path`.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace, text};

use crate::analysis::{Analysis, Needs, Subject};
use crate::dataflow::{CriticalPath, PathLine};
use crate::report::Report;
use crate::sheet::Value;

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct CriticalPathAnalysis;

impl Analysis for CriticalPathAnalysis {
    const NAME: &str = "critical-path";
    const ABOUT: &str = "The chain of work that decides how long the run takes";
    const NEEDS: Needs = Needs::TimelineOrDataflow;

    type Answer = CriticalPath;

    fn run(
        &self,
        Subject { scope, dataflow, .. }: &Subject,
        progress: &Progress,
    ) -> Result<CriticalPath, Error> {
        match dataflow {
            Some(graph) => Ok(crate::dataflow::critical_path(&scope.trace, graph, scope)),
            None => crate::path::critical_path(scope, progress),
        }
    }

    fn report(&self, path: &CriticalPath, _: &Trace) -> Report {
        let steps = text::count(path.steps.len() as u64 + path.omitted_steps);
        let facts = [
            ("length", format!("{}, in {steps} steps", text::time(path.length_ns))),
            ("work", text::time(path.work_ns)),
        ];
        let bound = path.speed_up_bound.map(|bound| ("speed-up", format!("{bound:.2}× at most")));
        let row = |line: &PathLine| {
            [
                Value::time(line.on_path_ns),
                Value::time(line.slack_ns),
                Value::Count(line.count),
                Value::Text(format!("{}  {}", text::short_name(&line.name), line.place)),
            ]
        };
        Report::default()
            .facts(facts.into_iter().chain(bound))
            .table(["on path", "slack", "calls", "name"], path.lines.iter().map(row))
    }
}
