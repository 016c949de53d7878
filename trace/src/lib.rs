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

pub mod analysis;

pub use tracescape_core::{
    Counter, Device, Error, Flow, FlowEnd, Follower, Growth, Host, LabelId, Layer, Nanos, Progress, Role,
    Row, Slice, SliceId, Trace, Track, TrackId, write_whole,
};
pub use tracescape_formats::{Generator, Like, lost_in_skepu, open, read, save, save_skepu, skepu_files};
