//! The types that containers hold, and that user functions work on.

use std::fmt;

/// `f32`, `i32` or `u32`.
pub trait Element: Value + bytemuck::Pod + Into<f64> + fmt::Debug + Send + Sync + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! elements {
    ($($rust:ty),*) => {$(
        impl sealed::Sealed for $rust {}
        impl Element for $rust {}
    )*};
}

elements!(f32, i32, u32);

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a user function: use f32, i32, u32, usize or bool"
)]
pub trait Value: Copy {
    const WGSL: &'static str;

    fn literal(self) -> String;
}

macro_rules! values {
    ($($rust:ty => $wgsl:expr),*) => {$(
        impl Value for $rust {
            const WGSL: &'static str = $wgsl;

            fn literal(self) -> String {
                integer($wgsl, self as i128)
            }
        }
    )*};
}

values!(i32 => "i32", u32 => "u32", bool => "bool");
values!(usize => if usize::BITS == 32 { "u32" } else { "usize" });

impl Value for f32 {
    const WGSL: &'static str = "f32";

    fn literal(self) -> String {
        format!("from_bits({}u)", self.to_bits())
    }
}

pub(crate) fn integer(wgsl_type: &str, value: i128) -> String {
    match wgsl_type {
        "usize" => format!("usize({}u, {}u)", value as u32, (value >> 32) as u32),
        _ => format!("{wgsl_type}({value})"),
    }
}
