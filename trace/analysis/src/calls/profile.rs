//! The table of names.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use serde::Serialize;
use tracescape_core::model::internals;
use tracescape_core::{Error, LabelId, Nanos, Progress};

use super::durations::{Buckets, Durations};
use super::pieces::{Piece, pieces};
use super::sweep::{Sweeper, kept_names};
use super::tally::{Ledger, Tally};
use super::{Calls, Limits, measured};
use crate::filter::Scope;

/// Each thread has an account for every label, so very many labels get fewer threads.
const MAX_ACCOUNTS: usize = 4_000_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Profile {
    /// Most total time first.
    pub names: Vec<NameProfile>,
    /// The self time of all names.
    pub work_ns: u128,
    /// How far off a percentile may be, as a share of the true one.
    pub percentile_error: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NameProfile {
    pub name: String,
    #[serde(skip)]
    pub label: LabelId,
    /// A host's function and a kernel of one name are two rows.
    pub is_gpu: bool,
    /// The total is that of the outermost calls.
    #[serde(flatten)]
    pub calls: Calls,
    /// These are of the finished calls. A profile without a timeline has only the mean.
    pub mean_ns: Option<Nanos>,
    pub p50_ns: Option<Nanos>,
    pub p99_ns: Option<Nanos>,
    pub max_ns: Option<Nanos>,
}

#[derive(Clone, Default)]
struct Account<D> {
    tally: Tally,

    durations: D,
}

/// Nobody's account, and then one for each label.
impl<D: Durations> Ledger for Vec<Account<D>> {
    #[inline]
    fn number(&mut self, _: u32, name: LabelId) -> u32 {
        name.index() as u32 + 1
    }

    #[inline]
    fn tally(&mut self, number: u32) -> &mut Tally {
        &mut self[number as usize].tally
    }

    #[inline]
    fn finished(&mut self, number: u32, duration: Nanos) {
        self[number as usize].durations.add(duration);
    }
}

pub fn profile(scope: &Scope, progress: &Progress) -> Result<Profile, Error> {
    profile_within(scope, Limits::default(), progress)
}

pub fn profile_within(scope: &Scope, limits: Limits, progress: &Progress) -> Result<Profile, Error> {
    if !scope.trace.has_timeline() {
        return Ok(of_measures(scope));
    }
    let pieces = pieces(scope, limits.piece_len);
    if pieces.iter().map(|piece| piece.slices).sum::<u64>() > limits.exact_calls {
        let rough = of_pieces::<Buckets>(scope, &pieces, progress)?;
        // Only now is it known how many the query keeps.
        if rough.names.iter().map(|name| name.calls.count).sum::<u64>() > limits.exact_calls {
            return Ok(rough);
        }
    }
    of_pieces::<Vec<Nanos>>(scope, &pieces, progress)
}

fn of_pieces<D: Durations>(scope: &Scope, pieces: &[Piece], progress: &Progress) -> Result<Profile, Error> {
    progress.begin("Counting", pieces.iter().map(|piece| piece.slices).sum());
    let (names, taken) = (kept_names(scope), AtomicUsize::new(0));
    let work = |_| {
        let mut sweeper = Sweeper::new(scope, &names);
        let mut accounts = vec![Account::<D>::default(); names.len() + 1];
        while let Some(piece) = pieces.get(taken.fetch_add(1, Relaxed)) {
            sweeper.sweep(piece, &mut accounts, progress)?;
        }
        Ok(accounts)
    };
    let threads = rayon::current_num_threads().min(pieces.len()).min(MAX_ACCOUNTS / (names.len() + 1));
    let joined = (0..threads.max(1)).into_par_iter().map(work).try_reduce_with(|mut all, more| {
        for (account, more) in all.iter_mut().zip(more) {
            account.tally.add(&more.tally);

            account.durations.join(more.durations);
        }
        Ok::<_, Error>(all)
    });
    let accounts = joined.transpose()?.unwrap_or_default();
    let row = |(index, Account { tally, mut durations }): (usize, Account<D>)| {
        let (label, calls, finished) = (internals::label_at(index), tally.outermost(), durations.count());
        let max_ns = calls.longest.map(|(duration, _)| duration).filter(|_| finished > 0);
        // The least duration that so many percent of the calls do not pass.
        let mut percentile = |percent: u64| {
            let rank = (finished * percent).div_ceil(100);
            max_ns.map(|max| if rank == finished { max } else { durations.ranked(rank - 1).min(max) })
        };
        NameProfile {
            name: scope.trace.name(label).to_owned(),
            label,
            is_gpu: scope.trace.is_on_gpu(label),
            calls,
            mean_ns: mean(tally.time + tally.outside, finished),
            p50_ns: percentile(50),
            p99_ns: percentile(99),
            max_ns,
        }
    };
    let used = accounts.into_par_iter().skip(1).enumerate().filter(|(_, account)| account.tally.count > 0);
    Ok(sorted(used.map(row).collect(), D::ERROR))
}

fn of_measures(scope: &Scope) -> Profile {
    let mut tallies = vec![None::<Tally>; scope.trace.labels().len()];
    for (name, tally) in scope.tracks.iter().flat_map(|&track| measured::names(scope, track)) {
        tallies[name.index()].get_or_insert_default().add(&tally);
    }
    let row = |(label, tally): (LabelId, Option<Tally>)| {
        let (name, calls) = (scope.trace.name(label).to_owned(), tally?.outermost());
        let mean_ns = mean(calls.total_ns, calls.count);
        let is_gpu = scope.trace.is_on_gpu(label);
        Some(NameProfile { name, label, is_gpu, calls, mean_ns, p50_ns: None, p99_ns: None, max_ns: None })
    };
    sorted(scope.trace.labels().zip(tallies).filter_map(row).collect(), 0.0)
}

fn mean(time: u128, count: u64) -> Option<Nanos> {
    Nanos::try_from((time + u128::from(count / 2)).checked_div(count.into())?).ok()
}

fn sorted(mut names: Vec<NameProfile>, percentile_error: f64) -> Profile {
    names.par_sort_unstable_by(|a, b| {
        (b.calls.total_ns, &a.name, a.is_gpu).cmp(&(a.calls.total_ns, &b.name, b.is_gpu))
    });
    Profile { work_ns: names.iter().map(|name| name.calls.self_ns).sum(), names, percentile_error }
}
