//! What a sound file holds and a trace does not show.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};

/// Counts by kind.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct LeftOut(BTreeMap<String, u64>);

impl LeftOut {
    pub fn add(&mut self, kind: &str, count: u64) {
        match self.0.get_mut(kind) {
            Some(total) => *total = total.saturating_add(count),
            None if count == 0 => {}
            None => drop(self.0.insert(kind.to_owned(), count)),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, u64)> {
        self.0.iter().map(|(kind, &count)| (kind.as_str(), count))
    }
}
