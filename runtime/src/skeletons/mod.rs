//! The skeletons. Each checks its shapes and then runs as one of three things: a map, a
//! reduction of a map, or a scan.

mod call;
mod map;
mod pairs;
mod placement;
mod reduce;
mod scan;
mod stencil;

pub use map::Map;
pub use pairs::{MapPairs, MapPairsReduce};
pub use reduce::{MapReduce, Reduce};
pub use scan::Scan;
pub use stencil::{MapOverlap, MapPool};

use crate::Backend;

#[derive(Clone, Copy, Debug, Default)]
struct Options {
    label: Option<&'static str>,
    backend: Option<Backend>,
}

/// The setters that every skeleton has.
macro_rules! options {
    () => {
        /// Names its calls in the trace and in errors. The default is the function's name.
        pub fn label(mut self, label: &'static str) -> Self {
            self.options.label = Some(label);
            self
        }

        /// Runs its calls here, whatever the program's default.
        pub fn backend(mut self, backend: $crate::Backend) -> Self {
            self.options.backend = Some(backend);
            self
        }
    };
}
use options;
