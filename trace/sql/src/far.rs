//! A query runs where its trace lies, and its rows cross the line in Arrow's own format.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::error::ArrowError;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use arrow::record_batch::RecordBatch;
use tracescape_core::line::Remote;
use tracescape_core::{Error, Progress, wire};

use crate::error::{Mistake, SqlError};

pub const PROCEDURE: &str = "sql";

pub(crate) fn unfit(cause: ArrowError) -> Error {
    Error::unusable("the query's rows", cause.to_string())
}

pub(crate) fn ask(
    remote: &Remote,
    sql: &str,
    most: Option<usize>,
    progress: &Progress,
    take: &mut dyn FnMut(RecordBatch) -> Result<(), Error>,
) -> Result<(), SqlError> {
    let take_part = |part: Vec<u8>| {
        let bytes: Vec<u8> = wire::unpack(&part)?;
        StreamReader::try_new(&bytes[..], None)
            .map_err(unfit)?
            .try_for_each(|batch| take(batch.map_err(unfit)?))
    };
    let last = remote.line.call(PROCEDURE, wire::pack(&(sql, most))?).wait(progress, take_part)?;
    Ok(wire::unpack::<Result<(), Mistake>>(&last)??)
}

pub(crate) fn encode(batch: &RecordBatch) -> Result<Vec<u8>, ArrowError> {
    // Views point into the text of all names.
    let compact = |column: &ArrayRef| {
        column.as_string_view_opt().map_or_else(|| column.clone(), |own| Arc::new(own.gc()) as _)
    };
    let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema())?;
    writer.write(&RecordBatch::try_new(batch.schema(), batch.columns().iter().map(compact).collect())?)?;
    writer.into_inner()
}
