//! From one wait back to where its delay began.

use std::collections::BTreeMap;
use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::model::{internals, rank_in};
use tracescape_core::{Error, FlowEnd, Nanos, Progress, SliceId, Trace, TrackId, text};

use super::costs::{charges, excess_by_path, interval};
use super::delays::{Delay, Delays, Fate, Shares};
use super::work::Profile;
use crate::communication::{Manner, Wait, Waits};
use crate::procedure::Procedure;

pub(crate) const CHAIN: Procedure<SliceId, Option<Chain>> =
    Procedure { name: "chain", run: |scope, call, _, progress| Chain::of(&scope.trace, call, progress) };

const MAX_LINKS: usize = 10_000;

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Chain {
    /// The call's own wait first. Each next one held up the partner of the one before.
    pub waits: Vec<Wait>,
    pub origin: Origin,
    /// How much of the call's wait goes back to that rank's work, or to that sort of origin.
    pub share: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    /// Of that timeline.
    Work(u32),
    Structure,
    Transfers,
    StartUp,
    Unknown,
}

impl Target {
    /// The greatest cause of one wait. Many short waits may add up to it, so no single step can tell.
    fn of(delays: &Delays, wait: &Delay) -> Self {
        let all =
            charges(
                delays,
                |delay| if std::ptr::eq(delay, wait) { delay.time.end - delay.time.start } else { 0 },
            );
        let mut by_timeline = BTreeMap::<u32, f64>::new();
        all.work.iter().for_each(|(&(timeline, _), charge)| {
            *by_timeline.entry(timeline).or_default() += charge.cost.total()
        });
        let others = [
            (Self::Transfers, all.transfers),
            (Self::Unknown, all.pooled),
            (Self::StartUp, all.start_up),
            (Self::Structure, all.structure),
        ];
        let costs = others.into_iter().map(|(target, charge)| (target, charge.cost.total()));
        let costs = costs.chain(by_timeline.into_iter().map(|(timeline, cost)| (Self::Work(timeline), cost)));
        costs.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(Self::Unknown, |(target, _)| target)
    }

    /// The share of a wait that goes to it without another wait between.
    fn direct(self, delay: &Delay) -> f64 {
        let Shares { work, structure, waits, start_up } = delay.shares;
        f64::from(match (self, delay.fate) {
            (Self::Work(own), Fate::Followed(partner)) if own == partner => work,
            (Self::Structure, Fate::Followed(_)) => structure,
            (Self::Transfers, Fate::Followed(_)) => 1.0 - work - structure - waits - start_up,
            (Self::StartUp, Fate::Followed(_)) => start_up,
            (Self::StartUp, Fate::StartUp) | (Self::Unknown, Fate::Pooled) => 1.0,
            _ => 0.0,
        })
    }

    /// Of each wait, the share that reaches it in any way.
    fn reach(self, delays: &Delays) -> Vec<f64> {
        // With the time that reaches it from each wait and from those before on its timeline.
        let (mut shares, mut sums, mut next) =
            (vec![0.0; delays.all.len()], vec![0.0; delays.all.len()], delays.firsts.clone());
        for timeline in delays.order.iter().map(|&timeline| timeline as usize) {
            let (at, delay) = (next[timeline], &delays.all[next[timeline]]);
            let before = |sums: &[f64], timeline: usize, at: usize| {
                if at > delays.firsts[timeline] { sums[at - 1] } else { 0.0 }
            };
            shares[at] = self.direct(delay);
            if let Fate::Followed(partner) = delay.fate {
                let (partner, first) = (partner as usize, delay.passed_on.start as usize);
                let end = next[partner].min(delay.passed_on.end as usize);
                if first < end {
                    let reaching = before(&sums, partner, end) - before(&sums, partner, first);
                    shares[at] += f64::from(delay.shares.waits) * reaching / delays.waited(first..end) as f64;
                }
            }
            sums[at] = before(&sums, timeline, at) + shares[at] * (delay.time.end - delay.time.start) as f64;
            next[timeline] += 1;
        }
        shares
    }
}

#[derive(BorshSerialize, BorshDeserialize)]
pub enum Origin {
    Work {
        /// The rank's name, and that of the work.
        rank: String,
        name: String,
        time: Range<Nanos>,
        example: SliceId,
        /// How much more work it did than the rank that waited for it.
        excess: Nanos,
        /// That rank has yet to do such work too.
        is_structure: bool,
    },
    Transfers,
    StartUp,
    /// The trace does not tell the last wait's partner, or the clocks may have made that wait.
    Unknown,
}

impl Chain {
    /// To the greatest cause of its wait. None for a call that did not wait.
    pub fn of(trace: &Trace, call: SliceId, progress: &Progress) -> Result<Option<Self>, Error> {
        if let Some(answer) = CHAIN.far_whole(trace, || call, progress) {
            return answer;
        }
        let (slice, waits) = (trace.slice(call), Waits::of(trace, progress)?);
        let own = &waits.tracks[call.track.index()].waits;
        let near = own[..own.partition_point(|wait| wait.time.start <= slice.end)].iter().rev();
        let near = near.take_while(|wait| wait.time.end > slice.start || wait.call == call);
        // A poll stands for its loop.
        let polls = waits.manners[slice.label.index()] == Manner::Polls;
        let is_own = |wait: &&Wait| wait.call == call || polls && wait.time.contains(&slice.start);
        let Some(first) = near.filter(is_own).max_by_key(|wait| wait.length()) else { return Ok(None) };
        let delays = Delays::of(trace, progress)?;
        let Some(timeline) = delays.timelines.position(call.track) else { return Ok(None) };
        let mut own = delays.firsts[timeline]..delays.firsts[timeline + 1];
        Ok(own
            .find(|&at| std::ptr::eq(delays.wait(&delays.all[at]), first))
            .map(|at| Self::from(trace, &delays, at)))
    }

    fn from(trace: &Trace, delays: &Delays, first: usize) -> Self {
        let target = Target::of(delays, &delays.all[first]);
        let reach = target.reach(delays);
        let earlier = |&at: &usize| {
            let passed = |at: u32| reach[at as usize] * delays.waited(at as usize..at as usize + 1) as f64;
            let most = delays.all[at].passed_on.clone().max_by(|&a, &b| passed(a).total_cmp(&passed(b)))?;
            (target.direct(&delays.all[at]) < reach[at] / 2.0).then_some(most as usize)
        };
        let links: Vec<&Delay> =
            std::iter::successors(Some(first), earlier).take(MAX_LINKS).map(|at| &delays.all[at]).collect();
        let last = links[links.len() - 1];
        let origin = match (target, last.fate) {
            (Target::Work(_) | Target::Structure, Fate::Followed(partner)) if target.direct(last) > 0.0 => {
                work_of(trace, delays, last, partner, target == Target::Structure).unwrap_or(Origin::Unknown)
            }
            (Target::Transfers, _) => Origin::Transfers,
            (Target::StartUp, _) => Origin::StartUp,
            _ => Origin::Unknown,
        };
        Self {
            waits: links.into_iter().map(|delay| delays.wait(delay).clone()).collect(),
            origin,
            share: reach[first],
        }
    }

    /// In a sentence.
    pub fn verdict(&self) -> String {
        match &self.origin {
            Origin::Work { rank, name, excess, is_structure, .. } => {
                let (rank, name, excess) =
                    (text::printable(rank), text::short_name(name), text::time(*excess));
                if *is_structure {
                    format!("{rank} takes its turn first: {excess} of {name}")
                } else {
                    format!("{rank} works {excess} longer, in {name}")
                }
            }
            Origin::Transfers => {
                "A partner was late from longer communication, not from more work".to_owned()
            }
            Origin::StartUp => "The ranks were still starting".to_owned(),
            Origin::Unknown if self.waits.last().is_some_and(|wait| wait.awaited.is_some()) => {
                "The wait is within the error of the ranks' clocks".to_owned()
            }
            Origin::Unknown => "The trace does not tell whom this waited for".to_owned(),
        }
    }

    /// The name of a track's rank, or else of its device.
    pub fn place(trace: &Trace, track: TrackId) -> String {
        let path = trace.path(track);
        text::printable(
            path.iter().rev().skip(1).find(|name| rank_in(name).is_some()).unwrap_or(&path[path.len() - 2]),
        )
    }

    /// Each from a partner's arrival to the end of the wait for it.
    pub fn hops(&self) -> impl Iterator<Item = [FlowEnd; 2]> {
        let end = |wait: &Wait| internals::new_flow_end(wait.call, wait.time.end);
        self.waits.iter().filter_map(move |wait| Some([wait.awaited?, end(wait)]))
    }
}

fn work_of(
    trace: &Trace,
    delays: &Delays,
    delay: &Delay,
    partner: u32,
    is_structure: bool,
) -> Option<Origin> {
    let (timelines, mut paths) = (&delays.timelines, Vec::new());
    excess_by_path(delays, delay, partner, &mut Profile::new(timelines.paths.frames.len()), &mut paths);
    let (path, _) = paths.into_iter().max_by_key(|&(_, time)| time)?;
    let (time, example) = timelines.example(trace, partner as usize, path, &interval(delay))?;
    let ranks = &timelines.waits.ranks;
    Some(Origin::Work {
        rank: ranks.name(ranks.numbers()[timelines.all[partner as usize].rank]).to_owned(),
        name: timelines.paths.frames[path as usize].1.name(trace),
        time,
        example,
        excess: delay.excess,
        is_structure,
    })
}
