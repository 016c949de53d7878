//! What the importers of JSON formats share.

mod decimal;
mod joints;
mod pull;
mod scanner;
mod walk;

pub(super) use decimal::{FINE_DIGITS, finely_scaled, plainly_scaled, scaled};
pub(super) use joints::{After, Joints};
pub(super) use pull::{Pulled, Puller, has_keys, pull};
pub(super) use scanner::{Raw, Scanner, Stop};
pub(super) use walk::{Document, walk};
