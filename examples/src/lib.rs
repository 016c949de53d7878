//! What the examples share. Each of `src/bin/` is a whole program that checks its own result.

pub mod cnn;

use tracescape_runtime::{Recorder, Recording, function};

#[function]
pub fn add(a: f32, b: f32) -> f32 {
    a + b
}

#[function]
pub fn multiply(a: f32, b: f32) -> f32 {
    a * b
}

#[function]
pub fn larger(a: f32, b: f32) -> f32 {
    a.max(b)
}

/// Records to `NAME.tscape`, or where `TRACESCAPE_TRACE` says.
pub fn record(name: &str) -> anyhow::Result<Recording> {
    start(Recorder::new(format!("{name}.tscape")))
}

/// Starts recording, and says where to.
pub fn start(recorder: Recorder) -> anyhow::Result<Recording> {
    let recording = recorder.start()?;
    if let Some(path) = recording.path() {
        eprintln!("Recording; watch it with: tracescape {}", path.display());
    }
    Ok(recording)
}
