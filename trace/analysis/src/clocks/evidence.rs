//! What a trace shows of its ranks' clocks. Ranks go by their positions here.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tracescape_core::model::{FlowPage, internals};
use tracescape_core::{Error, Flow, Nanos, Progress, Trace};

use crate::communication::{self, Manner, Member, Operations, Ranks, holds_everyone};

/// Of a larger trace, the collectives of its first part are taken, so that it opens as quickly.
const MAX_SLICES: f64 = 1e6;
/// A receive that lasts so long, and so many times the shortest, was there before its message.
const BLOCKED: (Nanos, Nanos) = (50_000, 10);

/// A collective that holds everyone, on a known communicator.
pub(super) struct Meeting {
    pub members: Vec<(usize, Range<Nanos>)>,
    /// NCCL's members end together, however long the transfer. MPI's may not.
    pub is_on_gpu: bool,
}

impl Meeting {
    pub fn last_entry(&self) -> Nanos {
        self.members.iter().map(|(_, time)| time.start).max().unwrap_or(0)
    }
}

/// By sender and receiver.
pub(super) type Flights = BTreeMap<(usize, usize), Nanos>;

pub(super) struct Evidence {
    pub ranks: Ranks,
    pub meetings: Vec<Meeting>,
    /// The shortest of each pair, by their clocks.
    pub flights: Flights,
}

impl Evidence {
    pub fn of(trace: &Trace, progress: &Progress) -> Result<Self, Error> {
        let mut evidence = Self { ranks: Ranks::of(trace), meetings: Vec::new(), flights: Flights::new() };
        if evidence.ranks.numbers().len() > 1 {
            evidence.flights = shortest_flights(trace, &evidence.ranks, |_| true);
            evidence.meetings = meetings(trace, &evidence.ranks, progress)?;
        }
        Ok(evidence)
    }

    /// The most by which an effect comes before its cause, once the ranks are moved by `shifts`.
    pub fn error(&self, shifts: &[Nanos]) -> Nanos {
        let of_messages = self
            .flights
            .iter()
            .map(|(&(from, to), flight)| (shifts[from] - shifts[to]).saturating_sub(*flight));
        let of_meeting = |Meeting { members, .. }: &Meeting| {
            let entered = members.iter().map(|(at, time)| time.start + shifts[*at]).max().unwrap_or(0);
            entered.saturating_sub(members.iter().map(|(at, time)| time.end + shifts[*at]).min().unwrap_or(0))
        };
        of_messages.chain(self.meetings.iter().map(of_meeting)).fold(0, Nanos::max)
    }

    /// Of the messages that a receive of their own was waiting for. Such a flight is truly short.
    pub fn awaited_flights(&self, trace: &Trace) -> Flights {
        let (manners, flows) = (Manner::all(trace), internals::flows(trace));
        let length = |flow: &Flow| {
            let call = trace.slice(flow.to.slice);
            manners[call.label.index()].blocks().then_some(call.duration())
        };
        let least = flows
            .par_iter()
            .filter_map(|flow| length(&flow))
            .min()
            .unwrap_or(0)
            .saturating_mul(BLOCKED.1)
            .max(BLOCKED.0);
        shortest_flights(trace, &self.ranks, |flow| {
            length(flow) >= Some(least) && trace.flows_of(flow.to.slice).nth(1).is_none()
        })
    }
}

fn shortest_flights(trace: &Trace, ranks: &Ranks, keeps: impl Fn(&Flow) -> bool + Sync) -> Flights {
    if !communication::has_messages(trace) {
        return Flights::new();
    }
    let (sizes, flows) = (communication::sizes(trace), internals::flows(trace));
    let of_senders = |pages: &[FlowPage]| {
        let mut shortest: FxHashMap<(usize, usize), Nanos> = FxHashMap::default();
        for flow in pages
            .iter()
            .flat_map(|page| page.read())
            .filter(|flow| sizes[flow.label.index()].is_some() && keeps(flow))
        {
            let pair = ranks.position_of(flow.from.slice.track).zip(ranks.position_of(flow.to.slice.track));
            if let Some(pair) = pair.filter(|(from, to)| from != to) {
                let known = shortest.entry(pair).or_insert(Nanos::MAX);
                *known = (*known).min(flow.to.time - flow.from.time);
            }
        }
        shortest
    };
    let pages = Vec::from_iter(flows.pages_near(&(Nanos::MIN..Nanos::MAX)));
    let mut all: Vec<_> = pages.par_chunks(64).flat_map_iter(of_senders).collect();
    all.par_sort_unstable();
    all.dedup_by_key(|(pair, _)| *pair);
    all.into_iter().collect()
}

fn meetings(trace: &Trace, ranks: &Ranks, progress: &Progress) -> Result<Vec<Meeting>, Error> {
    if !communication::has_collectives(trace) {
        return Ok(Vec::new());
    }
    let share = MAX_SLICES / trace.slice_count() as f64;
    let operations = Operations::of(trace, ranks, &Manner::all(trace), share, progress)?;
    let mut meetings = Vec::new();
    for series in operations.series().filter(|series| series[0].is_known) {
        let size = Operations::of_series(series).next().map_or(0, <[_]>::len);
        let whole = Operations::of_series(series).filter(|members| members.len() == size);
        let holds = |one: &Member| holds_everyone(trace, one.label);
        // Ranks that recorded other calls may have begun to record at other points.
        let is_alike =
            whole.clone().all(|members| members.iter().all(|one| holds(one) == holds(&members[0])));
        let is_even = share < 1.0 || whole.clone().count() * size == series.len();
        let is_sound = |members: &&[Member]| {
            holds(&members[0]) && members.iter().all(|one| !trace.slice(one.id).unfinished)
        };
        let is_on_gpu = trace.is_on_gpu(series[0].label);
        meetings.extend(
            whole.filter(|_| size > 1 && is_alike && (is_even || !is_on_gpu)).filter(is_sound).map(
                |members| {
                    let placed =
                        members.iter().filter_map(|one| Some((ranks.position(one.rank)?, one.time.clone())));
                    Meeting { members: placed.collect(), is_on_gpu }
                },
            ),
        );
    }
    Ok(meetings)
}
