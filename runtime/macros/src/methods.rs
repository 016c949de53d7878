//! The methods that a user function may call on a number. The runtime's `wgsl/rust/` defines them.

use syn::Ident;

use crate::lowering::refuse;

#[rustfmt::skip]
const METHODS: [&str; 36] = [
    "abs", "min", "max", "clamp", "sqrt", "exp", "exp2", "ln", "log2", "log10", "powf", "powi", "sin", "cos",
    "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "hypot", "floor", "ceil", "trunc",
    "round", "round_ties_even", "mul_add", "recip", "wrapping_add", "wrapping_sub", "wrapping_mul",
    "count_ones", "is_multiple_of",
];

pub fn known(method: &Ident) -> syn::Result<&'static str> {
    let advice = "the documentation of `#[function]` lists those that can";
    match METHODS.into_iter().find(|name| method == name) {
        Some(name) => Ok(name),
        None => refuse(method, &format!("the method `{method}`"), advice),
    }
}
