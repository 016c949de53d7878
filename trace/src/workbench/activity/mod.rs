//! Who is doing what at any moment. Utilisation, the findings and the critical path all rest on it.

mod role;
mod roster;
mod sweep;

pub(super) use role::{Awaited, Role};
pub use roster::is_clang_total;
pub(super) use roster::{Roster, Worker};
pub(super) use sweep::{Call, Stack, State};
