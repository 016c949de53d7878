//! `analyze messages`.

use std::cmp::Reverse;

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace, text};

use crate::analysis::{Analysis, Subject};
use crate::communication::{ClockError, Pair, RankWaits, Traffic, traffic};
use crate::report::Report;
use crate::sheet::Value;

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct MessagesAnalysis;

impl Analysis for MessagesAnalysis {
    const NAME: &str = "messages";
    const ABOUT: &str = "What each rank sends to each other, and who waits for whom";

    type Answer = Traffic;

    fn run(&self, subject: &Subject, progress: &Progress) -> Result<Traffic, Error> {
        traffic(&subject.scope, progress)
    }

    fn report(&self, traffic: &Traffic, _: &Trace) -> Report {
        let mut ranks: Vec<&RankWaits> = traffic.ranks.iter().collect();
        ranks.sort_by_key(|own| Reverse(own.waited_for_ns));
        let rank = |own: &RankWaits| {
            let [caused, sender, receiver, collective] =
                [own.waited_for_ns, own.late_sender_ns, own.late_receiver_ns, own.collective_wait_ns]
                    .map(Value::time);
            [Value::Count(own.rank.into()), caused, sender, receiver, collective]
        };
        let mut pairs: Vec<&Pair> = traffic.pairs.iter().collect();
        pairs.sort_by_key(|pair| Reverse((pair.load.wait_ns, pair.load.bytes)));
        let pair = |&Pair { from, to, load }: &Pair| {
            let [from, to, count] = [from.into(), to.into(), load.count].map(Value::Count);
            [
                from,
                to,
                count,
                Value::Bytes(load.bytes as f64),
                Value::time(load.late_sender_ns),
                Value::time(load.late_receiver_ns),
            ]
        };
        Report::default()
            .facts([
                (
                    "messages",
                    format!("{}, of {}", text::count(traffic.count), text::bytes(traffic.bytes as f64)),
                ),
                ("late senders", text::time(traffic.late_sender_ns)),
                ("late receivers", text::time(traffic.late_receiver_ns)),
                ("at collectives", text::time(traffic.collective_wait_ns)),
            ])
            .table(
                ["rank", "waited for", "late sender", "late receiver", "collectives"],
                ranks.into_iter().map(rank),
            )
            .table(
                ["from", "to", "count", "bytes", "late sender", "late receiver"],
                pairs.into_iter().map(pair),
            )
    }

    fn warnings(&Traffic { unranked, clock_error_ns, unmatched_wait_ns, .. }: &Traffic) -> Vec<String> {
        let left_out =
            format!("An end lies on no rank, so the pairs leave out {}", text::counted(unranked, "message"));
        let clocks = (clock_error_ns > 0)
            .then(|| format!("{}. Each wait may be off by as much", ClockError(clock_error_ns).text()));
        let unmatched = (unmatched_wait_ns > 0).then(|| {
            format!(
                "Calls without a message record waited {}, by their lengths. That is in no pair",
                text::time(unmatched_wait_ns)
            )
        });
        (unranked > 0).then_some(left_out).into_iter().chain(clocks).chain(unmatched).collect()
    }
}
