use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use datafusion::common::DataFusionError;
use tracescape_core::{Error, text};

#[derive(Debug, thiserror::Error)]
pub enum SqlError {
    #[error(transparent)]
    Mistake(#[from] Mistake),
    #[error(transparent)]
    Failed(#[from] Error),
}

/// The query itself is at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, BorshSerialize, BorshDeserialize)]
#[error("{message}")]
pub struct Mistake {
    pub message: String,
    /// In bytes.
    pub place: Option<Range<usize>>,
}

impl Mistake {
    /// With its line and column, and that line with marks under the place.
    pub fn pointed(&self, sql: &str) -> String {
        /// Of the line, on either side.
        const SHOWN: usize = 60;
        let Some(Range { start, end }) = self.place else { return text::printable(&self.message) };
        let (before, after) = sql.split_at(start);
        let (line, before) =
            (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap_or_default());
        let after = after.lines().next().unwrap_or_default();
        let column = before.chars().count() + 1;
        let [before, wrong, after] = [
            &before[before.ceil_char_boundary(before.len().saturating_sub(SHOWN))..],
            &after[..after.floor_char_boundary((end - start).min(SHOWN))],
            &after[..after.floor_char_boundary(SHOWN)],
        ]
        .map(|part| text::printable(&part.replace('\t', " ")));
        let marks = " ".repeat(before.chars().count()) + &"^".repeat(wrong.chars().count().max(1));
        format!(
            "line {line}, column {column}: {}\n    {before}{after}\n    {marks}",
            text::printable(&self.message)
        )
    }
}

impl From<SqlError> for Error {
    fn from(error: SqlError) -> Self {
        match error {
            SqlError::Mistake(mistake) => Self::unusable("the query", mistake.message),
            SqlError::Failed(error) => error,
        }
    }
}

/// Without the words that say which part of the engine it came from.
pub(crate) fn cause(error: &DataFusionError) -> String {
    let message = match error.find_root() {
        DataFusionError::ArrowError(error, _) => error.to_string(),
        other => other.message().into_owned(),
    };
    message.trim().to_owned()
}

pub(crate) fn failure(error: &DataFusionError) -> SqlError {
    let cause = match error.find_root() {
        DataFusionError::ResourcesExhausted(_) => "it needs more memory than half of --memory".to_owned(),
        _ => cause(error),
    };
    Error::unusable("the query", cause).into()
}
