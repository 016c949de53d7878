//! `analyze steps`.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace};

use crate::analysis::{Analysis, Subject};
use crate::report::Report;
use crate::sheet::Value;
use crate::steps::{Change, Comparison, Step, Steps, steps};

const MAX_CHANGES: usize = 10;

#[derive(Clone, Default, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct StepsAnalysis {
    /// The two steps to compare, counted from 0, in place of a usual one and the slowest
    #[arg(long, value_name = "A,B", value_parser = parse_pair)]
    pub between: Option<[usize; 2]>,
}

fn parse_pair(text: &str) -> Result<[usize; 2], &'static str> {
    let pair = text.split_once(',').and_then(|(a, b)| Some([a.trim().parse().ok()?, b.trim().parse().ok()?]));
    pair.ok_or("expected two numbers, such as 0,3")
}

impl Analysis for StepsAnalysis {
    const NAME: &str = "steps";
    const ABOUT: &str =
        "Each step's time and slowest rank, and what differs between a slow step and a usual one";
    type Answer = Steps;

    fn run(&self, subject: &Subject, progress: &Progress) -> Result<Steps, Error> {
        steps(&subject.scope, self.between, progress)
    }

    fn report(&self, Steps { steps, comparison, notes, .. }: &Steps, _: &Trace) -> Report {
        let row = |(nth, step): (usize, &Step)| {
            let [start, duration, gpu, exposed, wait] =
                [step.start_ns, step.duration_ns, step.gpu_ns, step.exposed_ns, step.wait_ns]
                    .map(Value::time);
            let slowest = step.slowest_rank.map_or(Value::None, |rank| Value::Count(rank.into()));
            [
                Value::Count(nth as u64),
                start,
                duration,
                gpu,
                exposed,
                wait,
                slowest,
                Value::Name(step.name.clone()),
            ]
        };
        let titles = ["step", "from", "duration", "GPU", "exposed", "waiting", "slowest rank", "name"];
        let report = Report::default().table(titles, steps.iter().enumerate().map(row)).notes(notes);
        let Some(Comparison { a, b, rank, names }) = comparison else { return report };
        let change = |Change { name, is_on_gpu, a_ns, b_ns, .. }: &Change| {
            let side = Value::Text(if *is_on_gpu { "GPU" } else { "host" }.to_owned());
            [
                Value::NanosMore((b_ns - a_ns).into()),
                Value::time(*a_ns),
                Value::time(*b_ns),
                side,
                Value::Name(name.clone()),
            ]
        };
        let place = rank.map(|rank| format!(", on rank {rank}")).unwrap_or_default();
        report.heading(format!("From step {a} to step {b}{place}")).table_of(
            MAX_CHANGES,
            ["change", "from", "to", "on", "name"],
            names.iter().map(change),
        )
    }
}
