//! `analyze transfers`.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace};

use crate::analysis::{Analysis, Needs, Subject};
use crate::dataflow::{self, ContainerTransfers, Transfers};
use crate::report::Report;
use crate::sheet::Value;

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct TransfersAnalysis;

impl Analysis for TransfersAnalysis {
    const NAME: &str = "transfers";
    const ABOUT: &str = "What crossed between host and GPU";
    const NEEDS: Needs = Needs::Dataflow;

    type Answer = Transfers;

    fn run(&self, subject: &Subject, progress: &Progress) -> Result<Transfers, Error> {
        Ok(dataflow::transfers(&*subject.dataflow(progress)?, &subject.scope))
    }

    fn report(&self, Transfers { containers, .. }: &Transfers, _: &Trace) -> Report {
        if containers.is_empty() {
            return Report::default().line("Nothing moved between host and GPU.");
        }
        let row = |moved: &ContainerTransfers| {
            let [up, down, across, trips, unused] =
                [moved.to_device, moved.to_host, moved.on_device, moved.round_trips, moved.unused]
                    .map(Value::Count);
            [Value::time(moved.total_ns), up, down, across, trips, unused, Value::Name(moved.name.clone())]
        };
        Report::default().table_of(
            usize::MAX,
            ["time", "to GPU", "to host", "on GPUs", "round trips", "unused", "container"],
            containers.iter().map(row),
        )
    }
}
