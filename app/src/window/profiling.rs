//! Times frames for the overlay that shows them, and records Tracescape's own trace.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use tracescape_common::origin::Origin;
use tracescape_formats::Opener;
use tracescape_scene::self_trace::SelfTrace;
use tracescape_shaders::Gpu;
use tracescape_ui::actions::{Action, Pane};
use tracescape_ui::shell::Shell;

use super::entities::Runs;
use super::opening::Load;
use super::parts::{Global, Sent, Step};

#[derive(Resource)]
pub struct Recording {
    trace: Option<SelfTrace>,
    /// Where `--record` wants it.
    path: Option<PathBuf>,
}

impl Recording {
    pub fn new(path: Option<PathBuf>) -> Self {
        Self { trace: path.as_ref().map(|_| SelfTrace::start()), path }
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(
        Last,
        (toggle.in_set(Step::Rewrite), set_timed.in_set(Step::Work), collect.in_set(Step::Report)),
    );
}

fn toggle(mut actions: MessageMutator<Sent>, mut recording: ResMut<Recording>, opener: Res<Global<Opener>>) {
    for Sent(action) in actions.read().filter(|sent| sent.0 == Action::ToggleRecording) {
        let Some(trace) = recording.trace.take() else {
            recording.trace = Some(SelfTrace::start());
            continue;
        };
        let path = recording.path.take().map_or_else(|| opener.private_file("tracescape-itself.tscape"), Ok);
        *action = match path.map_err(Into::into).and_then(|path| trace.save(&path).map(|()| path)) {
            Ok(path) => Action::Open(Origin::Files(vec![path])),
            Err(error) => Action::Notify("Cannot save the recording", format!("{error:#}")),
        };
    }
}

fn set_timed(recording: Res<Recording>, mut shell: ResMut<Global<Shell>>, mut runs: Runs) {
    let times = &mut shell.frame_times;
    times.is_recording = recording.trace.is_some();
    if let Some(run) = runs.get(Pane::First) {
        run.picture.is_final &= !run.painter.set_timed(times.is_shown || times.is_recording);
    }
}

fn collect(
    mut recording: ResMut<Recording>,
    (mut shell, gpu): (ResMut<Global<Shell>>, Res<Global<Gpu>>),
    mut runs: Runs,
    loads: Query<&Load>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    let timed = runs.get(Pane::First).map(|run| (run.painter.timed_frames(), run.painter.awaits_times()));
    let (frames, awaits_more) = timed.unwrap_or_default();
    redraw.write_batch((awaits_more || !frames.is_empty()).then_some(RequestRedraw));
    if let Some(trace) = &mut recording.trace {
        let load = loads.iter().map(Load::status).find(|load| load.pane == Pane::First);
        trace.add_frames(&frames);
        trace.note_stage(load.map(|load| load.progress.stage()).filter(|stage| !stage.is_empty()));
    }
    shell.frame_times.add(frames, &gpu);
}

/// Cmd+Q on macOS ends the program without a last frame, but Bevy still drops its resources.
impl Drop for Recording {
    fn drop(&mut self) {
        if let Some((trace, path)) = self.trace.take().zip(self.path.take())
            && let Err(error) = trace.save(&path)
        {
            tracescape_common::tell("Cannot save the recording", &format!("{error:#}"));
        }
    }
}
