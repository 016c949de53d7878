//! The values of a column that can pass a scan's filters.

use std::ops::{Range, RangeInclusive};

use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use tracescape_core::{Nanos, Trace};

pub(super) type Bounds = RangeInclusive<i64>;

pub(super) const ANY: Bounds = i64::MIN..=i64::MAX;
/// A float near a time since 1970 stands for so many nanoseconds at most.
const ROUNDING: i64 = 2048;

pub(super) fn is_column(expr: &Expr, name: &str) -> bool {
    expr.try_as_col().is_some_and(|column| column.name == name)
}

pub(super) fn of_column(filters: &[Expr], name: &str) -> Bounds {
    of(filters, &|expr| is_column(expr, name))
}

/// Of whatever `is_it`.
pub(super) fn of(filters: &[Expr], is_it: &dyn Fn(&Expr) -> bool) -> Bounds {
    filters.iter().map(|filter| passing(filter, is_it)).fold(ANY, both)
}

/// As times of the trace.
pub(super) fn times(bounds: &Bounds, trace: &Trace) -> Range<Nanos> {
    let own = |time: i64| time.saturating_sub(trace.start_ns()).clamp(-1, trace.duration() + 1);
    own(*bounds.start()).max(0)..own(*bounds.end()) + 1
}

pub(super) fn overlap(a: &Bounds, b: &Bounds) -> bool {
    !both(a.clone(), b.clone()).is_empty()
}

fn both(a: Bounds, b: Bounds) -> Bounds {
    *a.start().max(b.start())..=*a.end().min(b.end())
}

fn either(a: Bounds, b: Bounds) -> Bounds {
    *a.start().min(b.start())..=*a.end().max(b.end())
}

fn passing(filter: &Expr, is_it: &dyn Fn(&Expr) -> bool) -> Bounds {
    let is_compared = |expr: &Expr| match expr {
        Expr::Cast(cast) if matches!(cast.field.data_type(), DataType::Float64 | DataType::Int64) => {
            is_it(&cast.expr)
        }
        _ => is_it(expr),
    };
    match filter {
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => match op {
            Operator::And => both(passing(left, is_it), passing(right, is_it)),
            Operator::Or => either(passing(left, is_it), passing(right, is_it)),
            _ if is_compared(left) => compared(*op, right),
            _ if is_compared(right) => op.swap().map_or(ANY, |op| compared(op, left)),
            _ => ANY,
        },
        Expr::InList(list) if !list.negated && is_compared(&list.expr) => {
            list.list.iter().map(|value| compared(Operator::Eq, value)).reduce(either).unwrap_or(ANY)
        }
        _ => ANY,
    }
}

fn compared(op: Operator, value: &Expr) -> Bounds {
    let (least, greatest) = match value.as_literal() {
        Some(&ScalarValue::Int64(Some(whole))) => (whole, whole),
        Some(&ScalarValue::Float64(Some(real))) if real.is_finite() => {
            ((real as i64).saturating_sub(ROUNDING), (real as i64).saturating_add(ROUNDING))
        }
        _ => return ANY,
    };
    match op {
        Operator::Eq => least..=greatest,
        Operator::Lt | Operator::LtEq => i64::MIN..=greatest,
        Operator::Gt | Operator::GtEq => least..=i64::MAX,
        _ => ANY,
    }
}
