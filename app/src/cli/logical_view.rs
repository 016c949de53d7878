//! `--logical`, for the commands that draw.

use std::time::Instant;

use tracescape_shaders::Gpu;

use super::bench::milliseconds_since;
use super::terminal;
use crate::scene::logical::{self, Lateness, Rows};
use crate::scene::{Document, Viewer};
use crate::theme::Look;

#[derive(clap::Args)]
pub struct LogicalView {
    /// Draw logical time, coloured by lateness: a row for each rank, or for each cluster
    #[arg(long, value_enum, value_name = "ROWS", num_args = 0..=1, require_equals = true, default_missing_value = "ranks")]
    pub logical: Option<Rows>,
}

#[derive(serde::Serialize)]
pub struct LogicalTimes {
    structure_ms: f64,
    staging_ms: f64,
}

impl LogicalView {
    /// The document as it is, unless logical time is asked for.
    pub fn open(
        &self,
        gpu: &Gpu,
        physical: Document,
        look: Look,
        screen: ([u32; 2], f32),
    ) -> anyhow::Result<(Document, Viewer, Option<LogicalTimes>)> {
        if self.logical.is_none() {
            let viewer = Viewer::new(physical.trace.clone(), look, screen.0, screen.1);
            return Ok((physical, viewer, None));
        }
        terminal::with_progress(|progress| {
            let start = Instant::now();
            let lateness = Lateness::of(physical.trace.clone(), progress)?;
            let structure_ms = milliseconds_since(start);
            lateness.structure.warning().iter().for_each(|warning| terminal::warn(warning));
            let staging = lateness.staging(self.logical, progress)?;
            let document =
                logical::document(gpu, &staging, &physical.trace, (physical.origin, look), progress)?;
            let viewer = lateness.viewer(&staging, &document, look, screen);
            Ok((
                document,
                viewer,
                Some(LogicalTimes { structure_ms, staging_ms: milliseconds_since(start) - structure_ms }),
            ))
        })
    }
}
