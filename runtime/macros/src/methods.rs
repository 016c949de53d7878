//! The methods that a user function may call. The helpers are in the runtime's `prelude.wgsl`.

use syn::Ident;

use crate::lowering::refuse;

/// These have the same name and meaning in WGSL.
const SAME: [&str; 21] = [
    "abs", "min", "max", "clamp", "sqrt", "exp", "exp2", "log2", "sin", "cos", "tan", "asin", "acos", "atan",
    "atan2", "sinh", "cosh", "floor", "ceil", "trunc", "asinh",
];

/// `{0}` is the receiver, and `{type}` the result's type.
const OTHERS: [(&str, &str); 18] = [
    ("ln", "log({0})"),
    ("log10", "log2({0}) * 0.30102999566f"),
    // Some GPUs give NaN where e^x overflows.
    ("tanh", "tanh(clamp({0}, -15.0f, 15.0f))"),
    ("round", "round_away({0})"),
    ("round_ties_even", "round({0})"),
    ("powf", "power({0}, {1})"),
    ("powi", "whole_power({0}, {1})"),
    ("mul_add", "fma({0}, {1}, {2})"),
    ("recip", "1.0f / {0}"),
    ("hypot", "length(vec2({0}, {1}))"),
    ("wrapping_add", "{0} + {1}"),
    ("wrapping_sub", "{0} - {1}"),
    ("wrapping_mul", "{0} * {1}"),
    ("count_ones", "u32(countOneBits({0}))"),
    ("is_multiple_of", "select({0} % {1} == 0, {0} == 0, {1} == 0)"),
    ("len", "{0}.len"),
    ("at", "bitcast<{type}>(window_at({0}, {1}, {2}))"),
    ("beside", "bitcast<{type}>(window_at({0}, 0, {1}))"),
];

pub fn translate(method: &Ident, operands: &[String]) -> syn::Result<String> {
    if SAME.iter().any(|name| method == name) {
        return Ok(format!("{method}({})", operands.join(", ")));
    }
    let Some((_, template)) = OTHERS.iter().find(|(name, _)| method == name) else {
        return refuse(
            method,
            &format!("the method `{method}`"),
            "the documentation of `#[function]` lists those that can",
        );
    };
    Ok(operands.iter().enumerate().fold((*template).to_owned(), |text, (index, operand)| {
        text.replace(&format!("{{{index}}}"), operand)
    }))
}
