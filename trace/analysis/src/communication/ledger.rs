//! Waiting, summed for each rank.

use std::cmp::Reverse;
use std::ops::Range;

use tracescape_core::{Error, Nanos, Progress, SliceId};

use super::Ranks;
use super::waits::{Cause, Wait, Waits};
use crate::filter::Scope;

/// A rank's part in the waits of one cause.
#[derive(Clone, Copy, Default)]
pub(crate) struct Account {
    pub waited: Nanos,
    /// By other ranks.
    pub awaited: Nanos,
    /// The longest wait for it: its length, its start and the call that waited.
    pub longest: Option<(Nanos, Reverse<Nanos>, SliceId)>,
    /// Its own longest wait: the length, the start and the position of the awaited rank.
    held: Option<(Nanos, Reverse<Nanos>, usize)>,
}

pub(crate) struct Ledger {
    /// By a rank's position, then by cause.
    pub by_rank: Vec<[Account; 3]>,
}

impl Ledger {
    pub fn new(ranks: &Ranks) -> Self {
        Self { by_rank: vec![Default::default(); ranks.numbers().len()] }
    }

    /// Of the waits that are certain, and of those that the clocks' error may have made.
    pub fn of(waits: &Waits, scope: &Scope, progress: &Progress) -> Result<[Self; 2], Error> {
        let (ranks, doubt) = (&waits.ranks, waits.clock_error.doubt());
        waits.fold(
            scope,
            progress,
            || [Self::new(ranks), Self::new(ranks)],
            |ledgers, wait| ledgers[usize::from(wait.time.end - wait.time.start <= doubt)].add(ranks, wait),
            |[a, b], [c, d]| [a.join(c), b.join(d)],
        )
    }

    pub fn add(&mut self, ranks: &Ranks, wait: &Wait) {
        let [own, other] = [wait.call, wait.awaited].map(|id| ranks.position(ranks.of_track(id.track)?));
        let Some((own, other)) = own.zip(other) else { return };
        let length = wait.time.end - wait.time.start;
        let held = Some((length, Reverse(wait.time.start), other));
        let longest = Some((length, Reverse(wait.time.start), wait.call));
        self.by_rank[own][wait.cause as usize].add(&Account { waited: length, held, ..Account::default() });
        self.by_rank[other][wait.cause as usize].add(&Account {
            awaited: length,
            longest,
            ..Account::default()
        });
    }

    pub fn join(mut self, other: Self) -> Self {
        let pairs = self.by_rank.iter_mut().flatten().zip(other.by_rank.iter().flatten());
        pairs.for_each(|(own, more)| own.add(more));
        self
    }

    /// By a rank's position.
    pub fn accounts(&self, cause: Cause) -> impl Iterator<Item = &Account> + Clone {
        self.by_rank.iter().map(move |own| &own[cause as usize])
    }

    /// Who began the delay for which the rank `at` was awaited during `time`. It is followed back
    /// through each rank whose own longest wait covers half of that.
    pub fn origin(&self, mut at: usize, mut time: Range<Nanos>) -> usize {
        while let Some((length, Reverse(start), other)) =
            self.by_rank[at].iter().filter_map(|own| own.held).max()
        {
            let shared = (start + length).min(time.end) - start.max(time.start);
            if shared <= (time.end - time.start) / 2 || (start + length, start) >= (time.end, time.start) {
                break;
            }
            (at, time) = (other, start..start + length);
        }
        at
    }

    /// Of all causes, for the rank at that position.
    pub fn waited(&self, at: usize) -> Nanos {
        self.by_rank[at].iter().fold(0, |sum, own| own.waited.saturating_add(sum))
    }

    pub fn total(&self, cause: Cause) -> Nanos {
        self.accounts(cause).fold(0, |total, account| account.waited.saturating_add(total))
    }
}

impl Account {
    fn add(&mut self, more: &Self) {
        self.waited = self.waited.saturating_add(more.waited);
        self.awaited = self.awaited.saturating_add(more.awaited);
        self.longest = self.longest.max(more.longest);
        self.held = self.held.max(more.held);
    }
}
