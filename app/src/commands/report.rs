//! `report`, with the scene's pictures where there is an adapter.

use tracescape_cli::report::Report;
use tracescape_cli::terminal;
use tracescape_formats::Opener;
use tracescape_scene::document::Document;
use tracescape_scene::film::illustrate;
use tracescape_shaders::Gpu;

pub fn run(report: &Report, opener: &Opener) -> anyhow::Result<()> {
    report.run(
        opener,
        Some(&|trace, findings, progress| match Gpu::headless() {
            Ok(gpu) => {
                let document = Document::new(report.input.origin(), trace.clone(), progress)?;
                illustrate((&gpu, opener.gpu_memory()), &document, Default::default(), findings, progress)
            }
            Err(error) => {
                terminal::warn(&format!("The page gets no pictures: {error}"));
                Ok(Vec::new())
            }
        }),
    )
}
