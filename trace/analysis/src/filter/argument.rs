//! A query's term about arguments, worked out for one trace's labels.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashSet;
use tracescape_core::model::{Part, ValueTest, decode, internals};
use tracescape_core::{Arguments, LabelId, Slice, Trace};

use super::query::Test;

#[derive(Clone, Debug)]
pub(super) struct ArgumentTerm {
    id: u64,
    key: Option<String>,
    test: Test,
    is_negated: bool,
    /// Those whose shared arguments pass.
    labels: FxHashSet<LabelId>,
}

impl ArgumentTerm {
    pub fn new(trace: &Trace, key: Option<String>, test: Test, is_negated: bool) -> Self {
        static IDS: AtomicU64 = AtomicU64::new(0);
        let term =
            Self { id: IDS.fetch_add(1, Relaxed), key, test, is_negated, labels: FxHashSet::default() };
        let passes = |&label: &LabelId| term.any_passes(&decode(internals::label_args(trace, label)));
        Self { labels: trace.labels().filter(passes).collect(), ..term }
    }

    fn any_passes(&self, pairs: &[(String, String)]) -> bool {
        pairs.iter().any(|(key, value)| {
            self.key.as_ref().is_none_or(|wanted| wanted == key) && self.test.passes(value)
        })
    }

    #[inline]
    pub fn accepts(&self, trace: &Trace, slice: &Slice, arguments: &mut Arguments) -> bool {
        let passes = match self.labels.contains(&slice.label) {
            // The slice's own may take the place of its label's.
            true => !internals::may_have_args(slice) || self.any_passes(&arguments.all(trace, slice)),
            false => arguments.passes(trace, slice, self),
        };
        passes != self.is_negated
    }

    pub fn may_accept(&self, trace: &Trace, part: &Part, arguments: &mut Arguments) -> bool {
        self.is_negated || !self.labels.is_empty() || arguments.may_pass(trace, part, self)
    }
}

impl ValueTest for ArgumentTerm {
    #[inline]
    fn id(&self) -> u64 {
        self.id
    }

    fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    fn passes(&self, value: &str) -> bool {
        self.test.passes(value)
    }

    fn passes_integer(&self, value: i64) -> bool {
        self.test.passes_whole(value)
    }

    fn may_pass(&self, values: RangeInclusive<i64>) -> bool {
        self.test.may_give(true, values)
    }
}
