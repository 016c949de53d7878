//! The offsets between the ranks' clocks: how they are found and corrected, and how sure they are.

mod estimate;
mod evidence;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use tracescape_core::model::{RankFacts, internals};
use tracescape_core::shift::shift_devices;
use tracescape_core::{Error, Nanos, Progress, Trace, text};

use crate::communication::Ranks;
use crate::statistics::median;
use evidence::{Evidence, Meeting};

/// Fewer collectives tell nothing of their own spread.
const MIN_MEETINGS: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, BorshSerialize, BorshDeserialize)]
pub enum ClockMode {
    /// Move a rank where its times contradict those of others
    #[default]
    Aligned,
    /// Keep every time as it was recorded
    Recorded,
}

impl ClockMode {
    /// A stored trace remembers its shifts, so either mode can follow the other.
    pub fn apply(self, trace: &mut Trace) {
        let facts = internals::rank_facts(trace).clone();
        let (ranks, moves): (Ranks, BTreeMap<u32, Nanos>) = match self {
            Self::Recorded => (
                Ranks::of(trace),
                facts.shifts.iter().map(|(&rank, shift)| (rank, shift.saturating_neg())).collect(),
            ),
            Self::Aligned if facts.is_aligned => return,
            // What cannot be read is among the trace's faults, which its user is told of.
            Self::Aligned => match Evidence::of(trace, &Progress::default()) {
                Ok(evidence) if !evidence.flights.is_empty() || !evidence.meetings.is_empty() => {
                    let moves = evidence
                        .ranks
                        .numbers()
                        .iter()
                        .copied()
                        .zip(estimate::shifts(trace, &evidence))
                        .collect();
                    (evidence.ranks, moves)
                }
                _ => return,
            },
        };
        let move_of = |rank: &Option<u32>| moves.get(rank.as_ref()?).copied();
        let by_device: Vec<Nanos> =
            ranks.of_devices().iter().map(|rank| move_of(rank).unwrap_or(0)).collect();
        let sum = |(&rank, more): (&u32, &Nanos)| {
            (rank, more.saturating_add(facts.shifts.get(&rank).copied().unwrap_or(0)))
        };
        let shifts = moves.iter().map(sum).filter(|&(_, shift)| shift != 0).collect();
        shift_devices(
            trace,
            &by_device,
            RankFacts { shifts, is_aligned: self == Self::Aligned, grid: facts.grid.clone() },
        );
    }
}

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Clocks {
    /// Whether the offsets have been taken off the trace's times.
    pub is_aligned: bool,
    /// The most by which a message or collective still ends before another rank begins it.
    pub error_ns: Nanos,
    pub ranks: Vec<RankClock>,
}

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct RankClock {
    pub rank: u32,
    /// How far its clock was ahead.
    pub offset_ns: Nanos,
    /// None if nothing bounds its clock from both sides.
    pub uncertainty_ns: Option<Nanos>,
    /// How many collectives and partners that rests on.
    pub collectives: usize,
    pub partners: usize,
}

#[derive(Clone, Default)]
struct Slack {
    /// Half its shortest round trip with another rank, by messages or through a collective.
    bound: Option<Nanos>,
    /// How far its collectives end from those of the others.
    distances: Vec<Nanos>,
    partners: usize,
}

impl Slack {
    fn narrow(&mut self, there: Nanos, back: Nanos) {
        self.bound = self.bound.into_iter().chain([there.midpoint(back).max(0)]).min();
    }
}

impl Clocks {
    pub fn of(trace: &Trace, progress: &Progress) -> Result<Arc<Self>, Error> {
        internals::derived(trace, || Ok(Self::measure(trace, &Evidence::of(trace, progress)?)))
    }

    fn measure(trace: &Trace, evidence: &Evidence) -> Self {
        let (facts, none) = (internals::rank_facts(trace), vec![0; evidence.ranks.numbers().len()]);
        let further = if facts.is_aligned { none.clone() } else { estimate::shifts(trace, evidence) };
        let mut slacks = vec![Slack::default(); none.len()];
        for (&(from, to), &flight) in &evidence.flights {
            slacks[from].partners += 1;
            match evidence.flights.get(&(to, from)) {
                Some(&back) => slacks[from].narrow(flight, back),
                None => slacks[to].partners += 1,
            }
        }
        for Meeting { members, .. } in &evidence.meetings {
            let sorted = |key: &dyn Fn(usize, &Range<Nanos>) -> Nanos| {
                let mut all = Vec::from_iter(members.iter().map(|(at, time)| (key(*at, time), *at)));
                all.sort_unstable();
                all
            };
            let (lengths, exits) =
                (sorted(&|_, time| time.end - time.start), sorted(&|at, time| time.end + further[at]));
            for (at, time) in members {
                let other = |sorted: &[(Nanos, usize)]| sorted[usize::from(sorted[0].1 == *at)].0;
                slacks[*at].narrow(time.end - time.start, other(&lengths));
                let middle = other(&exits[(exits.len() - 1) / 2..]);
                slacks[*at].distances.push((time.end + further[*at]).saturating_sub(middle).saturating_abs());
            }
        }
        let left = evidence.error(&further);
        let clock = |((&rank, slack), further): ((&u32, Slack), &Nanos)| {
            let collectives = slack.distances.len();
            let by_ends = (collectives >= MIN_MEETINGS).then(|| median(slack.distances).saturating_mul(2));
            RankClock {
                rank,
                offset_ns: further
                    .saturating_add(facts.shifts.get(&rank).copied().unwrap_or(0))
                    .saturating_neg(),
                uncertainty_ns: slack.bound.into_iter().chain(by_ends).min().map(|own| own.max(left)),
                collectives,
                partners: slack.partners,
            }
        };
        let ranks = evidence.ranks.numbers().iter().zip(slacks).zip(&further).map(clock).collect();
        Self { is_aligned: facts.is_aligned, error_ns: evidence.error(&none), ranks }
    }

    /// In a sentence or two.
    pub fn verdict(&self) -> String {
        let moved = self.ranks.iter().filter(|own| own.offset_ns != 0);
        let most = text::time(moved.clone().map(|own| own.offset_ns.unsigned_abs()).max().unwrap_or(0));
        let verdict = match moved.count() as u64 {
            0 if !self.has_evidence() => {
                return "Nothing tells the ranks' clocks apart. That takes messages, or collectives that name their communicator.".to_owned();
            }
            0 if self.error_ns == 0 => "The ranks' clocks agree, as far as the trace can show.".to_owned(),
            0 => "No rank is moved.".to_owned(),
            moved if self.is_aligned => format!("{} moved, by up to {most}.", text::counted(moved, "rank")),
            moved => format!(
                "Times are as recorded. Aligning would move {}, by up to {most}.",
                text::counted(moved, "rank")
            ),
        };
        match self.error_ns {
            0 => verdict,
            error => format!(
                "{verdict} A message or collective ends up to {} before another rank begins it.",
                text::time(error)
            ),
        }
    }

    pub fn has_evidence(&self) -> bool {
        self.ranks.iter().any(|own| own.collectives + own.partners > 0)
    }
}
