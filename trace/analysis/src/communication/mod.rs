//! Message passing: who the ranks are, what they send, and who waits for whom.

mod call_waits;
mod calls;
mod clock_error;
mod collective_waits;
mod collectives;
mod ends;
mod messages;
mod nccl;
mod ranks;
mod traffic;
mod unmatched;
mod wait;
mod waits;

pub use calls::has_ranks;
pub(crate) use calls::{Manner, check_readable};
pub use clock_error::ClockError;
pub(crate) use clock_error::holds_everyone;
pub use collectives::collectives;
pub(crate) use collectives::{Member, Operations, has_collectives};
pub(crate) use messages::HAS_MESSAGES;
pub(crate) use messages::sizes;
pub use messages::{has_messages, message_bytes, messages, transferred_bytes};
pub(crate) use ranks::RANKS;
pub use ranks::Ranks;
pub use traffic::{Load, Pair, RankWaits, Traffic, traffic};
pub use wait::{Wait, WaitKind};
pub(crate) use waits::Waits;
