//! What a user function's generated code calls.

use std::marker::PhantomData;

use super::{Definition, Function, operations};
pub use crate::element::Value;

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

/// The standard library's overflows past half of `f32::MAX`.
#[inline(always)]
pub fn asinh(x: f32) -> f32 {
    if x.abs() < 1e38 { x.asinh() } else { f64::from(x).asinh() as f32 }
}

pub fn tie<T>(_: PhantomData<T>, value: T) -> T {
    value
}

#[inline(never)]
pub fn push(holes: &mut Vec<String>, text: String) {
    holes.push(text);
}

#[inline(never)]
pub fn constant(value: impl Value) -> String {
    value.literal()
}

pub const fn definition_of<F: Function>(_: F) -> Definition {
    F::DEFINITION
}

pub const fn greatest(mut values: &[u32]) -> u32 {
    let mut greatest = 0;
    while let [first, rest @ ..] = values {
        (greatest, values) = (if *first > greatest { *first } else { greatest }, rest);
    }
    greatest
}

#[inline(never)]
pub fn wgsl_type<T: Value>(_: PhantomData<T>) -> String {
    T::WGSL.to_owned()
}

#[inline(never)]
pub fn integer<T: Value>(_: PhantomData<T>, value: i128) -> String {
    crate::element::integer(T::WGSL, value)
}

#[inline(never)]
pub fn operation<T: Value>(_: PhantomData<T>, name: &str, operands: &[&str], checks: bool) -> String {
    operations::operation(T::WGSL, name, operands, checks)
}

#[inline(never)]
pub fn cast<A: Value, B: Value>(_: PhantomData<A>, _: PhantomData<B>, value: &str) -> String {
    operations::cast(A::WGSL, B::WGSL, value)
}

/// An integer of any type in 64 bits.
#[inline(never)]
pub fn widened<T: Value>(_: PhantomData<T>, value: &str) -> String {
    operations::cast(T::WGSL, "usize", value)
}

/// How far a `T` is shifted by this count.
#[inline(never)]
pub fn places<T, C: Value>(_: PhantomData<T>, of_count: PhantomData<C>, count: &str, checks: bool) -> String {
    let function = if checks { "places" } else { "wrapping_places" };
    format!("{function}({}, {}u)", widened(of_count, count), 8 * size_of::<T>())
}
