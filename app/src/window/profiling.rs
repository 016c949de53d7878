//! Times frames for the overlay that shows them, and records Tracescape's own trace.

use std::collections::VecDeque;
use std::path::PathBuf;

use bevy::prelude::*;

use super::Step;
use super::notices::Notices;
use super::opening::{Loading, Opening};
use super::picture::Easel;
use crate::actions::Action;
use crate::scene::Origin;
use crate::scene::self_trace::SelfTrace;
use crate::scene::timing::FrameTiming;

pub const SHOWN_FRAMES: usize = 120;

#[derive(Resource, Default)]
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
        Self { recording: path.as_ref().map(|_| SelfTrace::start()), path, ..default() }
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(Last, (act.in_set(Step::Follow), (collect, save_at_exit).chain().in_set(Step::Report)));
}

fn act(
    mut actions: MessageMutator<Action>,
    mut profiling: ResMut<Profiling>,
    mut easel: ResMut<Easel>,
    opening: Res<Opening>,
) {
    for action in actions.read() {
        match (&*action, profiling.recording.take_if(|_| *action == Action::ToggleRecording)) {
            (Action::ToggleFrameTimes, _) => profiling.is_shown ^= true,
            (Action::ToggleRecording, None) => profiling.recording = Some(SelfTrace::start()),
            (Action::ToggleRecording, Some(recording)) => {
                let folder =
                    opening.0.folder.clone().filter(|folder| std::fs::create_dir_all(folder).is_ok());
                let path = profiling.path.take().unwrap_or_else(|| {
                    folder.unwrap_or_else(std::env::temp_dir).join("tracescape-itself.tscape")
                });
                *action = match recording.save(&path) {
                    Ok(()) => Action::Open(Origin::Files(vec![path])),
                    Err(error) => Action::Notify("Cannot save the recording", format!("{error:#}")),
                };
            }
            _ => {}
        }
    }
    if easel.painter.set_timed(profiling.is_shown || profiling.recording.is_some()) {
        easel.is_settled = false;
    }
}

fn collect(
    mut profiling: ResMut<Profiling>,
    mut easel: ResMut<Easel>,
    loading: Res<Loading>,
    mut redraw: MessageWriter<bevy::window::RequestRedraw>,
) {
    let frames = easel.painter.timed_frames();
    if easel.painter.awaits_times() || !frames.is_empty() {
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

fn save_at_exit(
    mut exits: MessageReader<AppExit>,
    mut profiling: ResMut<Profiling>,
    mut notices: ResMut<Notices>,
) {
    if exits.read().next().is_some()
        && let Some((recording, path)) = profiling.recording.take().zip(profiling.path.take())
        && let Err(error) = recording.save(&path)
    {
        notices.post("Cannot save the recording", &format!("{error:#}"));
    }
}
