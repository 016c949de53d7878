//! Times frames for the overlay that shows them, and records Tracescape's own trace.

use std::collections::VecDeque;
use std::path::PathBuf;

use bevy::prelude::*;

use super::Step;
use super::opening::{Loading, Opening};
use super::picture::Viewport;
use crate::actions::Action;
use crate::scene::Origin;
use crate::scene::self_trace::SelfTrace;
use crate::scene::timing::FrameTiming;

pub const SHOWN_FRAMES: usize = 120;

#[derive(Resource)]
pub struct Profiling {
    pub is_shown: bool,
    /// Newest last.
    pub frames: VecDeque<FrameTiming>,
    pub recording: Option<SelfTrace>,
    /// Where `--record` wants the trace.
    path: Option<PathBuf>,
}

impl Profiling {
    pub fn new(path: Option<PathBuf>) -> Self {
        let recording = path.as_ref().map(|_| SelfTrace::start());
        Self { is_shown: false, frames: VecDeque::new(), recording, path }
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(Last, (act.in_set(Step::Follow), collect.in_set(Step::Report)));
}

fn act(
    mut actions: MessageMutator<Action>,
    mut profiling: ResMut<Profiling>,
    mut viewport: ResMut<Viewport>,
    opening: Res<Opening>,
) {
    for action in actions.read() {
        match (&*action, profiling.recording.take_if(|_| *action == Action::ToggleRecording)) {
            (Action::ToggleFrameTimes, _) => profiling.is_shown ^= true,
            (Action::ToggleRecording, None) => profiling.recording = Some(SelfTrace::start()),
            (Action::ToggleRecording, Some(recording)) => {
                let path = profiling
                    .path
                    .take()
                    .map_or_else(|| opening.0.private_file("tracescape-itself.tscape"), Ok);
                let saved = path.map_err(Into::into).and_then(|path| recording.save(&path).map(|()| path));
                *action = match saved {
                    Ok(path) => Action::Open(Origin::Files(vec![path])),
                    Err(error) => Action::Notify("Cannot save the recording", format!("{error:#}")),
                };
            }
            _ => {}
        }
    }
    if viewport.painter.set_timed(profiling.is_shown || profiling.recording.is_some()) {
        viewport.is_settled = false;
    }
}

fn collect(
    mut profiling: ResMut<Profiling>,
    mut viewport: ResMut<Viewport>,
    loading: Res<Loading>,
    mut redraw: MessageWriter<bevy::window::RequestRedraw>,
) {
    let frames = viewport.painter.timed_frames();
    if viewport.painter.awaits_times() || !frames.is_empty() {
        redraw.write(bevy::window::RequestRedraw);
    }
    if let Some(recording) = &mut profiling.recording {
        recording.add_frames(&frames);
        recording.note_stage(
            loading.load.as_ref().map(|load| load.progress.stage()).filter(|stage| !stage.is_empty()),
        );
    }
    profiling.frames.extend(frames);
    let extra = profiling.frames.len().saturating_sub(SHOWN_FRAMES);
    profiling.frames.drain(..extra);
}

/// Cmd+Q on macOS ends the program without a last frame, but Bevy still drops its resources.
impl Drop for Profiling {
    fn drop(&mut self) {
        if let Some((recording, path)) = self.recording.take().zip(self.path.take())
            && let Err(error) = recording.save(&path)
        {
            crate::cli::terminal::tell("Cannot save the recording", &format!("{error:#}"));
        }
    }
}
