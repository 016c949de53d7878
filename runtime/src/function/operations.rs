//! The WGSL for an operator, a method or a cast, once its types are known.
//!
//! An operation is named as its method is in Rust. Where WGSL's own means something else, it is a
//! call of `name_type` in `wgsl/rust/`.

/// Those that `f64.wgsl` has.
#[rustfmt::skip]
pub(super) const OF_F64: [&str; 23] = [
    "add", "sub", "mul", "div", "neg", "abs", "recip", "sqrt", "powi", "min", "max", "clamp", "floor", "ceil", "trunc",
    "round", "round_ties_even", "eq", "ne", "lt", "le", "gt", "ge",
];

/// `checks` says whether an integer's overflow is a fault.
pub(super) fn operation(wgsl_type: &str, name: &str, operands: &[&str], checks: bool) -> String {
    let other = |name: &str, operands: &[&str]| operation(wgsl_type, name, operands, checks);
    let infix = |operator: &str| format!("({})", operands.join(operator));
    match (wgsl_type, name, operands) {
        (_, "gt", &[a, b]) => other("lt", &[b, a]),
        (_, "ge", &[a, b]) => other("le", &[b, a]),
        (_, "ne", _) | ("bool", "bitxor", _) => format!("!{}", other("eq", operands)),
        (_, "bitand", _) | ("bool", "min", _) => infix(" & "),
        (_, "bitor", _) | ("bool", "max", _) => infix(" | "),
        (_, "bitxor", _) => infix(" ^ "),
        ("bool", "not", [x]) => format!("!{x}"),
        (_, "not", [x]) => format!("~{x}"),
        ("bool", "lt", [a, b]) => format!("(!{a} & {b})"),
        ("bool", "le", [a, b]) => format!("(!{a} | {b})"),
        ("bool", "clamp", [x, low, high]) => format!("bool(clamp_u32(u32({x}), u32({low}), u32({high})))"),
        ("i32" | "u32" | "usize" | "long", "add" | "sub" | "mul" | "neg" | "abs", _) if !checks => {
            other(&format!("wrapping_{name}"), operands)
        }
        ("long", "eq" | "shl" | "count_ones" | "wrapping_add" | "wrapping_sub" | "wrapping_mul", _) => {
            operation("usize", name, operands, checks)
        }
        ("i32" | "u32" | "bool", "eq", _) => infix(" == "),
        ("i32" | "u32", "lt", _) => infix(" < "),
        ("i32" | "u32", "le", _) => infix(" <= "),
        ("i32" | "u32", "shl", _) => infix(" << "),
        ("i32" | "u32", "shr", _) => infix(" >> "),
        ("i32" | "u32", "wrapping_add", _) => infix(" + "),
        ("i32" | "u32", "wrapping_sub", _) => infix(" - "),
        ("i32" | "u32", "wrapping_mul", _) => infix(" * "),
        ("i32" | "u32", "min" | "max", [a, b]) => format!("{name}({a}, {b})"),
        ("i32" | "u32", "count_ones", [x]) => format!("countOneBits(bitcast<u32>({x}))"),
        _ => format!("{name}_{wgsl_type}({})", operands.join(", ")),
    }
}

pub(super) fn cast(from: &str, to: &str, value: &str) -> String {
    match (from, to) {
        _ if from == to => value.to_owned(),
        ("bool", _) => cast("u32", to, &format!("u32({value})")),
        ("long", "i32" | "u32" | "usize") => cast("usize", to, value),
        ("i32" | "u32" | "usize", "long") => cast(from, "usize", value),
        ("i32", "u32") | ("u32", "i32") => format!("bitcast<{to}>({value})"),
        ("u32", "usize") => format!("usize({value}, 0u)"),
        ("usize", "u32" | "i32") => cast("u32", to, &format!("{value}.x")),
        _ => format!("{to}_from_{from}({value})"),
    }
}
