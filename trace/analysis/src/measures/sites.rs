//! What a measure has values for.

use std::ops::Range;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::model::internals;
use tracescape_core::states::{Extent, Roster, Worker};
use tracescape_core::{Error, Nanos, Progress, Trace, TrackId};

use crate::communication::{Ranks, has_ranks};
use crate::procedure::Procedure;

pub(crate) const SITES: Procedure<(), Arc<Sites>> =
    Procedure { name: "sites", run: |scope, (), _, progress| Sites::of(&scope.trace, progress) };

/// A thread, or a GPU with all its streams.
#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct Site {
    pub worker: Worker,
    pub rank: Option<u32>,
    pub name: String,
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct Sites {
    /// In the trace's order. Where several ranks have GPUs, those stand for them.
    pub all: Vec<Site>,
    pub ranks: usize,
    pub communicate: bool,
    pub work: Range<Nanos>,
    /// The times after which the work repeats, the longest first.
    pub periods: Vec<f64>,
    /// A track of no site goes with the first of its rank.
    by_track: Vec<Option<u32>>,
}

pub(super) fn list(trace: &Trace) -> Vec<Site> {
    let (mut roster, ranks) = (Roster::whole(trace), Ranks::of(trace));
    let names: Vec<String> = roster.workers.iter().map(|worker| roster.name(worker)).collect();
    let site =
        |(worker, name): (Worker, String)| Site { rank: ranks.of_track(worker.tracks[0]), worker, name };
    let mut all: Vec<Site> = std::mem::take(&mut roster.workers).into_iter().zip(names).map(site).collect();
    let position = |site: &Site| ranks.position(site.rank?);
    let (mut gpus, mut own) = (vec![0_u32; ranks.numbers().len()], vec![0_u32; ranks.numbers().len()]);
    all.iter().filter(|site| site.worker.is_gpu).filter_map(position).for_each(|rank| gpus[rank] += 1);
    if gpus.iter().filter(|&&count| count > 0).count() > 1 {
        all.retain(|site| site.worker.is_gpu || position(site).is_some_and(|rank| gpus[rank] == 0));
    }
    all.iter().filter_map(position).for_each(|rank| own[rank] += 1);
    for site in all.iter_mut().filter(|site| position(site).is_some_and(|rank| own[rank] == 1)) {
        site.name = site.rank.map_or("", |rank| ranks.name(rank)).to_owned();
    }
    all
}

impl Sites {
    pub fn of(trace: &Trace, progress: &Progress) -> Result<Arc<Self>, Error> {
        if let Some(answer) = SITES.far_whole(trace, || (), progress) {
            return answer;
        }
        internals::derived(trace, || {
            let (all, ranks) = (list(trace), Ranks::of(trace));
            let mut firsts = vec![None; ranks.numbers().len()];
            for (nth, site) in all.iter().enumerate().rev() {
                let rank = site.rank.and_then(|rank| ranks.position(rank));
                rank.into_iter().for_each(|rank| firsts[rank] = Some(nth as u32));
            }
            let tracks = (0..trace.tracks().len()).map(TrackId::new);
            let mut by_track: Vec<_> = tracks.map(|track| firsts[ranks.position_of(track)?]).collect();
            for (site, nth) in all.iter().zip(0..) {
                site.worker.tracks.iter().for_each(|track| by_track[track.index()] = Some(nth));
            }
            Ok(Self {
                periods: super::period::of(trace, &all, progress)?,
                all,
                ranks: ranks.numbers().len(),
                communicate: has_ranks(trace),
                work: Extent::of(trace).work.clone(),
                by_track,
            })
        })
    }

    pub fn of_track(&self, track: TrackId) -> Option<usize> {
        Some((*self.by_track.get(track.index())?)? as usize)
    }

    /// The track is a site's own.
    pub(super) fn holds(&self, track: TrackId) -> bool {
        self.of_track(track).is_some_and(|site| self.all[site].worker.tracks.contains(&track))
    }
}
