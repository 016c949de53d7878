//! Groups slices by their names' numbers, since hashing the texts would take half of such a query's time.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::{DataType, Int64Type};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, Result};
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::{
    Aggregate, ColumnarValue, Expr, LogicalPlan, LogicalPlanBuilder, Volatility, create_udf,
};

use super::labels::Labels;
use super::scan::{Source, Table};
use super::{schema, slice};

const NUMBER: &str = "name number";

pub(crate) fn by_name_numbers(plan: LogicalPlan, source: &Arc<Source>) -> Result<LogicalPlan> {
    let rewrite = |step: LogicalPlan| match &step {
        LogicalPlan::Aggregate(own) if let Some(better) = regrouped(own, source)? => {
            Ok(Transformed::yes(better))
        }
        _ => Ok(Transformed::no(step)),
    };
    Ok(plan.transform_up(rewrite)?.data)
}

/// The same rows with that further column. None unless they come straight from `slice`.
fn numbered(rows: &LogicalPlan, source: &Arc<Source>) -> Result<Option<LogicalPlanBuilder>> {
    match rows {
        LogicalPlan::Filter(own) => {
            numbered(&own.input, source)?.map(|all| all.filter(own.predicate.clone())).transpose()
        }
        LogicalPlan::SubqueryAlias(own) => {
            numbered(&own.input, source)?.map(|all| all.alias(own.alias.clone())).transpose()
        }
        LogicalPlan::TableScan(own)
            if own.table_name.table() == "slice" && own.source.schema() == schema(&slice::COLUMNS) =>
        {
            let columns = [&slice::COLUMNS[..], &[(NUMBER, DataType::Int64, "")]].concat();
            let table = Table { source: source.clone(), schema: schema(&columns), scanner: slice::SCANNER };
            LogicalPlanBuilder::scan(own.table_name.clone(), provider_as_source(Arc::new(table)), None)
                .map(Some)
        }
        _ => Ok(None),
    }
}

fn regrouped(
    Aggregate { input, group_expr, aggr_expr, schema, .. }: &Aggregate,
    source: &Arc<Source>,
) -> Result<Option<LogicalPlan>> {
    let name = group_expr
        .iter()
        .enumerate()
        .find_map(|(at, expr)| Some((at, expr.try_as_col().filter(|own| own.name == "name")?)));
    let is_plain = !aggr_expr.iter().any(|expr| expr.to_string().contains("grouping("));
    let Some(((at, name), rows)) = name.filter(|_| is_plain).zip(numbered(input, source)?) else {
        return Ok(None);
    };
    let (mut groups, number) = (group_expr.clone(), Expr::Column(Column::new(name.relation.clone(), NUMBER)));
    groups[at] = number.clone();
    let labels = Labels::of(&source.trace);
    let look_up = move |values: &[ColumnarValue]| {
        let numbers =
            ColumnarValue::values_to_arrays(values)?[0].as_primitive::<Int64Type>().unary(|own| own as u32);
        labels.column(0, &numbers).map(ColumnarValue::Array)
    };
    let name_of = create_udf(
        "name_of",
        vec![DataType::Int64],
        DataType::Utf8View,
        Volatility::Immutable,
        Arc::new(look_up),
    );
    let mut columns = Vec::from_iter(schema.columns().into_iter().map(Expr::Column));
    columns[at] = name_of.call(vec![number]).alias_qualified(name.relation.clone(), &name.name);
    rows.aggregate(groups, aggr_expr.clone())?.project(columns)?.build().map(Some)
}
