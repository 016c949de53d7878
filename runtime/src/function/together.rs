//! What makes one call of several that lie side by side.

use std::marker::PhantomData;

use super::{Definition, Function, Linker, Parameters, Values};
use crate::Element;
use crate::element::for_tuples;

/// See [`together`].
#[derive(Clone, Copy, Debug)]
pub struct Together<T>(PhantomData<T>);

/// The function that gives its arguments back as a tuple. With it, independent calls of one shape become one.
///
/// ```
/// # use tracescape_runtime::*;
/// # #[function] fn add(a: i32, b: i32) -> i32 { a + b }
/// # #[function] fn larger(a: i32, b: i32) -> i32 { a.max(b) }
/// # #[function] fn square(x: i32) -> i32 { x * x }
/// let (x, mut squares, mut sums) = (Vector::from(vec![1, 2, 3]), Vector::zeros([3]), Vector::zeros([3]));
/// Map::new(together()).run_into((&mut squares, &mut sums), (Fused(square, (&x,)), Fused(add, (&x, 10))))?;
///
/// let both = MapReduce::new(together(), (add, larger), (0, i32::MIN)).run((&squares, &sums))?;
/// assert_eq!(both.get(), (14, 13));
/// # Ok::<(), Error>(())
/// ```
pub fn together<T>() -> Together<T> {
    Together(PhantomData)
}

pub trait Tuple: Element + Parameters {
    /// Of the function that makes it of its members.
    fn wgsl(linker: &mut Linker) -> Vec<String>;

    fn of(values: Self::Values<'_>) -> Self;
}

// One for all tuples, so that the compiler infers which from the call's output.
impl<T: Tuple> Function for Together<T> {
    type Parameters = T;
    type Output = T;

    const DEFINITION: Definition = Definition::built_in::<Self>("together", T::wgsl);

    #[inline(always)]
    fn apply(values: Values<'_, Self>) -> T {
        T::of(values)
    }
}

macro_rules! tuple {
    ($(($T:ident $R:ident $at:tt))*) => {
        impl<$($T: Element),*> Tuple for ($($T,)*) {
            fn wgsl(linker: &mut Linker) -> Vec<String> {
                let parameters = [$(format!("p{}: {}", $at, linker.type_name($T::TYPE))),*].join(", ");
                let (all, values) = (linker.type_name(Self::TYPE), [$(concat!("p", $at)),*].join(", "));
                vec![format!("({parameters}) -> {all} {{ return {all}({values}); }}\n")]
            }

            #[inline(always)]
            fn of(values: Self::Values<'_>) -> Self {
                values
            }
        }

        impl<$($T: Element, $R: Function<Parameters = ($T, $T), Output = $T>),*> Function for ($($R,)*) {
            type Parameters = (($($T,)*), ($($T,)*));
            type Output = ($($T,)*);

            const DEFINITION: Definition = Definition::built_in::<Self>("together", |linker| {
                let values = [$(format!("{}(a.f_{1}, b.f_{1})", linker.link(&$R::DEFINITION), $at)),*].join(", ");
                let all = linker.type_name(<($($T,)*)>::TYPE);
                vec![format!("(a: {all}, b: {all}) -> {all} {{ return {all}({values}); }}\n")]
            })$(.with(&$R::DEFINITION))*;

            #[inline(always)]
            fn apply((a, b): Values<'_, Self>) -> Self::Output {
                ($($R::apply((a.$at, b.$at)),)*)
            }
        }
    };
}

for_tuples!(tuple);
