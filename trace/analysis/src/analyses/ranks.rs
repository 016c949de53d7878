//! `analyze ranks`.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace};

use crate::analysis::{Analysis, Needs, Subject};
use crate::dataflow::{self, Imbalance, RankWork, Ranks};
use crate::report::Report;
use crate::sheet::Value;

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct RanksAnalysis;

impl Analysis for RanksAnalysis {
    const NAME: &str = "ranks";
    const ABOUT: &str = "How evenly the ranks of an MPI run share each call";
    const NEEDS: Needs = Needs::Dataflow;

    type Answer = Ranks;

    fn run(&self, subject: &Subject, progress: &Progress) -> Result<Ranks, Error> {
        Ok(dataflow::ranks(&subject.scope.trace, &*subject.dataflow(progress)?, &subject.scope))
    }

    fn report(&self, Ranks { ranks, lines, .. }: &Ranks, _: &Trace) -> Report {
        if ranks.is_empty() {
            return Report::default().line("No call is shared by several ranks.");
        }
        let rank = |rank: &RankWork| {
            [Value::time(rank.work_ns), Value::Count(rank.times_slowest), Value::Text(rank.name.clone())]
        };
        let line = |line: &Imbalance| {
            [
                Value::time(line.longest_ns - line.mean_ns),
                Value::Factor(line.factor()),
                Value::Count(line.count),
                Value::Text(format!("{}  {}", line.name, line.place)),
            ]
        };
        Report::default().table_of(usize::MAX, ["work", "slowest", "rank"], ranks.iter().map(rank)).table_of(
            usize::MAX,
            ["lost", "imbalance", "calls", "name"],
            lines.iter().map(line),
        )
    }
}
