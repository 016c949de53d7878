//! SQL over a trace, on DataFusion. Its tables stream the trace's blocks, and a query can reach nothing else.
//!
//! It serves Tracescape's own crates, and may change in any release.

mod arithmetic;
pub mod cells;
mod error;
mod far;
mod functions;
mod ids;
mod lineage;
mod parse;
mod picks;
mod run;
mod session;
mod tables;
pub mod text;

pub use arrow::record_batch::RecordBatch;
pub use error::{Mistake, SqlError};
pub use far::PROCEDURE;
pub use ids::Ids;
pub use lineage::Meaning;
pub use parse::check;
pub use picks::{answer_terms, spans};
pub use run::{run, serve};
pub use session::function_names;
pub use tables::TABLES;
