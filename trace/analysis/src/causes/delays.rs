//! For each wait, why its partner was late: it compares the two since they last met.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tracescape_core::model::internals;
use tracescape_core::{Error, Nanos, Progress, Trace, TrackId};

use super::timelines::{Timeline, Timelines};
use crate::communication::{Wait, WaitKind, Waits};

/// Runs of work after a wait, among which its rank's own turn is looked for.
const NEXT_RUNS: usize = 16;
/// Waits of one instant that are followed, so that each is charged before the one it passes on to.
const MAX_TIED: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    /// To that timeline.
    Followed(u32),
    /// Its partner is unknown, or the clocks' error may have made it.
    Pooled,
    StartUp,
}

/// Of a wait's cost. What they leave of 1 is the partner's longer transfers.
#[derive(Clone, Copy, Default)]
pub(super) struct Shares {
    /// The partner's excess work.
    pub work: f32,
    /// Work that the waiter has yet to do too, as when a pipeline fills.
    pub structure: f32,
    pub waits: f32,
    /// The partner had not begun.
    pub start_up: f32,
}

pub(super) struct Delay {
    track: TrackId,
    nth: u32,
    pub timeline: u32,
    pub kind: WaitKind,
    pub fate: Fate,
    pub time: Range<Nanos>,
    pub arrival: Nanos,
    /// When the two last met.
    pub since: Nanos,
    /// The partner's waits since then, as positions among all.
    pub passed_on: Range<u32>,
    pub shares: Shares,
    /// The partner's excess work.
    pub excess: Nanos,
}

pub(super) struct Delays {
    pub timelines: Arc<Timelines>,
    /// By timeline, and then by arrival.
    pub all: Vec<Delay>,
    /// Where each timeline's begin, and where the last one's end.
    pub firsts: Vec<usize>,
    /// The sum of the waits before each, and of all.
    waited: Vec<i128>,
    /// The timeline of each, in the order of their arrivals.
    pub order: Vec<u32>,
}

impl Delays {
    pub fn of(trace: &Trace, progress: &Progress) -> Result<Arc<Self>, Error> {
        internals::derived(trace, || Self::find(Timelines::of(trace, progress)?, progress))
    }

    fn find(timelines: Arc<Timelines>, progress: &Progress) -> Result<Self, Error> {
        progress.begin("Comparing the ranks", 0);
        let each: Vec<Vec<Delay>> =
            (0..timelines.all.len()).into_par_iter().map(|at| unexplained(&timelines, at)).collect();
        let (mut all, mut firsts) = (Vec::with_capacity(each.iter().map(Vec::len).sum()), vec![0]);
        for own in each {
            all.extend(own);
            firsts.push(all.len());
        }
        let sums = all.iter().scan(0, |sum: &mut i128, delay| {
            *sum += i128::from(delay.time.end - delay.time.start);
            Some(*sum)
        });
        let waited = [0].into_iter().chain(sums).collect();
        let mut delays = Self { timelines, all, firsts, waited, order: Vec::new() };
        delays.find_last_waits();
        progress.advance(0)?;
        let compared: Vec<_> = (0..delays.all.len()).into_par_iter().map(|at| delays.compare(at)).collect();
        for (delay, compared) in delays.all.iter_mut().zip(compared) {
            (delay.passed_on, delay.shares, delay.excess) = compared.unwrap_or_default();
        }
        delays.keep_true_structure();
        delays.order = delays.in_order();
        progress.advance(0).map(|()| delays)
    }

    #[inline]
    pub fn wait(&self, delay: &Delay) -> &Wait {
        &self.timelines.waits.tracks[delay.track.index()].waits[delay.nth as usize]
    }

    #[inline]
    pub fn waited(&self, positions: Range<usize>) -> Nanos {
        (self.waited[positions.end] - self.waited[positions.start]).try_into().unwrap_or(Nanos::MAX)
    }

    /// Two timelines also meet wherever either waits for the other.
    fn find_last_waits(&mut self) {
        let pair = |delay: &Delay| match delay.fate {
            Fate::Followed(partner) => Some((delay.timeline.min(partner), delay.timeline.max(partner))),
            _ => None,
        };
        let mut met: Vec<_> = self
            .all
            .par_iter()
            .enumerate()
            .filter_map(|(at, delay)| Some((pair(delay)?, delay.arrival, at as u32)))
            .collect();
        met.par_sort_unstable();
        for of_pair in met.chunk_by(|a, b| a.0 == b.0) {
            for (nth, &(_, arrival, at)) in of_pair.iter().enumerate() {
                let Delay { time, since, .. } = &mut self.all[at as usize];
                // The partner may wait for a moment itself, while it is being waited for.
                let is_before = |&(_, other, _): &(_, Nanos, _)| other < arrival && other <= time.start;
                let last = of_pair[..nth].last().filter(|last| is_before(last));
                let last = last.or_else(|| of_pair[..of_pair.partition_point(is_before)].last());
                *since = last.map_or(*since, |&(_, before, _)| before.max(*since));
            }
        }
    }

    /// The positions of a timeline's waits whose partners arrive after `time` starts and by its end.
    #[inline]
    fn arriving(&self, timeline: u32, time: Range<Nanos>) -> Range<usize> {
        let (first, end) = (self.firsts[timeline as usize], self.firsts[timeline as usize + 1]);
        let end = first + self.all[first..end].partition_point(|delay| delay.arrival <= time.end);
        self.after(first..end, time.start)
    }

    /// Those of the `positions` that arrive after that. They are mostly few.
    #[inline]
    fn after(&self, Range { start: first, end }: Range<usize>, time: Nanos) -> Range<usize> {
        let near = end.saturating_sub(4).max(first);
        let from =
            if self.all[near..end].first().is_some_and(|delay| delay.arrival <= time) { near } else { first };
        from + self.all[from..end].partition_point(|delay| delay.arrival <= time)..end
    }

    /// A wait is as long as its partner's excess of work, of waiting and of the rest.
    fn compare(&self, at: usize) -> Option<(Range<u32>, Shares, Nanos)> {
        let delay @ &Delay { timeline, fate: Fate::Followed(other), arrival, since, .. } = &self.all[at]
        else {
            return None;
        };
        let [own, partner] = [timeline, other].map(|at| &self.timelines.all[at as usize]);
        let passed_on = self.arriving(other, since..arrival);
        let account = |timeline: &Timeline, until: Nanos, waits: Range<usize>| {
            let (work, waited) = (timeline.work.within(&(since..until)), self.waited(waits));
            [work, waited, (until - since.max(timeline.span.start) - work).saturating_sub(waited).max(0)]
        };
        let theirs = account(partner, arrival, passed_on.clone());
        let ours = account(own, delay.time.start, self.after(self.firsts[timeline as usize]..at, since));
        let [excess, waits, transfers] = [0, 1, 2].map(|part| (theirs[part] - ours[part]).max(0));
        let unbegun = (partner.span.start.min(arrival) - since).max(0);
        let whole = [excess, waits, transfers, unbegun].iter().map(|&part| part as f64).sum::<f64>().max(1.0);
        let share = |part: Nanos| (part as f64 / whole) as f32;
        let has_yet_to =
            || own.work.runs(&(delay.time.end..Nanos::MAX)).take(NEXT_RUNS).any(|run| run / 2 > ours[0]);
        let takes_turns = ours[0] < theirs[0] / 2 && delay.kind == WaitKind::LateSender && has_yet_to();
        let (work, structure) = if takes_turns { (0.0, share(excess)) } else { (share(excess), 0.0) };
        let shares = Shares { work, structure, waits: share(waits), start_up: share(unbegun) };
        Some((passed_on.start as u32..passed_on.end as u32, shares, excess))
    }

    /// What a partner does beyond the waiter in the whole run is never caught up with, so it is no structure.
    fn keep_true_structure(&mut self) {
        let total = |timeline: u32| {
            let own = &self.timelines.all[timeline as usize];
            own.work.within(&own.steady) as f64
        };
        let totals: Vec<f64> = (0..self.timelines.all.len() as u32).map(total).collect();
        self.all.par_chunk_by_mut(|a, b| a.timeline == b.timeline).for_each(|own| {
            // By partner: the excess that may be structure, and the rest.
            let mut sums: FxHashMap<u32, [f64; 2]> = FxHashMap::default();
            for delay in own.iter() {
                if let Fate::Followed(partner) = delay.fate {
                    sums.entry(partner).or_default()[usize::from(delay.shares.structure == 0.0)] +=
                        delay.excess as f64;
                }
            }
            for Delay { timeline, fate, shares, .. } in
                own.iter_mut().filter(|delay| delay.shares.structure > 0.0)
            {
                let Fate::Followed(partner) = *fate else { continue };
                let [structure, rest] = sums[&partner];
                let extra = (totals[partner as usize] - totals[*timeline as usize] - rest) / structure;
                shares.work = shares.structure * extra.clamp(0.0, 1.0) as f32;
                shares.structure -= shares.work;
            }
        });
    }

    fn in_order(&self) -> Vec<u32> {
        let tied_before = |&at: &usize| {
            let last = self.all[at].passed_on.clone().next_back()? as usize;
            (self.all[last].arrival == self.all[at].arrival).then_some(last)
        };
        let key = |(at, delay): (usize, &Delay)| {
            (
                delay.arrival,
                std::iter::successors(Some(at), tied_before).take(MAX_TIED).count() as u32,
                delay.timeline,
            )
        };
        let mut keys: Vec<_> = self.all.par_iter().enumerate().map(key).collect();
        keys.par_sort_unstable();
        keys.into_iter().map(|(.., timeline)| timeline).collect()
    }
}

/// A timeline's waits by arrival, each with the last collective of the two.
fn unexplained(timelines: &Timelines, at: usize) -> Vec<Delay> {
    let (waits, own): (&Waits, _) = (&timelines.waits, &timelines.all[at]);
    let (numbers, started) =
        (waits.ranks.numbers(), waits.started.get(own.rank).copied().unwrap_or(Nanos::MIN));
    let groups: Vec<_> = waits.meetings_of(own.rank).collect();
    let delay = |track: TrackId, nth: u32, wait: &Wait| {
        let partner = wait.awaited.and_then(|partner| timelines.position(partner.slice.track));
        let partner = partner.filter(|&partner| partner != at && wait.length() > waits.clock_error.doubt());
        let since = partner.map_or(0, |partner| {
            let partner = &timelines.all[partner];
            let shared = groups.iter().filter(|group| {
                group.ranks.len() == numbers.len()
                    || group.ranks.binary_search(&numbers[partner.rank]).is_ok()
            });
            let last = shared.filter_map(|group| {
                group.times
                    [..group.times.partition_point(|&time| time < wait.arrival() && time <= wait.time.start)]
                    .last()
            });
            last.fold(own.span.start.min(partner.span.start), |since, &time| since.max(time))
        });
        let fate = match partner {
            _ if wait.time.start < started => Fate::StartUp,
            Some(partner) => Fate::Followed(partner as u32),
            None => Fate::Pooled,
        };
        let (passed_on, shares, excess) = Default::default();
        Delay {
            track,
            nth,
            timeline: at as u32,
            kind: wait.kind,
            fate,
            time: wait.time.clone(),
            arrival: wait.arrival(),
            since,
            passed_on,
            shares,
            excess,
        }
    };
    let of_track = |&track: &TrackId| {
        (0..).zip(&waits.tracks[track.index()].waits).map(move |(nth, wait)| (track, nth, wait))
    };
    let mut delays: Vec<Delay> =
        own.tracks.iter().flat_map(of_track).map(|(track, nth, wait)| delay(track, nth, wait)).collect();
    delays.sort_by_key(|delay| delay.arrival);
    delays
}
