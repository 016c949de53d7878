//! What a user function's generated code calls.

use std::marker::PhantomData;

use super::{Definition, Function};

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a user function: use f32, i32, u32, usize or bool"
)]
pub trait Value: Copy {
    const WGSL: &'static str;

    fn literal(self) -> String;
}

macro_rules! values {
    ($($rust:ty => $wgsl:literal),*) => {$(
        impl Value for $rust {
            const WGSL: &'static str = $wgsl;

            fn literal(self) -> String {
                format!("{}({self})", $wgsl)
            }
        }
    )*};
}

values!(i32 => "i32", u32 => "u32", usize => "u32", bool => "bool");

impl Value for f32 {
    const WGSL: &'static str = "f32";

    fn literal(self) -> String {
        format!("from_bits({}u)", self.to_bits())
    }
}

pub trait Integer: Copy {
    fn index(self) -> usize;
}

macro_rules! integers {
    ($($rust:ty),*) => {$(
        impl Integer for $rust {
            #[inline(always)]
            fn index(self) -> usize {
                self as usize
            }
        }
    )*};
}

integers!(i32, u32, usize);

#[inline(always)]
#[track_caller]
pub fn at<T: Copy>(slice: &[T], index: impl Integer) -> T {
    slice[index.index()]
}

pub fn tie<T>(_: PhantomData<T>, value: T) -> T {
    value
}

pub fn constant(value: impl Value) -> String {
    value.literal()
}

pub fn definition_of<F: Function>(_: F) -> Definition {
    F::DEFINITION
}

pub fn wgsl_type<T: Value>(_: PhantomData<T>) -> String {
    T::WGSL.to_owned()
}

pub fn not_operator<T: Value>(_: PhantomData<T>) -> String {
    (if T::WGSL == "bool" { "!" } else { "~" }).to_owned()
}

pub fn xor_operator<T: Value>(_: PhantomData<T>) -> String {
    (if T::WGSL == "bool" { "!=" } else { "^" }).to_owned()
}
