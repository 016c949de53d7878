//! `--logical`, for the commands that draw.

use tracescape_shaders::Gpu;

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

impl LogicalView {
    /// The document as it is, unless logical time is asked for.
    pub fn open(
        &self,
        gpu: &Gpu,
        physical: Document,
        look: Look,
        screen: ([u32; 2], f32),
    ) -> anyhow::Result<(Document, Viewer)> {
        if self.logical.is_none() {
            let viewer = Viewer::new(physical.trace.clone(), look, screen.0, screen.1);
            return Ok((physical, viewer));
        }
        terminal::with_progress(|progress| {
            let lateness = Lateness::of(physical.trace.clone(), progress)?;
            let staging = lateness.staging(self.logical, progress)?;
            let document =
                logical::document(gpu, &staging, &physical.trace, (physical.origin, look), progress)?;
            let viewer = lateness.viewer(&staging, &document, look, screen);
            Ok((document, viewer))
        })
    }
}
