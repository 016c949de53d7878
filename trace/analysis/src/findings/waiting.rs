//! Ranks that wait for a late sender, for a late receiver, or at a collective.

use std::cmp::Reverse;

use tracescape_core::Error;
use tracescape_core::text::counted;

use super::{Finding, Survey, duration, finding, quoted};
use crate::communication::{Account, Cause};
use crate::dataflow::Share;

/// Of the run, on the rank that waits longest. Noise alone makes every rank wait a little.
const MIN_SHARE: f64 = 0.1;
const MAX_SHARES: usize = 6;

pub(super) fn late_senders(survey: &Survey) -> Result<Vec<Finding>, Error> {
    Ok(judge(survey, Cause::LateSender, "late-sender", "for messages that were not yet sent")
        .into_iter()
        .collect())
}

pub(super) fn late_receivers(survey: &Survey) -> Result<Vec<Finding>, Error> {
    Ok(judge(
        survey,
        Cause::LateReceiver,
        "late-receiver",
        "in sends whose receiver had yet to ask for the data",
    )
    .into_iter()
    .collect())
}

pub(super) fn at_collectives(survey: &Survey) -> Result<Vec<Finding>, Error> {
    Ok(judge(survey, Cause::Collective, "collective-wait", "at collectives for others to arrive")
        .into_iter()
        .collect())
}

/// Tells why no rank is blamed for waits that would be a finding.
pub(super) fn in_doubt(survey: &Survey) -> Result<Vec<Finding>, Error> {
    let doubtful = &survey.doubtful;
    let cost = (0..doubtful.by_rank.len()).map(|at| doubtful.waited(at)).max();
    let cost = cost.filter(|&most| survey.share(most) >= MIN_SHARE);
    let longest = doubtful.by_rank.iter().flatten().filter_map(|own| own.longest).max();
    let found = cost.zip(longest).map(|(cost, (length, Reverse(start), example))| {
        let text = format!(
            "{}. So no rank is blamed for waits of up to {}, which come to {}",
            survey.clock_error.text(),
            duration(survey.clock_error.doubt()),
            survey.cost(cost)
        );
        finding("clocks", text, cost, start..start + length, example)
    });
    Ok(found.into_iter().collect())
}

fn judge(survey: &Survey, cause: Cause, kind: &'static str, how: &str) -> Option<Finding> {
    let (ranks, ledger, trace) = (&survey.ranks, &survey.ledger, survey.roster.trace);
    let accounts = ledger.accounts(cause);
    let cost =
        accounts.clone().map(|own| own.waited).max().filter(|&most| survey.share(most) >= MIN_SHARE)?;
    let (name, total) = (|at: usize| ranks.name(ranks.numbers()[at]), ledger.total(cause));
    let mut awaited: Vec<(usize, &Account)> =
        accounts.clone().enumerate().filter(|(_, own)| own.awaited > 0).collect();
    // A rank that waits as long as it is waited for only passes a delay on.
    let &(culprit, account) =
        awaited.iter().min_by_key(|&&(at, own)| Reverse(own.awaited - ledger.waited(at)))?;
    let (longest, Reverse(start), example) = account.longest?;
    let waiting = accounts.filter(|own| own.waited > 0).count() as u64;
    let mut text = format!(
        "{} waited {how}, {}{}. {} was waited for {} in sum, at worst {} in one {}",
        counted(waiting, "rank"),
        if waiting > 1 { "each up to " } else { "for " },
        survey.cost(cost),
        quoted(name(culprit)),
        duration(account.awaited),
        duration(longest),
        survey.quoted(trace.slice(example).label),
    );
    let origin = ledger.origin(culprit, start..start + longest);
    if origin != culprit {
        text += &format!(". It was held up itself, by a delay that began on {}", quoted(name(origin)));
    }
    awaited.sort_by_key(|(_, own)| Reverse(own.awaited));
    let share = |&(at, own): &(usize, &Account)| {
        let (time_ns, (.., example)) = (own.awaited, own.longest?);
        Some(Share { name: name(at).to_owned(), time_ns, share: time_ns as f64 / total as f64, example })
    };
    let shares = awaited.iter().take(MAX_SHARES).filter_map(share).filter(|one| one.share >= 0.01).collect();
    Some(Finding { shares, ..finding(kind, text, cost, start..start + longest, example) })
}
