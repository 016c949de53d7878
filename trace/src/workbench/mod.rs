//! Questions that any trace can be asked: queries, and the analyses of what they keep.
//!
//! It offers no interface to any crate but the `tracescape` program's own, whose JSON is stable.

pub mod calls;
mod matcher;
mod query;
mod scope;
pub mod text;

pub use matcher::{Arguments, Matcher};
pub use query::{Query, QueryError};
pub use scope::Scope;
