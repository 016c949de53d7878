//! The types that containers hold, and that user functions work on.

use std::borrow::Cow;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// By its name in the WGSL. `usize` and `long` are pairs of words there, which every GPU has.
    Number(&'static str),
    /// Or a tuple.
    Struct(&'static [(&'static str, Type)]),
    Array(&'static Type, usize),
}

impl Type {
    pub fn words(self) -> usize {
        match self {
            Self::Number("f64" | "usize" | "long") => 2,
            Self::Number(_) => 1,
            Self::Struct(fields) => fields.iter().map(|field| field.1.words()).sum(),
            Self::Array(item, len) => item.words() * len,
        }
    }
}

/// `f32`, `f64`, `i32`, `u32`, `i64`, `u64`, `usize` or `bool`; a tuple or an array of elements; or a struct of them that
/// derives it. Implement it in no other way.
///
/// ```
/// # use tracescape_runtime::*;
/// #[derive(Clone, Copy, Debug, PartialEq, Element)]
/// struct Body {
///     place: [f32; 2],
///     mass: f64,
/// }
///
/// #[function]
/// fn heavier(a: Body, b: Body) -> Body {
///     if b.mass > a.mass { b } else { a }
/// }
///
/// let bodies = Vector::from_fn([5], |nth| Body { place: [nth as f32, 0.0], mass: (nth % 3) as f64 });
/// let heaviest = Reduce::new(heavier, Body { place: [0.0; 2], mass: 0.0 }).run(&bodies)?;
/// assert_eq!(heaviest.get().place, [2.0, 0.0]);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no element, so a container or a user function cannot hold it",
    note = "use f32, f64, i32, u32, i64, u64, usize or bool, a tuple or array of those, or a struct with `#[derive(Element)]`"
)]
pub trait Element: Copy + fmt::Debug + Send + Sync + 'static {
    #[doc(hidden)]
    const TYPE: Type;
    #[doc(hidden)]
    const ZERO: Self;

    /// On a GPU it is the words of its numbers, with no padding.
    #[doc(hidden)]
    fn put(self, words: &mut Vec<u32>);

    #[doc(hidden)]
    fn take(words: &mut &[u32]) -> Self;

    #[doc(hidden)]
    fn as_number(self) -> Option<f64> {
        None
    }

    #[doc(hidden)]
    fn packed(elements: &[Self]) -> Cow<'_, [u32]> {
        let mut words = Vec::with_capacity(elements.len() * Self::TYPE.words());
        elements.iter().for_each(|element| element.put(&mut words));
        words.into()
    }

    #[doc(hidden)]
    fn unpacked(words: Vec<u32>) -> Vec<Self> {
        words.chunks_exact(Self::TYPE.words()).map(|mut own| Self::take(&mut own)).collect()
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no operators or methods in a user function",
    note = "only f32, f64, i32, u32, i64, u64, usize and bool have: work on its fields, or call a user function"
)]
pub trait Number: Element {
    const WGSL: &'static str;
}

/// An element whose type is not known.
pub trait AnyElement: Sync {
    fn append_to(&self, words: &mut Vec<u32>);
}

impl<T: Element> AnyElement for T {
    fn append_to(&self, words: &mut Vec<u32>) {
        self.put(words);
    }
}

macro_rules! numbers {
    ($($rust:ty => $wgsl:expr),*) => {$(
        impl Number for $rust {
            const WGSL: &'static str = $wgsl;
        }

        impl Element for $rust {
            const TYPE: Type = Type::Number($wgsl);
            const ZERO: Self = 0 as $rust;

            #[inline]
            fn put(self, words: &mut Vec<u32>) {
                words.extend_from_slice(bytemuck::cast_slice(&[self]));
            }

            #[inline]
            fn take(words: &mut &[u32]) -> Self {
                let own;
                (own, *words) = words.split_at(size_of::<Self>() / 4);
                bytemuck::pod_read_unaligned(bytemuck::cast_slice(own))
            }

            fn as_number(self) -> Option<f64> {
                Some(self as f64)
            }

            fn packed(elements: &[Self]) -> Cow<'_, [u32]> {
                bytemuck::cast_slice(elements).into()
            }

            fn unpacked(words: Vec<u32>) -> Vec<Self> {
                bytemuck::try_cast_vec(words).unwrap_or_else(|(_, words)| bytemuck::pod_collect_to_vec(&words))
            }
        }
    )*};
}

numbers!(f32 => "f32", f64 => "f64", i32 => "i32", u32 => "u32", i64 => "long", u64 => "usize");
numbers!(usize => if usize::BITS == 32 { "u32" } else { "usize" });

impl Number for bool {
    const WGSL: &'static str = "bool";
}

impl Element for bool {
    const TYPE: Type = Type::Number("bool");
    const ZERO: Self = false;

    fn put(self, words: &mut Vec<u32>) {
        words.push(self.into());
    }

    fn take(words: &mut &[u32]) -> Self {
        u32::take(words) != 0
    }

    fn as_number(self) -> Option<f64> {
        Some(self.into())
    }
}

impl<T: Element, const LEN: usize> Element for [T; LEN] {
    const TYPE: Type = {
        assert!(LEN > 0, "WGSL has no empty arrays");
        Type::Array(&T::TYPE, LEN)
    };
    const ZERO: Self = [T::ZERO; LEN];

    fn put(self, words: &mut Vec<u32>) {
        self.into_iter().for_each(|item| item.put(words));
    }

    fn take(words: &mut &[u32]) -> Self {
        std::array::from_fn(|_| T::take(words))
    }
}

/// Calls the macro for tuples of one to ten. Each member has two names for types, and its position.
macro_rules! for_tuples {
    ($own:ident) => {
        $crate::element::for_tuples!($own [] (T0 U0 0) (T1 U1 1) (T2 U2 2) (T3 U3 3) (T4 U4 4) (T5 U5 5) (T6 U6 6) (T7 U7 7) (T8 U8 8) (T9 U9 9));
    };
    ($own:ident [$($done:tt)*]) => {};
    ($own:ident [$($done:tt)*] $next:tt $($rest:tt)*) => {
        $own!($($done)* $next);
        $crate::element::for_tuples!($own [$($done)* $next] $($rest)*);
    };
}
pub(crate) use for_tuples;

macro_rules! tuple {
    ($(($T:ident $U:ident $at:tt))*) => {
        impl<$($T: Element),*> Element for ($($T,)*) {
            const TYPE: Type = Type::Struct(&[$((stringify!($at), $T::TYPE)),*]);
            const ZERO: Self = ($($T::ZERO,)*);

            fn put(self, words: &mut Vec<u32>) {
                $(self.$at.put(words);)*
            }

            fn take(words: &mut &[u32]) -> Self {
                ($($T::take(words),)*)
            }
        }
    };
}

for_tuples!(tuple);
