//! The flows that are messages.

use tracescape_core::model::meaning::Kind;
use tracescape_core::{Arguments, Flow, LabelId, Role, SliceId, Trace};

use crate::filter::shared_argument;
use crate::procedure::Procedure;

pub(crate) const HAS_MESSAGES: Procedure<(), bool> =
    Procedure { name: "has messages", run: |scope, (), _, _| Ok(has_messages(&scope.trace)) };

/// The size of the messages that have this label. None if it is no message's.
pub fn message_bytes(trace: &Trace, label: LabelId) -> Option<u64> {
    let bytes = || shared_argument(trace, label, "bytes")?.parse().ok();
    (Kind::of(trace, label) == Kind::Message).then(|| bytes().unwrap_or(0))
}

/// 0 unless the slice is a transfer that tells its size.
pub fn transferred_bytes(trace: &Trace, id: SliceId) -> u64 {
    let slice = Some(trace.slice(id)).filter(|slice| trace.role(slice.label) == Role::Transfer);
    slice.and_then(|slice| Arguments::default().get(trace, &slice, "bytes")?.parse().ok()).unwrap_or(0)
}

pub fn has_messages(trace: &Trace) -> bool {
    let is_message = |label: LabelId| Kind::of(trace, label) == Kind::Message;
    trace.labels().any(is_message)
        && HAS_MESSAGES.fact(trace).unwrap_or_else(|| trace.flows().any(|flow| is_message(flow.label)))
}

/// Each with its bytes, in the order of the slices that send them.
pub fn messages(trace: &Trace) -> impl Iterator<Item = (Flow, u64)> + '_ {
    let sizes = sizes(trace);
    trace.flows().filter_map(move |flow| Some((flow, sizes[flow.label.index()]?)))
}

/// By label.
pub(crate) fn sizes(trace: &Trace) -> Vec<Option<u64>> {
    trace.labels().map(|label| message_bytes(trace, label)).collect()
}
