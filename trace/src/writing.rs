//! The streaming `.tscape` writer, for `tracescape-runtime`. It offers no interface to any other crate.

pub use crate::builder::PlaceKind;
pub use crate::export::{Point, Span};
pub use crate::native::Writer;
