//! What a user function's generated code calls. Those that take a linker fill the holes of its WGSL.

use std::marker::PhantomData;

use super::{Definition, Function, Linker, Type, operations};
use crate::Element;
use crate::element::Number;

#[diagnostic::on_unimplemented(message = "`{Self}` cannot be an index: use an integer")]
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

integers!(i32, u32, i64, u64, usize);

#[inline(always)]
pub fn index(index: impl Integer) -> usize {
    index.index()
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be indexed in a user function: use a slice or an array"
)]
pub trait List {
    type Item: Element;
    /// None for a slice.
    const LEN: Option<usize>;
}

impl<T: Element> List for &[T] {
    type Item = T;
    const LEN: Option<usize> = None;
}

impl<T: Element, const LEN: usize> List for [T; LEN] {
    type Item = T;
    const LEN: Option<usize> = Some(LEN);
}

pub trait Float: Number {
    fn finite_asinh(self) -> Self;
}

impl Float for f32 {
    #[inline(always)]
    fn finite_asinh(self) -> Self {
        if self.abs() < 1e38 { self.asinh() } else { f64::from(self).asinh() as f32 }
    }
}

impl Float for f64 {
    #[inline(always)]
    fn finite_asinh(self) -> Self {
        if self.abs() < 1e300 {
            self.asinh()
        } else {
            (self.abs().ln() + std::f64::consts::LN_2).copysign(self)
        }
    }
}

/// The standard library's overflows past half of the greatest float.
#[inline(always)]
pub fn asinh<T: Float>(x: T) -> T {
    x.finite_asinh()
}

pub fn tie<T>(_: PhantomData<T>, value: T) -> T {
    value
}

#[inline(never)]
pub fn push(holes: &mut Vec<String>, text: String) {
    holes.push(text);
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

pub const fn farthest(mut offsets: &[[f64; 3]]) -> [f64; 3] {
    let mut most = [0.0_f64; 3];
    while let [[a, b, c], rest @ ..] = offsets {
        (most, offsets) = ([most[0].max(a.abs()), most[1].max(b.abs()), most[2].max(c.abs())], rest);
    }
    most
}

#[inline(never)]
pub fn constant<T: Element>(linker: &mut Linker, value: T) -> String {
    let mut words = Vec::new();
    value.put(&mut words);
    linker.unpack(T::TYPE, true, &|at| format!("{}u", words[at]))
}

#[inline(never)]
pub fn wgsl_type<T: Element>(linker: &mut Linker, _: PhantomData<T>) -> String {
    linker.type_name(T::TYPE)
}

#[inline(never)]
pub fn integer<T: Number>(_: &mut Linker, _: PhantomData<T>, value: i128) -> String {
    match T::WGSL {
        "usize" | "long" => format!("usize({}u, {}u)", value as u32, (value >> 32) as u32),
        name => format!("{name}({value})"),
    }
}

/// A literal, by its bits as either type.
#[inline(never)]
pub fn float<T: Float>(linker: &mut Linker, _: PhantomData<T>, narrow: u32, wide: u64) -> String {
    if T::WGSL == "f32" {
        constant(linker, f32::from_bits(narrow))
    } else {
        constant(linker, f64::from_bits(wide))
    }
}

#[inline(never)]
pub fn operation<T: Number>(
    linker: &mut Linker,
    _: PhantomData<T>,
    name: &'static str,
    operands: &[&str],
    checks: bool,
) -> String {
    if T::WGSL == "f64" && !operations::OF_F64.contains(&name) {
        linker.needs.f64_method = Some(if name == "rem" { "%" } else { name });
    }
    operations::operation(T::WGSL, name, operands, checks)
}

#[inline(never)]
pub fn cast<A: Number, B: Number>(
    linker: &mut Linker,
    _: PhantomData<A>,
    _: PhantomData<B>,
    value: &str,
) -> String {
    operations::cast(A::WGSL, &linker.type_name(B::TYPE), value)
}

/// How far a `T` is shifted by this count.
#[inline(never)]
pub fn places<T, C: Number>(
    _: &mut Linker,
    _: PhantomData<T>,
    _: PhantomData<C>,
    count: &str,
    checks: bool,
) -> String {
    let function = if checks { "places" } else { "wrapping_places" };
    format!("{function}({}, {}u)", operations::cast(C::WGSL, "usize", count), 8 * size_of::<T>())
}

/// As a `u32`.
#[inline(never)]
pub fn length<L: List>(_: &mut Linker, _: PhantomData<L>, list: &str) -> String {
    L::LEN.map_or(format!("{list}.len"), |len| format!("{len}u"))
}

/// An index of any type as a `u32`, or else a fault.
#[inline(never)]
pub fn position<I: Number>(_: &mut Linker, _: PhantomData<I>, index: &str, len: &str) -> String {
    format!("checked_index({}, {len})", operations::cast(I::WGSL, "usize", index))
}

/// That of an array can be assigned to.
#[inline(never)]
pub fn item<L: List>(linker: &mut Linker, _: PhantomData<L>, list: &str, position: &str) -> String {
    match L::LEN {
        Some(_) => format!("{list}[{position}]"),
        None => format!("{}({list}.source, {position})", linker.loader(<L::Item>::TYPE)),
    }
}

#[inline(never)]
pub fn repeated<T: Element, const LEN: usize>(
    linker: &mut Linker,
    _: PhantomData<[T; LEN]>,
    value: &str,
) -> String {
    format!("{}({})", linker.type_name(Type::Array(const { &T::TYPE }, LEN)), [value; LEN].join(", "))
}

#[inline(never)]
pub fn seen<T: Element>(linker: &mut Linker, _: PhantomData<T>, window: &str, place: &str) -> String {
    format!("{}({window}, {place})", linker.window_loader(T::TYPE))
}
