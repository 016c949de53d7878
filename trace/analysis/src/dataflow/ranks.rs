//! How evenly the ranks of an MPI run share the work of each call.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tracescape_core::model::ArgsReader;
use tracescape_core::{Nanos, SliceId, Trace};

use super::site::{Kind, Place};
use super::steps::Step;
use super::{Dataflow, Within};

#[derive(Clone, Debug, Default, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Ranks {
    pub ranks: Vec<RankWork>,
    /// Most time lost first.
    pub lines: Vec<Imbalance>,
    /// For each call, the work and the slice of each rank.
    #[serde(skip)]
    calls: Vec<Vec<(Nanos, SliceId)>>,
    #[serde(skip)]
    call_of: FxHashMap<SliceId, usize>,
}

impl Ranks {
    /// Each rank's work in the call that the slice is a part of, and its own part. Nothing for any other slice.
    pub fn of_call(&self, slice: SliceId) -> &[(Nanos, SliceId)] {
        self.call_of.get(&slice).map_or(&[], |&call| &self.calls[call])
    }
}

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct RankWork {
    pub name: String,
    pub work_ns: Nanos,
    /// Of the calls that some rank finished sooner, those that this one worked longest on.
    pub times_slowest: u64,
    #[serde(skip)]
    pub example: SliceId,
}

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Imbalance {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub count: u64,
    /// Sums over the calls: of the longest work of a rank, and of the ranks' mean.
    pub longest_ns: Nanos,
    pub mean_ns: Nanos,
    /// In the order of the ranks.
    pub work_ns: Vec<Nanos>,
    /// The slowest rank's part in the worst call.
    #[serde(skip)]
    pub example: SliceId,
    #[serde(skip)]
    worst_ns: Nanos,
}

impl Imbalance {
    /// 1 is even, and the number of ranks means that one does it all.
    pub fn factor(&self) -> f64 {
        if self.mean_ns > 0 { self.longest_ns as f64 / self.mean_ns as f64 } else { 1.0 }
    }
}

/// Rank 0 keeps under `mpi` what the others have at the top.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Share {
    seq: Option<u64>,
    mpi: Option<Box<Share>>,
    local_elements: Option<u64>,
    work_start: Option<f64>,
    work_end: Option<f64>,
}

impl Share {
    fn work(&self, step: &Step) -> Nanos {
        let own = self.mpi.as_deref().unwrap_or(self);
        match own.work_start.zip(own.work_end) {
            Some((start, end)) => (((end - start) * 1e3).round() as Nanos).max(0),
            None if own.local_elements == Some(0) => 0,
            None => step.spent.total(),
        }
    }
}

/// Empty for a trace of one host.
pub fn ranks(trace: &Trace, dataflow: &Dataflow, within: &impl Within) -> Ranks {
    if trace.hosts().len() < 2 {
        return Ranks::default();
    }
    let (mut calls, mut args) = (BTreeMap::<u64, Vec<(Nanos, &Step)>>::new(), ArgsReader::default());
    for (_, step) in dataflow.steps().filter(|(_, step)| step.site.kind == Kind::Call) {
        let share: Share =
            serde_json::from_slice(&args.json(trace, &trace.slice(step.slice))).unwrap_or_default();
        share.seq.into_iter().for_each(|seq| calls.entry(seq).or_default().push((share.work(step), step)));
    }
    calls.retain(|_, shares| shares.len() > 1 && shares.iter().any(|(_, step)| step.touches(within)));

    calls.values_mut().for_each(|shares| shares.sort_by_key(|(_, step)| step.host));
    let hosts = Vec::from_iter(BTreeSet::from_iter(calls.values().flatten().map(|(_, step)| step.host)));

    let (mut ranks, mut lines) = (BTreeMap::new(), FxHashMap::default());
    for shares in calls.values() {
        let Some(&(longest, slowest)) = shares.iter().max_by_key(|share| share.0) else { continue };
        let mean =
            (shares.iter().map(|share| i128::from(share.0)).sum::<i128>() / shares.len() as i128) as Nanos;
        for &(work, step) in shares {
            let rank = ranks.entry(step.host).or_insert_with(|| RankWork {
                name: trace.hosts()[step.host].name().to_owned(),
                work_ns: 0,
                times_slowest: 0,
                example: step.slice,
            });
            rank.work_ns = rank.work_ns.saturating_add(work);
            rank.times_slowest += u64::from(work == longest && work > mean);
        }
        let site = &*slowest.site;
        let line = lines.entry((site.label, &site.place)).or_insert_with(|| Imbalance {
            name: trace.name(site.label).to_owned(),
            place: site.place.clone(),
            count: 0,
            longest_ns: 0,
            mean_ns: 0,
            work_ns: vec![0; hosts.len()],
            example: slowest.slice,
            worst_ns: 0,
        });
        line.count += 1;
        for &(work, step) in shares {
            let sum = &mut line.work_ns[hosts.partition_point(|&host| host < step.host)];
            *sum = sum.saturating_add(work);
        }
        line.longest_ns = line.longest_ns.saturating_add(longest);
        line.mean_ns = line.mean_ns.saturating_add(mean);
        if longest - mean > line.worst_ns {
            (line.worst_ns, line.example) = (longest - mean, slowest.slice);
        }
    }
    let mut lines: Vec<Imbalance> = lines.into_values().collect();
    lines.sort_by_key(|line| (Reverse(line.longest_ns - line.mean_ns), line.example));
    let calls: Vec<Vec<_>> = calls
        .into_values()
        .map(|shares| shares.into_iter().map(|(work, step)| (work, step.slice)).collect())
        .collect();
    let call_of = calls
        .iter()
        .enumerate()
        .flat_map(|(call, own)| own.iter().map(move |share| (share.1, call)))
        .collect();
    Ranks { ranks: ranks.into_values().collect(), lines, calls, call_of }
}
