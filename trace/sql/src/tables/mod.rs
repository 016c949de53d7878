//! The tables, named as Perfetto names them.

mod bounds;
mod counter;
mod family;
mod flow;
mod grouping;
mod labels;
mod sample;
mod scan;
mod slice;
mod slice_rows;
mod track;

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::Result;
use datafusion::prelude::SessionContext;

pub(crate) use grouping::by_name_numbers;
pub(crate) use scan::Source;

/// A column's name, type and description.
type Column = (&'static str, DataType, &'static str);

pub static TABLES: [(&str, &[Column]); 5] = [
    ("slice", &slice::COLUMNS),
    ("track", &track::COLUMNS),
    ("flow", &flow::COLUMNS),
    ("counter", &counter::COLUMNS),
    ("sample", &sample::COLUMNS),
];

fn schema(columns: &[Column]) -> SchemaRef {
    Arc::new(Schema::new(Vec::from_iter(
        columns.iter().map(|(name, own, _)| Field::new(*name, own.clone(), true)),
    )))
}

pub(crate) fn register(context: &SessionContext, source: &Arc<Source>) -> Result<()> {
    let scanners = [slice::SCANNER, track::SCANNER, flow::SCANNER, counter::SCANNER, sample::SCANNER];
    for ((name, columns), scanner) in TABLES.iter().zip(scanners) {
        context.register_table(
            *name,
            Arc::new(scan::Table { source: source.clone(), schema: schema(columns), scanner }),
        )?;
    }
    Ok(())
}
