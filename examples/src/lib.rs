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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Choice {
    Small,
    Usual,
    Large,
}

#[derive(Clone, Copy, clap::Parser)]
pub struct Size {
    /// How much there is to do
    #[arg(long, value_enum, default_value = "usual")]
    size: Choice,
}

impl Size {
    /// For an example that has no other option.
    pub fn given() -> Self {
        clap::Parser::parse()
    }

    /// The small, the usual or the large one.
    pub fn of<T: Copy>(self, all: [T; 3]) -> T {
        all[self.size as usize]
    }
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
