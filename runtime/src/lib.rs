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
//! A skeleton takes a [`function`] and a tuple with one [`Argument`] for each of its parameters.
//! [`Backend`] says where it runs, and [`Recorder`] writes the trace.

// For `#[function]` in unit tests.
#[cfg(test)]
extern crate self as tracescape_runtime;

mod arguments;
mod backend;
mod backends;
mod container;
mod element;
mod error;
mod function;
mod record;
mod skeletons;
mod window;

pub use arguments::{Along, Argument, Arguments, Axis, InPlace, Index};
pub use backend::Backend;
pub use backends::synchronize;
pub use container::{Container, Matrix, Scalar, Tensor3, Tensor4, Vector};
pub use element::Element;
pub use error::{Error, ErrorKind};
pub use function::Function;
pub use record::{Recorder, Recording, Region, TraceLayer, iteration, plot, region};
pub use skeletons::{Map, MapOverlap, MapPairs, MapPairsReduce, MapPool, MapReduce, Reduce, Scan};
/// Makes a function usable by skeletons on every back end. It can still be called as before.
///
/// The function must keep to what both Rust and WGSL can say. Anything else is a compile error
/// at the offending token.
///
/// | part | may be |
/// | --- | --- |
/// | parameters, up to 10 | `f32`, `i32`, `u32`; `&[T]` or [`Window<T>`] of one of those |
/// | result | `f32`, `i32`, `u32` |
/// | locals and casts | those, `usize` and `bool` |
/// | statements | `let` with a value, assignment to a local, `if`, `while`, `loop`, `for` over `a..b` or `a..=b`, `break`, `continue`, `return` |
/// | expressions | literals, constants, all arithmetic, bit, comparison and logic operators, `as`, `if` and blocks, `slice[i]` with any integer, calls of other user functions |
/// | methods | `abs` `min` `max` `clamp` `sqrt` `exp` `exp2` `ln` `log2` `log10` `powf` `powi` `sin` `cos` `tan` `asin` `acos` `atan` `atan2` `sinh` `cosh` `tanh` `asinh` `hypot` `floor` `ceil` `trunc` `round` `round_ties_even` `mul_add` `recip` `wrapping_add` `wrapping_sub` `wrapping_mul` `count_ones` `is_multiple_of`; a slice's `len`; a window's `at` and `beside` |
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
pub use window::{Edge, Window};

/// For the code that [`function`] generates, and for no other.
#[doc(hidden)]
pub mod internal {
    pub use crate::function::support::*;
    pub use crate::function::{Definition, Linker, SliceOf, Values, WindowOf};
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/runtime.md")]
struct Guide;
