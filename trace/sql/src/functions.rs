//! `arg`, the trace's bounds, and the patterns that SQLite's users type.

use std::sync::Arc;

use arrow::array::{AsArray, StringViewBuilder};
use arrow::datatypes::DataType;
use datafusion::common::{DFSchema, Result, ScalarValue, plan_err};
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawBinaryExpr};
use datafusion::logical_expr::{
    ColumnarValue, Expr, Operator, ScalarUDF, Signature, SimpleScalarUDF, Volatility, binary_expr,
    create_udf, lit,
};
use datafusion::sql::sqlparser::ast::BinaryOperator;
use tracescape_core::model::ArgFinder;
use tracescape_core::{Nanos, Trace};

pub(crate) const ARG: &str = "arg";
pub(crate) const NAMES: [&str; 4] = [ARG, "trace_start", "trace_end", "trace_dur"];

pub(crate) fn all(trace: &Trace) -> Vec<Arc<ScalarUDF>> {
    let [arg_name, start, end, length] = NAMES;
    let text = DataType::Utf8View;
    let functions = [
        create_udf(arg_name, vec![text.clone(), text.clone()], text, Volatility::Immutable, Arc::new(arg)),
        constant(start, trace.start_ns()),
        constant(end, trace.start_ns() + trace.duration()),
        constant(length, trace.duration()),
    ];
    functions.map(Arc::new).into()
}

fn constant(name: &str, value: Nanos) -> ScalarUDF {
    let give = move |_: &[ColumnarValue]| Ok(ColumnarValue::Scalar(value.into()));
    let signature = Signature::nullary(Volatility::Immutable);
    SimpleScalarUDF::new_with_signature(name, signature, DataType::Int64, Arc::new(give)).into()
}

fn arg(values: &[ColumnarValue]) -> Result<ColumnarValue> {
    let (arrays, mut finder) = (ColumnarValue::values_to_arrays(values)?, ArgFinder::default());
    let mut found = StringViewBuilder::with_capacity(arrays[0].len());
    for (json, key) in arrays[0].as_string_view().iter().zip(arrays[1].as_string_view()) {
        found.append_option(json.zip(key).and_then(|(json, key)| finder.find(json.as_bytes(), key)));
    }
    Ok(ColumnarValue::Array(Arc::new(found.finish())))
}

/// `GLOB` and `REGEXP`.
#[derive(Debug)]
pub(crate) struct Patterns;

impl ExprPlanner for Patterns {
    fn plan_binary_op(&self, expr: RawBinaryExpr, _: &DFSchema) -> Result<PlannerResult<RawBinaryExpr>> {
        let pattern = match (&expr.op, text_of(&expr.right)) {
            (BinaryOperator::Regexp, _) => expr.right,
            (BinaryOperator::Glob, Some(glob)) => lit(regex_of(glob)),
            (BinaryOperator::Glob, None) => return plan_err!("GLOB takes a pattern in single quotes"),
            _ => return Ok(PlannerResult::Original(expr)),
        };
        Ok(PlannerResult::Planned(binary_expr(expr.left, Operator::RegexMatch, pattern)))
    }
}

pub(crate) fn text_of(expr: &Expr) -> Option<&str> {
    expr.as_literal().and_then(ScalarValue::try_as_str)?
}

/// As in SQLite: `*`, `?`, and classes such as `[a-z]`, `[^0-9]` or `[]*]`.
fn regex_of(glob: &str) -> String {
    let plain = |letter: char| format!("\\x{{{:x}}}", u32::from(letter));
    let (mut regex, mut letters) = ("(?s)^".to_owned(), glob.chars().peekable());
    while let Some(letter) = letters.next() {
        regex += &match letter {
            '*' => ".*".to_owned(),
            '?' => ".".to_owned(),
            '[' => {
                let mut class = String::from_iter(['['].into_iter().chain(letters.next_if_eq(&'^')));
                class.extend(letters.next().map(plain));
                while let Some(member) = letters.next_if(|&own| own != ']') {
                    class += &if member == '-' && letters.peek() != Some(&']') {
                        "-".to_owned()
                    } else {
                        plain(member)
                    };
                }
                // One that is never closed matches nothing.
                if letters.next().is_some() { class + "]" } else { "\\b\\B".to_owned() }
            }
            _ => plain(letter),
        };
    }
    regex + "$"
}
