//! Questions that any trace can be asked: queries, and the analyses of what they keep.
//!
//! It offers no interface to any crate but the `tracescape` program's own, whose JSON is stable.

pub mod calls;
pub mod communication;
mod findings;
pub mod logical;
mod matcher;
mod path;
mod query;
mod recast;
mod rules;
mod scope;
pub mod staging;
pub mod text;
mod utilisation;
pub mod views;

pub use findings::findings;
pub use matcher::{Matcher, shared_argument};
pub use path::critical_path;
pub use query::{Query, QueryError};
pub use recast::{Classifier, Recast, hit_map};
pub use rules::RoleRule;
pub use scope::Scope;
pub use utilisation::{DeviceUse, Spoke, Utilisation, utilisation};

pub use crate::analysis::Arguments;
