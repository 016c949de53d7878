//! The slices that the `sql=` terms of filters stand for. They are worked out before a matcher is made.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use tracescape_core::added::recorded;
use tracescape_core::memory::locked;
use tracescape_core::model::internals;
use tracescape_core::{SliceSet, Trace};

/// More than one filter has terms.
const KEPT: usize = 16;

/// The latest first.
#[derive(Default)]
pub struct Picks(Mutex<Vec<(String, Arc<SliceSet>)>>);

impl Picks {
    pub fn of(trace: &Trace) -> Arc<Self> {
        let Ok(picks) = internals::derived(recorded(trace), || Ok::<_, Infallible>(Self::default()));
        picks
    }

    pub fn get(&self, sql: &str) -> Option<Arc<SliceSet>> {
        let mut all = locked(&self.0);
        let at = all.iter().position(|own| own.0 == sql)?;
        all[..=at].rotate_right(1);
        Some(all[0].1.clone())
    }

    pub fn insert(&self, sql: &str, slices: SliceSet) {
        let mut all = locked(&self.0);
        all.insert(0, (sql.to_owned(), slices.into()));
        all.truncate(KEPT);
    }
}
