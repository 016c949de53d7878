//! `analyze clocks`.

use std::cmp::Reverse;

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace};

use crate::analysis::{Analysis, Subject};
use crate::clocks::{Clocks, RankClock};
use crate::report::Report;
use crate::sheet::Value;

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct ClocksAnalysis;

impl Analysis for ClocksAnalysis {
    const NAME: &str = "clocks";
    const ABOUT: &str = "How far each rank's clock is ahead, and how sure that is";
    type Answer = Clocks;

    fn run(&self, subject: &Subject, progress: &Progress) -> Result<Clocks, Error> {
        Ok(Clocks::clone(&*Clocks::of(&subject.scope.trace, progress)?))
    }

    fn report(&self, clocks: &Clocks, _: &Trace) -> Report {
        let mut ranks = Vec::from_iter(clocks.ranks.iter().filter(|_| clocks.has_evidence()));
        ranks.sort_by_key(|own| Reverse(own.offset_ns.unsigned_abs()));
        let row = |own: &RankClock| {
            [
                Value::Count(own.rank.into()),
                Value::NanosMore(own.offset_ns.into()),
                own.uncertainty_ns.map_or(Value::Figure("unknown".to_owned()), Value::time),
                Value::Count(own.collectives as u64),
                Value::Count(own.partners as u64),
            ]
        };
        Report::default()
            .line(clocks.verdict())
            .table(["rank", "ahead", "uncertainty", "collectives", "partners"], ranks.into_iter().map(row))
    }
}
