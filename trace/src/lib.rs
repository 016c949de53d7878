//! Traces of parallel programs: a columnar model, the formats it is read from and written to,
//! and a generator of lifelike ones.
//!
//! ```
//! use tracescape_trace::{Progress, read};
//!
//! let json = r#"[{"ph":"X","name":"work","pid":1,"tid":1,"ts":10,"dur":2.5}]"#;
//! let trace = read(json.as_bytes(), "example", &Progress::default())?;
//! let slice = trace.tracks()[0].rows()[0].get(0);
//! assert_eq!((trace.name(slice.label), slice.duration()), ("work", 2_500));
//! # Ok::<(), tracescape_trace::Error>(())
//! ```

// Some shared parts serve only the importers or the workbench.
#![cfg_attr(not(all(feature = "importers", feature = "workbench")), allow(dead_code, unused_imports))]

pub mod analysis;
mod background;
mod builder;
mod cache;
mod error;
mod export;
mod generate;
mod import;
mod meaning;
mod memory;
mod model;
mod native;
mod natural;
mod numbering;
mod opener;
#[doc(hidden)]
pub mod paging;
mod private;
mod progress;
mod stamp;
mod stored;
#[cfg(feature = "workbench")]
#[doc(hidden)]
pub mod workbench;
#[doc(hidden)]
pub mod writing;

pub use error::Error;
pub use export::{lost_in_skepu, save, save_skepu, skepu_files, write_whole};
pub use generate::Generator;
#[doc(hidden)]
pub use generate::Halo;
pub use import::{open, read};
pub use meaning::Role;
pub use model::{
    Counter, Device, Flow, FlowEnd, Host, LabelId, Layer, Nanos, Row, Slice, SliceId, Trace, Track, TrackId,
};
pub use native::{Follower, Growth};
pub use progress::Progress;
