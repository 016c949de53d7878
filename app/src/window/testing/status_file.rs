//! Writes the window's state to a file after each frame, so that a test can see what its keys
//! and clicks did.

use std::path::PathBuf;

use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use serde_json::{Value, json};

use crate::panels::Dialogs;
use crate::scene::selection::Selection;
use crate::window::Step;
use crate::window::comparing::SecondRun;
use crate::window::lettering::FontSearch;
use crate::window::logical_time::LogicalTime;
use crate::window::notices::Notices;
use crate::window::opening::Loading;
use crate::window::picture::Viewport;
use crate::window::profiling::Profiling;
use crate::window::recovering::Recovery;
use crate::window::viewing::{Open, OpenTrace};

#[derive(Resource, Clone)]
pub struct StatusFile(pub PathBuf);

impl Plugin for StatusFile {
    fn build(&self, app: &mut App) {
        app.insert_resource(self.clone()).add_systems(Last, write.in_set(Step::Report));
    }
}

fn write(
    file: Res<StatusFile>,
    open: Res<OpenTrace>,
    viewport: Res<Viewport>,
    loading: Res<Loading>,
    notices: Res<Notices>,
    (dialogs, profiling, second): (Res<Dialogs>, Res<Profiling>, Res<SecondRun>),
    (logical, frames, font_search, recovery): (
        Res<LogicalTime>,
        Res<FrameCount>,
        Res<FontSearch>,
        Res<Recovery>,
    ),
) -> Result {
    let is_settled = |open: &Open| viewport.is_settled && !open.is_waiting && open.panels.views.is_current;
    let is_second_settled =
        second.wanted.is_none() && second.scene.iter().all(|(_, viewport)| viewport.is_settled);
    let is_busy = loading.load.is_some() || font_search.0.is_some() || recovery.is_under_way;
    let status = json!({
        "frames": frames.0,
        "lost_devices": recovery.losses.len(),
        "system_fonts": crate::fonts::edition(),
        "settled": !is_busy && is_second_settled && logical.is_settled() && open.0.as_ref().is_none_or(is_settled),
        "panels": dialogs.dock_layout.shown().collect::<Vec<_>>(),
        "loading": loading.load.as_ref().map(|load| load.progress.stage()),
        "preview": loading.is_previewing(),
        "timed_frames": profiling.frames.len(),
        "notices": notices.0.iter().map(|notice| &notice.text).collect::<Vec<_>>(),
        "dialog": dialogs.foremost.as_ref().map(|dialog| format!("{dialog:?}")),
        "logical": logical.shown().and_then(trace_status),
        "event": logical.lateness.as_ref().zip(logical.selected).map(|(lateness, event)| lateness.timeline_name(event)),
        "second": second.scene.as_ref().and_then(|(open, _)| trace_status(open)),
        "trace": open.0.as_ref().and_then(trace_status),
    });
    Ok(tracescape_trace::write_whole(&file.0, |out| out.write_all(status.to_string().as_bytes()))?)
}

fn trace_status(open: &Open) -> Option<Value> {
    let (viewer, painted) = (&open.viewer, open.painted.as_ref()?);
    let (camera, time) = (viewer.camera, painted.visible.projection.time());
    let describe = |selection: &Selection| match selection {
        Selection::Slice(id) => viewer.trace.name(viewer.trace.slice(*id).label).to_owned(),
        other => format!("{other:?}"),
    };
    Some(json!({
        "name": open.document.origin.name(),
        "slices": viewer.trace.slice_count(),
        "view": if camera.is_3d() { "3d" } else { "2d" },
        "from": time.start,
        "to": time.end,
        "camera": { "yaw": camera.yaw, "pitch": camera.pitch, "zoom": camera.zoom, "slot": camera.slot, "row": camera.row_points },
        "time": format!("{:?}", viewer.aggregation().time),
        "level": painted.readout.level,
        "grouping": viewer.aggregation().grouping.to_string(),
        "stack": format!("{:?}", viewer.aggregation().stack),
        "lanes": painted.readout.lanes,
        "caveat": painted.readout.caveat(),
        "selection": viewer.selection().map(describe),
        "flows": viewer.flows().len(),
        "bundled": painted.readout.flows,
        "paged_in": tracescape_trace::paging::resident_bytes(&viewer.trace),
        "findings": open.findings.latest().and_then(|(_, found)| Some(found.as_ref().ok()?.findings.len())),
        "utilised": open.panels.overview.devices(),
        "busy": open.document.overview.busy.as_ref().map(|busy| {
            viewer.shown_tracks().iter().take(64).filter_map(|&track| busy.of_device(track)).collect::<Vec<_>>()
        }),
        "graph": open.panels.graph.diagram().map(|diagram| diagram.nodes.len()),
        "names": open.panels.statistics.name_count(),
        "call_graph": open.panels.call_graph.box_count(),
        "source_lines": open.panels.source.line_count(),
        "source": open.panels.source.position(),
        "views": open.panels.views.status(),
        "message_cells": open.panels.messages.cell_count(),
        "marked": viewer.marks.as_ref().map(|marks| marks.slices.len()),
        "live": open.live.is_some(),
        "follows": viewer.follows,
        "duration": viewer.trace.duration(),
        "search": viewer.search.text,
        "search_error": viewer.search.error.as_ref().map(ToString::to_string),
        "hits": open.document.styling_job.hits().map(|hits| hits.count),
        "colouring": viewer.colouring,
        "tracks": viewer.shown_tracks().len(),
        "pinned": viewer.layout().arrangement.pinned.len(),
        "bookmarks": viewer.places.bookmarks.len(),
        "spotlight": viewer.search.spotlight,
        "scope": viewer.scope().time,
        "playhead": viewer.playhead(),
    }))
}
