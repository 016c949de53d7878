//! Sums and products of whole numbers that fail where the engine's own would wrap. Six times since 1970 add up to that.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::kernels::numeric;
use arrow::datatypes::{DataType, Int64Type};
use datafusion::common::tree_node::Transformed;
use datafusion::common::{DFSchema, Result, ScalarValue, exec_datafusion_err};
use datafusion::config::ConfigOptions;
use datafusion::logical_expr::expr_rewriter::FunctionRewrite;
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, BinaryExpr, ColumnarValue, Expr, ExprSchemable,
    GroupsAccumulator, Operator, Signature, Volatility, WindowFunctionDefinition, create_udf,
};
use datafusion_functions_aggregate_common::aggregate::groups_accumulator::prim_op::PrimitiveGroupsAccumulator;

pub(crate) const OVERFLOW: &str =
    "a sum does not fit 64 bits: subtract trace_start() from times, or cast to DOUBLE";

/// Puts them into one query.
#[derive(Clone, Debug, Default)]
pub(crate) struct Checked {
    /// The sums of groups have no way to fail, so they set this.
    has_overflowed: Arc<AtomicBool>,
}

impl Checked {
    pub fn has_overflowed(&self) -> bool {
        self.has_overflowed.load(Relaxed)
    }

    fn sum(&self) -> Arc<AggregateUDF> {
        let signature = Signature::exact(vec![DataType::Int64], Volatility::Immutable);
        Arc::new(Sum { signature, checked: self.clone() }.into())
    }
}

impl FunctionRewrite for Checked {
    fn name(&self) -> &str {
        "checked arithmetic"
    }

    fn rewrite(&self, expr: Expr, schema: &DFSchema, _: &ConfigOptions) -> Result<Transformed<Expr>> {
        let is_whole = |expr: &Expr| expr.get_type(schema).is_ok_and(|own| own == DataType::Int64);
        let is_sum = |name: &str, args: &[Expr]| name == "sum" && matches!(args, [only] if is_whole(only));
        let has_whole_result =
            matches!(expr, Expr::BinaryExpr(BinaryExpr { op: Operator::Multiply, .. })) && is_whole(&expr);
        Ok(match expr {
            Expr::AggregateFunction(mut own)
                if !own.params.distinct && is_sum(own.func.name(), &own.params.args) =>
            {
                own.func = self.sum();
                Transformed::yes(Expr::AggregateFunction(own))
            }
            Expr::WindowFunction(mut own)
                if !own.params.distinct && is_sum(own.fun.name(), &own.params.args) =>
            {
                own.fun = WindowFunctionDefinition::AggregateUDF(self.sum());
                Transformed::yes(Expr::WindowFunction(own))
            }
            Expr::BinaryExpr(BinaryExpr { left, right, .. }) if has_whole_result => {
                let whole = DataType::Int64;
                let product = create_udf(
                    "product",
                    vec![whole.clone(); 2],
                    whole,
                    Volatility::Immutable,
                    Arc::new(product),
                );
                Transformed::yes(product.call(vec![*left, *right]))
            }
            other => Transformed::no(other),
        })
    }
}

fn product(factors: &[ColumnarValue]) -> Result<ColumnarValue> {
    let factors = ColumnarValue::values_to_arrays(factors)?;
    Ok(ColumnarValue::Array(numeric::mul(&factors[0], &factors[1])?))
}

#[derive(Debug)]
struct Sum {
    signature: Signature,
    checked: Checked,
}

/// All of one query's are the same.
impl PartialEq for Sum {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Sum {}

impl Hash for Sum {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl AggregateUDFImpl for Sum {
    fn name(&self) -> &str {
        "sum"
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(DataType::Int64)
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }

    fn accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(Box::<Total>::default())
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn create_groups_accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        let flag = self.checked.has_overflowed.clone();
        let add = move |sum: &mut i64, value: i64| match sum.checked_add(value) {
            Some(more) => *sum = more,
            None => flag.store(true, Relaxed),
        };
        Ok(Box::new(PrimitiveGroupsAccumulator::<Int64Type, _>::new(&DataType::Int64, add)))
    }
}

#[derive(Debug, Default)]
struct Total {
    sum: i128,
    count: i128,
}

impl Total {
    fn add(&mut self, values: &ArrayRef, sign: i128) -> Result<()> {
        let values = values.as_primitive::<Int64Type>();
        let sum: i128 = match values.null_count() {
            0 => values.values().iter().map(|&value| i128::from(value)).sum(),
            _ => values.iter().flatten().map(i128::from).sum(),
        };
        self.sum += sign * sum;
        self.count += sign * (values.len() - values.null_count()) as i128;
        Ok(())
    }
}

impl Accumulator for Total {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.add(&values[0], 1)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.add(&states[0], 1)
    }

    fn retract_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.add(&values[0], -1)
    }

    fn supports_retract_batch(&self) -> bool {
        true
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let sum = i64::try_from(self.sum).map_err(|_| exec_datafusion_err!("{OVERFLOW}"))?;
        Ok(ScalarValue::Int64((self.count > 0).then_some(sum)))
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![self.evaluate()?])
    }

    fn size(&self) -> usize {
        size_of::<Self>()
    }
}
