//! `analyze efficiency`.

use std::cmp::Reverse;

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace, text};

use crate::analysis::{Analysis, Subject};
use crate::efficiency::{Efficiency, RankUse, efficiency};
use crate::report::Report;
use crate::sheet::Value;

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct EfficiencyAnalysis;

impl Analysis for EfficiencyAnalysis {
    const NAME: &str = "efficiency";
    const ABOUT: &str = "Load balance, communication and parallel efficiency, and the process grid";
    type Answer = Efficiency;

    fn run(&self, subject: &Subject, progress: &Progress) -> Result<Efficiency, Error> {
        efficiency(&subject.scope, progress)
    }

    fn report(&self, all: &Efficiency, _: &Trace) -> Report {
        let figures = all.figures().map(|(name, figure)| (name, text::percent(figure)));
        let facts = [("runtime", text::time(all.runtime_ns))]
            .into_iter()
            .chain(figures)
            .chain(all.grid_text().map(|grid| ("grid", grid)));
        let mut ranks = Vec::from_iter(&all.ranks);
        ranks.sort_by_key(|own| Reverse(own.useful_ns));
        let row = |own: &RankUse| {
            [
                Value::Count(own.rank.into()),
                Value::time(own.useful_ns),
                Value::Share(own.useful_ns as f64 / all.runtime_ns.max(1) as f64),
            ]
        };
        Report::default()
            .facts(facts)
            .table(["rank", "useful", "share"], ranks.into_iter().map(row))
            .notes(&all.notes)
    }
}
