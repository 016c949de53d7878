//! Waiting, summed for each rank.

use std::cmp::Reverse;

use super::Ranks;
use super::waits::{Cause, Wait, Waits};
use crate::workbench::Scope;
use crate::{Error, Nanos, Progress, SliceId};

/// A rank's part in the waits of one cause.
#[derive(Clone, Copy, Default)]
pub(crate) struct Account {
    pub waited: Nanos,
    /// By other ranks.
    pub awaited: Nanos,
    /// The longest wait for it: its length, its start and the call that waited.
    pub longest: Option<(Nanos, Reverse<Nanos>, SliceId)>,
}

/// By a rank's position, then by cause.
pub(crate) struct Ledger(pub Vec<[Account; 3]>);

impl Ledger {
    pub fn new(ranks: &Ranks) -> Self {
        Self(vec![Default::default(); ranks.numbers().len()])
    }

    pub fn of(waits: &Waits, scope: &Scope, progress: &Progress) -> Result<Self, Error> {
        let ranks = &waits.ranks;
        waits.fold(scope, progress, || Self::new(ranks), |ledger, wait| ledger.add(ranks, wait), Self::join)
    }

    pub fn add(&mut self, ranks: &Ranks, wait: &Wait) {
        let [own, other] = [wait.call, wait.awaited].map(|id| ranks.position(ranks.of_track(id.track)?));
        let Some((own, other)) = own.zip(other) else { return };
        let length = wait.time.end - wait.time.start;
        let longest = Some((length, Reverse(wait.time.start), wait.call));
        self.0[own][wait.cause as usize].add(&Account { waited: length, ..Account::default() });
        self.0[other][wait.cause as usize].add(&Account { waited: 0, awaited: length, longest });
    }

    pub fn join(mut self, other: Self) -> Self {
        let pairs = self.0.iter_mut().flatten().zip(other.0.iter().flatten());
        pairs.for_each(|(own, more)| own.add(more));
        self
    }

    /// By a rank's position.
    pub fn accounts(&self, cause: Cause) -> impl Iterator<Item = &Account> + Clone {
        self.0.iter().map(move |own| &own[cause as usize])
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
    }
}
