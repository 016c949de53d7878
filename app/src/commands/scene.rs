//! The scene of a command that draws, in physical or in logical time.

use std::time::Instant;

use tracescape_analysis::filter::Scope;
use tracescape_cli::terminal;
use tracescape_common::theme::Look;
use tracescape_scene::document::Document;
use tracescape_scene::film::Scene;
use tracescape_scene::logical::{self, Lateness, Rows};
use tracescape_scene::projection::Room;
use tracescape_scene::relief::{Height, Placement};
use tracescape_scene::styled::Styled;
use tracescape_scene::view::{View, ViewAction};
use tracescape_shaders::Gpu;

#[derive(clap::Args)]
pub struct LogicalView {
    /// Draw logical time, coloured by lateness: a row for each rank, or for each cluster
    #[arg(long, value_enum, value_name = "ROWS", num_args = 0..=1, require_equals = true, default_missing_value = "ranks")]
    pub logical: Option<Rows>,
}

/// What 3D shows.
#[derive(clap::Args)]
pub struct ReliefView {
    /// What height says in 3D [default: auto]
    #[arg(long, value_enum, value_name = "MEASURE", conflicts_with = "logical")]
    pub height: Option<Height>,
    /// What the 3D floor is [default: tracks]
    #[arg(long, value_enum, conflicts_with = "logical")]
    pub layout: Option<Placement>,
}

impl ReliefView {
    /// Fails if the run lacks what the measure needs.
    pub fn aim(&self, Scene { document, view, .. }: &mut Scene) -> anyhow::Result<()> {
        if let Some(height) = self.height {
            if let Some(lack) = height.lack(document.overview.has_ranks, view.marking.second.is_some()) {
                anyhow::bail!(
                    "{}: --height {} needs {lack}",
                    document.origin.name(),
                    format!("{height:?}").to_lowercase()
                );
            }
            view.edit().apply(ViewAction::SetHeight(height));
        }
        self.layout.into_iter().for_each(|layout| view.edit().apply(ViewAction::Place(layout)));
        Ok(())
    }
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
        room: Room,
    ) -> anyhow::Result<(Scene, Option<LogicalTimes>)> {
        let look = physical.look(look);
        terminal::with_progress(|progress| {
            let scene = |document: Document, view: View| {
                let styled = Styled::new(gpu, &document.trace, look, progress)?;
                anyhow::Ok(Scene { document, styled, view })
            };
            if self.logical.is_none() {
                let view = View::new(physical.trace.clone(), look, room);
                return Ok((scene(physical, view)?, None));
            }
            let start = Instant::now();
            let lateness = Lateness::of(&Scope::whole(physical.trace.clone()), progress)?;
            let structure_ms = milliseconds_since(start);
            lateness.structure.warning().iter().for_each(|warning| terminal::warn(warning));
            let staging = lateness.staging(self.logical, progress)?;
            let document = logical::document(&staging, &physical.trace, physical.origin, progress)?;
            let view = lateness.view(&staging, &document.trace, look, room);
            Ok((
                scene(document, view)?,
                Some(LogicalTimes { structure_ms, staging_ms: milliseconds_since(start) - structure_ms }),
            ))
        })
    }
}

pub(super) fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_micros() as f64 / 1000.0
}
