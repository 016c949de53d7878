//! Ranks that make others wait, and the waiting that is no rank's fault.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use tracescape_core::text::{self, count, counted};
use tracescape_core::{Error, Nanos};

use super::words::{listed, percent, quoted};
use super::{Finding, MIN_SHARE, Survey};
use crate::causes::{Cause, CauseKind, Causes, main_kind};
use crate::communication::{ClockError, WaitKind};
use crate::dataflow::Share;

/// Of the ranks' time. Noise alone makes every rank wait a little.
const MIN_BLAMELESS: f64 = 0.1;
const MIN_START_UP: f64 = 0.05;
/// More slow ranks make one finding.
const MAX_SINGLE: usize = 3;
const MAX_SHARES: usize = 6;

/// The causes of each slow rank whose cost is worth telling, the most costly rank first.
pub(super) fn slow_ranks(causes: &Causes) -> Vec<Vec<&Cause>> {
    let mut by_rank: BTreeMap<u32, Vec<&Cause>> = BTreeMap::new();
    for (rank, cause) in
        causes.causes.iter().filter(|cause| cause.is_slow).filter_map(|cause| Some((cause.rank?, cause)))
    {
        by_rank.entry(rank).or_default().push(cause);
    }
    let mut slow = Vec::from_iter(by_rank.into_values());
    slow.sort_by_key(|own| Reverse(cost(own)));
    let is_worth = |cost: Nanos| causes.share(cost) >= MIN_SHARE;
    // Many that each cost little may be one slow part of the machine or the domain.
    if slow.len() <= MAX_SINGLE
        || !is_worth(cost(&slow.concat()))
        || cost(&slow[0]) > cost(&slow[1..].concat())
    {
        slow.retain(|own| is_worth(cost(own)));
    }
    slow
}

fn cost(causes: &[&Cause]) -> Nanos {
    causes.iter().map(|cause| cause.cost_ns).fold(0, Nanos::saturating_add)
}

/// The kind of finding, and where the ranks wait.
fn kind_of(causes: &[&Cause]) -> (&'static str, &'static str) {
    match main_kind(causes.iter().copied()) {
        WaitKind::LateSender => ("late-sender", "for messages"),
        WaitKind::LateReceiver => ("late-receiver", "in sends"),
        WaitKind::Collective => ("collective-wait", "at collectives"),
        WaitKind::Unmatched => ("imbalance", "in calls whose partners are not recorded"),
        WaitKind::Finish => ("imbalance", "at the end"),
    }
}

fn waiting(causes: &Causes, cost: Nanos) -> String {
    format!("{} in all, {} of the ranks' time", text::time(cost), percent(causes.share(cost)))
}

/// `parts` are names with their causes, the first of which is the most costly.
fn shares<'a>(parts: impl Iterator<Item = (String, &'a [&'a Cause])>, whole: Nanos) -> Vec<Share> {
    let share = |(name, own): (String, &[&Cause])| Share {
        name,
        time_ns: cost(own),
        share: cost(own) as f64 / whole as f64,
        example: own[0].example,
    };
    parts.take(MAX_SHARES).map(share).filter(|share| share.share >= 0.01).collect()
}

fn of_causes(kind: &'static str, text: String, own: &[&Cause]) -> Finding {
    Finding::new(kind, text, cost(own), own[0].start_ns..own[0].end_ns, own[0].example)
}

pub(super) fn blamed(survey: &Survey) -> Result<Vec<Finding>, Error> {
    let (causes, slow) = (survey.causes, &survey.slow_ranks);
    let work = |own: &[&Cause]| Some(causes.loads.ranks[causes.ranks.position(own[0].rank?)?].as_ref()?.work);
    let name = |own: &[&Cause]| own[0].rank.map_or("", |rank| causes.ranks.name(rank)).to_owned();
    let of_rank = |own: &Vec<&Cause>| {
        let (work, usual, (kind, place)) = (work(own)?, causes.loads.usual, kind_of(own));
        let shares = shares(own.chunks(1).map(|one| (one[0].name.clone(), one)), cost(own));
        let text = format!(
            "{} does {} more work than its peers, {} {}. Others wait for it {}",
            quoted(&name(own)),
            text::time(work - usual),
            if own.len() > 1 && shares.first()?.share < 0.95 { "mostly in" } else { "in" },
            quoted(&own[0].name),
            waiting(causes, cost(own)),
        );
        let indirect = own.iter().map(|cause| cause.indirect_ns as f64).sum::<f64>() / cost(own) as f64;
        let passed_on = if indirect >= 0.01 {
            format!(". Their delay makes others wait in turn, which is {} of the cost", percent(indirect))
        } else {
            String::new()
        };
        let evidence = format!(
            "It works for {}, and the usual rank for {}. Its partners wait for it {place}{passed_on}",
            text::time(work),
            text::time(usual)
        );
        let advice = "If it has more to do, spread that work. If it does the same more slowly, check its node, its pinning and its clock speed";
        Some(Finding { rank: own[0].rank, evidence, advice, shares, ..of_causes(kind, text, own) })
    };
    if slow.len() <= MAX_SINGLE {
        return Ok(slow.iter().filter_map(of_rank).collect());
    }
    let all = slow.concat();
    let shares = shares(slow.iter().map(|own| (name(own), &own[..])), cost(&all));
    let works = || slow.iter().filter_map(|own| work(own));
    let text = format!(
        "{} ranks do more work than their peers, most of all in {}. Others wait for them {}",
        count(slow.len() as u64),
        quoted(&all[0].name),
        waiting(causes, cost(&all))
    );
    let [least, most] = [works().min(), works().max()].map(|work| text::time(work.unwrap_or(0)));
    let evidence = format!(
        "They work for {least} to {most}, and the usual rank for {}. They include {}",
        text::time(causes.loads.usual),
        listed(&shares)
    );
    let advice = "See whether they share a part of the domain or a node, and spread the work accordingly";
    let rank = all[0].rank.filter(|_| cost(&slow[0]) > cost(&all) / 2);
    Ok(vec![Finding { rank, evidence, advice, shares, ..of_causes("imbalance", text, &all) }])
}

/// A GPU's waiting is told as its exposed communication.
pub(super) fn blameless(survey: &Survey) -> Result<Vec<Finding>, Error> {
    let causes = survey.causes;
    let blamed = FxHashSet::from_iter(survey.slow_ranks.iter().map(|own| own[0].rank));
    let those = |keeps: &dyn Fn(&Cause) -> bool, least: f64| {
        let own = Vec::from_iter(causes.causes.iter().filter(|cause| keeps(cause)));
        (causes.share(cost(&own)) >= least).then_some(own)
    };
    let mut found = Vec::new();
    if let Some(own) = those(&|cause| cause.kind == CauseKind::StartUp, MIN_START_UP) {
        let text = format!("Ranks wait for one another to start, {}", waiting(causes, cost(&own)));
        let evidence = "It is the waiting up to the first collective of all ranks".to_owned();
        let advice = "It is paid once, so it matters only if real runs are this short. Then look at what the last rank reads or sets up";
        found.push(Finding { evidence, advice, ..of_causes("start-up", text, &own) });
    }
    if causes.is_of_gpus() {
        return Ok(found);
    }
    if let Some(own) = those(&|cause| cause.kind == CauseKind::Structure, MIN_BLAMELESS) {
        let text = format!(
            "Ranks wait for their turn, as while a pipeline fills and drains: {}",
            waiting(causes, cost(&own))
        );
        let evidence = "They wait for work that they then do themselves, so no rank is to blame".to_owned();
        let advice = "Pass on smaller blocks sooner, or begin the next sweep before this one ends";
        found.push(Finding { evidence, advice, is_structural: true, ..of_causes("pipeline", text, &own) });
    }
    let is_rest = |cause: &Cause| {
        matches!(cause.kind, CauseKind::Work | CauseKind::Transfers | CauseKind::Unknown)
            && !blamed.contains(&cause.rank)
    };
    found.extend(those(&is_rest, MIN_BLAMELESS).map(|own| scattered(causes, &own, survey.clock_error)));
    Ok(found)
}

fn scattered(causes: &Causes, own: &[&Cause], clock_error: ClockError) -> Finding {
    let (whole, (kind, place)) = (cost(own), kind_of(own));
    let part = |kind: CauseKind| {
        own.iter().filter(|cause| cause.kind == kind).map(|cause| cause.cost_ns as f64).sum::<f64>()
            / whole as f64
    };
    let text =
        format!("Ranks wait {place}, {}, and no one rank is to blame for that", waiting(causes, whole));
    let shares = shares(own.chunks(1).map(|one| (causes.title(one[0]), one)), whole);
    let (kind, evidence, advice) = match part(CauseKind::Unknown) > 0.5 {
        _ if clock_error.0 > 0 && causes.unmatched_ns > whole / 2 => (
            "clocks",
            clock_error.text(),
            "Record with synchronised clocks, or with a barrier at the start and the end",
        ),
        true => (
            kind,
            "The calls' lengths show the waiting, and the ranks' useful times do not explain it".to_owned(),
            "Record messages and communicators, as Score-P does, to follow it to its cause",
        ),
        false if part(CauseKind::Transfers) > 0.5 => (
            kind,
            "Their partners are late from longer communication calls, and not from more work".to_owned(),
            "Look at the sizes of the messages, and at which ranks share a link or a core",
        ),
        false => {
            let ranks: FxHashSet<u32> = own.iter().filter_map(|cause| cause.rank).collect();
            let evidence = format!(
                "The delays begin on {}, none of which stands out by its total work",
                counted(ranks.len() as u64, "rank")
            );
            (
                kind,
                evidence,
                "Even out the work within each iteration, or synchronise less often so that delays cancel",
            )
        }
    };
    Finding { evidence, advice, shares, is_structural: true, ..of_causes(kind, text, own) }
}
