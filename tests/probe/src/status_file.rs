//! Writes the window's state to a file after each frame, so that a test can see what its keys
//! and clicks did.

use std::path::PathBuf;

use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use bevy_egui::EguiContexts;
use serde_json::Value;
use serde_json::json;
use tracescape::window::entities::Picture;
use tracescape::window::interface::Surroundings;
use tracescape::window::parts::{Global, Step};
use tracescape::window::recovering::Recovery;
use tracescape::window::wake::JobWatch;
use tracescape_scene::selection::Selection;
use tracescape_ui::actions::Pane;
use tracescape_ui::context::Run;
use tracescape_ui::shell::Shell;

#[derive(Resource, Clone)]
pub struct StatusFile(pub PathBuf);

impl Plugin for StatusFile {
    fn build(&self, app: &mut App) {
        app.insert_resource(self.clone())
            .add_systems(Update, listen)
            .add_systems(Last, write.after(Step::Report));
    }
}

/// What the panels wrote in the last frame.
#[derive(Default)]
struct Texts(Vec<String>);

impl egui::Plugin for Texts {
    fn debug_name(&self) -> &'static str {
        "texts"
    }

    fn output_hook(&mut self, _: &egui::Context, output: &mut egui::FullOutput) {
        let text = |clipped: &egui::epaint::ClippedShape| match &clipped.shape {
            egui::Shape::Text(text) => Some(text.galley.text().to_owned()),
            _ => None,
        };
        self.0 = output.shapes.iter().filter_map(text).collect();
    }
}

fn listen(mut contexts: EguiContexts) {
    contexts.ctx_mut().into_iter().for_each(|context| context.add_plugin(Texts::default()));
}

fn write(
    file: Res<StatusFile>,
    surroundings: Surroundings,
    shell: Res<Global<Shell>>,
    pictures: Query<&Picture>,
    (jobs, frames, recovery): (Res<JobWatch>, Res<FrameCount>, Res<Recovery>),
    mut contexts: EguiContexts,
) -> Result {
    let state = surroundings.state();
    let (first, logical) = (state.run(Pane::First), state.logical);
    let is_busy = !state.loads.is_empty()
        || recovery.is_under_way
        || logical.progress().is_some()
        || logical.is_switching();
    let texts =
        contexts.ctx_mut().ok().and_then(|context| context.with_plugin(|texts: &mut Texts| texts.0.clone()));
    let status = json!({
        "frames": frames.0,
        "lost_devices": recovery.losses.len(),
        "system_fonts": tracescape_scene::fonts::edition(),
        "settled": !is_busy && jobs.is_at_rest() && pictures.iter().all(|picture| picture.is_final),
        "panels": shell.dock.shown().collect::<Vec<_>>(),
        "texts": texts,
        "loading": state.load(Pane::First).map(|load| load.progress.stage()),
        "preview": first.is_some_and(|run| run.document.is_preview),
        "timed_frames": shell.frame_times.frames.len(),
        "notices": shell.notices.shown.iter().map(|notice| &notice.text).collect::<Vec<_>>(),
        "dialog": shell.dialog.as_ref().map(|dialog| format!("{dialog:?}")),
        "logical": state.steps().and_then(trace_status),
        "event": logical.lateness.as_ref().zip(logical.selected).map(|(lateness, event)| lateness.timeline_name(event)),
        "second": state.run(Pane::Second).and_then(trace_status),
        "trace": first.and_then(trace_status),
    });
    Ok(tracescape_core::write_whole(&file.0, |out| out.write_all(status.to_string().as_bytes()))?)
}

fn trace_status(run: Run) -> Option<Value> {
    let (view, painted) = (run.view, run.painted?);
    let (camera, time) = (view.rig.camera, painted.visible.projection.time());
    let describe = |selection: &Selection| match selection {
        Selection::Slice(id) => view.trace().name(view.trace().slice(*id).label).to_owned(),
        other => format!("{other:?}"),
    };
    Some(json!({
        "name": run.document.origin.name(),
        "slices": view.trace().slice_count(),
        "view": if camera.is_3d() { "3d" } else { "2d" },
        "measure": painted.visible.relief.as_ref().map(|seen| format!("{:?}", seen.relief().measure())),
        "grid": painted.visible.is_grid(),
        "playhead": view.playback.playhead.map(|moment| moment.nanos),
        "sight": view.marking.sight.as_ref().map(|sight| &sight.title),
        "from": time.start,
        "to": time.end,
        "camera": { "yaw": camera.yaw, "pitch": camera.pitch, "zoom": camera.zoom, "slot": camera.slot, "row": camera.row_points },
        "time": format!("{:?}", view.aggregation().time),
        "level": painted.readout.level,
        "grouping": view.aggregation().grouping.to_string(),
        "stack": format!("{:?}", view.aggregation().stack),
        "lanes": painted.readout.lanes,
        "caveat": painted.readout.caveat(),
        "selection": view.selection().map(describe),
        "flows": view.selected.flows.len(),
        "bundled": painted.readout.flows,
        "paged_in": tracescape_core::paging::resident_bytes(view.trace()),
        "findings": run.insights.findings.answer().map(|found| found.findings.len()),
        "busy": run.document.overview.busy.as_ref().map(|busy| {
            view.layout().tracks.clone().iter().take(64).filter_map(|&track| busy.of_worker(track)).collect::<Vec<_>>()
        }),
        "marked": view.marking.marks.as_ref().map(|marks| marks.slices.len()),
        "live": run.document.is_live,
        "follows": view.rig.follows,
        "duration": view.trace().duration(),
        "search": view.search.text,
        "search_error": view.search.error.as_ref().map(ToString::to_string),
        "hits": run.styled.hits().map(|hits| hits.count),
        "colouring": view.style.colouring,
        "tracks": view.layout().tracks.clone().len(),
        "pinned": view.layout().arrangement.pinned.len(),
        "bookmarks": view.places.bookmarks.len(),
        "spotlight": view.search.spotlight,
        "scope": view.scope().time,
        "playhead": view.playhead(),
    }))
}
