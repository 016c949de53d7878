//! `analyze utilisation`.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Nanos, Progress, Trace};

use crate::analysis::{Analysis, Subject};
use crate::report::Report;
use crate::sheet::Value;
use crate::utilisation::{Utilisation, utilisation};

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct UtilisationAnalysis {
    #[arg(skip = 100_usize)]
    pub bins: usize,
}

impl Analysis for UtilisationAnalysis {
    const NAME: &str = "utilisation";
    const ABOUT: &str = "How busy each thread and GPU is, and how many are busy at once";

    type Answer = Utilisation;

    fn run(&self, subject: &Subject, progress: &Progress) -> Result<Utilisation, Error> {
        utilisation(&subject.scope, self.bins, progress)
    }

    fn report(&self, usage: &Utilisation, _: &Trace) -> Report {
        if usage.workers.is_empty() {
            return Report::default().line("No thread or GPU does any work.");
        }
        let share = |time: Nanos| time as f64 / (usage.end_ns - usage.start_ns).max(1) as f64;
        let workers = usage.workers.iter().map(|worker| {
            ([worker.busy_ns, worker.communicating_ns, worker.idle_ns].map(share), worker.name.as_str())
        });
        let workers = workers.chain([(usage.shares(), "all")]).map(|(shares, name)| {
            let [busy, communicating, idle] = shares.map(Value::Share);
            [busy, communicating, idle, Value::Text(name.to_owned())]
        });
        let levels = (0..).zip(&usage.concurrency_ns).filter(|(_, time)| **time > 0);
        let levels =
            levels.map(|(busy, &spent)| [Value::Count(busy), Value::time(spent), Value::Share(share(spent))]);
        Report::default()
            .table_of(usize::MAX, ["busy", "communicating", "idle", "worker"], Vec::from_iter(workers))
            .table_of(usize::MAX, ["busy at once", "time", "share"], Vec::from_iter(levels))
    }
}
