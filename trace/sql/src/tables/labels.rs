//! Names, categories and roles. A row has its label's, so a filter on these is asked once of each label.

use std::convert::Infallible;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray, StringViewBuilder, UInt32Array};
use arrow::compute::take;
use arrow::record_batch::RecordBatch;
use datafusion::catalog::Session;
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::Expr;
use rustc_hash::FxHashMap;
use tracescape_core::model::internals;
use tracescape_core::{LabelId, Trace};

pub(super) const COLUMNS: [&str; 3] = ["name", "category", "role"];
/// The engine counts all the text that a batch points into as that batch's.
const MAX_SHARED: usize = 256 << 10;

/// By label.
pub(super) struct Labels {
    /// Those columns.
    texts: [StringViewArray; 3],
    /// That of the first label with its name.
    pub name_numbers: Vec<i64>,
}

impl Labels {
    pub fn of(trace: &Trace) -> Arc<Self> {
        let texts = |column: usize| {
            let text = |label: LabelId| match column {
                0 => Some(trace.name(label)),
                1 => Some(trace.category(label)).filter(|own| !own.is_empty()),
                _ => Some(trace.role(label).name()),
            };
            let mut texts = StringViewBuilder::with_capacity(trace.labels().len()).with_deduplicate_strings();
            texts.extend(trace.labels().map(text));
            texts.finish().gc()
        };
        let Ok(labels) = internals::derived(trace, || {
            let name_numbers = trace.labels().map(|label| trace.namesake(label).index() as i64).collect();
            Ok::<_, Infallible>(Self { texts: [0, 1, 2].map(texts), name_numbers })
        });
        labels
    }

    pub fn column(&self, column: usize, labels: &UInt32Array) -> Result<ArrayRef> {
        let all = &self.texts[column];
        if all.data_buffers().iter().map(|buffer| buffer.capacity()).sum::<usize>() <= MAX_SHARED {
            return Ok(take(all, labels, None)?);
        }
        let (mut distinct, mut positions) = (Vec::new(), FxHashMap::default());
        let position = |&label: &u32| {
            *positions.entry(label).or_insert_with(|| {
                distinct.push(label);
                distinct.len() as u32 - 1
            })
        };
        let picks = UInt32Array::from_iter_values(labels.values().iter().map(position));
        Ok(take(&take(all, &UInt32Array::from(distinct), None)?.as_string_view().gc(), &picks, None)?)
    }

    /// By label. None if no filter is about labels.
    pub fn passing(&self, session: &dyn Session, filters: &[Expr]) -> Result<Option<Vec<bool>>> {
        let columns =
            COLUMNS.into_iter().zip(&self.texts).map(|(name, own)| (name, Arc::new(own.clone()) as _, true));
        passing(session, filters, &RecordBatch::try_from_iter_with_nullable(columns)?)
    }
}

/// Whether it reads no other columns.
pub(super) fn is_about(filter: &Expr, columns: &[&str]) -> bool {
    let read = filter.column_refs();
    !read.is_empty()
        && !filter.is_volatile()
        && read.iter().all(|column| columns.contains(&column.name.as_str()))
}

/// For each row, by the filters that are about its columns alone. None if there are none.
pub(super) fn passing(
    session: &dyn Session,
    filters: &[Expr],
    rows: &RecordBatch,
) -> Result<Option<Vec<bool>>> {
    let schema = rows.schema();
    let columns = Vec::from_iter(schema.fields().iter().map(|field| field.name().as_str()));
    let own = filters.iter().filter(|filter| is_about(filter, &columns)).cloned();
    let Some(filter) = own.reduce(Expr::and) else { return Ok(None) };
    let test = session.create_physical_expr(filter, &DFSchema::try_from(schema.clone())?)?;
    let verdicts = test.evaluate(rows)?.into_array(rows.num_rows())?;
    let verdict = |at: usize| verdicts.as_boolean_opt().is_some_and(|own| own.is_valid(at) && own.value(at));
    Ok(Some((0..rows.num_rows()).map(verdict).collect()))
}
