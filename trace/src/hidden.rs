//! The paths by which the `tracescape` program still names the crates behind this one.

pub use tracescape_formats::Halo;

pub mod paging {
    pub use tracescape_analysis::{activity::skyline, bundles::*};
    pub use tracescape_core::{Stamp, paging::*};
    pub use tracescape_formats::{CacheEntry, Opened, Opener, TimeUnit, are_ranks};
}

pub mod workbench {
    pub use tracescape_analysis::{calls, communication, filter::*, logical, logical::staging, views};
    pub use tracescape_analysis::{findings::findings, path::critical_path, utilisation::*};
    pub use tracescape_core::{Arguments, text};
}

pub mod writing {
    pub use tracescape_core::{builder::PlaceKind, native::Writer, sink::Point, sink::Span};
}
