//! A result's values, out of Arrow's many types.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Decimal128Type, Float64Type};
use arrow::error::ArrowError;
use arrow::record_batch::RecordBatch;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use serde::Serialize;
use tracescape_analysis::sheet::{Column, Sheet, Value};
use tracescape_core::Error;

/// As JSON has it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell {
    Null,
    Truth(bool),
    Whole(i128),
    Real(f64),
    Text(String),
}

impl From<Cell> for Value {
    /// With every digit.
    fn from(cell: Cell) -> Self {
        match cell {
            Cell::Null => Self::None,
            Cell::Truth(truth) => Self::Text(truth.to_string()),
            Cell::Whole(whole) => Self::Whole(whole),
            Cell::Real(real) => Self::Figure(format!("{real:?}")),
            Cell::Text(text) => Self::Text(text),
        }
    }
}

pub fn column(array: &ArrayRef) -> Result<Vec<Cell>, Error> {
    fn all<T>(values: impl IntoIterator<Item = Option<T>>, cell: fn(T) -> Cell) -> Vec<Cell> {
        values.into_iter().map(|value| value.map_or(Cell::Null, cell)).collect()
    }
    let cells = || match array.data_type() {
        DataType::Boolean => Ok(all(array.as_boolean(), Cell::Truth)),
        own if own.is_integer() || matches!(own, DataType::Decimal128(_, 0)) => {
            Ok(all(cast(array, &DataType::Decimal128(38, 0))?.as_primitive::<Decimal128Type>(), Cell::Whole))
        }
        own if own.is_numeric() => {
            Ok(all(cast(array, &DataType::Float64)?.as_primitive::<Float64Type>(), Cell::Real))
        }
        _ => {
            let (options, nulls) = (FormatOptions::default(), array.logical_nulls());
            let formatter = ArrayFormatter::try_new(array, &options)?;
            let cell = |at: usize| match nulls.as_ref().is_some_and(|nulls| nulls.is_null(at)) {
                true => Ok(Cell::Null),
                false => formatter.value(at).try_to_string().map(Cell::Text),
            };
            (0..array.len()).map(cell).collect()
        }
    };
    cells().map_err(|cause: ArrowError| Error::unusable("the query's rows", cause.to_string()))
}

pub fn rows(batch: &RecordBatch) -> Result<Vec<Vec<Cell>>, Error> {
    let mut rows = vec![Vec::new(); batch.num_rows()];
    for array in batch.columns() {
        rows.iter_mut().zip(column(array)?).for_each(|(row, cell)| row.push(cell));
    }
    Ok(rows)
}

pub fn sheet(batch: &RecordBatch) -> Result<Sheet, Error> {
    Ok(Sheet {
        columns: batch.schema().fields().iter().map(|field| Column::new(field.name(), "")).collect(),
        rows: rows(batch)?.into_iter().map(|row| row.into_iter().map(Value::from).collect()).collect(),
    })
}
