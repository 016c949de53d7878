//! What `bench` times of a skeleton trace: its explanation, and the frames of its graph view.

use std::time::Instant;

use bevy_egui::egui::{self, Pos2, Rect, vec2};
use serde::Serialize;
use tracescape_trace::Progress;

use crate::panels::GraphView;
use crate::scene::Viewer;
use crate::scene::explanation::Explanation;

const FRAMES: usize = 200;

#[derive(Serialize)]
pub struct DataflowTimes {
    /// The graph, its outline and all analyses.
    explain_ms: f64,
    /// The median time to draw and tessellate the graph view.
    graph_frame_ms: f64,
}

pub fn measure(viewer: &Viewer) -> anyhow::Result<DataflowTimes> {
    let start = Instant::now();
    let explanation = Explanation::of(&viewer.trace, &Progress::default())?;
    let explain_ms = start.elapsed().as_secs_f64() * 1e3;

    let (context, mut view, mut times) = (egui::Context::default(), GraphView::default(), Vec::new());
    context.add_plugin(crate::fonts::Lettering::default());
    while times.len() < FRAMES {
        let (start, screen_rect) =
            (Instant::now(), Some(Rect::from_min_size(Pos2::ZERO, vec2(800.0, 1080.0))));
        let mut output = context.run_ui(egui::RawInput { screen_rect, ..Default::default() }, |ui| {
            view.show(ui, &explanation, viewer, &mut Vec::new())
        });
        output.textures_delta.clear();
        context.tessellate(output.shapes, 1.0);
        times.extend(view.diagram().map(|_| start.elapsed().as_secs_f64() * 1e3));
    }
    times.sort_by(f64::total_cmp);
    Ok(DataflowTimes { explain_ms, graph_frame_ms: times[FRAMES / 2] })
}
