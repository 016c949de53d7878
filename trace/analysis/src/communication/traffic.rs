//! How much each rank sends to each other, and how long they wait over it.

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracescape_core::model::{FlowPage, internals};
use tracescape_core::{Arguments, Error, Nanos, Progress, SliceId};

use super::ranks::Ranks;
use super::wait::{Wait, WaitKind};
use super::waits::Waits;
use crate::filter::Scope;

#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Traffic {
    pub count: u64,
    pub bytes: u64,
    /// Of the count, those with an end on no rank. They are in no pair.
    pub unranked: u64,
    pub late_sender_ns: Nanos,
    pub late_receiver_ns: Nanos,
    pub collective_wait_ns: Nanos,
    /// In calls that have no message record, judged by their lengths. It is in no pair.
    pub unmatched_wait_ns: Nanos,
    /// Any wait may be off by this much, or more.
    pub clock_error_ns: Nanos,
    /// By sender, then by receiver.
    pub pairs: Vec<Pair>,
    /// Those that wait or are waited for, in order.
    pub ranks: Vec<RankWaits>,
    #[serde(skip)]
    pub all_ranks: Ranks,
}

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Pair {
    pub from: u32,
    pub to: u32,
    #[serde(flatten)]
    pub load: Load,
}

#[derive(Clone, Copy, Debug, Default, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Load {
    pub count: u64,
    pub bytes: u64,
    /// The sum of the next two.
    pub wait_ns: Nanos,
    pub late_sender_ns: Nanos,
    pub late_receiver_ns: Nanos,
    /// The longest wait, or else the longest flight, and its call.
    #[serde(skip)]
    longest: Option<(bool, Nanos, SliceId)>,
}

#[derive(Debug, Default, Serialize, BorshSerialize, BorshDeserialize)]
pub struct RankWaits {
    pub rank: u32,
    pub late_sender_ns: Nanos,
    pub late_receiver_ns: Nanos,
    pub collective_wait_ns: Nanos,
    /// How long others waited for it.
    pub waited_for_ns: Nanos,
}

impl Load {
    pub fn add(&mut self, more: &Self) {
        self.count += more.count;
        self.bytes = self.bytes.saturating_add(more.bytes);
        self.wait_ns = self.wait_ns.saturating_add(more.wait_ns);
        self.late_sender_ns = self.late_sender_ns.saturating_add(more.late_sender_ns);
        self.late_receiver_ns = self.late_receiver_ns.saturating_add(more.late_receiver_ns);
        self.longest = self.longest.max(more.longest);
    }

    /// The call that waited longest, or else the receive of the slowest message.
    pub fn example(&self) -> Option<SliceId> {
        self.longest.map(|(.., call)| call)
    }
}

/// By the ranks of sender and receiver. None for messages that lack one.
#[derive(Default)]
struct Loads(FxHashMap<Option<(u32, u32)>, Load>);

impl Loads {
    #[inline]
    fn add(&mut self, ranks: &Ranks, [from, to]: [SliceId; 2], more: &Load) {
        self.0.entry(ranks.of_track(from.track).zip(ranks.of_track(to.track))).or_default().add(more);
    }

    fn add_wait(&mut self, ranks: &Ranks, wait: &Wait, wait_ns: Nanos) {
        let load = Load { wait_ns, longest: Some((true, wait_ns, wait.call)), ..Load::default() };
        match (wait.kind, wait.awaited) {
            (WaitKind::LateSender, Some(sender)) => {
                self.add(ranks, [sender.slice, wait.call], &Load { late_sender_ns: wait_ns, ..load })
            }
            (WaitKind::LateReceiver, Some(receiver)) => {
                self.add(ranks, [wait.call, receiver.slice], &Load { late_receiver_ns: wait_ns, ..load })
            }
            _ => {}
        }
    }

    fn join(self, other: Self) -> Self {
        let (mut larger, smaller) = if self.0.len() < other.0.len() { (other, self) } else { (self, other) };
        smaller.0.iter().for_each(|(&pair, load)| larger.0.entry(pair).or_default().add(load));
        larger
    }
}

fn sent(waits: &Waits, scope: &Scope, progress: &Progress) -> Result<Loads, Error> {
    let pages: Vec<FlowPage> = internals::flows(&scope.trace)
        .pages_near(&scope.time)
        .take_while(|_| !waits.sizes.is_empty())
        .collect();
    progress.begin("Counting messages", pages.len() as u64);
    let of_share = |share: &[FlowPage]| {
        let (mut loads, mut arguments) = (Loads::default(), Arguments::default());
        for &page in share {
            progress.advance(1)?;
            for flow in page.read().filter(|flow| scope.time.contains(&flow.from.time)) {
                let Some(bytes) = waits.sizes[flow.label.index()] else { continue };
                let ends = [flow.from.slice, flow.to.slice];
                if ends.iter().any(|&end| scope.keeps(end, &mut arguments)) {
                    let longest = Some((false, flow.to.time - flow.from.time, flow.to.slice));
                    loads.add(&waits.ranks, ends, &Load { count: 1, bytes, longest, ..Load::default() });
                }
            }
        }
        Ok(loads)
    };
    let share = pages.len().div_ceil(2 * rayon::current_num_threads()).max(1);
    let mut loads =
        pages.par_chunks(share).map(of_share).try_reduce(Loads::default, |a, b| Ok::<_, Error>(a.join(b)))?;
    let mut arguments = Arguments::default();
    for message in waits.kernel_messages.iter().filter(|message| scope.time.contains(&message.time.start)) {
        if message.ends.iter().any(|&end| scope.keeps(end, &mut arguments)) {
            let longest = Some((false, message.time.end - message.time.start, message.ends[1]));
            loads.add(
                &waits.ranks,
                message.ends,
                &Load { count: 1, bytes: message.bytes, longest, ..Load::default() },
            );
        }
    }
    Ok(loads)
}

/// The messages that are sent in the scope's time, and the waiting within it. The scope's tracks and
/// query need keep only one end.
pub fn traffic(scope: &Scope, progress: &Progress) -> Result<Traffic, Error> {
    let waits = Waits::of(&scope.trace, progress)?;
    let (ranks, mut loads, mut arguments) =
        (&waits.ranks, sent(&waits, scope, progress)?, Arguments::default());
    let mut by_rank: Vec<RankWaits> =
        ranks.numbers().iter().map(|&rank| RankWaits { rank, ..RankWaits::default() }).collect();
    let (add, mut unmatched_wait_ns) = (|sum: &mut Nanos, more: Nanos| *sum = sum.saturating_add(more), 0);
    for wait in waits.all() {
        let length = wait.length_within(&scope.time);
        if length == 0 || !wait.is_kept(scope, &mut arguments) {
            continue;
        }
        loads.add_wait(ranks, wait, length);
        let partner = wait.awaited.map(|partner| ranks.position_of(partner.slice.track));
        let Some(own) = ranks.position_of(wait.call.track).filter(|_| partner != Some(None)) else {
            continue;
        };
        let sum = match wait.kind {
            WaitKind::LateSender => &mut by_rank[own].late_sender_ns,
            WaitKind::LateReceiver => &mut by_rank[own].late_receiver_ns,
            WaitKind::Collective => &mut by_rank[own].collective_wait_ns,
            WaitKind::Unmatched => &mut unmatched_wait_ns,
            WaitKind::Finish => continue,
        };
        add(sum, length);
        partner.flatten().into_iter().for_each(|other| add(&mut by_rank[other].waited_for_ns, length));
    }
    by_rank.retain(|own| {
        [own.late_sender_ns, own.late_receiver_ns, own.collective_wait_ns, own.waited_for_ns] != [0; 4]
    });
    let total = |part: fn(&RankWaits) -> Nanos| by_rank.iter().map(part).fold(0, Nanos::saturating_add);
    let Loads(loads) = loads;
    let mut all = Load::default();
    loads.values().for_each(|load| all.add(load));
    let unranked = loads.get(&None).map_or(0, |load| load.count);
    let mut pairs: Vec<Pair> =
        loads.into_iter().filter_map(|(pair, load)| pair.map(|(from, to)| Pair { from, to, load })).collect();
    pairs.par_sort_unstable_by_key(|pair| (pair.from, pair.to));
    Ok(Traffic {
        count: all.count,
        bytes: all.bytes,
        unranked,
        late_sender_ns: total(|own| own.late_sender_ns),
        late_receiver_ns: total(|own| own.late_receiver_ns),
        collective_wait_ns: total(|own| own.collective_wait_ns),
        unmatched_wait_ns,
        clock_error_ns: waits.clock_error.0,
        pairs,
        ranks: by_rank,
        all_ranks: ranks.clone(),
    })
}
