//! How far the ranks' clocks disagree, as far as the trace itself shows it.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::model::meaning::Kind;
use tracescape_core::vocabulary::Verb;
use tracescape_core::{LabelId, Nanos, Trace};

/// The most by which an effect is stamped before its cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub struct ClockError(pub Nanos);

impl ClockError {
    pub(crate) fn of_message(sent: Nanos, received: Nanos) -> Self {
        Self((sent - received).max(0))
    }

    /// From a barrier and its like, nobody leaves before the last has entered.
    pub(crate) fn of_collective(
        trace: &Trace,
        times: impl Iterator<Item = Range<Nanos>> + Clone,
        label: impl FnOnce() -> LabelId,
    ) -> Self {
        let (entered, left) = (times.clone().map(|time| time.start).max(), times.map(|time| time.end).min());
        let error = entered.zip(left).map_or(0, |(entered, left)| entered - left);
        if error > 0 && holds_everyone(trace, label()) { Self(error) } else { Self(0) }
    }

    /// The longest delay that the clocks alone may have made. Their offset is the error and a flight.
    pub fn doubt(self) -> Nanos {
        self.0.saturating_mul(2)
    }

    pub fn text(self) -> String {
        format!(
            "A message or collective ends up to {} before another rank begins it, so the ranks' clocks \
             disagree, or their calls do not match",
            tracescape_core::text::duration(self.0 as f64)
        )
    }
}

pub(crate) fn holds_everyone(trace: &Trace, label: LabelId) -> bool {
    let name = trace.name(label);
    match Kind::of(trace, label) {
        Kind::Nccl => ["AllReduce", "AllGather", "ReduceScatter"].iter().any(|own| name.contains(own)),
        Kind::GlooCollective => matches!(name, "gloo:all_reduce" | "gloo:all_gather" | "gloo:barrier"),
        Kind::Exchange => matches!(name, "allgather" | "allreduce" | "barrier"),
        _ => Verb::of(name).is_some_and(|verb| verb.holds_everyone()),
    }
}
