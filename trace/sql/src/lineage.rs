//! What the columns of a result stand for, by where they come from.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::common::Column;
use datafusion::logical_expr::{BinaryExpr, Distinct, Expr, LogicalPlan, Operator};

/// Of a field's metadata.
const KEY: &str = "tracescape";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// Its id.
    Slice,
    Time,
    Duration,
    /// Of a slice.
    Name,
}

impl Meaning {
    const ALL: [(Self, &str); 4] =
        [(Self::Slice, "slice"), (Self::Time, "time"), (Self::Duration, "duration"), (Self::Name, "name")];

    /// Of a column of a result.
    pub fn of(field: &Field) -> Option<Self> {
        let word = field.metadata().get(KEY)?;
        Self::ALL.into_iter().find(|own| own.1 == word).map(|own| own.0)
    }
}

/// `plan` is the query as it was written, and `schema` that of its result.
pub(crate) fn explained(schema: &Schema, plan: &LogicalPlan) -> SchemaRef {
    let field = |(at, field): (usize, &Arc<Field>)| {
        let word =
            of_column(plan, at).map(|meaning| (KEY.to_owned(), Meaning::ALL[meaning as usize].1.to_owned()));
        // The engine may promise no nulls and then have some.
        Field::new(field.name(), field.data_type().clone(), true).with_metadata(HashMap::from_iter(word))
    };
    Arc::new(Schema::new(Vec::from_iter(schema.fields().iter().enumerate().map(field))))
}

fn of_column(plan: &LogicalPlan, at: usize) -> Option<Meaning> {
    match plan {
        LogicalPlan::TableScan(scan) => {
            match (scan.table_name.table(), scan.projected_schema.field(at).name().as_str()) {
                ("slice", "id" | "parent_id") | ("flow", "slice_out" | "slice_in") => Some(Meaning::Slice),
                ("slice" | "sample", "name") => Some(Meaning::Name),
                (_, "ts" | "ts_out" | "ts_in") => Some(Meaning::Time),
                (_, "dur" | "self_dur") => Some(Meaning::Duration),
                _ => None,
            }
        }
        LogicalPlan::Projection(own) => of_expr(own.expr.get(at)?, &own.input),
        LogicalPlan::Aggregate(own)
            if !own.group_expr.iter().any(|expr| matches!(expr, Expr::GroupingSet(_))) =>
        {
            of_expr(own.group_expr.iter().chain(&own.aggr_expr).nth(at)?, &own.input)
        }
        LogicalPlan::Window(own) if at < own.input.schema().fields().len() => of_column(&own.input, at),
        LogicalPlan::Join(own) => {
            let column = Column::from(own.schema.qualified_field(at));
            [&own.left, &own.right]
                .into_iter()
                .find_map(|side| of_column(side, side.schema().maybe_index_of_column(&column)?))
        }
        LogicalPlan::Union(own) => {
            own.inputs.iter().map(|input| of_column(input, at)).reduce(|a, b| a.filter(|_| a == b))?
        }
        LogicalPlan::RecursiveQuery(own) => of_column(&own.static_term, at),
        LogicalPlan::Filter(_)
        | LogicalPlan::Sort(_)
        | LogicalPlan::Limit(_)
        | LogicalPlan::SubqueryAlias(_)
        | LogicalPlan::Distinct(Distinct::All(_)) => of_column(plan.inputs().first()?, at),
        _ => None,
    }
}

fn of_expr(expr: &Expr, input: &LogicalPlan) -> Option<Meaning> {
    use Meaning::{Duration, Time};
    match expr {
        Expr::Alias(alias) => of_expr(&alias.expr, input),
        Expr::Column(column) => of_column(input, input.schema().maybe_index_of_column(column)?),
        Expr::AggregateFunction(own) => match (own.func.name(), of_expr(own.params.args.first()?, input)?) {
            ("min" | "max" | "first_value" | "last_value" | "any_value", meaning) => Some(meaning),
            ("sum" | "avg" | "median" | "stddev", Duration) => Some(Duration),
            _ => None,
        },
        Expr::ScalarFunction(own) if own.name() == "trace_start" => Some(Time),
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
            match (of_expr(left, input)?, op, of_expr(right, input)?) {
                (Time, Operator::Minus, Time) => Some(Duration),
                (first @ (Time | Duration), Operator::Plus | Operator::Minus, Duration) => Some(first),
                _ => None,
            }
        }
        _ => None,
    }
}
