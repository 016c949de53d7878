//! Parallel skeletons that run on rayon or wgpu from one source, and record their own trace.
//!
//! ```
//! use tracescape_runtime::{MapReduce, Vector, function};
//!
//! #[function]
//! fn multiply(a: f32, b: f32) -> f32 {
//!     a * b
//! }
//!
//! #[function]
//! fn add(a: f32, b: f32) -> f32 {
//!     a + b
//! }
//!
//! let (x, y) = (Vector::from(vec![1.0, 2.0]), Vector::from(vec![3.0, 4.0]));
//! let dot = MapReduce::new(multiply, add, 0.0).run((&x, &y))?;
//! assert_eq!(dot.get(), 11.0);
//! # Ok::<(), tracescape_runtime::Error>(())
//! ```
//!
//! A skeleton takes a [`function`] or a [`lambda!`], and a tuple with one [`Argument`] for each of its parameters.
//! [`Backend`] says where it runs, and [`Recorder`] writes the trace.

// For the runtime's own user functions.
extern crate self as tracescape_runtime;

mod arguments;
mod backend;
mod backends;
mod container;
mod element;
mod error;
mod function;
mod operand;
mod outputs;
mod random;
mod record;
mod skeletons;
mod storage;
mod strided;
mod window;

pub use arguments::{Along, Argument, Arguments, Axis, Fused, InPlace, Index};
pub use backend::Backend;
pub use backends::synchronize;
pub use container::{Container, Matrix, Scalar, Tensor3, Tensor4, Vector};
pub use element::Element;
pub use error::{Error, ErrorKind};
pub use function::{Function, Together, together};
pub use outputs::Outputs;
pub use random::{Draws, Random, Stream};
pub use record::{Recorder, Recording, Region, TraceLayer, iteration, plot, region};
pub use skeletons::{Map, MapOverlap, MapPairs, MapPairsReduce, MapPool, MapReduce, Reduce, Scan};
pub use strided::{Strided, StridedMut};
/// Makes a struct an [`Element`](trait@Element). It needs `Clone`, `Copy` and `Debug` too.
pub use tracescape_runtime_macros::Element;
/// Makes a function usable by skeletons on every back end. It can still be called as before.
///
/// The function must keep to what both Rust and WGSL can say. Anything else is a compile error
/// at the offending token.
///
/// | part | may be |
/// | --- | --- |
/// | parameters, up to 10 | an [`Element`](trait@Element); a `&[T]` or [`Window<T>`] of one; [`Random`] |
/// | result and locals | an element |
/// | casts | to `f32`, `f64`, `i32`, `u32`, `i64`, `u64` and `usize` |
/// | statements | `let` with a value, which may take a tuple or a struct apart; assignment to a local or a part of one; `if`, `while`, `loop`, `for` over `a..b` or `a..=b`, `break`, `continue`, `return` |
/// | expressions | literals, constants, tuples, arrays, structs in braces, and their fields; all arithmetic, bit, comparison and logic operators on numbers; `as`, `if` and blocks, `list[i]` with any integer, calls of other user functions |
/// | methods | `abs` `min` `max` `clamp` `sqrt` `exp` `exp2` `ln` `log2` `log10` `powf` `powi` `sin` `cos` `tan` `asin` `acos` `atan` `atan2` `sinh` `cosh` `tanh` `asinh` `hypot` `floor` `ceil` `trunc` `round` `round_ties_even` `mul_add` `recip` `wrapping_add` `wrapping_sub` `wrapping_mul` `count_ones` `is_multiple_of`; a slice's or array's `len`; a window's `at`, `at3` and `beside`; those of `Random` |
///
/// A float without a suffix is an `f32` in a function whose signature has only `f32`, `i32` and `u32`, and which nowhere
/// names `f64`. In any other, Rust infers its type.
///
/// A call with `f64` runs on rayon if the adapter has none, or if it uses a method of `f64` that no GPU has: `%`, `mul_add`,
/// `hypot`, and the powers, logarithms and circular functions but `powi` and `sqrt`. The trace says so.
///
/// Every back end gives Rust's own result, to the bit. Only where Rust leaves it open may they
/// differ: in the last digits of `exp`, `sin` and their like, in a NaN's bits, and in which of 0.0
/// and -0.0 is the lesser.
///
/// What panics in Rust (an index out of bounds, a division by zero, and with debug assertions an
/// overflow) panics after a GPU call too: when its result is read, or one made from it.
///
/// The name becomes that of a unit struct, so no variable in its scope can share it.
pub use tracescape_runtime_macros::function;
/// A user function that is written in place, as a closure with all its types. It captures nothing: pass what it needs as
/// arguments. A trace calls it `lambda:LINE`, unless its skeleton has a label.
///
/// ```
/// # use tracescape_runtime::*;
/// let mut x = Vector::from(vec![1.0, 2.0]);
/// Map::new(lambda!(|x: f32, gain: f32| -> f32 { gain * x })).run(&mut x, (InPlace, 3.0))?;
/// assert_eq!(x.as_slice(), [3.0, 6.0]);
/// # Ok::<(), Error>(())
/// ```
pub use tracescape_runtime_macros::lambda;
pub use window::{Edge, Window};

/// For the code that [`function`] generates, and for no other.
#[doc(hidden)]
pub mod internal {
    pub use crate::function::support::*;
    pub use crate::function::{Definition, Linker, SliceOf, Type, Values, WindowOf};
    pub use crate::random::{random_f32, random_f64, random_u32, random_u64};
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/runtime.md")]
struct Guide;
