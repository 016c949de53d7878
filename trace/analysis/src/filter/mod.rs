//! Queries, and the part of a trace that they keep for an analysis.

mod argument;
mod matcher;
mod picks;
mod query;
mod rules;
mod scope;

pub use matcher::{Matcher, shared_argument};
pub use picks::Picks;
pub use query::{Query, QueryError};
pub use rules::RoleRule;
pub use scope::Scope;
