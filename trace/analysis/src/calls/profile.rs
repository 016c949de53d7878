//! The table of names.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tracescape_core::model::internals;
use tracescape_core::sums::{Node, Summing};
use tracescape_core::{Error, LabelId, Nanos, Progress};

use super::durations::{Buckets, Durations};
use super::pieces::{Piece, pieces};
use super::sweep::{Sweeper, kept_names};
use super::tally::{Ledger, Tally};
use super::{Calls, Limits, Unit, measured, sampled};
use crate::filter::Scope;
use crate::procedure::Procedure;

pub(crate) const PROFILE: Procedure<(), Profile> =
    Procedure { name: "profile of calls", run: |scope, (), _, progress| profile(scope, progress) };

#[derive(Clone, Debug, Default, PartialEq, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Profile {
    /// Most total time first, and then most samples.
    pub names: Vec<NameProfile>,
    /// The self time of all names.
    pub work_ns: u128,
    /// Their own samples.
    pub samples: u128,
    /// How far off a percentile may be, as a share of the true one.
    pub percentile_error: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, BorshSerialize, BorshDeserialize)]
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

impl Profile {
    /// Samples, if it has nothing else.
    pub fn unit(&self) -> Unit {
        self.names.first().map_or(Unit::Time, |first| first.calls.unit())
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Account<D> {
    label: usize,
    tally: Tally,
    durations: D,
}

/// In the order of their labels.
fn joined<D: Durations>(parts: impl IntoIterator<Item = Vec<Account<D>>>) -> Vec<Account<D>> {
    let mut all = Vec::from_iter(parts.into_iter().flatten());
    all.sort_by_key(|account| account.label);
    all.dedup_by(|more, account| {
        if more.label == account.label {
            account.tally.add(&more.tally);
            account.durations.join(std::mem::take(&mut more.durations));
        }
        more.label == account.label
    });
    all
}

struct Accounts<D> {
    /// By label.
    numbers: Vec<u32>,
    /// Nobody's comes first.
    all: Vec<Account<D>>,
    finished: u64,
}

impl<D: Durations> Accounts<D> {
    #[cold]
    fn open(&mut self, label: usize) {
        self.numbers[label] = self.all.len() as u32;
        self.all.push(Account { label, ..Account::default() });
    }
}

impl<D: Durations> Ledger for Accounts<D> {
    #[inline]
    fn number(&mut self, _: u32, name: LabelId) -> u32 {
        if self.numbers[name.index()] == 0 {
            self.open(name.index());
        }
        self.numbers[name.index()]
    }

    #[inline]
    fn tally(&mut self, number: u32) -> &mut Tally {
        &mut self.all[number as usize].tally
    }

    #[inline]
    fn finished(&mut self, number: u32, duration: Nanos) {
        self.all[number as usize].durations.add(duration);
        self.finished += 1;
    }
}

struct Table<'a> {
    scope: &'a Scope,
    names: Vec<Option<LabelId>>,
    limits: Limits,
}

impl Table<'_> {
    /// None once more calls than `most` have finished. `advance` is told of each piece's slices.
    fn sweep<D: Durations>(
        &self,
        pieces: &[Piece],
        most: u64,
        progress: &Progress,
        advance: impl Fn(u64) -> Result<(), Error> + Sync,
    ) -> Result<Option<Vec<Account<D>>>, Error> {
        let (taken, finished) = (AtomicUsize::new(0), AtomicU64::new(0));
        let work = |_| {
            let mut sweeper = Sweeper::new(self.scope, &self.names);
            let mut accounts =
                Accounts { numbers: vec![0; self.names.len()], all: vec![Account::default()], finished: 0 };
            while let Some(piece) =
                pieces.get(taken.fetch_add(1, Relaxed)).filter(|_| finished.load(Relaxed) <= most)
            {
                sweeper.sweep(piece, &mut accounts, progress)?;
                finished.fetch_add(std::mem::take(&mut accounts.finished), Relaxed);
                advance(piece.slices)?;
            }
            accounts.all.swap_remove(0);
            Ok(accounts.all)
        };
        let parts: Vec<_> = (0..rayon::current_num_threads().min(pieces.len()))
            .into_par_iter()
            .map(work)
            .collect::<Result<_, Error>>()?;
        Ok((finished.into_inner() <= most).then(|| joined(parts)))
    }

    fn scan_all<D: Durations>(
        &self,
        pieces: &[Piece],
        most: u64,
        progress: &Progress,
    ) -> Result<Option<Profile>, Error> {
        progress.begin("Counting", pieces.iter().map(|piece| piece.slices).sum());
        let accounts = self.sweep::<D>(pieces, most, progress, |slices| progress.advance(slices))?;
        Ok(accounts.map(|accounts| of_accounts(self.scope, accounts)))
    }
}

impl Summing for Table<'_> {
    const NAME: &'static str = "names 1";
    type Sums = Vec<Account<Buckets>>;

    fn scan(
        &self,
        _: Node,
        time: Range<Nanos>,
        is_first: bool,
        progress: &Progress,
    ) -> Result<Self::Sums, Error> {
        let pieces = pieces(&self.scope.clone().within(time), self.limits.piece_len, is_first);
        self.sweep(&pieces, u64::MAX, progress, |_| Ok(())).map(Option::unwrap_or_default)
    }

    fn join(&self, _: Node, children: [Self::Sums; 2]) -> Self::Sums {
        joined(children)
    }
}

pub fn profile(scope: &Scope, progress: &Progress) -> Result<Profile, Error> {
    PROFILE.far(scope, || (), progress).unwrap_or_else(|| profile_within(scope, Limits::default(), progress))
}

pub fn profile_within(scope: &Scope, limits: Limits, progress: &Progress) -> Result<Profile, Error> {
    let (profile, tracks) = (of_calls(scope, limits, progress)?, sampled::tracks(scope));
    if tracks.is_empty() {
        return Ok(profile);
    }
    let mut rows = FxHashMap::from_iter(profile.names.into_iter().map(|row| (row.label, row)));
    for track in tracks {
        for (label, samples) in sampled::names(scope, track, progress)? {
            rows.entry(label)
                .or_insert_with(|| without_durations(scope, label, Calls::default()))
                .calls
                .add(&samples);
        }
    }
    Ok(sorted(rows.into_values().collect(), profile.percentile_error))
}

fn of_calls(scope: &Scope, limits: Limits, progress: &Progress) -> Result<Profile, Error> {
    if !scope.trace.has_timeline() {
        return Ok(of_measures(scope));
    }
    let table = Table { scope, names: kept_names(scope), limits };
    let summed = scope.summed(&table, limits.grain, progress)?.map(joined);
    if let Some(accounts) =
        summed.filter(|all| all.iter().map(|own| own.durations.count()).sum::<u64>() > limits.exact_calls)
    {
        return Ok(of_accounts(scope, accounts));
    }
    let pieces = pieces(scope, limits.piece_len, true);
    match table.scan_all::<Vec<Nanos>>(&pieces, limits.exact_calls, progress)? {
        Some(exact) => Ok(exact),
        None => table.scan_all::<Buckets>(&pieces, u64::MAX, progress).map(Option::unwrap_or_default),
    }
}

fn of_accounts<D: Durations>(scope: &Scope, accounts: Vec<Account<D>>) -> Profile {
    let row = |Account { label, tally, mut durations }: Account<D>| {
        let (label, calls, finished) = (internals::label_at(label), tally.outermost(), durations.count());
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
            mean_ns: mean(tally.time.saturating_add_signed(tally.outside), finished),
            p50_ns: percentile(50),
            p99_ns: percentile(99),
            max_ns,
        }
    };
    sorted(accounts.into_par_iter().map(row).collect(), D::ERROR)
}

fn of_measures(scope: &Scope) -> Profile {
    let mut tallies = vec![None::<Tally>; scope.trace.labels().len()];
    for (name, tally) in scope.tracks.iter().flat_map(|&track| measured::names(scope, track)) {
        tallies[name.index()].get_or_insert_default().add(&tally);
    }
    let row =
        |(label, tally): (LabelId, Option<Tally>)| Some(without_durations(scope, label, tally?.outermost()));
    sorted(scope.trace.labels().zip(tallies).filter_map(row).collect(), 0.0)
}

fn without_durations(scope: &Scope, label: LabelId, calls: Calls) -> NameProfile {
    let (name, is_gpu) = (scope.trace.name(label).to_owned(), scope.trace.is_on_gpu(label));
    let mean_ns = mean(calls.total_ns, calls.count);
    NameProfile { name, label, is_gpu, calls, mean_ns, p50_ns: None, p99_ns: None, max_ns: None }
}

fn mean(time: u128, count: u64) -> Option<Nanos> {
    Nanos::try_from((time + u128::from(count / 2)).checked_div(count.into())?).ok()
}

fn sorted(mut names: Vec<NameProfile>, percentile_error: f64) -> Profile {
    names.par_sort_unstable_by(|a, b| {
        let weight = |Calls { total_ns, count, samples, .. }: Calls| (total_ns, count > 0, samples);
        (weight(b.calls), &a.name, a.is_gpu).cmp(&(weight(a.calls), &b.name, b.is_gpu))
    });
    let samples = names.iter().map(|name| name.calls.self_samples).sum();
    Profile { samples, work_ns: names.iter().map(|name| name.calls.self_ns).sum(), names, percentile_error }
}
