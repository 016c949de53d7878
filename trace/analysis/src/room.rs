//! The tables of waits and launches page past the budget. A trace of too many is refused before it can fill the disk.

use tracescape_core::model::internals;
use tracescape_core::model::meaning::Kind;
use tracescape_core::totals::label_totals;
use tracescape_core::{Error, Trace, swap};

/// With all that is worked out from them, as measured on `generate --like`.
const BYTES_A_FLOW: u64 = 270;
const BYTES_A_CALL: u64 = 150;
/// Whatever the budget.
const ALLOWED: u64 = 8 << 30;

/// Why there is none, if there is none.
pub(crate) fn lack_of_room(trace: &Trace) -> Option<String> {
    let budget = ALLOWED.max(4 * internals::memory(trace).quarter());
    let of_calls = || {
        let calls = trace.labels().zip(label_totals(trace)).filter(|own| Kind::of(trace, own.0).is_mpi());
        calls.fold(0, |sum: u64, (_, total)| sum.saturating_add(total.slices.saturating_mul(BYTES_A_CALL)))
    };
    let of_calls = if trace.slice_count() > budget / BYTES_A_CALL { of_calls() } else { 0 };
    let needed = of_calls.max(trace.flows().len() as u64 * BYTES_A_FLOW);
    let size = needed.div_ceil(1 << 30);
    (needed > budget && needed > swap::room() / 2).then(|| {
        format!(
            "matching its messages and launches takes about {size} GiB. Give --memory {size}GiB, a TRACESCAPE_CACHE with \
             twice that much room, or `convert` a part of it with --from and --to"
        )
    })
}

pub(crate) fn check(trace: &Trace) -> Result<(), Error> {
    lack_of_room(trace).map_or(Ok(()), |cause| Err(Error::unusable("the trace", cause)))
}
