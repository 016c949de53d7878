//! How findings word their figures and names.

use tracescape_core::text;

use crate::dataflow::Share;

const MAX_NAMED: usize = 3;

pub(super) fn quoted(name: &str) -> String {
    format!("`{}`", text::short_name(name).replace('`', "'"))
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// `` `load` (60%) and `parse` (25%) ``.
pub(super) fn listed(shares: &[Share]) -> String {
    let named = |share: &Share| format!("{} ({})", quoted(&share.name), percent(share.share));
    match &shares.iter().take(MAX_NAMED).map(named).collect::<Vec<_>>()[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        only => only.concat(),
    }
}
