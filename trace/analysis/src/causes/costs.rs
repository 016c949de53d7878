//! Goes backwards through time, and hands each wait's cost on to what caused it.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tracescape_core::{Arguments, Error, Nanos, Progress, Trace, TrackId};

use super::delays::{Delay, Delays, Fate};
use super::work::Profile;
use crate::filter::Scope;

/// Waiting that something caused.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    /// That of the waits for it, and that of the waits which those caused in turn.
    pub direct: f64,
    pub indirect: f64,
}

impl Cost {
    #[inline]
    pub fn total(self) -> f64 {
        self.direct + self.indirect
    }

    #[inline]
    pub fn times(self, share: f64) -> Self {
        Self { direct: self.direct * share, indirect: self.indirect * share }
    }
}

#[derive(Clone, Default)]
pub(super) struct Charge {
    pub cost: Cost,
    /// By the kind of the waits for it.
    pub by_kind: [f64; 5],
    /// The largest part, and the position of the delay that it came through.
    pub worst: Option<(f64, usize)>,
}

impl Charge {
    #[inline]
    fn add(&mut self, delays: &Delays, at: usize, cost: Cost) {
        if cost.total() > 0.0 {
            let mut more = Self { cost, worst: Some((cost.total(), at)), ..Self::default() };
            more.by_kind[delays.all[at].kind as usize] = cost.total();
            self.join(&more);
        }
    }

    #[inline]
    pub fn join(&mut self, more: &Self) {
        self.cost = Cost {
            direct: self.cost.direct + more.cost.direct,
            indirect: self.cost.indirect + more.cost.indirect,
        };
        self.by_kind.iter_mut().zip(more.by_kind).for_each(|(sum, more)| *sum += more);
        self.worst = if more.worst > self.worst { more.worst } else { self.worst };
    }
}

#[derive(Default)]
pub(super) struct Charges {
    /// All waiting in the scope, which the rest sum to; and how much of it GPUs did.
    pub waited: Nanos,
    pub on_gpus: Nanos,
    /// By timeline and call path.
    pub work: FxHashMap<(u32, u32), Charge>,
    pub structure: Charge,
    pub transfers: Charge,
    pub pooled: Charge,
    pub start_up: Charge,
}

/// The waits that count are those in the scope. Their causes may lie before it.
pub(super) fn in_scope(delays: &Delays, scope: &Scope) -> Charges {
    let (keeps_all, mut arguments) =
        (scope.has_all_tracks() && scope.matcher.is_everything(), Arguments::default());
    charges(delays, |delay| {
        let within = (delay.time.end.min(scope.time.end) - delay.time.start.max(scope.time.start)).max(0);
        if within > 0 && (keeps_all || delays.wait(delay).is_kept(scope, &mut arguments)) {
            within
        } else {
            0
        }
    })
}

/// `counted` tells how much of each wait counts.
pub(super) fn charges(delays: &Delays, counted: impl FnMut(&Delay) -> Nanos) -> Charges {
    let (charges, of_work) = handed_on(delays, counted);
    Charges { work: by_path(delays, &of_work), ..charges }
}

/// All work that made others wait: its track, its time, and the waiting that it caused in all.
pub(crate) fn delaying_work(
    trace: &Trace,
    progress: &Progress,
) -> Result<Vec<(TrackId, Range<Nanos>, f64)>, Error> {
    let delays = Delays::of(trace, progress)?;
    let (_, costs) = handed_on(&delays, |delay| delay.time.end - delay.time.start);
    let work = |(delay, cost): (&Delay, Cost)| {
        let Fate::Followed(partner) = delay.fate else { return None };
        // The excess may lie anywhere since the two last met. It counts as the end of that time.
        let start = delay.since.max(delay.arrival - delay.excess).min(delay.arrival - 1);
        Some((delays.timelines.all[partner as usize].tracks[0], start..delay.arrival, cost.total()))
    };
    Ok(delays.all.iter().zip(costs).filter(|(_, cost)| cost.total() > 0.0).filter_map(work).collect())
}

/// The charges but those of work, and of each wait the cost that goes to its partner's work.
fn handed_on(delays: &Delays, mut counted: impl FnMut(&Delay) -> Nanos) -> (Charges, Vec<Cost>) {
    let mut charges = Charges::default();
    let mut of_work = vec![Cost::default(); delays.all.len()];
    // A cost is spread over a run of waits by their lengths. So each has a rate, which changes only at a run's ends.
    let (mut changes, mut rates) = (vec![0.0; delays.all.len()], vec![0.0_f64; delays.timelines.all.len()]);
    let mut unseen = delays.firsts[1..].to_vec();
    for timeline in delays.order.iter().rev().map(|&timeline| timeline as usize) {
        unseen[timeline] -= 1;
        let (at, delay) = (unseen[timeline], &delays.all[unseen[timeline]]);
        rates[timeline] += changes[at];
        let own = counted(delay);
        charges.waited = charges.waited.saturating_add(own);
        charges.on_gpus =
            charges.on_gpus.saturating_add(if delays.timelines.all[timeline].is_gpu { own } else { 0 });
        let cost = Cost {
            direct: own as f64,
            indirect: rates[timeline].max(0.0) * (delay.time.end - delay.time.start) as f64,
        };
        let partner = match delay.fate {
            _ if cost.total() == 0.0 => continue,
            Fate::Followed(partner) => partner as usize,
            Fate::Pooled | Fate::StartUp => {
                if delay.fate == Fate::Pooled { &mut charges.pooled } else { &mut charges.start_up }
                    .add(delays, at, cost);
                continue;
            }
        };
        let earlier = delay.passed_on.start as usize..unseen[partner].min(delay.passed_on.end as usize);
        let passed = if earlier.is_empty() { 0.0 } else { f64::from(delay.shares.waits) };
        if passed > 0.0 {
            let rate = passed * cost.total() / delays.waited(earlier.clone()) as f64;
            changes[earlier.end - 1] += rate;
            if earlier.start > delays.firsts[partner] {
                changes[earlier.start - 1] -= rate;
            }
        }
        let [work, structure, start_up] =
            [delay.shares.work, delay.shares.structure, delay.shares.start_up].map(f64::from);
        let rest = 1.0 - work - structure - start_up - passed;
        of_work[at] = cost.times(work);
        charges.structure.add(delays, at, cost.times(structure));
        charges.start_up.add(delays, at, cost.times(start_up));
        charges.transfers.add(delays, at, cost.times(if rest > 1e-6 { rest } else { 0.0 }));
    }
    (charges, of_work)
}

/// The time in which a wait's partner was compared with the waiter.
pub(super) fn interval(delay: &Delay) -> Range<Nanos> {
    delay.since..delay.arrival
}

/// The paths on which the partner spent longer than the waiter, each with how much.
pub(super) fn excess_by_path(
    delays: &Delays,
    delay: &Delay,
    partner: u32,
    profile: &mut Profile,
    excess: &mut Vec<(u32, Nanos)>,
) {
    delays.timelines.all[partner as usize].work.add_to(profile, &interval(delay), 1);
    delays.timelines.all[delay.timeline as usize].work.add_to(profile, &(delay.since..delay.time.start), -1);
    excess.clear();
    excess.extend(profile.take());
}

fn by_path(delays: &Delays, costs: &[Cost]) -> FxHashMap<(u32, u32), Charge> {
    // Of a fixed size, so that the sums are the same on any machine.
    const SHARE: usize = 1 << 15;
    let of_share = |(nth, costs): (usize, &[Cost])| {
        let (mut charges, mut excess) = (FxHashMap::<_, Charge>::default(), Vec::new());
        let mut profile = Profile::new(delays.timelines.paths.frames.len());
        for (at, cost) in (nth * SHARE..).zip(costs).filter(|(_, cost)| cost.total() > 0.0) {
            let Fate::Followed(partner) = delays.all[at].fate else { continue };
            excess_by_path(delays, &delays.all[at], partner, &mut profile, &mut excess);
            let whole: f64 = excess.iter().map(|&(_, time)| time as f64).sum();
            for &(path, time) in &excess {
                charges.entry((partner, path)).or_default().add(delays, at, cost.times(time as f64 / whole));
            }
        }
        charges
    };
    let mut all = FxHashMap::<_, Charge>::default();
    for (key, charge) in
        costs.par_chunks(SHARE).enumerate().map(of_share).collect::<Vec<_>>().into_iter().flatten()
    {
        all.entry(key).or_default().join(&charge);
    }
    all
}
