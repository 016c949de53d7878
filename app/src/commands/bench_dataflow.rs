//! What `bench` times of a skeleton trace: its explanation, and the frames of its graph view.

use std::time::{Duration, Instant};

use egui::{Pos2, Rect, vec2};
use serde::Serialize;
use tracescape_common::job::Activity;
use tracescape_scene::film::Scene;
use tracescape_scene::fonts::Lettering;
use tracescape_scene::painter::ScenePainter;
use tracescape_ui::actions::{Pane, Tab};
use tracescape_ui::context::{Context, Run, State};
use tracescape_ui::explanation::Explanation;
use tracescape_ui::insights::Insights;
use tracescape_ui::panels::Panels;

use super::scene::milliseconds_since;

const FRAMES: usize = 200;

#[derive(Serialize)]
pub struct DataflowTimes {
    /// The graph, its outline and all analyses.
    explain_ms: f64,
    /// The median time to draw and tessellate the graph view.
    graph_frame_ms: f64,
}

pub fn measure(
    Scene { document, styled, view }: &mut Scene,
    painter: &ScenePainter,
) -> anyhow::Result<DataflowTimes> {
    let (start, mut insights, trace) = (Instant::now(), Insights::default(), document.trace.clone());
    insights.explanation.ask(&0, Duration::MAX, move |progress| Ok(Explanation::of(&trace, progress)?));
    let explain_ms = milliseconds_since(start);
    if let Some(Err(error)) = insights.explanation.outcome() {
        anyhow::bail!("{error}");
    }
    let (logical, view_files, settings, link, texture) = &Default::default();
    let run = Run {
        pane: Pane::First,
        document,
        insights: &insights,
        view: view.read(),
        styled,
        painted: None,
        layers: painter.layers(),
        texture: *texture,
    };
    let runs = vec![run];
    let state = State {
        runs,
        loads: Vec::new(),
        link: *link,
        logical,
        view_files,
        settings,
        clocks: Default::default(),
        seconds: 0.0,
    };
    let (context, mut panels, mut times) = (egui::Context::default(), Panels::default(), Vec::new());
    context.add_plugin(Lettering::default());
    while times.len() < FRAMES {
        let (start, is_laid_out) = (Instant::now(), Activity::now().is_idle());
        let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, vec2(800.0, 1080.0)));
        let mut output = context.run_ui(egui::RawInput { screen_rect, ..Default::default() }, |ui| {
            let (slots, asked) = &mut Default::default();
            Context::new(&state, None, slots, asked)
                .iter_mut()
                .for_each(|cx| panels.show(Tab::GRAPH, ui, cx));
        });
        output.textures_delta.clear();
        context.tessellate(output.shapes, 1.0);
        times.extend(is_laid_out.then(|| start.elapsed().as_secs_f64() * 1e3));
    }
    times.sort_by(f64::total_cmp);
    Ok(DataflowTimes { explain_ms, graph_frame_ms: times[FRAMES / 2] })
}
